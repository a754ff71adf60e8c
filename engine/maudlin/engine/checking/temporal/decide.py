"""Decides a formula of LTL, CTL, CTL* or the μ-calculus by exploring and evaluating in rounds."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from maudlin.engine.algorithms.formulas.fragments import is_state_formula, mentions_rules
from maudlin.engine.algorithms.formulas.paths import TRUE, normal
from maudlin.engine.algorithms.graphs.sets import members
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.checking.temporal.exploration.breadth_first_search import (
    ANY_DEPTH,
    NARROW,
    BreadthFirstSearch,
    frontier_size,
    work_done,
    work_per_state,
)
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.checking.temporal.evidence.explanation import SUBJECTS, Explainer
from maudlin.engine.checking.temporal.evidence.kinds import Evidence, Trace
from maudlin.engine.checking.temporal.fairness.assumptions import Assumptions
from maudlin.engine.checking.temporal.fairness.definitions import NO_FAIRNESS, Fairness
from maudlin.engine.checking.temporal.exploration.guided_search import GuidedSearches
from maudlin.engine.checking.temporal.exploration.random_runs import RandomRuns
from maudlin.engine.checking.temporal.exploration.trimming import trim
from maudlin.engine.checking.temporal.stopwatch import Stopwatch
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

# Work is counted in states and edges. Each round of exploration is larger than the last by this
# factor, so that all the evaluations together cost little more than the last.
FIRST_WORK, GROWTH = 3, 3
# Smaller rounds than this end in no evaluation, so that a small model is explored whole.
SMALL_ROUND = 700
# They do if the states so far have cost this many microseconds, by the explorer's estimate.
SLOW_COST = 300_000
# The depth-first searches get as much of a round as the breadth-first one up to this much work.
EVEN_SHARE = 4000
# Of a larger round they get one part in this many, since their work costs far more.
LATER_SHARE = 400
# Random runs get one part in this many of a larger round: many while this share of the states is
# on the frontier, since the end is then far off, and otherwise few.
SPREADING, SPREADING_RUNS_SHARE, RUNS_SHARE = 0.6, 3, 100
# The work that may go into making a finite path the shortest: this much in a model that hardly
# branches, or so many times that of the check.
SHORTENING, SHORTENING_FACTOR = 250_000, 3
# Dropping steps from a path may visit this many states, if they cost no more than this in all.
TRIMMED_STATES, TRIMMING_COST = 3000, 1_000_000
# A lasso of more steps than this is sought again once the breadth-first search has done this work.
SHORT_LASSO, LASSO_WORK = 4, 3000
# A counterexample is the shortest of those from this many initial states.
STARTS = 8


def decide(
    formula: Formula,
    space: StateSpace,
    fairness: Fairness = NO_FAIRNESS,
    shortest: bool = False,
    rounds: Iterable[object] | None = None,
) -> Decision:
    """Whether a resolved formula holds in every initial state; a path formula, on every fair path.

    With `shortest`, a finite path is made the shortest at any cost. `rounds` explores in place of
    the usual searches, and pauses where the formula is to be evaluated.

    Raises `Interrupted` if the budget ends before the explored part settles it.
    """
    refuse_undecidable(formula, fairness)
    return _Check(as_state_formula(formula), space, fairness).decide(shortest, rounds)


def as_state_formula(formula: Formula) -> Formula:
    return formula if is_state_formula(formula) else f.ForAll(formula, span=formula.span)


def is_settled(formula: Formula, space: StateSpace, fairness: Fairness) -> bool:
    """Whether the explored part is enough for `decide`."""
    check = _Check(as_state_formula(formula), space, fairness)
    return check.verdict(check.evaluation()) is not None


def refuse_undecidable(formula: Formula, fairness: Fairness = NO_FAIRNESS) -> None:
    """Raises for what `decide` does not take: `P`, a fixpoint under fairness, a bound in time."""
    for part in f.subformulas(formula):
        match part:
            case f.Probability():
                raise MaudlinError("`P` asks about probabilities: use `pcheck`", part.span)
            case f.Fixpoint() if fairness:
                raise MaudlinError(
                    "fairness restricts paths, and a fixpoint does not speak of paths; write the "
                    "property in CTL*, or check it without fairness",
                    part.span,
                )
            case f.BoundedUnary(bound=f.Bound()) | f.BoundedBinary(bound=f.Bound()):
                normal(part)


class _Check:
    """No evaluation is kept while exploring, since the space would have to copy its edges."""

    def __init__(self, formula: Formula, space: StateSpace, fairness: Fairness) -> None:
        self._formula, self._space = formula, space
        self._assumptions = Assumptions.of(fairness)
        self._stopwatch = Stopwatch()
        self._search = BreadthFirstSearch(space)
        self._searched = 0  # the work of the breadth-first search
        self._is_stopped = False  # whether the budget has ended since the verdict

    def decide(self, shortest: bool, rounds: Iterable[object] | None) -> Decision:
        rounds = self._rounds() if rounds is None else rounds
        # A complete model settles every formula.
        holds, evidence, *_ = next(filter(None, (self._settled() for _ in rounds)))
        if isinstance(evidence, Trace) and _has_lasso(evidence) and _length(evidence) > SHORT_LASSO:
            evidence = self._shorter_lasso(evidence, holds)
        if isinstance(evidence, Trace) and evidence.loop is None:
            evidence = self._shortened(evidence, holds, shortest)
        return Decision(holds, evidence, self._stopwatch.stages)

    def _rounds(self) -> Iterator[None]:
        """Explores, pausing whenever the space has grown enough to evaluate the formula again."""
        space = self._space
        if evaluated := space.expansions:
            yield
        pauses = self._exploration(max(FIRST_WORK, space.edges // 4))
        try:
            while not space.complete:
                with self._stopwatch.stage("exploration"):
                    next(pauses)
                if space.expansions > evaluated:
                    evaluated = space.expansions
                    yield
        except Interrupted:
            limit = space.budget.max_states
            if (limit is not None and space.size > limit) or space.expansions > evaluated == 0:
                yield
            raise

    def _exploration(self, first: int) -> Iterator[None]:
        space, guided, runs = self._space, None, None
        for work in (first * GROWTH**power for power in count()):
            self._searched += work
            self._search.advance(work - work // 8)
            frontier = frontier_size(space)
            self._search.advance(work // 8)
            if work > EVEN_SHARE and frontier_size(space) < frontier:
                self._search.advance(work)  # The end is likely near, which saves an evaluation.
            if not space.complete:
                if work < SMALL_ROUND and not self._is_slow(space.expansions):
                    continue
                guided = guided or GuidedSearches(space, self._formula)
                share = max(min(work, EVEN_SHARE), work // LATER_SHARE)
                for _ in guided.advance(share):
                    # In a larger round, a further evaluation costs more than it can save.
                    if work <= EVEN_SHARE * GROWTH:
                        yield
            if work > EVEN_SHARE and frontier_size(space) >= NARROW:
                runs = runs or RandomRuns(space, self._formula)
                is_spreading = frontier_size(space) > SPREADING * space.size
                runs.advance(work // (SPREADING_RUNS_SHARE if is_spreading else RUNS_SHARE))
            yield

    def _is_slow(self, states: int) -> bool:
        return states * self._space.explorer.state_cost() > SLOW_COST

    def evaluation(self) -> Evaluation:
        with self._stopwatch.stage("exploration") as stage:
            stage.handled(self._space.size, self._space.edges)
            return Evaluation(self._space, self._assumptions, self._stopwatch)

    def _settled(self) -> Decision | None:
        """The decision, if the explored part settles it."""
        if (holds := self.verdict(evaluation := self.evaluation())) is None:
            return None
        return Decision(holds, self._evidence(evaluation, holds))

    def verdict(self, evaluation: Evaluation) -> bool | None:
        initial = evaluation.structure.initial
        if not self._assumptions.feasible:
            if not evaluation.exists(TRUE, initial, sure=False)[initial].all():
                raise MaudlinError(self._no_execution())
            if not evaluation.exists(TRUE, initial, sure=True)[initial].all():
                return None
        holds = bool(evaluation.sat(self._formula, initial, sure=False)[initial].all())
        if holds and not evaluation.sat(self._formula, initial, sure=True)[initial].all():
            return None
        return holds

    def _no_execution(self) -> str:
        if not self._assumptions.fairness.formulas:
            return "the strategy leaves no execution, so every formula would hold"
        return (
            "no execution from an initial state meets the fairness assumptions, so every formula "
            "would hold; weaken them, or use `fair off`"
        )

    def _evidence(self, evaluation: Evaluation, holds: bool) -> Evidence | None:
        initial = evaluation.structure.initial
        with self._stopwatch.stage("evidence"):
            states = members(initial & (evaluation.sat(self._formula, initial, holds) == holds))
            found = [
                Explainer(evaluation).of(self._formula, holds, int(state))
                for state in states[: 1 if holds else STARTS]
            ]
        return min(found, key=lambda one: len(one.states) if isinstance(one, Trace) else 0)

    def _shorter_lasso(self, trace: Trace, holds: bool) -> Trace:
        """Looks near the start for a shorter lasso than the one that a depth-first search found."""
        if (work := LASSO_WORK - self._searched) <= 0 or self._space.complete:
            return trace
        is_slow = self._is_slow(work // work_per_state(self._space))
        if is_slow or not self._explore_more(work, _length(trace)):
            return trace
        return self._again(trace, holds)

    def _again(self, trace: Trace, holds: bool) -> Trace:
        """The evidence among the states that are explored now, unless that is worse."""
        again = None
        with self._optional():
            again = self._evidence(self.evaluation(), holds)
        return min(again, trace, key=_rank) if isinstance(again, Trace) else trace

    def _shortened(self, trace: Trace, holds: bool, at_any_cost: bool) -> Trace:
        """Explores every state nearer than the end of a finite path, if that is affordable.

        Otherwise it drops the steps that do not matter.
        """
        space = self._space
        if not space.complete:
            # States with more successors tend to be larger terms, which cost more to rewrite.
            work = SHORTENING // work_per_state(space)
            work *= not self._is_slow(work // work_per_state(space) // SHORTENING_FACTOR)
            goal = work_done(space) + max(work, SHORTENING_FACTOR * space.edges)
            trace = self._deepened(trace, holds, goal)
            if not (self._is_stopped or self._is_shortest(trace)):
                trace = self._trimmed(trace, holds)
                trace = self._deepened(trace, holds, sys.maxsize if at_any_cost else goal)
            if at_any_cost and trace.loop is None and not (self._is_stopped or self._is_shortest(trace)):
                self._explore_more(sys.maxsize, ANY_DEPTH)
                trace = trace if self._is_stopped else self._again(trace, holds)
        starts = len(space.explorer.initial)
        proved = self._is_shortest(trace) and starts <= (1 if holds else STARTS)
        return trace._replace(shortest=proved)

    def _deepened(self, trace: Trace, holds: bool, goal: int) -> Trace:
        """Explores whole levels until the work reaches the goal, or no shorter path can exist."""
        space = self._space
        while trace.loop is None and (left := goal - work_done(space)) > 0:
            # A shorter path lowers the depth that is needed, so it is looked for on the way.
            depth, part = self._needed_depth(trace), min(left, max(space.edges, SMALL_ROUND))
            explored = self._explore_more(part, depth)
            if not (explored or self._explore_more(left, min(depth, self._search.depth + 1))):
                break
            # After an interruption there is no time to evaluate a large space.
            if not self._is_stopped or space.budget.over_state_limit:
                trace = self._again(trace, holds)
        return trace

    def _needed_depth(self, trace: Trace) -> int:
        """A shorter path would be known once all states nearer than this are expanded."""
        # With nested quantifiers or fair cycles, distant states may show that a near one suffices.
        if trace.parts or not self._assumptions.feasible:
            return len(trace.choices)
        parts = f.subformulas(self._formula)
        looks_ahead = mentions_rules(self._formula) or sum(isinstance(p, SUBJECTS) for p in parts) > 1
        return len(trace.choices) - (not looks_ahead)

    def _is_shortest(self, trace: Trace) -> bool:
        if trace.loop is not None or self._is_stopped:
            return False
        local = self._assumptions.feasible and not trace.parts
        return self._space.complete or (local and self._search.depth >= self._needed_depth(trace))

    def _trimmed(self, trace: Trace, holds: bool) -> Trace:
        space, formula = self._space, trace.formula
        if trace.parts or trace.loop is not None or not isinstance(formula, f.ForAll | f.Exists):
            return trace
        states = min(TRIMMED_STATES, int(TRIMMING_COST / space.explorer.state_cost()))
        with self._stopwatch.stage("evidence"), self._optional():
            trim(space, trace, normal(formula.operand, trace.holds), states)
        return self._again(trace, holds)

    def _explore_more(self, work: int, depth: int) -> bool:
        """Explores whole levels up to the depth, and tells whether that found anything."""
        before = self._space.expansions
        with self._stopwatch.stage("exploration"), self._optional():
            if not self._is_stopped:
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
