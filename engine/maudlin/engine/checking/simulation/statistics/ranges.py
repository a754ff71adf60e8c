"""What a quantity's samples must lie between, by interval analysis of its machine.

This tells a probability from other means, and how far out a rare outcome can lie.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import inf, isnan
from operator import attrgetter

from maudlin.engine.checking.simulation import machine as m
from maudlin.engine.checking.simulation.observations import Observation
from maudlin.grammar.spans import MaudlinError

Bounds = tuple[float, float]
Observed = Callable[[Observation], Bounds]
ANY: Bounds = (-inf, inf)
TRUTH: Bounds = (0.0, 1.0)
# A parameter's bounds widen to the next of these once they have moved a few times.
_RUNGS = (-inf, 0.0, 1.0, inf)
_EXACT_MOVES = 3


def bounds_of(
    machine: m.Machine, start: m.Call, observed: Observed = attrgetter("bounds")
) -> Bounds:
    """`observed` gives the bounds of an observation; by default, those of its sort."""
    if machine.judge is not None:
        return TRUTH
    parameters = {start.function: tuple((value, value) for value in start.arguments)}
    pending, moves, results = [start.function], Counter[int](), []
    while pending:
        function = pending.pop()
        given, tails = parameters[function], [machine.functions[function].body]
        while tails:
            match node := tails.pop():
                case m.Choice(_, then, otherwise):
                    tails += (then, otherwise)
                case m.Jump(callee, arguments, _):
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
                case m.Drop():
                    pass
                case _:
                    results.append(_bounds(node, given, observed))
    return _hull(*results) if results else ANY


def _hull(*all_bounds: Bounds) -> Bounds:
    return min(low for low, _ in all_bounds), max(high for _, high in all_bounds)


def _widened(old: Bounds, new: Bounds) -> Bounds:
    low = old[0] if new[0] == old[0] else max(rung for rung in _RUNGS if rung <= new[0])
    high = old[1] if new[1] == old[1] else min(rung for rung in _RUNGS if rung >= new[1])
    return low, high


def _bounds(node: m.Node, given: tuple[Bounds, ...], observed: Observed) -> Bounds:
    match node:
        case m.Constant(value):
            return value, value
        case m.Argument(place):
            return given[place]
        case m.Reading(observation):
            return observed(observation)
        case m.Clock():
            return 0.0, inf
        case m.Choice(_, then, otherwise):
            return _hull(_bounds(then, given, observed), _bounds(otherwise, given, observed))
        case m.Operation(name, operands):
            return _operation(name, [_bounds(operand, given, observed) for operand in operands])
        case m.Lookup(function, operands):
            known = [_bounds(operand, given, observed) for operand in operands]
            if all(low == high for low, high in known):
                with suppress(MaudlinError):
                    return (value := function(*(low for low, _ in known))), value
        case m.ChosenReading(code, meaning):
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
