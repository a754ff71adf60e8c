"""`A` and `E` in a Markov model: the temporal checkers, on the edges of positive weight."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.checking.probability.markov import LabelledChain
from maudlin.engine.checking.probability.solvers.model import NORMAL, SparseModel
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.statespace.listed import GraphExplorer
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar import formulas as f


class Quantifiers:
    """Evaluates `A` and `E`. `truth` says where the state formulas under them hold."""

    def __init__(self, markov: LabelledChain, truth: Callable[[f.Formula], Bits]) -> None:
        support = StateSpace(_Support(markov.system(NORMAL), truth))
        support.budget = markov.space.budget
        support.explore()
        self._evaluation = Evaluation(support)

    def holds(self, formula: f.ForAll | f.Exists, wanted: Bits) -> Bits:
        """Where the formula holds. Only the values of the `wanted` states are guaranteed."""
        return self._evaluation.sat(
            f.map_children(formula, _with_state_formulas_as_atoms), wanted, sure=True
        )


def _with_state_formulas_as_atoms(formula: f.Formula) -> f.Formula:
    """The path formula with each of its state formulas as a proposition."""
    if is_state_formula(formula):
        return formula if isinstance(formula, f.Constant) else f.Proposition("", formula)
    return f.map_children(formula, _with_state_formulas_as_atoms)


class _Support(GraphExplorer):
    """The graph of a Markov model. Each of its propositions stands for a state formula."""

    rules = (Rule(None),)

    def __init__(self, system: SparseModel, truth: Callable[[f.Formula], Bits]) -> None:
        super().__init__(system.graph, np.zeros_like(system.targets))
        self._truth = truth

    def holds(self, proposition: f.Proposition, states: Ids) -> Bits:
        assert isinstance(proposition.meaning, f.Formula)
        return self._truth(proposition.meaning)[states]

    def text(self, state: int) -> str:
        return str(state)
