"""Answers each kind of question, raising the precision until the answer is sound."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.checking.probability import bounds
from maudlin.engine.checking.probability.answers import (
    Answer,
    DistributionAnswer,
    NumericAnswer,
    VerdictAnswer,
)
from maudlin.engine.checking.probability.approximations import PRECISION, Approximation
from maudlin.engine.checking.probability.markov import LabelledChain
from maudlin.engine.checking.probability.pctl import PctlChecker
from maudlin.engine.checking.probability.rewards import (
    deadline,
    expected,
    rewards_of,
    validate_goal,
)
from maudlin.engine.checking.probability.solvers.bounded import NotRational, StepOperator
from maudlin.engine.checking.probability.solvers.long_run import steady_state
from maudlin.engine.checking.probability.solvers.model import (
    EXACT,
    FINE,
    NORMAL,
    Imprecise,
    Values,
)
from maudlin.engine.checking.probability.solvers.unbounded import Objective
from maudlin.engine.statespace.explorer import Quantity
from maudlin.grammar import formulas as f
from maudlin.grammar.command_syntax.methods import NamedQuery
from maudlin.grammar.spans import MaudlinError

# Fractions are quick up to `EXACT_WORK` multiplications. An unbounded question is estimated to cost
# as much as `UNBOUNDED_STEPS` steps.
EXACT_WORK, UNBOUNDED_STEPS = 500_000, 25


class MarkovQuestion(NamedTuple):
    """What `pcheck` is asked. If it is `rewarded` and has no `measure`, each state earns 1.

    A distribution shows `top` states, and has the text of `named` states, or else of all.
    """

    subject: f.Formula | NamedQuery
    rewarded: bool = False
    measure: Quantity | None = None
    exact: bool = False
    top: int = 20
    named: int | None = None
    controlled: bool = False  # whether there is a strategy

    def validate(self, continuous: bool) -> None:
        subject = self.subject
        if isinstance(subject, f.Formula):
            bounds.validate(subject, continuous)
            if self.rewarded:
                validate_goal(subject)
        elif subject.question != "cumulative" and self.rewarded and self.measure is None:
            raise MaudlinError("`--steps` counts steps to a goal, as in `<> GOAL --steps`")
        elif subject.question == "cumulative" and not self.rewarded:
            raise MaudlinError("`@cumulative` sums a reward; give one with `--reward TERM`")
        elif not continuous and subject.horizon.denominator != 1:
            raise MaudlinError("this counts steps, so it must be a whole number")

    @property
    def ranges_over_paths(self) -> bool:
        return isinstance(self.subject, f.Formula) and _has(self.subject, f.ForAll, f.Exists)

    def path_formula(self) -> f.Formula | None:
        """The path formula that `--explain` shows a path for, if there is one."""
        subject = self.subject.operand if isinstance(self.subject, f.Probability) else self.subject
        if isinstance(subject, NamedQuery) or is_state_formula(subject):
            return None
        return None if self.rewarded and deadline(subject) else subject

    def horizon(self, continuous: bool) -> int | None:
        """How many steps of the model the answer depends on, if not all."""
        if isinstance(self.subject, f.Formula):
            return bounds.horizon(self.subject, continuous)
        endless = continuous or self.subject.question == "steady"
        return None if endless else int(self.subject.horizon)


def answer(checker: PctlChecker, question: MarkovQuestion) -> Answer:
    markov, subject = checker.markov, question.subject
    if question.rewarded:
        figures = tuple(_reward(checker, question, maximise) for maximise in markov.optima)
        return NumericAnswer(meaning=_reward_meaning(markov, question), figures=figures)
    if isinstance(subject, NamedQuery):
        return _distribution(markov, subject, question)
    if is_state_formula(subject) and _has(subject, f.Probability, f.ForAll, f.Exists):
        return _verdict(checker, subject)
    figures = tuple(_probability(checker, subject, question, one) for one in markov.optima)
    return NumericAnswer(meaning="probability", figures=figures)


def _has(formula: f.Formula, *operators: type[f.Formula]) -> bool:
    return any(isinstance(part, operators) for part in f.subformulas(formula))


def _precise_enough(compute: Callable[[float], Values], exact: bool, resolve_tiny: bool) -> Values:
    """Tries floats, finer floats, then fractions. `resolve_tiny` rejects a tiny first value."""
    found = None
    for aim in () if exact else (NORMAL, FINE):
        with suppress(Imprecise):
            found = compute(aim)
            if found.error <= PRECISION:
                if not (resolve_tiny and found.first().tiny):
                    return found
                break
    try:
        return compute(EXACT)
    except NotRational:
        if exact:
            raise
        if found is not None and found.error <= PRECISION:
            return found
        raise Interrupted(
            "rounding leaves no digit of the answer, and with a time bound it has no exact value"
        ) from None


def _initial_value(
    compute: Callable[[float], Values], markov: LabelledChain, question: MarkovQuestion
) -> Approximation:
    """The initial state's value. One too small for floats becomes a fraction, if that is quick."""
    steps, entries = question.horizon(markov.continuous), len(markov.chain.transitions.targets)
    quick = entries * (steps or UNBOUNDED_STEPS) <= EXACT_WORK
    return _precise_enough(compute, question.exact, resolve_tiny=quick).first()


