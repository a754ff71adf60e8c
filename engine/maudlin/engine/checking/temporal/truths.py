"""The truth of state formulas in every state, for pictures and for other checkers."""

from __future__ import annotations

from collections.abc import Sequence

from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.algorithms.graphs.sets import bits
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.formulas import Formula


def truths(space: StateSpace, formulas: Sequence[Formula], states: Ids | None = None) -> list[Bits]:
    """Where each state formula holds, among the `states` or else all that are known."""
    evaluation = Evaluation(space)
    care = evaluation.everywhere if states is None else bits(space.size, states)
    found = [evaluation.sat(formula, care, sure=True) for formula in formulas]
    return found if states is None else [truth[states] for truth in found]
