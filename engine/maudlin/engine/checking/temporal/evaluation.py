"""State formulas of every logic, evaluated on the explored part of a model."""

from __future__ import annotations

import weakref
from functools import partial

import numpy as np

from maudlin.engine.algorithms.formulas.paths import Either, Path, both, definition, linear, normal
from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.checking.temporal.ctl import Ctl
from maudlin.engine.checking.temporal.evaluator import FormulaEvaluator
from maudlin.engine.checking.temporal.fairness.assumptions import (
    NO_ASSUMPTIONS,
    Assumptions,
    Condition,
    own_conditions,
)
from maudlin.engine.checking.temporal.ltl import Ltl
from maudlin.engine.checking.temporal.mu import MuCalculus
from maudlin.engine.checking.temporal.stopwatch import Stopwatch
from maudlin.engine.checking.temporal.structure import Structure
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula


class Evaluation(FormulaEvaluator):
    """Sends each operator to the checker for its logic."""

    def __init__(
        self,
        space: StateSpace,
        assumptions: Assumptions = NO_ASSUMPTIONS,
        stopwatch: Stopwatch | None = None,
    ) -> None:
        super().__init__(Structure(space), assumptions, stopwatch or Stopwatch())
        # With no cycle of references, the arrays are freed as soon as a round is over.
        weak = weakref.proxy(self)
        self.ctl, self.mu = Ctl(weak), MuCalculus(weak)
        self.ltl = Ltl(weak, self.ctl)
        self._narrowed: dict[tuple[Condition, ...], Evaluation] = {}

    def sat(self, formula: Formula, care: Bits, sure: bool) -> Bits:
        if not care.any():
            return care
        match formula:
            case f.Constant(value):
                return self.structure.constant(value)
            case f.Not(operand):
                return ~self.sat(operand, care, not sure)
            case f.And(left, right):
                first = self.sat(left, care, sure)
                return first & self.sat(right, care & first, sure)
            case f.Or(left, right):
                first = self.sat(left, care, sure)
                return first | self.sat(right, care & ~first, sure)
            case f.Implies():
                return self.sat(definition(formula), care, sure)
            case f.Proposition():
                return self.remembered(formula, care, True, partial(self._proposition, formula))
        return self.remembered(formula, care, sure, lambda new: self._compute(formula, new, sure))

    def exists(self, path: Path, care: Bits, sure: bool) -> Bits:
        """Where some fair path satisfies the formula."""
        if isinstance(path, Either):
            first = self.exists(path.left, care, sure)
            return first | self.exists(path.right, care & ~first, sure)
        conditions, rest = own_conditions(path)
        if conditions:
            return self.assuming(conditions).exists(rest, care, sure)
        path = both(path, self.assumptions.premise)
        if (simple := linear(path)) is not None:
            return self.ctl.exists(simple, care, sure)
        return self.ltl.exists(path, care, sure)

    def assuming(self, conditions: tuple[Condition, ...]) -> Evaluation:
        """An evaluation whose paths also meet the conditions. State formulas keep their values."""
        if conditions not in self._narrowed:
            self._narrowed[conditions] = _Narrowed(self, conditions)
        return self._narrowed[conditions]

    def _proposition(self, proposition: f.Proposition, care: Bits) -> Bits:
        with self.stopwatch.stage("propositions") as stage:
            stage.handled(int(np.count_nonzero(care)), 0)
            return self.structure.space.where(proposition, care)

    def _compute(self, formula: Formula, care: Bits, sure: bool) -> Bits:
        structure = self.structure
        match formula:
            case f.Iff() | f.Xor():
                return self.sat(definition(formula), care, sure)
            case f.Exists(operand):
                return self.exists(normal(operand), care, sure)
            case f.ForAll(operand):
                return ~self.exists(normal(operand, positive=False), care, not sure)
            case f.Deadlock():
                return np.where(structure.frontier, not sure, structure.deadlocks)
            case f.Enabled(rules):
                return np.where(structure.frontier, not sure, structure.enabled(rules))
            case f.Modality():
                return self.mu.modality(formula, care, sure)
            case f.Fixpoint():
                return self.mu.fixpoint(formula, sure)
        raise TypeError(f"{formula} is not a closed, resolved state formula")


class _Narrowed(Evaluation):
    """Has further conditions on its paths, and leaves state formulas to the outer evaluation."""

    def __init__(self, outer: Evaluation, conditions: tuple[Condition, ...]) -> None:
        narrowed = outer.assumptions._replace(conditions=outer.assumptions.conditions + conditions)
        super().__init__(outer.structure.space, narrowed, outer.stopwatch)
        self._outer: Evaluation = weakref.proxy(outer)

    def sat(self, formula: Formula, care: Bits, sure: bool) -> Bits:
        return self._outer.sat(formula, care, sure)
