"""Expected rewards: until a goal, within a horizon, at an instant, and in the long run."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.formulas.paths import TRUE, Now, PathUntil, normal
from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.algorithms.graphs.sets import bits
from maudlin.engine.checking.probability.bounds import is_timed
from maudlin.engine.checking.probability.chain import Numbers, numbers
from maudlin.engine.checking.probability.markov import Markov
from maudlin.engine.checking.probability.monitors import is_cosafe
from maudlin.engine.checking.probability.pctl import Checker
from maudlin.engine.checking.probability.product import product
from maudlin.engine.checking.probability.solvers import unbounded
from maudlin.engine.checking.probability.solvers.bounded import Step
from maudlin.engine.checking.probability.solvers.long_run import mean_reward
from maudlin.engine.checking.probability.solvers.system import EXACT, Values
from maudlin.engine.checking.probability.solvers.unbounded import Task
from maudlin.grammar import formulas as f
from maudlin.grammar.command_syntax.methods import Query
from maudlin.grammar.spans import MaudlinError

if TYPE_CHECKING:
    from maudlin.engine.models.maude.terms.numbers import Measure

KEPT_REWARDS = 8


def rewards_of(markov: Markov, measure: Measure | None, aim: float) -> Numbers:
    """What each state earns in a step, or in a unit of time; 1 without a measure."""
    ones = markov.system(aim).indicator(markov.everywhere)
    if measure is None:
        return ones
    earned = measure.exact if aim == EXACT else measure
    if measure.constant:
        return ones * earned(markov.term(0))
    # Kept with the space, so that other methods and other bounds find them too.
    space, key = markov.space, (measure.text, aim == EXACT)
    kept: dict[Hashable, list[Any]] = space.derived.setdefault(rewards_of, {})
    known = kept[key] = kept.pop(key, [])
    if len(kept) > KEPT_REWARDS:
        del kept[next(iter(kept))]
    known += [None] * (space.size - len(known))
    states = markov.chain.states.tolist()
    for state in [state for state in states if known[state] is None]:
        space.budget.tick()
        known[state] = earned(space.explorer.term(state))
    return numbers([known[state] for state in states], aim == EXACT)


def validate_goal(formula: f.Formula) -> None:
    """Refuses a formula that gives the sum of rewards no end."""
    if deadline(formula) is not None:
        return
    if not is_state_formula(formula) and not is_timed(formula) and is_cosafe(normal(formula)):
        return
    raise MaudlinError(
        "rewards are summed until a goal, as in `<> GOAL`, `<> <= N GOAL` or `A U B`; "
        "for runs with no end, ask for `@cumulative(N)` or `@steady`",
        formula.span,
    )


def deadline(formula: f.Formula) -> tuple[f.Formula, f.Bound] | None:
    """The goal and the bound of `<> <= N GOAL`."""
    match formula:
        case f.Eventually(goal, f.Bound(low=None | 0, low_strict=False) as bound):
            return (goal, bound) if is_state_formula(goal) and bound.high is not None else None
    return None


def expected(
    checker: Checker, question: f.Formula | Query, rewards: Numbers, maximise: bool, aim: float
) -> Values:
    """The first of the values is the initial state's. Gains and losses are summed apart."""
    markov = checker.markov
    solve: Callable[[Numbers], Values] = (
        (lambda part: _at(markov, question, part, maximise, aim))
        if isinstance(question, Query)
        else (lambda part: _until(checker, question, part, maximise, aim))
    )
    if rewards.min() >= 0:
        return solve(rewards)
    if markov.system(aim).free:
        raise MaudlinError(
            f"the reward is negative in the state `{markov.text(int(rewards.argmin()))}`; "
            "in an MDP it must not be, since a cycle could then make the best sum meaningless"
        )
    gains, losses = solve(rewards * (rewards > 0)), solve(-rewards * (rewards < 0))
    gain, loss = gains.numbers[0], losses.numbers[0]
    if gain == np.inf:
        return gains
    doubt = gain * gains.error + loss * losses.error if aim != EXACT else 0.0
    error = doubt and (doubt / abs(gain - loss) if gain != loss else np.inf)
    return Values(gains.numbers[:1] - losses.numbers[:1], error)


def _at(markov: Markov, query: Query, rewards: Numbers, maximise: bool, aim: float) -> Values:
    system, nowhere = markov.system(aim), ~markov.everywhere
    if query.question == "steady":
        return mean_reward(system, markov.rates(aim), rewards, maximise, aim)
    if query.question == "transient":
        return markov.after(Step(system, nowhere, maximise), rewards, query.horizon)
    return _summed(markov, rewards, nowhere, query.horizon, maximise, aim)


def _summed(
    markov: Markov, rewards: Numbers, goal: Bits, horizon: Fraction, maximise: bool, aim: float
) -> Values:
    return markov.after(Step(markov.system(aim), goal, maximise, rewards), 0 * rewards, horizon)


def _until(
    checker: Checker, formula: f.Formula, rewards: Numbers, maximise: bool, aim: float
) -> Values:
    markov, system = checker.markov, checker.markov.system(aim)
    if (bounded := deadline(formula)) is not None:
        goal, bound = bounded
        horizon = Fraction(bound.high or 0)
        if horizon and bound.high_strict and not markov.continuous:
            horizon -= 1
        return _summed(markov, rewards, checker.truth(goal), horizon, maximise, aim)
    by_visit = rewards / markov.rates(aim)
    match path := normal(formula):
        case PathUntil(left, Now(goal)) if left == TRUE:
            return unbounded.earn(
                system, by_visit, checker.truth(goal), Task(maximise, aim, markov.initial)
            )
    joint = product(system, path, checker.truth, markov.initial)
    task = Task(maximise, aim, bits(joint.system.size, 0))
    return unbounded.earn(joint.system, by_visit[joint.states], joint.accepted, task)
