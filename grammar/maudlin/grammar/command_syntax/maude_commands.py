"""Splits the arguments of Maude's own commands. The terms in them stay text."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from maudlin.grammar.brackets import outside_brackets
from maudlin.grammar.lark_tables.terminals import any_of, terminal, terminals
from maudlin.grammar.spans import Text

ARROWS = terminals("commands")["SEARCH_ARROW"]
MATCHES = terminal("commands", "MATCHES")
USING = terminal("commands", "USING")
SUCH_THAT = terminals("commands")["SUCH_THAT"]
KEYWORDS = (*ARROWS, MATCHES, USING, *SUCH_THAT)
KEYWORDS_OF = {
    "search": (*ARROWS, SUCH_THAT[0]),
    **dict.fromkeys(("match", "xmatch"), (MATCHES, SUCH_THAT[0])),
    **dict.fromkeys(("srewrite", "dsrewrite"), (USING,)),
}
# A bound this large is no bound.
MAX_BOUND = 10**18
MAX_DIVISIONS = 16


class Modifiers(NamedTuple):
    """`[FIRST, SECOND] in MODULE : REST`, of which any part may be left out."""

    first: int | None
    second: int | None
    module: Text | None
    rest: Text


class KeywordSplit(NamedTuple):
    """A text divided at a keyword."""

    before: Text
    keyword: Text
    after: Text


def parse_modifiers(argument: Text, bounds: int) -> Modifiers:
    """As in Maude, brackets with a 0, or with more numbers than `bounds`, begin the term."""
    numbers: list[int | None] = [None, None]
    found = re.match(terminal("commands", "BOUNDS"), argument.text)
    written = [int(digits[:20] or MAX_BOUND) for digits in found.groups("")] if found else []
    if found and bounds > bool(found[2]) and all(written):
        numbers = [number if number < MAX_BOUND else None for number in written]
        argument = argument.slice(found.end()).strip()
    if found := re.match(terminal("commands", "IN_MODULE"), argument.text):
        module, rest = argument.slice(*found.span(1)), argument.slice(found.end()).strip()
        return Modifiers(numbers[0], numbers[1], module, rest)
    return Modifiers(numbers[0], numbers[1], None, argument)


def with_bound(modifiers: Modifiers, first: int | None) -> Text:
    """The argument that has these modifiers, but another first bound."""
    _, second, module, rest = modifiers
    bounds = f"[{first or MAX_BOUND}{f', {second}' if second else ''}]"
    return replace(rest, text=f"{bounds} {f'in {module} : ' if module else ''}{rest}")


def word_pattern(*keywords: str) -> str:
    """A regular expression for any of the keywords, as whole tokens of Maude."""
    words = any_of(keywords).replace("\\ ", r"\s+")
    return rf"(?<![^\s)\]}}])(?:{words})(?![^\s(\[{{])"


def divisions(text: Text, *keywords: str) -> list[KeywordSplit]:
    """The ways to divide the text at one of the keywords, which a model may declare too."""
    marks = [m for m, outside in outside_brackets(word_pattern(*keywords), text.text) if outside]
    return [
        KeywordSplit(
            text.slice(0, mark.start()).strip(),
            text.slice(*mark.span()),
            text.slice(mark.end()).strip(),
        )
        for mark in marks[:MAX_DIVISIONS]
    ]
