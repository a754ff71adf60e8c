"""A parser for module and view headers. Maude accepts every header that it accepts."""

from __future__ import annotations

import re
from itertools import accumulate

from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.loading.scanner import END_WORDS, Item

MAX_HEADER_TOKENS = 1000

# Every other token is a name, written `n` below.
_RESERVED = END_WORDS.union(
    "()[]{},:@<.+*|=",
    ("->", "~>", "=>", "::", ":=", "id:", "identity:", "is", "to", "from", "portal"),
    ("sort", "class", "label", "attr", "strat", "op", "msg", "[]"),
)
# A renamed operator's attributes, written `[]` below.
_ATTRIBUTES = re.compile(r"\[(?: prec [0-9]+| gather \((?: [eE&])+ \))+ \]")
_SORT = r"n(?: \{ n(?: , n)* \})*"
_TYPE = rf"(?:{_SORT}|\[ n(?: , n)* \])"
_PIECE = r"(?:[-=~]>|:[:=]|[n@<.+*|={}\]])(?= |$)"
_PART = rf"(?:{_PIECE}|\((?: (?:{_PIECE}|[,:\[]))+ \))"
# An operator's old syntax ends at `:` or `to`. The new one ends at any `,` or `[` but its first.
_OLD_SYNTAX = rf"(?: (?:{_PART}|[,\[](?= )))++"
_NEW_SYNTAX = rf" (?:{_PART}|[,\[](?= ))(?: {_PART})*+(?: \[\])?"
_MAPPING = (
    rf"(?:(?:sort|class) {_SORT} to {_SORT}|(?:label|attr|strat) n to n"
    rf"|(?:op|msg){_OLD_SYNTAX}(?: :(?: {_TYPE})* [-~]> {_TYPE})? to{_NEW_SYNTAX})"
)
_RENAMING = rf"{_MAPPING}(?: , {_MAPPING})*"


def well_formed_header(tokens: Tokens, item: Item) -> bool:
    words = _ATTRIBUTES.sub("[]", " ".join(tokens.words[item.first + 1 : item.body])).split(" ")
    shape = [w if w in _RESERVED or w.endswith(".") or '"' in w else "n" for w in words]
    return len(shape) <= MAX_HEADER_TOKENS and _HeaderParser(shape).header(item.keyword == "view")


class _HeaderParser:
    """Each method consumes one nonterminal, and returns whether it was there."""

    def __init__(self, shape: list[str]) -> None:
        self.rest = shape

    def take(self, *choices: str) -> bool:
        return bool(self.rest and self.rest[0] in choices and self.rest.pop(0))

    def header(self, view: bool) -> bool:
        if not self.take("n") or (self.take("{") and not self.parameters()):
            return False
        if view and not all(self.take(word) and self.module() for word in ("from", "to")):
            return False
        return self.rest in (["is"], [])

    def parameters(self) -> bool:
        while self.take("n") and self.take("::", ":") and self.module():
            if not self.take(","):
                return self.take("}")
        return False

    def module(self) -> bool:
        while (self.module() and self.take(")")) if self.take("(") else self.take("n"):
            if not self.arguments():
                return False
            while self.take("*"):
                if not self.renaming():
                    return False
            if not self.take("+"):
                return True
        return False

    def arguments(self) -> bool:
        while self.take("{"):
            while True:
                if not (self.take("n") and self.arguments()):
                    return False
                if not self.take(","):
                    break
            if not self.take("}"):
                return False
        return True

    def renaming(self) -> bool:
        depths = list(accumulate((word == "(") - (word == ")") for word in self.rest))
        if not self.take("(") or 0 not in depths:
            return False
        end = depths.index(0) - 1
        mappings, self.rest = " ".join(self.rest[:end]), self.rest[end + 1 :]
        return re.fullmatch(_RENAMING, mappings) is not None
