"""Path formulas with time bounds, in a CTMC."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import BOOLEAN, is_state_formula
from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.algorithms.graphs.sets import NONE, Indices, offsets_of
from maudlin.engine.checking.probability.markov import Markov, connective
from maudlin.engine.checking.probability.solvers import unbounded
from maudlin.engine.checking.probability.solvers.bounded import Step
from maudlin.engine.checking.probability.solvers.qualitative import end_components
from maudlin.engine.checking.probability.solvers.system import System, Values
from maudlin.engine.checking.probability.solvers.unbounded import Task
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

PENDING, MET, MISSED = range(3)
MOST_ENTRIES = 50_000_000


class Window(NamedTuple):
    """`through U goal`, within the bound."""

    through: Bits
    goal: Bits
    bound: f.Bound

    def outcomes(self, time: Fraction) -> Indices:
        """What each state makes of the formula, if it is still pending at that time."""
        low, high, low_strict, high_strict = self.bound
        if high is not None and (time > high or (time == high and high_strict)):
            return np.full(len(self.goal), MISSED)
        started = time > (low or 0) or (time == (low or 0) and not low_strict)
        return np.where(self.goal & started, MET, np.where(self.through, PENDING, MISSED))


class Timed:
    def __init__(self, markov: Markov, truth: Callable[[Formula], Bits], aim: float) -> None:
        self._markov, self._truth, self._aim = markov, truth, aim
        self._system, self._rates = markov.system(aim), markov.rates(aim)

    def probability(self, formula: Formula, positive: bool = True) -> Values:
        """That of the formula, or of its negation."""
        match formula:
            case f.Not(operand):
                return self.probability(operand, not positive)
            case f.Next(operand):
                later = self.probability(operand, positive)
                found = Step(self._system, ~self._markov.everywhere).repeat(later.numbers, 1)
                return Values(found.numbers, later.error + found.error)
            case f.And(left, right) | f.Or(left, right) if any(
                map(is_state_formula, (left, right))
            ):
                now, rest = (left, right) if is_state_formula(left) else (right, left)
                decisive, found = isinstance(formula, f.Or), self.probability(rest, positive)
                return self._system.overridden(
                    found, self._truth(now) == decisive, decisive == positive
                )
        if isinstance(formula, BOOLEAN):
            return self._combination(formula, positive)
        window, until = self._window(formula)
        return self._during(window, until == positive)

    def _window(self, formula: Formula) -> tuple[Window, bool]:
        """The formula as a window, or if the flag is off, as its negation."""
        match formula:
            case _ if is_state_formula(formula):
                return Window(~self._markov.everywhere, self._truth(formula), f.Bound()), True
            case f.Until(left, right, bound) | f.Release(left, right, bound):
                if is_state_formula(left) and is_state_formula(right):
                    until = isinstance(formula, f.Until)
                    through, goal = self._truth(left) == until, self._truth(right) == until
                    return Window(through, goal, bound or f.Bound()), until
            case f.Next():
                pass
            case _:
                return self._window(definition(formula))
        raise MaudlinError(
            "in a CTMC, temporal operators cannot nest in a formula with a time bound, since a run "
            "would need a clock for each instant; put `P BOUND` before the inner one",
            formula.span,
        )

    def _during(self, window: Window, reach: bool) -> Values:
        """The probability that the window is met or, unless `reach`, missed."""
        system, (through, goal, bound) = self._system, window
        low, high = bound.low or Fraction(0), bound.high
        if high is None:
            solve = unbounded.reach if reach else unbounded.avoid
            found = solve(system, through, goal, Task(True, self._aim, self._markov.everywhere))
        else:
            empty = high == low and (bound.low_strict or bound.high_strict)
            start = system.indicator((goal & (not empty)) == reach)
            found = Step(system, goal | ~through).elapse(start, self._rates, high - low)
        if not low and not bound.low_strict:
            return found
        # Almost surely no jump falls on the instant when the window opens.
        start = system.overridden(found, ~through, not reach).numbers
        waiting = Step(system, ~through).elapse(start, self._rates, low)
        return Values(waiting.numbers, found.error + waiting.error)

    def _combination(self, formula: Formula, positive: bool) -> Values:
        """Works back through the periods between bounds, in a product with each part's outcome.

        A node is `outcomes * size + state`, where `outcomes` has a ternary digit for each part.
        """
        size, windows = self._system.size, {part: self._window(part) for part in _parts(formula)}
        if 3 ** len(windows) * len(self._system.targets) > MOST_ENTRIES:
            raise MaudlinError(
                f"{len(windows)} parts with time bounds are too many for a model of this size; "
                "estimate the formula with `scheck`",
                formula.span,
            )
        outcomes, states = np.divmod(np.arange(3 ** len(windows) * size), size)
        digits = {part: outcomes // 3**n % 3 for n, part in enumerate(windows)}

        def verdict(part: Formula) -> Bits:
            if part not in windows:
                return connective(part, verdict)
            holds: Bits = (digits[part] == MET) == windows[part][1]
            return holds

        def updated(time: Fraction) -> Indices:
            """For each node, the one with the outcomes that its state settles at that time."""
            nodes = states.copy()
            for n, (part, (window, _)) in enumerate(windows.items()):
                settled = window.outcomes(time)[states]
                nodes += 3**n * size * np.where(digits[part] == PENDING, settled, digits[part])
            return nodes

        ends = {end for window, _ in windows.values() for end in window.bound[:2] if end}
        times = sorted({Fraction(0), *ends}, reverse=True)
        # A run ends up in a bottom component, and what is pending there is never met.
        update = updated(times[0] + 1)
        last = self._product(update)
        bottom = end_components(last, np.ones(last.size, dtype=np.bool_)).label != NONE
        goal = bottom & (verdict(formula) == positive)
        values, error = unbounded.reach(last, ~goal, goal, Task(True, self._aim, ~goal))
        for time, before in zip(times, [*times[1:], None], strict=True):
            values = values[update][updated(time)]
            if before is not None:
                update = updated((before + time) / 2)
                step = Step(self._product(update), np.zeros(last.size, dtype=np.bool_))
                values, more = step.elapse(values, self._rates[states], time - before)
                error += more
        return Values(values[:size], error)

    def _product(self, update: Indices) -> System:
        system, copies = self._system, len(update) // self._system.size
        targets = np.add.outer(system.size * np.arange(copies), system.targets).ravel()
        return System(
            np.arange(len(update) + 1),
            offsets_of(np.tile(np.diff(system.offsets), copies)),
            update[targets].astype(np.int32),
            np.tile(system.probabilities, copies),
            system.tick,
        )


def _parts(formula: Formula) -> list[Formula]:
    """What the Boolean operators above temporal ones combine."""
    if is_state_formula(formula) or not isinstance(formula, BOOLEAN):
        return [formula]
    return [part for child in f.children(formula) for part in _parts(child)]
