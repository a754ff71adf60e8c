"""The methods whose weights the explorer computes from terms: `metadata` and `term`."""

from __future__ import annotations

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Graph, Ids
from maudlin.engine.checking.probability.chain import Counting
from maudlin.engine.checking.probability.weights.by_label import RuleWeights
from maudlin.engine.statespace.explorer import Quantity
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method


class ByTerm(RuleWeights):
    """`metadata` counts each match of a rule, and `term` each pair of a label and a target."""

    def __init__(self, space: StateSpace, method: Method, all_positive: bool) -> None:
        super().__init__(space, method)
        self.all_positive = all_positive
        self.counting = Counting.ONCE if method.term else Counting.EACH
        self._term = Quantity(method.term, "weight") if method.term else None
        # An empty batch finds the errors in the term.
        self.batch_moves(np.zeros(0, dtype=np.int32))

    def row_amounts(self, state: int, edges: list[tuple[int, int]]) -> list[int]:
        return list(map(self.amount, self.space.explorer.row_weights(self._term, state, edges)))

    def edge_amounts(self, states: Ids, rows: Graph, rules: Ids) -> Ids:
        codes, table = self.space.explorer.edge_weights(self._term, states, rows, rules)
        return np.array(list(map(self.amount, table)), dtype=np.int32)[codes]
