"""Compiles a path formula to a monitor, which progresses the formula along each run."""

from __future__ import annotations

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.formulas import paths as p
from maudlin.engine.algorithms.formulas.fragments import BOOLEAN, TEMPORAL
from maudlin.engine.algorithms.formulas.progression import ACCEPTED, REJECTED, progress, residue_of
from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.probability.bounds import require_whole_steps
from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.checking.simulation.queries.almost_sure import almost_sure_values
from maudlin.engine.checking.simulation.queries.evaluation import FixedView, evaluation
from maudlin.engine.statespace.runs import ClosedRegion, Observable
from maudlin.grammar import formulas as f
from maudlin.grammar.spans import MaudlinError

# A residual's number and the truth of the atoms share one float.
MAX_ATOMS = 28


def compile_formula(formula: f.Formula, continuous: bool, budget: Budget) -> ir.CompiledQuery:
    """Its one quantity is 1 on the runs that satisfy the formula.

    If `continuous`, bounds are times; otherwise they count steps.
    """
    for part in f.subformulas(formula):
        if f.children(part) and not isinstance(part, (*TEMPORAL, *BOOLEAN)):
            raise MaudlinError(
                "this is about all the runs from a state, and a simulation sees only one;"
                " use `pcheck` or `check`",
                part.span,
            )
        if not continuous:
            require_whole_steps(part)
    monitor = FormulaMonitor(p.normal(_with_clocks(formula) if continuous else formula), budget)
    if len(monitor.atoms) > MAX_ATOMS:
        problem = f"this has more than the limit of {MAX_ATOMS} operands of temporal operators"
        raise MaudlinError(problem, formula.span)
    code: ir.Node = ir.Parameter(0)
    for atom in reversed(monitor.atoms):
        code = ir.Operate("+", (ir.Operate("*", (code, ir.Const(2.0))), state_node(atom.formula)))
    decided = ir.Operate("<", (ir.Parameter(0), ir.Const(2.0)))
    bodies: tuple[ir.Node, ir.Node] = (
        ir.TailCall(1, (ir.PureCall(monitor.step, (code,)),), next=False),
        ir.If(decided, ir.Parameter(0), ir.TailCall(0, (ir.Parameter(0),), next=True)),
    )
    if not any(isinstance(part, TEMPORAL) for part in f.subformulas(formula)):
        bodies = (state_node(formula), ir.DiscardRun())  # A state formula takes no step.
    functions = tuple(ir.Procedure("the formula", body, formula.span) for body in bodies)
    return ir.CompiledQuery(functions, (ir.PendingCall(0, (2.0,)),), continuous, monitor)


def _with_clocks(formula: f.Formula) -> f.Formula:
    """The formula with its time bounds turned into propositions about the clock."""
    if isinstance(formula, BOOLEAN):
        return f.map_children(formula, _with_clocks)
    for part in (part for child in f.children(formula) for part in f.subformulas(child)):
        if getattr(part, "bound", None) is not None:
            problem = "a time bound cannot stand inside another temporal operator"
            raise MaudlinError(problem, part.span)
    if not isinstance(formula, f.BoundedUnary | f.BoundedBinary) or formula.bound is None:
        return formula
    if isinstance(formula, f.Release):
        dual = f.Until(f.Not(formula.left), f.Not(formula.right), formula.bound)
        return f.Not(_with_clocks(dual))
    if not isinstance(formula, f.Until):
        return _with_clocks(p.definition(formula))
    left, right, (low, high, low_strict, high_strict) = formula.left, formula.right, formula.bound
    if high is not None and (
        high < (low or 0) or (high == (low or 0) and low_strict | high_strict)
    ):
        return f.FALSE
    until: f.Formula = f.Until(left, right)
    if high is not None:
        in_time = _clock("time", "<" if high_strict else "<=", float(high))
        until = f.Until(f.And(in_time, left), f.And(in_time, right))
    if low is None:
        return until
    early = _clock("time", "<=" if low_strict else "<", float(low))
    waiting = f.And(early, left)
    # The run may be in a good state already when the interval opens.
    straddling = f.And(waiting, f.And(right, _clock("exit", ">", float(low))))
    return f.Until(waiting, f.Or(straddling, f.And(f.Not(early), until)))


