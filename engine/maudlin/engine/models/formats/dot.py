"""Graphviz's DOT: a node may have `initial` and `labels`, and an edge's label is its action."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from tempfile import TemporaryFile
from typing import Any

# The C interface. `AGraph` is slower, and would decode the text again by its `charset`.
from pygraphviz import graphviz as cgraph

from maudlin.engine.base.native_stderr import capture_stderr
from maudlin.engine.models.formats.dot_text import first_places, report_ignored, split_labels
from maudlin.engine.models.formats.listing import FINISH, Listing, distinct, squeezed
from maudlin.grammar.spans import Message, Text

_NO = ("", "false", "no", "0")
# An export with probabilities or rates ends each edge's label with one, rounded.
_FIGURE = re.compile(rb"(?:\A| )\d[\d./e+-]*\Z")


def read(source: Text) -> Listing:
    listing = Listing(source, 'mark one with `[initial="true"]`')
    places = cache(lambda: first_places(source.text))
    listing.find = lambda name: places().get(name, 0)
    if (graph := _parsed(source.text, listing)) is None:
        return listing
    try:
        _list(graph, listing)
    finally:
        cgraph.agclose(graph)
    return listing.finish()


def _list(graph: Any, listing: Listing) -> None:
    spellings: dict[str, str] = {}

    @cache
    def propositions(written: str) -> tuple[str, ...]:
        """`at(1, 2)` and `at(1,2)` are one proposition, in its first spelling."""
        names = distinct(spellings.setdefault(squeezed(n), n) for n in split_labels(written))
        for name in names:
            listing.proposition(name, None)
        return names

    propositions(_attribute(graph, b"propositions"))
    nodes = list(_each(cgraph.agfstnode, cgraph.agnxtnode, graph))
    for node in nodes:
        name = _name(node)
        number = listing.declare(name, None, propositions(_attribute(node, b"labels")))
        if _is_set(node, b"initial"):
            listing.initial.append(number)
        if _is_set(node, b"unexplored") and not listing.faults:
            problem = f"the successors of `{name}` were left out; export the whole graph"
            listing.faults.append(Message(problem, listing.state_span(name)))
    _list_edges(graph, nodes, listing)


def _list_edges(graph: Any, nodes: list[Any], listing: Listing) -> None:
    @cache
    def action(own: bytes | None, label: bytes | None) -> int:
        if own is None or (not own and label == FINISH.encode()):
            own = label
        return listing.action(_decoded(own or b"").strip(), None)

    get, numbers = cgraph.agget, {cgraph.agnameof(node): n for n, node in enumerate(nodes)}
    has_directions = "dir" in listing.source.text
    listing.has_probabilities = bool(nodes)
    for source, node in enumerate(nodes):
        for edge in _each(lambda graph: cgraph.agfstout(graph, node), cgraph.agnxtout, graph):  # noqa: B023
            rule = action(own := get(edge, b"action"), label := get(edge, b"label"))
            if listing.has_probabilities:
                exported = own is not None and label != own
                listing.has_probabilities = exported and bool(_FIGURE.search(label or b""))
            target = numbers[cgraph.agnameof(cgraph.aghead(edge))]
            direction = get(edge, b"dir") if has_directions else None
            if direction != b"back":
                listing.transitions.extend((source, rule, target))
            if direction == b"back" or (direction == b"both" and target != source):
                listing.transitions.extend((target, rule, source))


def _each(
    first: Callable[[Any], Any], following: Callable[[Any, Any], Any], graph: Any
) -> Iterator[Any]:
    with suppress(StopIteration):
        item = first(graph)
        while item is not None:
            yield item
            item = following(graph, item)


def _name(node: Any) -> str:
    name: bytes | None = cgraph.agnameof(node)
    return name.decode() if name else ""


def _attribute(item: Any, name: bytes) -> str:
    return _decoded(cgraph.agget(item, name) or b"")


def _decoded(value: bytes) -> str:
    """Two backslashes stand for one."""
    return value.decode().replace("\\\\", "\\")


def _is_set(node: Any, name: bytes) -> bool:
    return _attribute(node, name).strip().lower() not in _NO


def _parsed(text: str, listing: Listing) -> Any:
    """The graph, or None after a fault."""

    def parse() -> Any:
        with TemporaryFile() as file, suppress(ValueError):
            file.write(text.encode())
            file.seek(0)
            return cgraph.agread(file, None)
        return None

    graph, complaint = capture_stderr(parse)
    if graph is not None and cgraph.agisdirected(graph):
        report_ignored(listing)
        return graph
    problem, start = "expected `digraph NAME { … }`", len(text) - len(text.lstrip())
    if found := re.search(r"syntax error in line (\d+)([^\n]*)", complaint):
        lines = text.rstrip().split("\n")[: int(found[1])]
        start = sum(len(line) + 1 for line in lines) - len(lines[-1].lstrip()) - 1
        problem = f"Graphviz finds a syntax error{found[2]}"
    listing.fault(problem, start, start + len(text[start:].partition("\n")[0]))
    return None
