"""Breadth-first search with counters, which gives reachability, shortest paths and attractors."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids, Offsets
from maudlin.engine.algorithms.graphs.sets import NONE, Indices, members
from maudlin.engine.base.kernels import STEPS_PER_CALL, Kernel

# A search takes this many steps at first, and twice as many each time that it goes on.
FIRST_STEPS = 128


class Search:
    """A search from distinct `seeds`, which enters a node once `need` of its edges lead there.

    `need` is used up. Where it is 0 the search never enters, so a set of nodes confines it.
    Each node that is entered gets its `depth`, and the `parent` whose edge let it in.
    """

    def __init__(self, graph: Graph, seeds: Indices, need: Ids | Bits | None = None) -> None:
        self.graph = graph
        self.depth = np.full(graph.size, NONE, dtype=np.int32)
        self.parent = np.empty_like(self.depth)
        self._need = np.ones_like(self.depth) if need is None else np.asarray(need, dtype=np.int32)
        self._queue = np.empty_like(self.depth)
        self._queue[: len(seeds)] = seeds
        self._need[seeds] = self.depth[seeds] = 0
        # In the queue: the next node to leave, the end of its level, and the end of all.
        self._places = np.array([0, len(seeds), len(seeds)], dtype=np.int64)

    @property
    def reached(self) -> Bits:
        return self.depth >= 0

    def finish(self) -> Search:
        for _ in self.batches():
            pass
        return self

    def batches(self) -> Iterator[Ids]:
        """Searches on demand, giving whole levels of nodes by ascending depth, seeds first."""
        graph, places, given, steps = self.graph, self._places, 0, FIRST_STEPS
        while True:
            yield self._queue[given : (given := int(places[1]))]
            if places[0] == given:
                return
            graph.tick()
            _breadth_first.taking(steps)(
                graph.offsets, graph.targets, self._need, self.depth, self.parent,
                self._queue, places, steps,
            )  # fmt: skip
            steps = min(2 * steps, STEPS_PER_CALL)

    def nearest(self, goal: Bits) -> int:
        """The first node of the goal that the search enters, or `NONE`."""
        hits = (batch[goal[batch]] for batch in self.batches())
        return next((int(hit[0]) for hit in hits if len(hit)), NONE)

    def path_to(self, node: int) -> Ids:
        """The nodes of a shortest path from a seed to a node that has been entered."""
        parent, nodes = self.parent.data, [node]
        for _ in range(self.depth[node]):
            nodes.append(node := parent[node])
        return np.array(nodes[::-1], dtype=np.int32)


@Kernel
def _breadth_first(
    offsets: Offsets, targets: Ids, need: Ids, depth: Ids, parent: Ids,
    queue: Ids, places: Offsets, steps: int,
) -> None:  # fmt: skip
    head, level_end, tail = places[0], places[1], places[2]
    while head < tail and steps > 0:
        node = queue[head]
        steps -= 1 + offsets[node + 1] - offsets[node]
        for edge in range(offsets[node], offsets[node + 1]):
            target = targets[edge]
            if need[target] > 0:
                need[target] -= 1
                if need[target] == 0:
                    depth[target], parent[target], queue[tail] = depth[node] + 1, node, target
                    tail += 1
        head += 1
        if head == level_end:
            level_end = tail
    places[0], places[1], places[2] = head, level_end, tail


def reaching(graph: Graph, goal: Bits, through: Bits | None = None) -> Search:
    """A backward search for the nodes with a path to the goal. Their depths are its length."""
    return Search(graph.reverse, members(goal), through).finish()


def attractor(graph: Graph, goal: Bits) -> Search:
    """A backward search for the nodes whose every path meets the goal.

    Their depths are the length of the longest. A node with no edge is found only in the goal.
    """
    return Search(graph.reverse, members(goal), graph.degrees.copy()).finish()
