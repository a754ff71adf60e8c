"""The graph of a game whose vertices pair a position with a node. Its edges are never listed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids, Offsets, offsets_of
from maudlin.engine.algorithms.graphs.sets import NONE, members
from maudlin.engine.base.kernels import STEPS_PER_CALL, Kernel


class PositionMoves(NamedTuple):
    """From a position, to each of its `children`.

    With a graph, the position has one child, and a move follows an edge. With a set of nodes, a
    move keeps the node, and there is none from a node outside the set.
    """

    children: Sequence[int]
    via: Graph | Bits


class _Links(NamedTuple):
    """Row `p` of `positions` has the neighbours of position `p`.

    For each link, `blocks` has where the rows of its graph begin in `rows`, or `NONE`.
    """

    positions: Graph
    blocks: Offsets
    rows: Graph


class Arena:
    """Vertex `p * width + n` is position `p` at node `n`."""

    def __init__(
        self, positions: Sequence[PositionMoves], width: int, tick: Callable[[], None]
    ) -> None:
        self._positions, self._width, self._tick = positions, width, tick
        self.size = len(positions) * width

    def _parts(self) -> Iterator[tuple[slice, list[slice], Graph | Bits]]:
        """The vertices of each position and of its children, and how it moves."""
        for index, (children, via) in enumerate(self._positions):
            self._tick()
            own, *later = (
                slice(p * self._width, (p + 1) * self._width) for p in (index, *children)
            )
            yield own, later, via

    def count_successors(self, vertices: Bits) -> Ids:
        counts = np.zeros(self.size, dtype=np.int32)
        for own, children, via in self._parts():
            for wanted in (vertices[child] for child in children):
                if not isinstance(via, Graph):
                    counts[own] += wanted & via
                else:
                    counts[own] = via.degrees if wanted.all() else via.count_successors(wanted)
        return counts

    def choose(self, vertices: Bits, inside: Bits, strategy: Ids) -> None:
        """Sets the strategy of each of the vertices to its first successor that is inside."""
        for own, children, via in self._parts():
            for child in reversed(children) if vertices[own].any() else ():
                if isinstance(via, Graph):
                    nodes = via.first_successors(vertices[own], inside[child])
                    np.copyto(strategy[own], nodes + child.start, where=nodes != NONE)
                else:
                    nodes = members(vertices[own] & via & inside[child])
                    strategy[own][nodes] = nodes + child.start

    def attract(self, goal: Bits, need: Ids, strategy: Ids) -> Bits:
        """The goal, and each vertex from which `need` edges lead to those found before it.

        `need` is used up. The strategy of such a vertex becomes the target of the last edge.
        """
        return self._search(self._backward, goal, need, strategy, goal[:0])

    def plays(self, starts: Bits, chooses: Bits, strategy: Ids) -> Bits:
        """What can be reached if each vertex that `chooses` moves only by the strategy."""
        need, chooses = np.ones(self.size, dtype=np.uint8), chooses.copy()
        # A vertex with no move has no strategy either, so it goes nowhere.
        for own, _, via in self._parts():
            if not isinstance(via, Graph):
                chooses[own] |= ~via
        return self._search(self._links(backward=False), starts, need, strategy, chooses)

    def _search(
        self, links: _Links, seeds: Bits, need: NDArray[np.integer], strategy: Ids, chooses: Bits
    ) -> Bits:
        found, queue = seeds.copy(), np.empty(self.size, dtype=np.int32)
        places, steps = np.zeros(3, dtype=np.int64), self.size + len(links.rows.targets)
        run = _spread.taking(steps)
        while run(
            links.positions.offsets, links.positions.targets, links.blocks,
            links.rows.offsets, links.rows.targets, self._width,
            seeds, found, need, strategy, chooses, queue, places, STEPS_PER_CALL,
        ):  # fmt: skip
            self._tick()
        return found

    @cached_property
    def _backward(self) -> _Links:
        return self._links(backward=True)

    def _links(self, backward: bool) -> _Links:
        graphs = list(dict.fromkeys(via for _, via in self._positions if isinstance(via, Graph)))
        links = sorted(
            (
                *((child, index) if backward else (index, child)),
                graphs.index(via) * self._width if isinstance(via, Graph) else NONE,
            )
            for index, (children, via) in enumerate(self._positions)
            for child in children
        )
        sources, targets, blocks = np.array(links, dtype=np.int64).reshape(-1, 3).T.copy()
        degrees = np.bincount(sources, minlength=len(self._positions))
        rows = _stacked([graph.reverse if backward else graph for graph in graphs], self._tick)
        return _Links(Graph(offsets_of(degrees), targets.astype(np.int32)), blocks, rows)

    def explicit(self) -> Graph:
        """The same graph with its edges listed."""
        parts = []
        for _, children, via in self._parts():
            starts = np.array([child.start for child in children], dtype=np.int32)
            if isinstance(via, Graph):
                parts.append(Graph(via.offsets, via.targets + starts[0]))
            else:
                targets = (members(via)[:, None] + starts).ravel()
                parts.append(Graph.of_degrees(via * len(starts), targets))
        return _stacked(parts, self._tick)


def _stacked(graphs: Sequence[Graph], tick: Callable[[], None]) -> Graph:
    """The rows of all the graphs, one after another."""
    if len(graphs) == 1:
        return graphs[0]
    nothing = np.empty(0, dtype=np.int32)
    degrees = np.concatenate([nothing, *(graph.degrees for graph in graphs)])
    return Graph.of_degrees(degrees, np.concatenate([nothing, *(g.targets for g in graphs)]), tick)


@Kernel
def _spread(
    firsts: Offsets, neighbours: Ids, blocks: Offsets, offsets: Offsets, targets: Ids, width: int,
    seeds: Bits, found: Bits, need: NDArray[np.integer],
    strategy: Ids, chooses: Bits,
    queue: Ids, places: Offsets, steps: int,
) -> int:  # fmt: skip
    """Goes on with a breadth-first search, and tells whether more remains.

    If `chooses` is empty it writes the strategy, and otherwise it obeys it.
    """
    scanned, head, tail = places[0], places[1], places[2]
    while steps > 0 and (scanned < len(seeds) or head < tail):
        steps -= 1
        if scanned < len(seeds):
            vertex = scanned
            scanned += 1
            if not seeds[vertex]:
                continue
        else:
            vertex = queue[head]
            head += 1
        position = vertex // width
        node, obeys = vertex - position * width, len(chooses) > 0 and chooses[vertex]
        for link in range(firsts[position], firsts[position + 1]):
            block, base = blocks[link], neighbours[link] * width
            first = 0 if block == NONE else offsets[block + node]
            last = 1 if block == NONE else offsets[block + node + 1]
            steps -= last - first
            for edge in range(first, last):
                other = base + (node if block == NONE else targets[edge])
                if (
                    not found[other]
                    and need[other] > 0
                    and (not obeys or other == strategy[vertex])
                ):
                    need[other] -= 1
                    if need[other] == 0:
                        found[other], queue[tail] = True, other
                        tail += 1
                        if len(chooses) == 0:
                            strategy[other] = vertex
    places[0], places[1], places[2] = scanned, head, tail
    return bool(scanned < len(seeds) or head < tail)
