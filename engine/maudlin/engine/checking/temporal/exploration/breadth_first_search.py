"""Breadth-first exploration of a state space, which finds shallow answers and short paths.

*Work* is counted in states and edges and never in time, so that it is the same on every run.
"""

from __future__ import annotations

import numpy as np

from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.algorithms.graphs.sets import Indices, distinct, members
from maudlin.engine.statespace.space import StateSpace

ANY_DEPTH = 1 << 30
# A frontier of fewer states than this is explored without regard to levels.
NARROW = 64
# A user would notice this many microseconds.
SLOW_COST = 300_000


def frontier_size(space: StateSpace) -> int:
    return space.size - space.expansions


def work_done(space: StateSpace) -> int:
    return space.expansions + space.edges


def work_per_state(space: StateSpace) -> int:
    return max(1, work_done(space) // max(1, space.expansions))


def is_slow(space: StateSpace, states: int) -> bool:
    """Whether so many states take long to expand, by the explorer's estimate."""
    return states * space.explorer.state_cost() > SLOW_COST


class BreadthFirstSearch:
    """Explores by levels, a batch of states at a time. Other searches may explore meanwhile."""

    def __init__(self, space: StateSpace) -> None:
        self._space = space
        self._depth = 0
        # What is left of the current level, or None if the levels have to be found again.
        self._level: Indices | None = None
        self._next_level: list[Indices] = []
        self._seen = np.zeros(0, dtype=np.bool_)

    @property
    def depth(self) -> int:
        """Every state that is fewer steps from the start has been expanded."""
        self._waiting()
        return self._depth

    def advance(self, work: int, depth: int = ANY_DEPTH) -> None:
        """Does about this much work.

        Given a `depth`, it stops there, or before a level that the work would not finish.
        """
        space, goal = self._space, work_done(self._space) + work
        while not space.complete and (left := goal - work_done(space)) > 0:
            states, frontier = -(-left // work_per_state(space)), frontier_size(space)
            if depth != ANY_DEPTH:
                if self.depth >= depth or len(self._waiting()) > states:
                    return
                states = min(states, (depth - self.depth) * min(frontier, NARROW))
            # A model may also have numbered states that nothing leads to.
            if frontier < NARROW or not len(self._waiting()):
                self._level = None
                space.explore(min(states, 1 + space.expansions))
            else:
                self._expand(states if depth == ANY_DEPTH else space.size)

    def _expand(self, most: int) -> None:
        """Expands the first states of the level, and gathers the next level from their edges."""
        space, level, self._level = self._space, self._waiting(), None
        known = space.size
        for targets in space.targets_of(level[:most]):
            if len(self._seen) < space.size:
                self._seen = np.append(self._seen, np.zeros(space.size, dtype=np.bool_))
            # Most states of the next level are new, which spares sorting them out of the targets.
            self._seen[known : space.size] = True
            found_before = distinct(targets[~self._seen.take(targets)])
            self._seen[found_before] = True
            self._next_level += found_before, np.arange(known, known := space.size, dtype=np.int32)
        self._level = level[most:]
        if not len(self._level):
            self._level, self._next_level = np.sort(np.concatenate(self._next_level)), []
            self._depth = self._depth + 1 if len(self._level) else ANY_DEPTH

    def _waiting(self) -> Indices:
        """What is left of the current level. It is found in the explored graph if need be."""
        if self._level is None:
            graph = self._space.graph()
            depths = Search(graph, distinct(graph.initial)).finish().depth
            frontier = depths[~graph.expanded & (depths >= 0)]
            self._depth = int(frontier.min()) if len(frontier) else ANY_DEPTH
            self._level = members(~graph.expanded & (depths == self._depth))
            self._next_level = [members(depths == self._depth + 1)]
            self._seen = (depths >= 0) & (depths <= self._depth + 1)
        return self._level
