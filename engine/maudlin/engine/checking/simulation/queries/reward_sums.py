"""Compiles the reward queries of `pcheck` for simulation. A run's sample is its sum."""

from __future__ import annotations

from functools import reduce

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.probability.rewards import deadline
from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.checking.simulation.queries.formula_monitor import compile_formula, state_node
from maudlin.grammar import formulas as f
from maudlin.grammar.command_syntax.methods import NamedQuery
from maudlin.grammar.spans import MaudlinError, Span

NAME = "the sum of rewards"
_SUM, _ZERO = ir.Parameter(0), ir.Const(0.0)


def compile_reward(
    subject: f.Formula | NamedQuery, parts: list[ir.Node], continuous: bool, budget: Budget
) -> ir.CompiledQuery:
    """The `parts` add up to the reward of a step or, if `continuous`, of a unit of time.

    The horizon of `@steady` is its warm-up, after which the mean is taken for as long again.
    """
    reward = reduce(lambda left, right: _op("+", left, right), parts)
    entered: ir.Node = ir.Clock("time" if continuous else "steps")
    left = ir.Clock("exit") if continuous else _op("+", entered, ir.Const(1.0))

    def between(start: float, end: float, goal: f.Formula, scale: float = 1.0) -> ir.Node:
        def clamped(time: ir.Node) -> ir.Node:
            late = ir.If(_op(">", time, ir.Const(end)), ir.Const(end), time)
            return ir.If(_op("<", time, ir.Const(start)), ir.Const(start), late) if start else late

        stay = _op("-", clamped(left), clamped(entered))
        total = _op("+", _SUM, _op("*", reward, stay))
        last = total if scale == 1 else _op("/", total, ir.Const(scale))
        onward = ir.If(_op(">=", left, ir.Const(end)), last, ir.TailCall(0, (total,), next=True))
        return onward if goal == f.FALSE else ir.If(state_node(goal), _SUM, onward)

    if isinstance(subject, NamedQuery):
        horizon = float(subject.horizon)
        if subject.question == "transient":
            later = ir.TailCall(0, (_ZERO,), next=True)
            body: ir.Node = ir.If(_op(">", left, ir.Const(horizon)), reward, later)
        elif subject.question == "steady":
            body = between(horizon, 2 * horizon, f.FALSE, horizon)
        else:
            body = between(0.0, horizon, f.FALSE)
    elif (bounded := deadline(subject)) is not None:
        goal, bound = bounded
        end = float(bound.high or 0) - (bound.high_strict and not continuous)
        body = between(0.0, max(end, 0.0), goal)
    else:
        earned = _op("*", reward, _op("-", left, entered)) if continuous else reward
        skeleton = _until(subject, _ZERO, budget, None)
        total = _op("+", ir.Parameter(1), earned)
        return _until(subject, total, budget, skeleton)._replace(timed=continuous)
    return ir.CompiledQuery((ir.Procedure(NAME, body),), (ir.PendingCall(0, (0.0,)),), continuous)


def _until(
    formula: f.Formula, total: ir.Node, budget: Budget, skeleton: ir.CompiledQuery | None
) -> ir.CompiledQuery:
    """Follows the formula's monitor, with the sum so far as one more parameter."""
    monitor = (skeleton or compile_formula(formula, False, budget)).functions[0].body
    assert isinstance(monitor, ir.TailCall)
    first = monitor if skeleton else ir.TailCall(1, (*monitor.arguments, ir.Parameter(1)), False)
    residual, earlier = ir.Parameter(0), ir.Parameter(1)
    missed = ir.PureCall(lambda _: _refuse(formula.span), (residual,))
    onward = ir.TailCall(0, (residual, total), next=True)
    decided = ir.If(residual, earlier, missed)
    bodies = first, ir.If(_op("<", residual, ir.Const(2.0)), decided, onward)
    functions = tuple(ir.Procedure(NAME, body, formula.span) for body in bodies)
    return ir.CompiledQuery(functions, (ir.PendingCall(0, (2.0, 0.0)),), False, None, skeleton)


def _refuse(span: Span | None) -> float:
    raise MaudlinError("a run does not satisfy this, so the expected reward is infinite", span)


def _op(operator: str, left: ir.Node, right: ir.Node) -> ir.Node:
    return ir.Operate(operator, (left, right))