def _clock(reading: str, comparison: str, moment: float) -> f.Proposition:
    test = ir.Operate(comparison, (ir.Clock(reading), ir.Const(moment)))  # type: ignore[arg-type]
    return f.Proposition(f"{reading} {comparison} {moment}", test)


def state_node(formula: f.Formula) -> ir.Node:
    """A state formula, as 0 or 1."""
    match formula:
        case f.Constant(value):
            return ir.Const(float(value))
        case f.Proposition(_, ir.Operate() as clock):
            return clock
        case f.Proposition() | f.Enabled() | f.Deadlock():
            return ir.Observe(Observable(formula))
        case f.Not(operand):
            return ir.Operate("!", (state_node(operand),))
        case f.Implies(left, right):
            return state_node(f.Or(f.Not(left), right))
    assert isinstance(formula, f.Binary)
    operator = {f.And: "&&", f.Or: "||", f.Iff: "==", f.Xor: "!="}[type(formula)]
    return ir.Operate(operator, (state_node(formula.left), state_node(formula.right)))


class FormulaMonitor:
    """A residual is what the rest of a run must satisfy. They are numbered as they turn up.

    Residual 0 is false, 1 is true and 2 is the whole formula.
    """

    def __init__(self, path: p.Path, budget: Budget) -> None:
        parts = list(p.subpaths(path))
        constants = (p.TRUE, p.FALSE)
        self.atoms = list(
            dict.fromkeys(x for x in parts if isinstance(x, p.Now) and x not in constants)
        )
        self._clocked = {
            atom
            for atom in self.atoms
            for part in f.subformulas(atom.formula)
            if isinstance(part, f.Proposition) and isinstance(part.meaning, ir.Operate)
        }
        self.eager = any(
            isinstance(x, p.PathUntil | p.PathRelease)
            and x.limit is None
            and self._clocked.isdisjoint(p.subpaths(x))
            for x in parts
        )
        self._budget = budget
        self._residuals = [REJECTED, ACCEPTED, residue_of(path)]
        self._numbers = {residual: float(n) for n, residual in enumerate(self._residuals)}
        self._steps: dict[float, float] = {}
        # What is known of the last region, by residual and by atom.
        self._region: ClosedRegion | None = None
        self._outcomes: dict[int, NDArray[np.float64]] = {}
        self._truths: dict[p.Now, Bits] = {}

    def step(self, code: float) -> float:
        """The next residual, given this one's number followed by a bit for each atom."""
        if (following := self._steps.get(code)) is None:
            number, bits = divmod(int(code), 1 << len(self.atoms))
            true = {f.TRUE, *(atom.formula for n, atom in enumerate(self.atoms) if bits >> n & 1)}
            self._budget.tick()
            residual = progress(self._residuals[number], true.__contains__)
            following = self._numbers.setdefault(residual, float(len(self._residuals)))
            if following == len(self._residuals):
                self._residuals.append(residual)
            self._steps[code] = following
        return following

    def outcomes(self, call: ir.PendingCall, region: ClosedRegion) -> NDArray[np.float64]:
        if region is not self._region:
            self._region, self._outcomes, self._truths = region, {}, {}
        if (residual := int(call.arguments[0])) not in self._outcomes:
            path: p.Path = p.FALSE
            for obligations in self._residuals[residual]:
                path = p.Either(path, reduce(p.both, obligations))
            if not self._clocked.isdisjoint(p.subpaths(path)):
                return np.full(len(region.successors), np.nan)
            self._outcomes[residual] = almost_sure_values(
                path, region, lambda atom: self._truth(atom, region), self._budget.tick
            )
        return self._outcomes[residual]

    def _truth(self, atom: p.Now, region: ClosedRegion) -> Bits:
        if atom not in self._truths:
            view = FixedView(region.observe)
            test, truths = evaluation(state_node(atom.formula), view), []
            for view.place in range(len(region.successors)):
                self._budget.tick()
                truths.append(bool(test(())))
            self._truths[atom] = np.array(truths)
        return self._truths[atom]
