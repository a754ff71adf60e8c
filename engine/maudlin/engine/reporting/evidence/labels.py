"""The formats of `--slabel` and `--elabel`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from maudlin.engine.base.layout import one_line
from maudlin.engine.statespace.explorer import Explorer
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.spans import MaudlinError, Text

StateLabel = Callable[[Explorer, int], str]
EdgeLabel = Callable[[Rule], str]

_FIELD = re.compile(r"%(?:\.(\d{1,9}))?([a-z])")


def state_label(written: Text, model: Model, example: Any) -> StateLabel:
    """`%t` is the term, `%s` the strategy that remains, `%i` the state's internal number, and
    `{TERM}` the value of a term over `%t`. `example` is any state, as `Explorer.term` gives it.
    """
    pieces = [
        _evaluated(text, model, example) if is_term else _filled_from_state(text.text)
        for text, is_term in _split(_unquoted(written), model.is_maude)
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
    """Quotes that a shell would have removed."""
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


def _evaluated(text: Text, model: Model, example: Any) -> StateLabel:
    function = state_function(text, model, example)
    return lambda explorer, state: str(function(explorer.term(state)))


def state_function(text: Text, model: Model, example: Any) -> Callable[[Any], Any]:
    """A term of a Maude model in which `%t`, `S` or its one variable stands for the state."""
    from maudlin.engine.models.maude.model import MaudeModel
    from maudlin.engine.models.maude.terms.functions import StateFunction

    assert isinstance(model, MaudeModel)
    try:
        term = model.parse_term(text)
    except MaudlinError:  # Giving Maude any variable hides those that the module declares.
        variables = [model.parse_term(Text(f"{name}:{example.getSort()}")) for name in ("%t", "S")]
        term = model.parse_term(text, variables=variables)
    function = StateFunction(term, text)
    function.accept(example)
    return function
