"""Acceptance conditions: what a cycle must do to be accepting, or fair."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from maudlin.engine.algorithms.graphs.components import Components
from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids, Offsets
from maudlin.engine.algorithms.graphs.sets import Indices, among, bits, distinct

# The marks on some nodes, or on some edges with their sources. Each mark is an index into those
# nodes or edges, and the key of a condition. No mark on a node occurs twice.
NodeMarks = Callable[[Indices], tuple[Indices, Indices]]
EdgeMarks = Callable[[Indices, Offsets], tuple[Indices, Indices]]


class Excluded(NamedTuple):
    """Nodes and edges that no accepting cycle can use."""

    nodes: Bits
    edges: Offsets = np.empty(0, dtype=np.int64)


class Acceptance(Protocol):
    """A family of conditions on the cycles of one graph. Each condition has a number, its key."""

    def excluded(self, components: Components) -> Excluded:
        """What must go from the components. Nothing goes from one that meets the conditions."""

    def pending(self, nodes: Indices, edges: Offsets) -> Indices:
        """The sorted keys that a cycle would fail if it had just the nodes and edges of a path."""

    def fulfils(self, sources: Indices, edges: Offsets, keys: Indices) -> Bits:
        """Which of the edges would meet one of these pending conditions."""


class NodePair(NamedTuple):
    """One Streett pair: a cycle with a node of `requests` must have one of `responses`."""

    graph: Graph
    requests: Bits
    responses: Bits

    def excluded(self, components: Components) -> Excluded:
        return Excluded(self.requests & ~components.having(self.responses))

    def pending(self, nodes: Indices, edges: Offsets) -> Indices:
        return np.flatnonzero(self.requests[nodes].any() and not self.responses[nodes].any())

    def fulfils(self, sources: Indices, edges: Offsets, keys: Indices) -> Bits:
        return self.responses[self.graph.targets[edges]]


class GeneralisedBuchi(NamedTuple):
    """A cycle must have an edge of each set. Edge `e` is in set `i` if `sets[i, kinds[e]]`."""

    kinds: Indices
    sets: Bits

    def excluded(self, components: Components) -> Excluded:
        # Where a set has every edge, there is nothing to look for.
        sets = self.sets[~self.sets.all(axis=1)]
        sources_in = np.zeros((len(sets), components.graph.size), dtype=np.bool_)
        for sources, edges in components.inner_edges() if len(sets) else ():
            for found, marked in zip(sources_in, sets[:, self.kinds[edges]], strict=True):
                found[sources[marked]] = True
        accepting = components.nodes
        for found in sources_in:
            accepting = accepting & components.having(found)
        return Excluded(~accepting)

    def pending(self, nodes: Indices, edges: Offsets) -> Indices:
        return np.flatnonzero(~self.sets[:, self.kinds[edges]].any(axis=1))

    def fulfils(self, sources: Indices, edges: Offsets, keys: Indices) -> Bits:
        wanted: Bits = np.logical_or.reduce(self.sets[keys])
        return wanted[self.kinds[edges]]


class EdgeStreett(NamedTuple):
    """For each key, a cycle with an edge that requests it must have an edge that responds.

    The cost grows with the number of marks, and not with that of keys.
    """

    requests: EdgeMarks
    responses: EdgeMarks

    def excluded(self, components: Components) -> Excluded:
        answered, ignored = _answered(components, self.responses), []
        for edges, pairs in _inner_marks(components, self.requests):
            ignored.append(edges[~among(pairs, answered)])
        return Excluded(np.zeros_like(components.nodes), distinct(*ignored))

    def pending(self, nodes: Indices, edges: Offsets) -> Indices:
        keys = distinct(self.requests(nodes[:-1], edges)[1])
        return _unanswered(keys, self.responses, nodes, edges)

    def fulfils(self, sources: Indices, edges: Offsets, keys: Indices) -> Bits:
        return _responding(self.responses, sources, edges, keys)


class Streett(NamedTuple):
    """As `EdgeStreett`, with requests on nodes. This is strong fairness.

    If `weak`, a cycle need only respond to the keys that all of its nodes request.
    """

    graph: Graph
    requests: NodeMarks
    responses: EdgeMarks
    weak: bool

    def excluded(self, components: Components) -> Excluded:
        answered, label = _answered(components, self.responses), components.label
        ignored, unanswered = np.zeros_like(components.nodes), []
        for nodes in self.graph.node_blocks(components.nodes):
            where, keys = self.requests(nodes)
            pairs = _pairs(label[nodes[where]], keys)
            is_ignored = ~among(pairs, answered)
            ignored[nodes[where[is_ignored]]] = True
            unanswered.append(pairs[is_ignored & self.weak])
        if not self.weak:
            return Excluded(ignored)
        pairs, times = np.unique(np.concatenate(unanswered), return_counts=True)
        roots = pairs >> 32
        sizes = np.bincount(label[components.nodes])
        return Excluded(components.having(roots[times == sizes[roots]]))

    def pending(self, nodes: Indices, edges: Offsets) -> Indices:
        keys, times = np.unique(self.requests(nodes)[1], return_counts=True)
        keys = keys[times == len(nodes)] if self.weak else keys
        return _unanswered(keys, self.responses, nodes, edges)

    def fulfils(self, sources: Indices, edges: Offsets, keys: Indices) -> Bits:
        fulfilling = _responding(self.responses, sources, edges, keys)
        if self.weak:  # It is enough to enter a node that does not request a key.
            where, requested = self.requests(self.graph.targets[edges])
            counts = np.bincount(where[among(requested, keys)], minlength=len(edges))
            fulfilling |= counts < len(keys)
        return fulfilling


def _pairs(labels: Ids, keys: Indices) -> Offsets:
    """Pairs of a component and a key, as single numbers."""
    return labels.astype(np.int64) << 32 | keys


def _inner_marks(components: Components, marks: EdgeMarks) -> Iterator[tuple[Offsets, Offsets]]:
    """Blocks of the marks within the components: their edges, and their `_pairs`."""
    for sources, edges in components.inner_edges():
        where, keys = marks(sources, edges)
        yield edges[where], _pairs(components.label[sources[where]], keys)


def _answered(components: Components, responses: EdgeMarks) -> Indices:
    return distinct(*(distinct(pairs) for _, pairs in _inner_marks(components, responses)))


def _unanswered(keys: Indices, responses: EdgeMarks, nodes: Indices, edges: Offsets) -> Indices:
    return keys[~among(keys, distinct(responses(nodes[:-1], edges)[1]))]


def _responding(responses: EdgeMarks, sources: Indices, edges: Offsets, keys: Indices) -> Bits:
    where, found = responses(sources, edges)
    return bits(len(edges), where[among(found, keys)])
