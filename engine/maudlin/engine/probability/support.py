"""`A` and `E` in a Markov model: the ordinary checkers, on the transitions that have a chance."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from maudlin.engine.checkers.assumptions import Assumptions
from maudlin.engine.checkers.decision import Stopwatch
from maudlin.engine.checkers.evaluation import Evaluation
from maudlin.engine.checkers.fairness import NO_FAIRNESS
from maudlin.engine.logic.fragments import is_state_formula
from maudlin.engine.models.graph import Bits
from maudlin.engine.models.space import StateSpace
from maudlin.engine.models.statewise import StatewiseExplorer
from maudlin.engine.probability.markov import Markov
from maudlin.engine.probability.system import NORMAL, System
from maudlin.grammar import formulas as f


class Quantifiers:
    """`truth` says where the state formulas under a quantifier hold."""

    def __init__(self, markov: Markov, truth: Callable[[f.Formula], Bits]) -> None:
        support = StateSpace(_Support(markov.system(NORMAL), truth))
        support.budget = markov.space.budget
        support.explore()
        self._evaluation = Evaluation(support, Assumptions(NO_FAIRNESS), Stopwatch())

    def holds(self, formula: f.ForAll | f.Exists, wanted: Bits) -> Bits:
        """Sure to be right only in the `wanted` states."""
        return self._evaluation.sat(f.map_children(formula, _wrapped), wanted, sure=True)


def _wrapped(formula: f.Formula) -> f.Formula:
    """The path formula with each of its state formulas as a proposition."""
    if is_state_formula(formula):
        return formula if isinstance(formula, f.Constant) else f.Proposition("", formula)
    return f.map_children(formula, _wrapped)


class _Support(StatewiseExplorer):
    """A proposition here means a state formula."""

    rules = ()

    def __init__(self, system: System, truth: Callable[[f.Formula], Bits]) -> None:
        self._graph, self._truth = system.graph, truth

    def size(self) -> int:
        return self._graph.size

    def successors(self, state: int) -> list[int]:
        graph = self._graph
        targets: list[int] = graph.targets[graph.offsets[state] : graph.offsets[state + 1]].tolist()
        return targets

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        raise TypeError("the support of a chain has no rules")

    def evaluate(self, proposition: f.Proposition, states: Sequence[int]) -> Sequence[bool]:
        assert isinstance(proposition.meaning, f.Formula)
        truths: list[bool] = self._truth(proposition.meaning)[list(states)].tolist()
        return truths

    def term(self, state: int) -> int:
        return state
