"""The emptiness check: which cycles of a graph meet some acceptance conditions, and a short one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from maudlin.engine.algorithms.graphs.acceptance import Acceptance
from maudlin.engine.algorithms.graphs.components import Components
from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Offsets
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.algorithms.graphs.sets import Indices, among

# For each family of conditions, the keys that a path has yet to meet.
Pending = list[tuple[Acceptance, Indices]]


class AcceptingCycles:
    """The accepting cycles among some nodes, by the refinement of components for Streett automata.

    `conditions` is called with the nodes that lie on any cycle, unless none does. Afterwards
    `nodes` are those on an accepting cycle. `loops` are as for `Components`.
    """

    def __init__(
        self,
        graph: Graph,
        nodes: Bits,
        conditions: Callable[[Bits], Sequence[Acceptance]],
        loops: Bits | None = None,
    ) -> None:
        self.nodes = np.zeros(graph.size, dtype=np.bool_)
        self._graph = graph
        self._usable: Bits | None = None  # the edges, once some have been excluded
        components = Components(graph, nodes, loops=loops)
        self._conditions = conditions(components.nodes) if components.nodes.any() else ()
        while components.nodes.any():
            excluded, changed = np.zeros((2, graph.size), dtype=np.bool_)
            for condition in self._conditions:
                graph.tick()
                nodes, edges = condition.excluded(components)
                excluded |= nodes
                if len(edges):
                    if self._usable is None:
                        self._usable = np.ones(len(graph.targets), dtype=np.bool_)
                    self._usable[edges] = False
                    changed[graph.sources_of(edges)] = True
            changed = components.having(changed | excluded)
            self.nodes |= components.nodes & ~changed
            components = Components(graph, changed & ~excluded, self._usable, loops)

    def through(self, start: int) -> Offsets:
        """The edges of a short accepting cycle from one of the `nodes`.

        The path goes on to the nearest edge that meets a pending condition, and back to the start
        when none is pending. The way back may make new requests, and then it goes round again.
        """
        graph, usable = self._graph, self._usable
        components = Components(graph, self.nodes, usable)
        component = components.label == components.label[start]
        searched = graph if usable is None else graph.subgraph(usable)

        def extended(path: Offsets, wanted: Callable[[Indices, Offsets], Bits]) -> Offsets:
            search = Search(searched, nodes_of(path)[-1:], component)
            for batch in search.batches():
                sources, edges = np.repeat(batch, graph.degrees[batch]), graph.edges_from(batch)
                inner = components.are_inner(sources, edges)
                sources, edges = sources[inner], edges[inner]
                if len(hits := np.flatnonzero(wanted(sources, edges))):
                    # Among equally near edges, one that closes the cycle saves the way back.
                    closes = graph.targets[edges[hits]] == start
                    hit = hits[np.argmin(2 * search.depth[sources[hits]] - closes)]
                    way = search.path_to(sources[hit])
                    steps = graph.edges_between(way[:-1], way[1:], usable)
                    return np.concatenate((path, steps, [edges[hit]]))
            raise AssertionError("an accepting component answers each of its requests")

        def nodes_of(path: Offsets) -> Indices:
            return np.concatenate(([start], graph.targets[path]))

        path = np.empty(0, dtype=np.int64)
        while (pending := _pending(self._conditions, nodes_of(path), path)) or not len(path):
            while pending:
                path = extended(path, partial(_fulfils, pending))
                pending = [
                    (condition, left)
                    for condition, keys in pending
                    if len(left := keys[among(keys, condition.pending(nodes_of(path), path))])
                ]
            if not len(path) or graph.targets[path[-1]] != start:
                path = extended(path, lambda _, edges: np.equal(graph.targets[edges], start))
        return path


def _pending(conditions: Sequence[Acceptance], nodes: Indices, edges: Offsets) -> Pending:
    return [(one, keys) for one in conditions if len(keys := one.pending(nodes, edges))]


def _fulfils(pending: Pending, sources: Indices, edges: Offsets) -> Bits:
    return reduce(np.logical_or, (one.fulfils(sources, edges, keys) for one, keys in pending))
