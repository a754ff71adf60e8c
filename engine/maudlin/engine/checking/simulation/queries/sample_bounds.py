"""Bounds on a query's samples, by interval analysis of the query.

They tell a probability from other means, and how far out a rare outcome can lie.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import inf, isnan
from operator import attrgetter

from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.statespace.runs import TRUTH, Bounds, Observable
from maudlin.grammar.spans import MaudlinError

Observed = Callable[[Observable], Bounds]
ANY: Bounds = (-inf, inf)
# A parameter's bounds widen to the next of these once they have moved a few times.
_THRESHOLDS = (-inf, 0.0, 1.0, inf)
_EXACT_MOVES = 3


def bounds_of(
    compiled: ir.CompiledQuery, start: ir.PendingCall, observed: Observed = attrgetter("bounds")
) -> Bounds:
    """`observed` gives the bounds of an observation; by default, those of its sort."""
    if compiled.almost_sure is not None:
        return TRUTH
    parameters = {start.function: tuple((value, value) for value in start.arguments)}
    pending, moves, results = [start.function], Counter[int](), []
    while pending:
        function = pending.pop()
        given = parameters[function]
        for node in ir.tails(compiled.functions[function].body):
            match node:
                case ir.TailCall(callee, arguments, _):
                    new = tuple(_bounds(argument, given, observed) for argument in arguments)
                    old = parameters.get(callee)
                    if old is not None:
                        new = tuple(map(_hull, old, new))
                        if moves[callee] > _EXACT_MOVES:
                            new = tuple(map(_widened, old, new))
                    if new != old:
                        parameters[callee] = new
                        moves[callee] += 1
                        pending.append(callee)
                case ir.DiscardRun():
                    pass
                case _:
                    results.append(_bounds(node, given, observed))
    return _hull(*results) if results else ANY


def _hull(*all_bounds: Bounds) -> Bounds:
    return min(low for low, _ in all_bounds), max(high for _, high in all_bounds)


def _widened(old: Bounds, new: Bounds) -> Bounds:
    low = old[0] if new[0] == old[0] else max(end for end in _THRESHOLDS if end <= new[0])
    high = old[1] if new[1] == old[1] else min(end for end in _THRESHOLDS if end >= new[1])
    return low, high


def _bounds(node: ir.Node, given: tuple[Bounds, ...], observed: Observed) -> Bounds:
    match node:
        case ir.Const(value):
            return value, value
        case ir.Parameter(place):
            return given[place]
        case ir.Observe(observable):
            return observed(observable)
        case ir.Clock():
            return 0.0, inf
        case ir.If(_, then, otherwise):
            return _hull(_bounds(then, given, observed), _bounds(otherwise, given, observed))
        case ir.Operate(name, operands):
            return _operation(name, [_bounds(operand, given, observed) for operand in operands])
        case ir.PureCall(function, operands):
            known = [_bounds(operand, given, observed) for operand in operands]
            if all(low == high for low, high in known):
                with suppress(MaudlinError):
                    return (value := function(*(low for low, _ in known))), value
        case ir.ObserveComputed(code, meaning):
            low, high = _bounds(code, given, observed)
            if low == high:
                with suppress(MaudlinError):
                    return _bounds(meaning(low), given, observed)
    return ANY


def _operation(name: str, operands: list[Bounds]) -> Bounds:
    (a, b), (c, d) = operands[0], operands[-1]
    match name:
        case "-" if len(operands) == 1:
            ends = [-a, -b]
        case "+":
            ends = [a + c, b + d]
        case "-":
            ends = [a - d, b - c]
        case "*":
            ends = [x * y if x and y else 0.0 for x in (a, b) for y in (c, d)]
        case "/" if c > 0 or d < 0:
            ends = [x / y for x in (a, b) for y in (c, d)]
        case "/":
            return ANY
        case "%" | "&&":
            ends = [0.0, c, d]
        case "||":
            ends = [a, b, c, d]
        case _:
            return TRUTH
    return ANY if any(map(isnan, ends)) else (min(ends), max(ends))