def _probability(
    checker: PctlChecker, formula: f.Formula, question: MarkovQuestion, maximise: bool
) -> Approximation:
    def compute(aim: float) -> Values:
        return checker.probability(formula, Objective(maximise, aim, checker.markov.initial))

    figure = _initial_value(compute, checker.markov, question)
    return figure._replace(value=1.0) if figure.value > 1 else figure


def _reward(checker: PctlChecker, question: MarkovQuestion, maximise: bool) -> Approximation:
    def compute(aim: float) -> Values:
        rewards = rewards_of(checker.markov, question.measure, aim)
        with np.errstate(over="raise"):
            try:
                return expected(checker, question.subject, rewards, maximise, aim)
            except FloatingPointError:
                raise Imprecise from None

    return _initial_value(compute, checker.markov, question)


def _reward_meaning(markov: LabelledChain, question: MarkovQuestion) -> str:
    if isinstance(question.subject, NamedQuery) and question.subject.question == "steady":
        return "long-run mean"
    if question.measure is not None:
        return "expected reward"
    return "expected time" if markov.continuous else "expected steps"


def _verdict(checker: PctlChecker, formula: f.Formula) -> VerdictAnswer:
    holds, compared = bool(checker.holds_initially(formula)[0]), {}
    if isinstance(formula, f.Probability):
        for maximise, name in ((False, "minimum"), (True, "maximum")):
            if (figure := checker.compared.get((formula.operand, maximise))) is not None:
                compared[name if checker.markov.chain.kind == "mdp" else "probability"] = figure
    return VerdictAnswer(holds=holds, compared=tuple(compared.items()))


def _distribution(
    markov: LabelledChain, query: NamedQuery, question: MarkovQuestion
) -> DistributionAnswer:
    def compute(aim: float) -> Values:
        system = markov.system(aim)
        if system.free:
            raise MaudlinError(
                "in an MDP the distribution depends on the choices; "
                "`--reward TERM` gives the least and the largest mean of a term"
            )
        if query.question == "steady":
            return steady_state(system, markov.rates(aim))
        step = StepOperator(system, ~markov.everywhere, forward=True)
        return markov.after(step, system.indicator(markov.initial), query.horizon)

    shares, error = _precise_enough(compute, question.exact, resolve_tiny=False)
    states = np.flatnonzero(shares > 0)
    shares = shares[states]
    if question.controlled:  # Under a strategy, several states may have one term.
        terms = markov.space.explorer.term_ids(markov.chain.states[states])
        _, firsts, places = np.unique(terms, return_index=True, return_inverse=True)
        totals = np.zeros_like(shares)
        np.add.at(totals, firsts[places], shares)
        states, shares = states[totals > 0], totals[totals > 0]
    # Shares that differ only by rounding stay in the order of discovery.
    order = np.argsort(
        -(shares if shares.dtype == object else np.log(shares).round(9)), kind="stable"
    )
    rows = []
    for place in order[: question.named].tolist():
        markov.space.budget.tick()
        rows.append((markov.text(states[place]), Approximation(shares.item(place), error)))
    return DistributionAnswer(
        meaning=_moment(markov, query),
        rows=tuple(rows),
        support=len(order),
        top=question.top,
        rest=float(shares[order[question.top :]].sum()),
    )


def _moment(markov: LabelledChain, query: NamedQuery) -> str:
    if query.question == "steady":
        return "in the long run"
    return f"at {'time' if markov.continuous else 'step'} {Approximation(query.horizon).written()}"
