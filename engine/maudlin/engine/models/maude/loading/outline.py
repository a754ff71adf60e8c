"""What a Maude file declares, and where, without running Maude."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.loading.scanner import Item, Source, Statement
from maudlin.grammar.spans import Span

EntryKind = Literal[
    "module", "view", "sort", "operator", "class", "variable", "equation", "rule", "strategy"
]


class Entry(NamedTuple):
    """`span` covers the whole declaration. `detail` is a signature or a keyword.

    Equations and unlabelled rules are named by their left sides.
    """

    kind: EntryKind
    name: str
    span: Span
    name_span: Span
    detail: str = ""
    children: tuple[Entry, ...] = ()


def outline(source: Source) -> tuple[Entry, ...]:
    """The modules and views, with their declarations as children."""
    return tuple(_module(source.tokens, item) for item in source.items if item.kind == "module")


def _module(tokens: Tokens, item: Item) -> Entry:
    if item.keyword == "view":
        return Entry("view", item.name.text, item.span, item.name.span, item.keyword)
    children = tuple(entry for each in item.statements for entry in _entries(tokens, each))
    return Entry("module", item.name.text, item.span, item.name.span, item.keyword, children)


def _entries(tokens: Tokens, statement: Statement) -> Iterator[Entry]:
    keyword, first = statement.keyword, statement.first + 1
    stop = statement.stop - (tokens.words[statement.stop - 1] == ".")

    def find(*wanted: str) -> int:
        index = first + 1
        while index < stop and tokens.words[index] not in wanted:
            index = tokens.closing.get(index, index) + 1
        return min(index, stop)

    kind: EntryKind
    detail = ""
    if first >= stop:
        return
    if keyword in ("sort", "sorts"):
        kind, names = "sort", list(_adjoining(tokens, first, stop))
    elif keyword == "class":
        kind, names = "class", [(first, find("|"))]
    elif keyword in ("op", "ops", "msg", "msgs", "var", "vars", "strat", "strats"):
        end = find(":", "@") if keyword.startswith("strat") else find(":")
        kind = "variable" if "var" in keyword else "strategy" if "strat" in keyword else "operator"
        names = [(first, end)] if keyword in ("op", "msg") else list(_adjoining(tokens, first, end))
        detail = tokens.one_line(end + (tokens.word(end) == ":"), stop)
    elif keyword in ("eq", "ceq", "cq", "rl", "crl"):
        kind, detail = "rule" if "rl" in keyword else "equation", keyword
        names = [(first, find("=>" if kind == "rule" else "="))]
        if [tokens.word(first + offset) for offset in (0, 2, 3)] == ["[", "]", ":"]:
            names = [(first + 1, first + 2)]
        elif tokens.words[stop - 1] == "]" and "label" in tokens.words[first : stop - 2]:
            label = tokens.words.index("label", first) + 1
            names = [(label, label + 1)] if label > names[0][1] else names
    else:
        return
    span = tokens.span(statement.first, statement.stop)
    for start, end in names:
        if end - start > 2 and tokens.closing.get(start) == end - 1:
            start, end = start + 1, end - 1
        yield Entry(kind, tokens.one_line(start, end), span, tokens.span(start, end), detail)


def _adjoining(tokens: Tokens, first: int, stop: int) -> Iterator[tuple[int, int]]:
    """The names in a list, each of which may be several tokens, as `List{X}` and `(_ _)` are."""
    while first < stop:
        end = tokens.closing.get(first, first) + 1
        while end < stop and (
            tokens.starts[end] == tokens.end(end - 1) or tokens.words[end - 1] == ","
        ):
            end += 1
        yield first, min(end, stop)
        first = end
