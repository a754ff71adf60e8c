"""Expected rewards: until a goal, within a horizon, at an instant, and in the long run."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.formulas.paths import TRUE, Now, PathUntil, normal
from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.algorithms.graphs.sets import bits, members
from maudlin.engine.base.attachments import Attachment
from maudlin.engine.checking.probability.bounds import is_timed
from maudlin.engine.checking.probability.chain import Numbers, numbers
from maudlin.engine.checking.probability.markov import LabelledChain
from maudlin.engine.checking.probability.monitors import is_cosafe
from maudlin.engine.checking.probability.pctl import PctlChecker
from maudlin.engine.checking.probability.product import product
from maudlin.engine.checking.probability.solvers import unbounded
from maudlin.engine.checking.probability.solvers.bounded import StepOperator
from maudlin.engine.checking.probability.solvers.long_run import mean_reward
from maudlin.engine.checking.probability.solvers.model import EXACT, Values
from maudlin.engine.checking.probability.solvers.unbounded import Objective
from maudlin.engine.checking.probability.weights.earnings import earnings
from maudlin.engine.statespace.batches import timed_batches
from maudlin.engine.statespace.explorer import Quantity
from maudlin.engine.statespace.rule_rewards import RuleReward
from maudlin.grammar import formulas as f
from maudlin.grammar.command_syntax.methods import NamedQuery
from maudlin.grammar.spans import MaudlinError

# A space keeps the values of this many rewards, for other methods and other bounds.
KEPT_REWARDS = 8
# By term and by whether they are exact: which states have a value, and the values.
_REWARDS = Attachment[dict[tuple[Quantity, bool], tuple[Bits, Numbers]]]()


# A state formula earns 1 where it holds. A reward is the sum of its parts.
RewardPart = Quantity | f.Formula | RuleReward
Reward = tuple[RewardPart, ...]


def rewards_of(checker: PctlChecker, reward: Reward, aim: float) -> Numbers:
    """What each row earns on average in a step, or in a unit of time."""
    markov, system = checker.markov, checker.markov.system(aim)
    total = system.indicator(~markov.everywhere)[system.owners]
    for part in reward:
        if isinstance(part, RuleReward):
            states = members(markov.chain.expanded)
            batch = markov.chain.states[states]
            places, earned = earnings(markov.weights, part, batch, aim == EXACT)
            ranks = np.arange(len(places)) - np.searchsorted(places, places)
            total[system.groups[states[places]] + ranks] += earned
        elif isinstance(part, Quantity):
            total += _term_values(markov, part, aim)[system.owners]
        else:
            total += system.indicator(checker.truth(part))[system.owners]
    return total


def _term_values(markov: LabelledChain, measure: Quantity, aim: float) -> Numbers:
    space, states, exact = markov.space, markov.chain.states, aim == EXACT
    kept = _REWARDS.of(space, dict)
    earlier = kept.pop((measure, exact), (np.zeros(0, dtype=np.bool_), numbers([], exact)))
    known, values = (np.pad(column, (0, space.size - len(column))) for column in earlier)
    kept[measure, exact] = known, values
    if len(kept) > KEPT_REWARDS:
        del kept[next(iter(kept))]
    for batch in timed_batches(states[~known[states]], space.budget):
        if exact:
            codes, table = space.explorer.exact_values(measure, batch)
            values[batch] = numbers(table, exact)[codes]
        else:
            values[batch] = space.explorer.values(measure, batch)
        known[batch] = True
    rewards: Numbers = values[states]
    return rewards


def validate_goal(formula: f.Formula) -> None:
    """Raises unless the formula says where the sum of rewards ends."""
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
    checker: PctlChecker,
    question: f.Formula | NamedQuery,
    rewards: Numbers,
    maximise: bool,
    aim: float,
) -> Values:
    """The expected reward, with the initial state's first. Negative rewards are summed apart."""
    markov = checker.markov
    solve: Callable[[Numbers], Values] = (
        (lambda part: _for_query(markov, question, part, maximise, aim))
        if isinstance(question, NamedQuery)
        else (lambda part: _until(checker, question, part, maximise, aim))
    )
    if rewards.min() >= 0:
        return solve(rewards)
    if (system := markov.system(aim)).free:
        state = markov.text(int(system.owners[rewards.argmin()]))
        raise MaudlinError(
            f"the reward is negative in the state `{state}`; "
            "in an MDP it must not be, since a cycle could then make the best sum meaningless"
        )
    gains, losses = solve(rewards * (rewards > 0)), solve(-rewards * (rewards < 0))
    gain, loss = gains.numbers[0], losses.numbers[0]
    if gain == np.inf:
        return gains
    doubt = gain * gains.error + loss * losses.error if aim != EXACT else 0.0
    error = doubt and (doubt / abs(gain - loss) if gain != loss else np.inf)
    return Values(gains.numbers[:1] - losses.numbers[:1], error)


def _for_query(
    markov: LabelledChain, query: NamedQuery, rewards: Numbers, maximise: bool, aim: float
) -> Values:
    system, nowhere = markov.system(aim), ~markov.everywhere
    if query.question == "steady":
        return mean_reward(system, markov.rates(aim), rewards, maximise, aim)
    if query.question == "transient":
        last = system.best(rewards, maximise)
        return markov.after(StepOperator(system, nowhere, maximise), last, query.horizon)
    return _summed(markov, rewards, nowhere, query.horizon, maximise, aim)


def _summed(
    markov: LabelledChain,
    rewards: Numbers,
    goal: Bits,
    horizon: Fraction,
    maximise: bool,
    aim: float,
) -> Values:
    system = markov.system(aim)
    nothing = system.indicator(~markov.everywhere)
    return markov.after(StepOperator(system, goal, maximise, rewards), nothing, horizon)


def _until(
    checker: PctlChecker, formula: f.Formula, rewards: Numbers, maximise: bool, aim: float
) -> Values:
    markov, system = checker.markov, checker.markov.system(aim)
    if (bounded := deadline(formula)) is not None:
        goal, bound = bounded
        horizon = Fraction(bound.high or 0)
        if horizon and bound.high_strict and not markov.continuous:
            horizon -= 1
        return _summed(markov, rewards, checker.truth(goal), horizon, maximise, aim)
    by_visit = rewards / markov.rates(aim)[system.owners]
    match path := normal(formula):
        case PathUntil(left, Now(goal)) if left == TRUE:
            return unbounded.expected_reward(
                system, by_visit, checker.truth(goal), Objective(maximise, aim, markov.initial)
            )
    joint = product(system, path, checker.truth, markov.initial)
    task = Objective(maximise, aim, bits(joint.system.size, 0))
    return unbounded.expected_reward(joint.system, by_visit[joint.origins], joint.accepted, task)
