"""Strongly connected components, by Tarjan's algorithm, and reachability derived from them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids, Offsets
from maudlin.engine.algorithms.graphs.sets import NONE, Indices, bits
from maudlin.engine.base.kernels import STEPS_PER_CALL, Kernel

# The low link of a node that is not visited yet, and of one that is known to reach the goal.
_UNVISITED, _REACHES_GOAL = 0, 1


class Components:
    """The strongly connected components of the subgraph on some nodes and, if given, some edges.

    Only components with a cycle count, and `nodes` are theirs. Each of the `loops` is taken to
    have an edge to itself. `label` has for each node one node of its component, or `NONE`.
    """

    def __init__(
        self, graph: Graph, nodes: Bits, edges: Bits | None = None, loops: Bits | None = None
    ) -> None:
        self.graph, self._edges = graph, edges
        low = nodes.astype(np.int32) - 1
        self.nodes = _depth_first(graph if edges is None else graph.subgraph(edges), low, nodes)
        if loops is not None:
            self.nodes |= loops & nodes
        self.label: Ids = np.where(self.nodes, ~low, np.int32(NONE))

    def having(self, nodes: Bits | Indices) -> Bits:
        """The nodes of the components that have one of these."""
        # The bit after the last stands for `NONE`.
        return bits(self.graph.size + 1, self.label[nodes])[self.label] & self.nodes

    def inner_edges(self) -> Iterator[tuple[Ids, Offsets]]:
        """The edges that stay within a component, as `Graph.edge_blocks` gives them."""
        for sources, edges in self.graph.edge_blocks(self.nodes):
            inner = self.are_inner(sources, edges)
            yield sources[inner], edges[inner]

    def are_inner(self, sources: Indices, edges: Offsets) -> Bits:
        inner: Bits = self.label[sources] == self.label[self.graph.targets[edges]]
        return inner if self._edges is None else inner & self._edges[edges]


def components(graph: Graph) -> Ids:
    """For each node, one node of its component. A node on no cycle is a component of its own."""
    low = np.zeros(graph.size, dtype=np.int32)
    _depth_first(graph, low, np.ones(graph.size, dtype=np.bool_))
    return ~low


def can_reach(graph: Graph, goal: Bits, through: Bits, starts: Bits | None = None) -> Bits:
    """The nodes with a path to the goal whose other nodes are in `through`.

    The answer is valid at the `starts`, if they are given. It needs no reverse graph: the goal is
    treated as one node at the bottom of Tarjan's stack, and its component is the answer.
    """
    if not goal.any():
        return goal
    low = np.where(goal, np.int32(_REACHES_GOAL), through.astype(np.int32) - 1)
    _depth_first(graph, low, ~goal & (through if starts is None else through & starts))
    return low > 0


def _depth_first(graph: Graph, low: Ids, roots: Bits) -> Bits:
    """Searches from the roots through the nodes whose `low` is 0, and gives those on a cycle.

    The `low` of a node becomes `~n`, where `n` is the first node of its component.
    """
    cyclic = np.zeros(graph.size, dtype=np.bool_)
    if roots.any():
        stack, path = np.empty((2, graph.size + 2), dtype=np.int32)
        stack[_REACHES_GOAL] = NONE
        resume = np.empty(graph.size, dtype=np.int64)
        places = np.array([0, 0, _REACHES_GOAL], dtype=np.int64)
        run = _tarjan.taking(len(graph.targets) + 4 * graph.size)
        vectors = roots, low, cyclic, stack, path, resume, places
        while run(graph.offsets, graph.targets, *vectors, STEPS_PER_CALL):
            graph.tick()
    return cyclic


@Kernel
def _tarjan(
    offsets: Offsets, targets: Ids, roots: Bits, low: Ids, cyclic: Bits,
    stack: Ids, path: Ids, resume: Offsets, places: Offsets, steps: int,
) -> int:  # fmt: skip
    """Goes on with the search, and tells whether more remains.

    A positive low link is a position on the stack. `path` has the nodes that are being visited,
    and `resume` the edge that each has got to.
    """
    root, depth, top = places[0], places[1], places[2]
    while steps > 0 and (depth > 0 or root < len(roots)):
        steps -= 1
        entered = NONE
        if depth == 0:
            if roots[root] and low[root] == _UNVISITED:
                entered = root
            root += 1
        else:
            node, edge = path[depth - 1], resume[depth - 1]
            end, lowest = offsets[node + 1], low[node]
            while edge < end and lowest != _REACHES_GOAL:
                link = low[targets[edge]]
                if link == _UNVISITED:
                    entered = targets[edge]
                    break
                if 0 < link <= lowest:
                    lowest, cyclic[node] = link, True
                edge += 1
            steps -= edge - resume[depth - 1]
            resume[depth - 1], low[node] = edge, lowest
            if entered == NONE:
                depth -= 1
                if stack[lowest] == node:
                    while top >= lowest:
                        low[stack[top]] = ~node
                        top -= 1
        if entered != NONE:
            top += 1
            low[entered], stack[top] = top, entered
            path[depth], resume[depth] = entered, offsets[entered]
            depth += 1
    places[0], places[1], places[2] = root, depth, top
    return bool(depth > 0 or root < len(roots))
