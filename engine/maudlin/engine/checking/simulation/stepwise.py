"""Evaluates a machine on one run at a time. This defines what queries mean, and their errors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from math import isfinite, isnan, nan
from typing import Any

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation import machine as m
from maudlin.engine.checking.simulation.walker import (
    Inspector,
    Region,
    Undetermined,
    Viewpoint,
    Walker,
)
from maudlin.grammar.spans import MaudlinError, Span

# Squares and cubes of samples must stay finite.
LARGEST_SAMPLE = 1e90
MAX_CALLS_IN_A_STATE = 1_000_000
MAX_CONFIGURATIONS = 100_000
NOTABLE_STEPS = 30_000

Arguments = tuple[float, ...]
Evaluation = Callable[[Arguments], Any]

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "%": operator.mod, "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_TOTAL = OPERATORS.keys() - {"/", "%"}


def evaluation(node: m.Node, view: Viewpoint) -> Evaluation:
    """The node as a function of the arguments. A `Jump` gives its function, arguments and `next`.

    A `Drop` gives None.
    """
    match node:
        case m.Constant(value):
            return lambda _: value
        case m.Argument(place):
            return operator.itemgetter(place)
        case m.Reading(observation):
            observe = view.observe
            return lambda _: observe(observation)
        case m.Clock("steps"):
            return lambda _: float(view.steps)
        case m.Clock(hand):
            clock = getattr(view, hand)
            return lambda _: clock()
        case m.ChosenReading(code, meaning):
            chosen = evaluation(code, view)
            return lambda given: evaluation(meaning(chosen(given)), view)(())
        case m.Lookup(function, operands):
            values = _all(operands, view)
            return lambda given: function(*values(given))
        case m.Operation(name, (m.Argument(place), m.Constant(value))) if name in _TOTAL:
            apply = OPERATORS[name]  # Counting steps is most of what queries do.
            return lambda given: apply(given[place], value)
        case m.Operation(name, operands, span):
            return _operation(name, [evaluation(operand, view) for operand in operands], span)
        case m.Choice():
            condition, then, otherwise = (evaluation(part, view) for part in node)
            return lambda given: then(given) if condition(given) else otherwise(given)
        case m.Jump(callee, arguments, later):
            values = _all(arguments, view)
            return lambda given: (callee, values(given), later)
    return lambda _: None


def _all(nodes: Sequence[m.Node], view: Viewpoint) -> Evaluation:
    parts = [evaluation(node, view) for node in nodes]
    if len(parts) == 1:
        return lambda given, only=parts[0]: (only(given),)  # type: ignore[misc]
    return lambda given: tuple([part(given) for part in parts])


def _operation(name: str, operands: list[Evaluation], span: Span | None) -> Evaluation:
    left, right = operands[0], operands[-1]
    if len(operands) == 1:
        return (lambda given: -left(given)) if name == "-" else lambda given: not left(given)
    if name == "&&":
        return lambda given: left(given) and right(given)
    if name == "||":
        return lambda given: left(given) or right(given)
    apply = OPERATORS[name]
    if name in _TOTAL:
        # Adding 0.0 keeps truth values from growing into Python's unbounded integers.
        return lambda given: apply(left(given), right(given)) + 0.0

    def divide(given: Arguments) -> Any:
        dividend, divisor = left(given), right(given)
        if not divisor:
            raise MaudlinError(f"this divides {dividend:g} by zero", span)
        return apply(dividend, divisor)

    return divide


class Evaluator:
    """A machine's functions, as seen from a viewpoint."""

    def __init__(self, machine: m.Machine, view: Viewpoint, budget: Budget) -> None:
        self._functions, self._budget = machine.functions, budget
        self._bodies = [evaluation(function.body, view) for function in machine.functions]

    def __call__(self, function: int, arguments: Arguments) -> Any:
        """The call's value in this state (NaN to discard the run), or the call to make next."""
        calls = 0
        while type(result := self._bodies[function](arguments)) is tuple:
            if result[2]:
                return result
            function, arguments, _ = result
            if not (calls := calls + 1) & 1023:
                self._budget.tick()
                if calls > MAX_CALLS_IN_A_STATE:
                    raise self._error(
                        function,
                        f"is called over {MAX_CALLS_IN_A_STATE:,} times in one state;"
                        " a call needs `#` before it to go on to the next",
                    )
        if result is None:
            return nan
        if not abs(result) <= LARGEST_SAMPLE:
            problem = f"gives {result:g}, but a sample must lie within ±{LARGEST_SAMPLE:g}"
            if not isfinite(result):
                problem += "; `time` is infinite after a step in a deadlock, so test `completed`"
            raise self._error(function, problem)
        return result

    def _error(self, function: int, problem: str) -> MaudlinError:
        name, _, span = self._functions[function]
        return MaudlinError(f"{name} {problem}", span)


