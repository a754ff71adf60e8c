"""Handing one module to Maude so that nothing in it can be taken for a command.

Maude reads commands only outside modules, and there are two ways out of one: a syntax error in
its header, and an end word. So a header must pass headers.py, and an end word is followed by
`quit`, which only stops the reading. A module that has end words inside, as terms of the
metalevel do, is first rehearsed with an end word of the wrong kind, which Maude reads in the same
way but for giving a syntax error where the right one would end the module.

Maude gets one token on each line, so that the lines in its warnings name tokens.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.loading.scanner import END_WORDS, ENDINGS, IMPORTS, Item, Statement
from maudlin.engine.models.maude.runtime import interpret

# Maude skips these with a warning, which tells where it is.
BEGUN, ENDED, RESCUED = "maudlin-begun", "maudlin-ended", "maudlin-rescued"
# Ends whatever a statement may have left open. A module left open would crash the next one.
_RESCUE = ") ) ] : x => x := x = x if x to x . . "
_RESCUES = 8


class Declared(NamedTuple):
    """Maude's warnings, and for each line after that of `BEGUN` the index of its token."""

    warnings: list[str]
    origins: list[int]


def declare(tokens: Tokens, item: Item) -> Declared:
    """Defines a module or view whose header is well formed, without its faulty statements."""
    origins = list(range(item.first, item.body))
    for statement in item.statements:
        if statement.fault is None:
            origins += _without_latex(tokens, statement)
    words = [tokens.words[index].replace("\\\n", "") for index in origins]
    if tokens.words[item.body - 1] != "is":  # so that no statement can continue the header
        words[item.body - 1 - item.first] += " is"
    text, view = "\n".join(words), item.keyword == "view"
    endings = {"endv"} if view else END_WORDS - {"endv"}
    closing = f"\n{ENDINGS[item.keyword]}\n{{}} quit\n"
    tail = closing.format(ENDED) + (_RESCUE + closing.format(RESCUED)) * _RESCUES
    origins.append(item.stop - 1)
    # Inside `latex (…)` Maude splits text in another way, so end words may hide in other tokens.
    if not endings.isdisjoint(words) or "latex\n(" in text:
        pattern = "|".join(sorted(endings, key=len, reverse=True))
        disarmed = re.sub(pattern, "endm" if view else "endv", text)
        warnings = interpret(f"{BEGUN}\n{disarmed}{tail}")
        if disarmed == text or any("syntax error" in warning for warning in warnings):
            return Declared(warnings, origins)
    read = _interpret_objects if item.keyword in ("omod", "oth") else interpret
    return Declared(read(f"{BEGUN}\n{text}{tail}"), origins)


def _interpret_objects(text: str) -> list[str]:
    """Only an advisory tells that Maude did not complete a statement's objects."""
    said = interpret(f"set show advisories on .\n{text}")
    interpret("set show advisories off .\n")
    return [
        message.removeprefix("Advisory: ")
        for message in said
        if not message.startswith("Advisory: ") or "object completion" in message
    ]


def _without_latex(tokens: Tokens, statement: Statement) -> list[int]:
    """The statement's tokens, less any `latex` attribute, whose text is not made of tokens."""
    kept = list(range(statement.first, statement.stop))
    words = tokens.words[statement.first : statement.stop]
    has_attributes = statement.keyword in IMPORTS or statement.keyword in ("op", "ops", "msg")
    if has_attributes and "latex" in words and "[" in words[: words.index("latex")]:
        start = words.index("latex")
        if (closing := tokens.closing.get(kept[start] + 1)) is not None:
            stop = closing + 1 - statement.first
            alone = words[start - 1] == "[" and words[stop : stop + 1] == ["]"]
            del kept[start - alone : stop + alone]
    return kept
