"""Explores further once the verdict is known, for the sake of shorter evidence."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from maudlin.engine.algorithms.formulas.fragments import mentions_rules
from maudlin.engine.algorithms.formulas.paths import normal
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.checking.temporal.evidence.explanation import SUBJECTS
from maudlin.engine.checking.temporal.evidence.kinds import Evidence, Trace
from maudlin.engine.checking.temporal.exploration.breadth_first_search import (
    ANY_DEPTH,
    BreadthFirstSearch,
    is_slow,
    work_done,
    work_per_state,
)
from maudlin.engine.checking.temporal.exploration.trimming import trim
from maudlin.engine.checking.temporal.stopwatch import Stopwatch
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

# The work that may go into making a finite path the shortest: this much in a model that hardly
# branches, or so many times that of the check.
SHORTENING, SHORTENING_FACTOR = 250_000, 3
# A shorter path is looked for whenever the work has doubled, and grown by at least this.
LEAST_PART = 3000
# A path that ends at most this far beyond the breadth-first search has little to drop.
NEAR = 2
# Dropping steps may visit this many states, if they cost no more than so many microseconds.
TRIMMED_STATES, TRIMMING_COST = 3000, 1_000_000
# A lasso of more steps than this is sought again once the breadth-first search has done this work.
SHORT_LASSO, LASSO_WORK = 4, 3000


class Shortener:
    """`evidence` gives the best among the explored states."""

    def __init__(
        self,
        space: StateSpace,
        search: BreadthFirstSearch,
        stopwatch: Stopwatch,
        evidence: Callable[[], Evidence | None],
    ) -> None:
        self._space, self._search, self._stopwatch = space, search, stopwatch
        self._evidence = evidence
        self._is_stopped = False

    def lasso(self, trace: Trace, searched: int) -> Trace:
        """Looks near the start for a shorter lasso, if the search has not done that work yet."""
        space, work = self._space, LASSO_WORK - searched
        if work <= 0 or space.complete or not _has_lasso(trace) or _length(trace) <= SHORT_LASSO:
            return trace
        if is_slow(space, work // work_per_state(space)) or not self._explore(work, _length(trace)):
            return trace
        return self._again(trace)

    def finite(self, trace: Trace, formula: Formula, feasible: bool, at_any_cost: bool) -> Trace:
        """Drops idle steps, and explores every state nearer than the path's end if that is cheap.

        `feasible` is as in `Assumptions`.
        """
        space = self._space
        if space.complete:
            return trace._replace(shortest=True)
        # The last state of a shorter path need not be expanded, unless the formula looks ahead.
        subjects = sum(isinstance(part, SUBJECTS) for part in f.subformulas(formula))
        spared = int(feasible and subjects == 1 and not mentions_rules(formula))

        def is_shortest() -> bool:
            if self._is_stopped or trace.loop is not None:
                return False
            # With nested quantifiers or fair cycles, distant states may show that a near one does.
            is_local = feasible and not trace.parts
            return space.complete or (
                is_local and self._search.depth >= len(trace.choices) - spared
            )

        # States with more successors tend to be larger terms, which cost more to rewrite.
        work = SHORTENING // work_per_state(space)
        work *= not is_slow(space, work // work_per_state(space) // 10)
        goal = work_done(space) + max(work, SHORTENING_FACTOR * space.edges)
        if len(trace.choices) > self._search.depth + NEAR:
            trace = self._trimmed(trace)
        trace = self._deepened(trace, spared, sys.maxsize if at_any_cost else goal)
        if at_any_cost and not is_shortest() and self._explore(sys.maxsize, ANY_DEPTH):
            trace = self._again(trace)
        return trace._replace(shortest=is_shortest())

    def _deepened(self, trace: Trace, spared: int, goal: int) -> Trace:
        """Explores whole levels until the work reaches the goal, or they reach the path's end."""
        space, search = self._space, self._search
        while trace.loop is None and (left := goal - work_done(space)) > 0:
            depth, part = len(trace.choices) - spared, min(left, max(space.edges, LEAST_PART))
            if not (
                self._explore(part, depth) or self._explore(left, min(depth, search.depth + 1))
            ):
                break
            trace = self._again(trace)
        return trace

    def _trimmed(self, trace: Trace) -> Trace:
        space, formula, before = self._space, trace.formula, self._space.expansions
        is_plain = trace.loop is None and not trace.parts
        if is_plain and not self._is_stopped and isinstance(formula, f.ForAll | f.Exists):
            states = min(TRIMMED_STATES, int(TRIMMING_COST / space.explorer.state_cost()))
            with self._stopwatch.stage("evidence"), self._optional():
                trim(space, trace, normal(formula.operand, trace.holds), states)
        return self._again(trace) if space.expansions > before else trace

    def _again(self, trace: Trace) -> Trace:
        """The evidence among the states that are explored now, unless that is worse."""
        again = None
        # An interruption leaves no time to evaluate a large space.
        if not self._is_stopped or self._space.budget.over_state_limit:
            with self._optional():
                again = self._evidence()
        return min(again, trace, key=_rank) if isinstance(again, Trace) else trace

    def _explore(self, work: int, depth: int) -> bool:
        """Explores whole levels up to the depth, and tells whether that found anything."""
        before = self._space.expansions
        if not self._is_stopped:
            with self._stopwatch.stage("exploration"), self._optional():
                self._search.advance(work, depth)
        return self._space.expansions > before

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """The verdict is known, so an error or the end of the budget only costs brevity."""
        try:
            yield
        except (Interrupted, MaudlinError):
            self._is_stopped = True


def _rank(trace: Trace) -> tuple[bool, int]:
    return trace.loop is not None, _length(trace)


def _has_lasso(evidence: Evidence) -> bool:
    return isinstance(evidence, Trace) and (
        evidence.loop is not None or any(_has_lasso(part.evidence) for part in evidence.parts)
    )


def _length(evidence: Evidence) -> int:
    if not isinstance(evidence, Trace):
        return 0
    return len(evidence.choices) + sum(_length(part.evidence) for part in evidence.parts)
