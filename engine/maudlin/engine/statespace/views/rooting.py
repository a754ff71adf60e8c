"""A view of a state space that starts from another state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Graph, Ids, Offsets
from maudlin.engine.statespace.explorer import Coded, RuleInstance
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.part import PartialView


class Rooted(PartialView):
    """What can be reached from one state of `base`. Its rows are the base's, renumbered."""

    def __init__(self, base: StateSpace, root: int) -> None:
        super().__init__(base)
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

    def _in_base(self, states: Ids) -> tuple[Ids, Graph]:
        origins = self.origins_of(states)
        return origins, self.base.rows(origins)
