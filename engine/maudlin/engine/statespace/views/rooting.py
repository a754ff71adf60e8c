"""A view of a state space that starts from another state."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Graph, Ids, Offsets
from maudlin.engine.statespace.explorer import Coded, Rewrite, RuleInstance
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.view import View

UNSEEN = -1


class Rooted(View):
    """What can be reached from one state of `base`. Its rows are the base's, renumbered."""

    def __init__(self, base: StateSpace, root: int) -> None:
        super().__init__(base)
        self._numbers = array("i")  # by state of the base
        self._number([root])

    def successors(self, state: int) -> list[int]:
        return self._number(self.base.successors(self.origins[state]))

    def expand(self, states: Ids) -> Iterator[Graph]:
        origins = self.origins_of(states)
        while len(origins):
            self.budget.before_growing(self.size())
            try:
                self.base.expand(origins)
            finally:  # What the base has expanded is kept even if it stops.
                known = np.append(self.base.expanded(origins), False).argmin()
                rows = self._renumbered(self.base.rows(origins[:known]))
                origins = origins[rows.size :]
                yield rows

    def edge_rules(self, states: Ids, rows: Graph) -> Ids:
        return self.base.explorer.edge_rules(*self._in_base(states))

    def edge_instances(
        self, variables: Sequence[str], states: Ids, rows: Graph
    ) -> tuple[Offsets, Coded[RuleInstance]]:
        return self.base.explorer.edge_instances(variables, *self._in_base(states))

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        origin = self.origins[state]
        return self.base.explorer.rule_ids(origin, self.base.successors(origin))

    def rewrites(self, state: int) -> list[Rewrite]:
        self.successors(state)
        found = self.base.explorer.rewrites(self.origins[state])
        return [rewrite._replace(target=self._numbers[rewrite.target]) for rewrite in found]

    def _in_base(self, states: Ids) -> tuple[Ids, Graph]:
        origins = self.origins_of(states)
        return origins, self.base.rows(origins)

    def _number(self, origins: list[int]) -> list[int]:
        numbers = self._all_numbers()
        for origin in origins:
            if numbers[origin] == UNSEEN:
                numbers[origin] = len(self.origins)
                self.origins.append(origin)
        return [numbers[origin] for origin in origins]

    def _renumbered(self, rows: Graph) -> Graph:
        """The base's rows, as far as the first that takes this view past the limit of states."""
        numbers = np.frombuffer(self._all_numbers(), dtype=np.int32)
        unseen = np.flatnonzero(numbers[rows.targets] == UNSEEN)
        firsts = unseen[np.sort(np.unique(rows.targets[unseen], return_index=True)[1])]
        limit = self.budget.max_states
        if limit is not None and self.size() + len(firsts) > limit:
            last = np.searchsorted(rows.offsets, firsts[limit - self.size()], side="right")
            rows = rows.take(np.arange(last))
            firsts = firsts[firsts < len(rows.targets)]
        numbers[rows.targets[firsts]] = self.size() + np.arange(len(firsts))
        self.origins.frombytes(rows.targets[firsts].tobytes())
        return Graph(rows.offsets, numbers[rows.targets])

    def _all_numbers(self) -> array[int]:
        self._numbers += array("i", [UNSEEN]) * (self.base.size - len(self._numbers))
        return self._numbers
