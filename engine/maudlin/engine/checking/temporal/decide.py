"""Decides a formula of LTL, CTL, CTL* or the μ-calculus by exploring and evaluating in rounds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from time import process_time

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.formulas.paths import TRUE, normal
from maudlin.engine.algorithms.graphs.sets import members
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.checking.temporal.breadth_first_search import (
    BreadthFirstSearch,
    frontier_size,
    work_per_state,
)
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.checking.temporal.evidence.explanation import Explainer
from maudlin.engine.checking.temporal.evidence.kinds import Evidence, Trace
from maudlin.engine.checking.temporal.fairness.assumptions import Assumptions
from maudlin.engine.checking.temporal.fairness.definitions import NO_FAIRNESS, Fairness
from maudlin.engine.checking.temporal.guided_search import GuidedSearches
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
# They do once they have taken this long. No count could tell that terms are growing very large.
SLOW_SECONDS = 0.5
# The depth-first searches get as much of a round as the breadth-first one up to this much work.
EVEN_SHARE = 4000
# Of a larger round they get one part in this many, since their work costs far more.
LATER_SHARE = 400
# The work that may go into making a finite path the shortest, in a model that hardly branches.
SHORTENING = 250_000
# A lasso of more steps than this is sought again once the breadth-first search has done this work.
SHORT_LASSO, LASSO_WORK = 4, 3000
# A counterexample is the shortest of those from this many initial states.
STARTS = 8


def decide(formula: Formula, space: StateSpace, fairness: Fairness = NO_FAIRNESS) -> Decision:
    """Whether a resolved formula holds in every initial state; a path formula, on every fair path.

    Raises `Interrupted` if the budget ends before the explored part settles it.
    """
    refuse_undecidable(formula, fairness)
    if not is_state_formula(formula):
        formula = f.ForAll(formula, span=formula.span)
    return _Check(formula, space, fairness).decide()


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
        self._is_slow = False

    def decide(self) -> Decision:
        # A complete model settles every formula.
        holds, evidence, *_ = next(filter(None, (self._settled() for _ in self._rounds())))
        if isinstance(evidence, Trace) and _has_lasso(evidence) and _length(evidence) > SHORT_LASSO:
            evidence = self._shorter_lasso(evidence, holds)
        if isinstance(evidence, Trace) and evidence.loop is None:
            evidence = self._shortest(evidence, holds)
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
            if limit is not None and space.size > limit:
                yield
            raise

    def _exploration(self, first: int) -> Iterator[None]:
        space, guided, began = self._space, None, process_time()
        for work in (first * GROWTH**power for power in count()):
            self._searched += work
            self._search.advance(work - work // 8)
            frontier = frontier_size(space)
            self._search.advance(work // 8)
            if work > EVEN_SHARE and frontier_size(space) < frontier:
                self._search.advance(work)  # The end is likely near, which saves an evaluation.
            if work < SMALL_ROUND:
                self._is_slow = process_time() - began > SLOW_SECONDS
            if not space.complete:
                if work < SMALL_ROUND and not self._is_slow:
                    continue
                guided = guided or GuidedSearches(space, self._formula)
                share = max(min(work, EVEN_SHARE), work // LATER_SHARE)
                for _ in guided.advance(share):
                    # In a larger round, a further evaluation costs more than it can save.
                    if work <= EVEN_SHARE * GROWTH:
                        yield
            yield

    def _evaluation(self) -> Evaluation:
        with self._stopwatch.stage("exploration") as stage:
            stage.handled(self._space.size, self._space.edges)
            return Evaluation(self._space, self._assumptions, self._stopwatch)

    def _settled(self) -> Decision | None:
        """The decision, if the explored part settles it."""
        evaluation = self._evaluation()
        initial = evaluation.structure.initial
        if not self._assumptions.feasible:
            if not evaluation.exists(TRUE, initial, sure=False)[initial].all():
                raise MaudlinError(self._no_execution())
            if not evaluation.exists(TRUE, initial, sure=True)[initial].all():
                return None
        holds = bool(evaluation.sat(self._formula, initial, sure=False)[initial].all())
        if holds and not evaluation.sat(self._formula, initial, sure=True)[initial].all():
            return None
        return Decision(holds, self._evidence(evaluation, holds))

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

    def _shorter_lasso(self, trace: Trace, holds: bool) -> Evidence | None:
        """Looks near the start for a shorter lasso than the one that a depth-first search found."""
        if self._is_slow or not self._explore_more(LASSO_WORK - self._searched, _length(trace)):
            return trace
        try:
            again = self._evidence(self._evaluation(), holds)
        except (Interrupted, MaudlinError):  # The verdict did not need the new states.
            return trace
        return again if isinstance(again, Trace) and _length(again) <= _length(trace) else trace

    def _shortest(self, trace: Trace, holds: bool) -> Evidence | None:
        """Explores every state nearer than the end of a finite path, if that is affordable."""
        space = self._space
        evidence: Evidence | None = trace
        # States with more successors tend to be larger terms, which cost more to rewrite.
        work = max(0 if self._is_slow else SHORTENING // work_per_state(space), 2 * space.edges)
        if self._explore_more(work, len(trace.choices)):
            evidence = self._evidence(self._evaluation(), holds)
        if not isinstance(evidence, Trace) or evidence.loop is not None:
            return evidence
        # With nested quantifiers or fair cycles, distant states may show that a near one suffices.
        local = self._assumptions.feasible and not evidence.parts
        seen = space.complete or (local and self._search.depth >= len(evidence.choices))
        starts = len(space.explorer.initial)
        return evidence._replace(shortest=seen and starts <= (1 if holds else STARTS))

    def _explore_more(self, work: int, depth: int) -> bool:
        """Explores whole levels up to the depth, and tells whether that found anything."""
        before = self._space.expansions
        # The verdict is known, so running out of budget now only costs brevity.
        with self._stopwatch.stage("exploration"), suppress(Interrupted):
            self._search.advance(work, depth)
        return self._space.expansions > before


def _has_lasso(evidence: Evidence) -> bool:
    return isinstance(evidence, Trace) and (
        evidence.loop is not None or any(_has_lasso(part.evidence) for part in evidence.parts)
    )


def _length(evidence: Evidence) -> int:
    if not isinstance(evidence, Trace):
        return 0
    return len(evidence.choices) + sum(_length(part.evidence) for part in evidence.parts)
