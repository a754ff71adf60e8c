"""MiniCheck's files: `States:` with `-> s: p, q` or `- s`; `Transitions:` with `- s -> a -> t`."""

from __future__ import annotations

import re

from maudlin.engine.models.formats.listing import Listing, distinct, without_comments
from maudlin.grammar.spans import Text

_GAP = r"[^\S\n]*+"
_END = rf"{_GAP}(?=\n|\Z)"
_ACTION = rf"(?:{_GAP}(?:[^\s-]++|-(?!>)))*+"
_LINE = re.compile(
    rf"-{_GAP}(?P<source>\w++){_GAP}->{_GAP}"
    rf"(?:(?P<action>{_ACTION}){_GAP}->{_GAP})?(?P<target>\w++){_END}"
    rf"|-(?P<initial>>)?{_GAP}(?P<state>\w++)(?:{_GAP}:(?P<labels>(?:[\w,]|[^\S\n])*+))?{_END}"
    rf"|(?P<heading>(?i:states|transitions)){_GAP}:{_END}"
    r"|\S[^\n]*"
)
_NAME = re.compile(r"\w+")
_FORMS = {
    "": "expected `States:`",
    "states": "expected `- STATE`, `-> STATE`, `- STATE: LABEL, LABEL` or `Transitions:`",
    "transitions": "expected `- STATE -> ACTION -> STATE`",
}


def read(source: Text) -> Listing:
    text, section = without_comments(source.text), ""
    listing = Listing(source, "mark one with `->` in place of its `-`")
    listing.names_hold = True
    state, known, connect = listing.state, listing.states.get, listing.transitions.fromlist
    shared: dict[str, tuple[str, ...]] = {"": ()}  # labels, by their text
    for line in _LINE.finditer(text):
        origin, action, target, initial, name, labels, heading = line.groups("")
        if origin and section == "transitions":
            if (number := listing.actions.get(action)) is None:
                number = listing.action(action, line.start("action"))
            start = known(origin) or state(origin, line.start("source"))
            connect([start, number, known(target) or state(target, line.start("target"))])
        elif name and section == "states":
            if labels not in shared:
                for label in _NAME.finditer(text, *line.span("labels")):
                    listing.proposition(label[0], label.start())
                shared[labels] = distinct(_NAME.findall(labels))
            number = listing.declare(name, line.start("state"), shared[labels])
            if initial:
                listing.initial.append(number)
        elif heading:
            section = heading.lower()
        else:
            listing.fault(_FORMS[section], line.start(), line.start() + len(line[0].rstrip()))
            if listing.has_too_many_faults:
                break
    return listing.finish()
