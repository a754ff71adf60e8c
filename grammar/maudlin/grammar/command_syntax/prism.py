"""PRISM's spelling of queries, such as `P=? [ F done ]`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from maudlin.grammar.brackets import bracket_error
from maudlin.grammar.spans import MaudlinError, Text

_QUERY = r"(?s)(?P<operator>[PRS])\s*(?P<optimum>min|max)?\s*=\s*\?\s*(?P<rest>.*)"
_REWARD_QUERIES = {
    r"C\s*<=(.+)": "@cumulative({})",
    r"I\s*=(.+)": "@transient({})",
    "(S)": "@steady",
}


class PrismQuery(NamedTuple):
    """The `subject` is in Maudlin's syntax. `operator` is `P`, `R` or `S`."""

    operator: Text
    optimum: Text
    subject: Text


def parse_prism_query(text: Text) -> PrismQuery | None:
    """None if the text does not begin like one. The subject of `S` is its state formula."""
    if (found := re.fullmatch(_QUERY, text.text)) is None:
        return None
    operator, rest = text.slice(0, 1), text.slice(found.start("rest"))
    subject = rest.slice(1, len(rest.text) - 1).strip()
    if rest.text[:1] + rest.text[-1:] != "[]" or not subject or bracket_error(subject):
        raise MaudlinError(
            f"expected one formula in brackets, as in `{operator}=? [ … ]`", text.span
        )
    for pattern, query in _REWARD_QUERIES.items() if operator.text == "R" else ():
        if named := re.fullmatch(pattern, subject.text):
            subject = replace(subject, text=query.format(named[1].strip()))
    optimum = text.slice(*found.span("optimum")) if found["optimum"] else Text("")
    return PrismQuery(operator, optimum, subject)
