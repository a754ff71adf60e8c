"""The formats of `--slabel` and `--elabel`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from maudlin.engine.base.layout import one_line
from maudlin.engine.statespace.explorer import Explorer
from maudlin.engine.statespace.trees import ReducedTerm, TermTree
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.spans import MaudlinError, Text

StateLabel = Callable[[Explorer, int], str]
EdgeLabel = Callable[[Rule], str]
TermReader = Callable[[Text], Callable[[TermTree], ReducedTerm]]

_FIELD = re.compile(r"%(?:\.(\d{1,9}))?([a-z])")


def state_label(written: Text, read_term: TermReader | None) -> StateLabel:
    """`%t` is the term, `%s` the strategy that remains and `%i` the state's internal number.

    `{TERM}` is the value of a term over `%t`, if the model has terms and so gives `read_term`.
    """
    pieces = [
        _evaluated(read_term(text)) if read_term and is_term else _filled_from_state(text.text)
        for text, is_term in _split(_unquoted(written), read_term is not None)
    ]
    return lambda explorer, state: "".join(piece(explorer, state) for piece in pieces)


def edge_label(written: Text) -> EdgeLabel:
    """`%s` is the statement, `%l` its label, `%n` its line, and `%o` says `opaque` if it is."""
    template = _unquoted(written).text

    def label(rule: Rule) -> str:
        return _fill(
            template,
            s=lambda: one_line(rule.text) or rule.label or "",
            l=lambda: rule.label or "",
            n=lambda: str(rule.span.start.line) if rule.span else "",
            o=lambda: "opaque" * rule.opaque,
        )

    return label


def _unquoted(written: Text) -> Text:
    """The text without the quotes that a shell would have removed."""
    quoted = re.fullmatch(r"'.*'|\"[^\"]*\"", written.text, re.S)
    return written.slice(1, len(written.text) - 1) if quoted else written


def _split(written: Text, has_terms: bool) -> Iterator[tuple[Text, bool]]:
    """The pieces of a format, each with whether it stood in braces."""
    start = depth = 0
    for brace in re.finditer(r"[{}]", written.text) if has_terms else ():
        if depth == (brace[0] == "}"):
            yield written.slice(start, brace.start()), bool(depth)
            start = brace.end()
        depth = depth + 1 if brace[0] == "{" else max(0, depth - 1)
    if depth:
        raise MaudlinError("this `{` is never closed", written.slice(start - 1, start).span)
    yield written.slice(start), False


def _fill(template: str, **fields: Callable[[], str]) -> str:
    def value(field: re.Match[str]) -> str:
        if field[2] not in fields:
            return field[0]
        return fields[field[2]]()[: int(field[1]) if field[1] else None]

    return _FIELD.sub(value, template)


def _filled_from_state(template: str) -> StateLabel:
    return lambda explorer, state: _fill(
        template,
        t=lambda: explorer.text(state),
        s=lambda: explorer.continuation(state) or "",
        i=lambda: str(state),
    )


def _evaluated(function: Callable[[TermTree], ReducedTerm]) -> StateLabel:
    return lambda explorer, state: function(explorer.tree(state)).text
