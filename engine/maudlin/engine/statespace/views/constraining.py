"""A view of a state space that goes on only from the states within a constraint."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.statespace.explorer import Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.rooting import Rooted


class ConstraintExhausted(Interrupted):
    """Everything within the constraint is explored, and that does not settle the question."""

    def __init__(self, states: int) -> None:
        super().__init__("everything within the constraint was explored")
        self.states = states


class Constrained(Rooted):
    """A state outside the constraint has an empty row, and is `cut_off` rather than a deadlock.

    `within` tells which states of the base satisfy the constraint.
    """

    has_constraint = True

    def __init__(self, base: StateSpace, within: Callable[[Ids], Bits]) -> None:
        super().__init__(base, base.explorer.initial[0])
        self.initial = self._number(list(base.explorer.initial))
        self._within = within

    def cut_off(self, states: Ids) -> Bits:
        return ~self._within(self.origins_of(states))

    def _is_cut_off(self, state: int) -> bool:
        return bool(self.cut_off(np.array([state], dtype=np.int32))[0])

    def successors(self, state: int) -> list[int]:
        return [] if self._is_cut_off(state) else super().successors(state)

    def expand(self, states: Ids) -> Iterator[Graph]:
        places, done = np.flatnonzero(~self.cut_off(states)), 0
        for rows in super().expand(states[places]):
            if rows.size:
                degrees = np.zeros(places[rows.size - 1] + 1 - done, np.int64)
                degrees[places[: rows.size] - done] = rows.degrees
                places, done = places[rows.size :], done + len(degrees)
                yield Graph.of_degrees(degrees, rows.targets)
        if done < len(states):
            yield Graph.of_degrees(np.zeros(len(states) - done, np.int64), np.zeros(0, np.int32))

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        return super().rule_ids(state, successors) if successors else []

    def rewrites(self, state: int) -> list[Rewrite]:
        return [] if self._is_cut_off(state) else super().rewrites(state)

    def _in_base(self, states: Ids) -> tuple[Ids, Graph]:
        return super()._in_base(states[~self.cut_off(states)])
