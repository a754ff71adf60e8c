"""What Graphviz does not report about a DOT text: where names stand, and what it ignores."""

from __future__ import annotations

import re
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise

from maudlin.engine.models.formats.listing import Listing, distinct
from maudlin.grammar.brackets import split_at
from maudlin.grammar.spans import Text

_COMMENT = r"//[^\n]*+|#[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_QUOTED = r'"(?s:[^"\\]++|\\.)*+"'
_HTML = r"<(?:[^<>]++|<[^<>]*+>)*+>"
_ID = rf"(?:{_QUOTED}|-?[\w.\x80-\U0010ffff]++|{_HTML})"
_VALUE = rf"{_ID}(?:{_GAP}\+{_GAP}{_ID})*+"
# A brace, a node or a chain of edges, with the attribute lists that follow it.
_STATEMENT = (
    rf"{_COMMENT}|(?P<subject>[{{}}]|(?:->{_GAP})?{_ID}(?:{_GAP}(?:->|[,:+]){_GAP}{_ID})*+)"
    rf'(?P<lists>(?:{_GAP}\[(?:[^]"</#]++|{_QUOTED}|{_HTML}|{_COMMENT})*+\])++|{_GAP}={_GAP}{_VALUE})?'
)
# Most of a large file is edges with at most a label, and one match passes over a run of them.
_PLAIN = r'(?:\w++|"[^"\\]*+")\s*+'
_PLAIN_EDGES = rf"(?:{_PLAIN}->\s*+{_PLAIN}(?:\[label={_PLAIN}\]\s*+)?+(?![-[,:+/#.])[;\s]*+)++"
_ASSIGNMENT = re.compile(rf"{_COMMENT}|(?P<name>{_ID}){_GAP}={_GAP}(?P<value>{_VALUE})")
_NAME = re.compile(rf"{_COMMENT}|(?P<name>{_ID})")
_NODE = re.compile(rf"{_COMMENT}|:{_GAP}{_ID}|(?P<name>{_ID})")  # passes over ports
_STRICT = re.compile(rf"{_GAP}(?i:strict)\b")
# The attributes that have a meaning here, by what they describe.
_MEANINGFUL = {
    "node": ("labels", "initial", "unexplored"),
    "edge": ("label", "action", "dir"),
    "graph": ("propositions",),
}
_DIRECTIONS = ("", "forward", "back", "both")


@lru_cache(maxsize=4096)
def split_labels(text: str) -> tuple[str, ...]:
    """The names between the commas that are outside brackets."""
    return distinct(part.text for part in split_at(",", Text(text)) if part)


def first_places(text: str) -> dict[str, int]:
    """The offset at which each name first stands."""
    places: dict[str, int] = {}
    for token in _NAME.finditer(text, text.find("{") + 1):
        if token["name"]:
            name, start = _unquoted(token["name"]), token.start() + (token[0][0] == '"')
            places.setdefault(name, start)
            for label in split_labels(name) if "," in name else ():
                places.setdefault(label, start + name.find(label))
    return places


def report_ignored(listing: Listing) -> None:
    """Adds a fault for each part of a well-formed text that Graphviz would ignore."""
    text, depth = listing.source.text, 0
    strict = _STRICT.match(text) is not None  # two edges between the same nodes are then one
    given: dict[tuple[object, str], str] = {}
    for statement in re.finditer(_STATEMENT if strict else f"{_PLAIN_EDGES}|{_STATEMENT}", text):
        subject, lists = statement.groups()
        depth += (subject == "{") - (subject == "}")
        if subject == "}" and depth == 0:
            rest = (one for one in _NAME.finditer(text, statement.end("subject")) if one["name"])
            if token := next(rest, None):
                problem = "the graph has ended before this; is there a `}` too many?"
                listing.fault(problem, *token.span())
            return
        if listing.has_too_many_faults:
            return
        if not lists:
            continue
        kind, start = _kind(subject), statement.start("lists")
        if "[" not in lists or lists.lstrip().startswith("="):
            kind, lists, start = "graph", statement[0], statement.start()
        assignments, faults = _read_lists(lists, kind)
        for problem, (first, last) in faults:
            listing.fault(problem, start + first, start + last)
        if assignments and (kind == "node" or (strict and kind == "edge")):
            for item in _items(subject, kind):
                for name, value, (first, last) in assignments:
                    if not _same(name, given.setdefault((item, name), value), value):
                        listing.fault(_twice(name, kind), start + first, start + last)


def _kind(subject: str) -> str:
    if subject.lower() in _MEANINGFUL:
        return subject.lower()
    if subject == "}":
        return "edge"  # Graphviz ignores the attributes of a subgraph that is not an edge's end
    if '"' in subject or "<" in subject:
        subject = _NAME.sub("", subject)
    return "edge" if "->" in subject else "node"


def _items(subject: str, kind: str) -> list[object]:
    """The nodes, or the pairs of nodes, that a statement is about; none if it sets defaults."""
    if subject.lower() == kind:
        return []
    names = [_unquoted(name) for name in _NODE.findall(subject) if name]
    return [*names] if kind == "node" else [*pairwise(names)]


_Place = tuple[int, int]


@lru_cache(maxsize=4096)
def _read_lists(
    lists: str, kind: str
) -> tuple[list[tuple[str, str, _Place]], list[tuple[str, _Place]]]:
    """The meaningful attributes of one statement with their values, and its faults."""
    found: dict[str, tuple[str, str, _Place]] = {}
    faults = []
    for assignment in _ASSIGNMENT.finditer(lists):
        if assignment["name"]:
            name, place = _unquoted(assignment["name"]), assignment.span("name")
            if problem := _misnamed(name, kind):
                faults.append((problem, place))
            elif name in _MEANINGFUL[kind]:
                value = _unquoted(assignment["value"])
                if not _same(name, found.setdefault(name, (name, value, place))[1], value):
                    faults.append((_twice(name, kind), place))
                if name == "dir" and value not in _DIRECTIONS:
                    problem = f"`dir={value}` does not say which way the transition goes"
                    faults.append((f"{problem}; write `forward`, `back` or `both`", place))
    return list(found.values()), faults


@lru_cache(maxsize=4096)
def _misnamed(name: str, kind: str) -> str | None:
    """What is wrong with an attribute that looks meaningful and is not."""
    folded, own = name.lower(), _MEANINGFUL[kind]
    if name in own:
        return None
    if folded in _MEANINGFUL["node"] and kind != "node":
        return f"`{name}` is an attribute of a node; give each node a statement of its own"
    near = [one for one in own if one == folded]
    if kind == "node" and "label" not in folded:
        near += ["initial"] * (folded == "init") + get_close_matches(folded, own, cutoff=0.8)
    return f"`{name}` has no meaning here; write `{near[0]}`" if near else None


def _same(name: str, one: str, other: str) -> bool:
    return one == other or (name == "labels" and set(split_labels(one)) == set(split_labels(other)))


def _twice(name: str, kind: str) -> str:
    advice = {"labels": 'list them all in one `labels="p,q"`'}.get(name, "keep one")
    return f"this {kind} has `{name}` twice, and only the last would count; {advice}"


def _unquoted(name: str) -> str:
    return name[1:-1] if name[0] == '"' else name
