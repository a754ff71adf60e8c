"""The values of `--reward` and `--rule-reward`."""

from __future__ import annotations

import re

from maudlin.grammar.brackets import split_at
from maudlin.grammar.lark_tables.terminals import terminal
from maudlin.grammar.spans import MaudlinError, Text

_NAMED = rf"({terminal('commands', 'DEFINED_NAME')})\s*{terminal('commands', 'DEFINES')}\s*"


def parse_reward(text: Text) -> tuple[str, Text]:
    """The name and the body of `NAME := BODY`. A body that stands alone is its own name."""
    if (named := re.match(_NAMED, text.text)) is None:
        return " ".join(text.text.split()), text
    if named.end() == len(text.text):
        raise MaudlinError("expected a reward after `:=`", text.span)
    return named[1], text.slice(named.end())


def parse_rule_reward(text: Text) -> list[tuple[Text, Text]]:
    """The label and the amount of each item of `RULE=TERM, …`. An amount that is left out is 1."""
    items: dict[Text, Text] = {}
    for item in split_at(",", text):
        found = re.fullmatch(r'(?:"([^"]+)"|([^\s="]+))\s*(?:=\s*(\S.*))?', item.text, re.S)
        if found is None:
            raise MaudlinError("expected RULE or RULE=TERM, with commas between them", item.span)
        label = item.slice(*found.span(1 if found[1] else 2))
        if label in items:
            raise MaudlinError(f"`{label}` is given twice", label.span)
        items[label] = item.slice(found.start(3)) if found[3] else Text("1", item.file, item.start)
    return list(items.items())