class Stepwise:
    def __init__(self, machine: m.Machine, walker: Walker, budget: Budget, max_steps: int) -> None:
        self._machine, self._walker = machine, walker
        self._budget, self._max_steps = budget, max_steps
        self._evaluate = Evaluator(machine, walker, budget)
        self._checkpoint = min(machine.first_checkpoint, max_steps)

    def run(self, run: int, quantities: Sequence[int]) -> tuple[list[float], list[int]]:
        """Each quantity's sample on the run, and the number of steps that it took."""
        walker, evaluate, tick = self._walker, self._evaluate, self._budget.tick
        values, lengths = [nan] * len(quantities), [0] * len(quantities)
        pending: list[tuple[int, Any]] = [
            (place, self._machine.starts[quantity]) for place, quantity in enumerate(quantities)
        ]
        checkpoint = self._checkpoint
        walker.start(run)
        while True:
            tick()
            going = []
            for place, call in pending:
                result = evaluate(call[0], call[1])
                if type(result) is tuple:
                    going.append((place, result))
                else:
                    values[place], lengths[place] = result, walker.steps
            if not going:
                return values, lengths
            if walker.steps >= checkpoint:
                checkpoint = min(2 * checkpoint, self._max_steps)
                if walker.steps >= NOTABLE_STEPS:
                    self._budget.note = f"a run has passed {walker.steps:,} steps"
                if (fate := self._fate(pending, going)) is not None:
                    return [fate], [walker.steps]
            walker.advance()
            pending = going

    def _fate(self, pending: list[tuple[int, Any]], going: list[tuple[int, Any]]) -> float | None:
        """The sample of a run that the judge can decide. Raises the error of one with no end."""
        walker, judge = self._walker, self._machine.judge
        call = m.Call(*dict(pending)[going[0][0]][:2])
        name, _, span = self._machine.functions[going[0][1][0]]
        if (confined := walker.confinement()) is not None:
            region, place = confined
            if judge is not None:
                if not isnan(fate := judge.fates(call, region)[place]):
                    return fate
            elif is_endless(self._machine, call, region, place, walker.steps, self._budget):
                alone = region.successors[place] == [place]
                raise MaudlinError(
                    f"this run cannot end: it stays {'in' if alone else 'among the states around'}"
                    f" {walker.describe()}, where {name} goes on for ever; bound its steps, or"
                    ' test `s.rval("completed")` for a deadlock',
                    span,
                )
        if walker.steps >= self._max_steps:
            raise MaudlinError(
                f"a run passed the limit of {self._max_steps:,} steps, in {walker.describe()},"
                f" with {name} still undecided; bound the query, or raise `--max-steps`",
                span,
            )
        return None


def is_endless(
    machine: m.Machine, call: m.Call, region: Region, place: int, effort: int, budget: Budget
) -> bool:
    """Whether a search of `effort` configurations shows that no continuation gives a value."""
    view, limit = Inspector(region.observe, place), min(effort, MAX_CONFIGURATIONS)
    samples = possible_samples(machine, call, view, region.successors.__getitem__, limit, budget)
    try:
        return next(samples, None) is None
    except Undetermined:
        return False


def possible_samples(
    machine: m.Machine, call: m.Call, view: Inspector,
    successors: Callable[[int], Sequence[int]], limit: int, budget: Budget,
) -> Iterator[float]:  # fmt: skip
    """What the call gives on each continuation from the view's place, with repeats.

    Raises `Undetermined` after `limit` configurations, and where a run would meet an error.
    """
    evaluate = Evaluator(machine, view, budget)
    queue = [(view.place, view.counted, *call)]
    seen = set(queue)
    try:
        for view.place, view.counted, function, arguments in queue:
            if len(seen) > limit:
                raise Undetermined
            budget.tick()
            if type(result := evaluate(function, arguments)) is not tuple:
                yield result
                continue
            steps = None if view.counted is None else view.counted + 1
            for target in successors(view.place):
                if (following := (target, steps, result[0], result[1])) not in seen:
                    seen.add(following)
                    queue.append(following)
    except MaudlinError:
        raise Undetermined from None
