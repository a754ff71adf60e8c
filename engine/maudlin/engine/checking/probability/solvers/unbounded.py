"""Reaching and avoiding states with no bound on the time, and the reward earned on the way."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.algorithms.graphs.sets import bits
from maudlin.engine.checking.probability.chain import Numbers
from maudlin.engine.checking.probability.solvers import linear, storm
from maudlin.engine.checking.probability.solvers.elimination import DENSE_STATES
from maudlin.engine.checking.probability.solvers.model import (
    NORMAL,
    SIGNS,
    SparseModel,
    Values,
    floored,
)
from maudlin.engine.checking.probability.solvers.qualitative import (
    almost_sure,
    collapsed,
    end_components,
    possible,
)

# Storm's sound iteration gets this many sweeps before a direct method takes over.
SWEEPS = 300


class Objective(NamedTuple):
    """Which optimum is sought, how precisely, and in which states it must be right."""

    maximise: bool
    aim: float
    wanted: Bits


def reach(system: SparseModel, through: Bits, goal: Bits, task: Objective) -> Values:
    """The largest or least probability of `through U goal`."""
    positive = possible(system, through, goal, task.maximise)
    if task.aim == SIGNS:
        return Values(system.indicator(positive), SIGNS)
    sure = certain(system, goal, positive, task.maximise)
    unknown = positive & ~sure
    if not unknown.any():
        return Values(system.indicator(sure))
    found = _solve(system.jumps, unknown, sure, None, task)
    numbers = np.where(unknown, np.minimum(found.numbers, 1), system.indicator(sure))
    return Values(floored(numbers, positive), found.error)


def certain(system: SparseModel, goal: Bits, positive: Bits, maximise: bool) -> Bits:
    """Where the goal is reached with probability 1, given where that is `positive`."""
    if maximise and system.free:
        return almost_sure(system, goal, positive)
    return ~possible(system, ~goal, ~positive, maximise=True)


def avoid(system: SparseModel, through: Bits, bad: Bits, task: Objective) -> Values:
    """The largest or least probability of `~ (through U bad)`.

    It is computed as the probability of reaching a safe state,
    since subtracting from 1 would lose small values.
    """
    safe = ~possible(system, through, bad, not task.maximise)
    if task.maximise or not system.free:
        return reach(system, ~bad, safe, task)
    # Going round forever avoids the bad states too, so the least value is that of getting out.
    ends = end_components(system, (~safe & ~bad)[system.owners])
    smaller, image, _ = collapsed(system, ends)
    bad, safe, wanted = (bits(smaller.size, image[states]) for states in (bad, safe, task.wanted))
    found = reach(smaller, ~bad, safe, task._replace(wanted=wanted))
    return Values(found.numbers[image], found.error)


def expected_reward(system: SparseModel, rewards: Numbers, goal: Bits, task: Objective) -> Values:
    """The expected sum of the rows' rewards before the goal; infinite if it may be missed."""
    maximise = task.maximise
    finite = certain(system, goal, possible(system, ~goal, goal, not maximise), not maximise)
    if maximise or not system.free:
        earning = finite & ~goal & system.best(rewards > 0, maximise=True)
        unknown = possible(system, finite & ~goal, earning, maximise=True)
    else:
        # The goal costs nothing where it is certain though every row with a reward is a loop.
        targets = np.where((rewards == 0)[system.rows], system.targets, system.graph.sources)
        costless = replace(system, targets=targets, attached={})
        unknown = finite & ~almost_sure(costless, goal, possible(costless, ~goal, goal, True))
    found = Values(system.indicator(unknown))
    if unknown.any():
        by_row = rewards / system.departures
        found = _solve(system.jumps, unknown, finite & ~unknown, by_row, task)
    return Values(np.where(finite, floored(found.numbers, unknown), np.inf), found.error)


def _solve(
    jumps: SparseModel, unknown: Bits, goal: Bits, rewards: Numbers | None, task: Objective
) -> Values:
    """For the `unknown` states, the probability of the goal, or the reward until it."""
    maximise, aim, wanted = task
    direct = not jumps.exact and not jumps.free and (aim < NORMAL or unknown.sum() <= DENSE_STATES)
    if not direct:
        model = storm.model(jumps, {"unknown": unknown, "goal": goal}, rewards)
        optimum = "max" if maximise else "min"
        query = 'P{}=? ["unknown" U "goal"]' if rewards is None else 'R{}=? [F "goal"]'
        result = storm.check(model, query.format(optimum), aim, SWEEPS)
        if jumps.exact:  # Long fractions are slow to convert.
            return storm.exact_values(result, unknown & wanted)
        if (found := storm.sound_values(result, unknown)) is not None:
            # Storm's bounds leave out rounding, which builds up along the longest path.
            return Values(found.numbers, found.error + (SWEEPS + jumps.size) * jumps.rounding)
    constants = jumps.expectations(jumps.indicator(goal)) if rewards is None else rewards
    if not jumps.free:
        return linear.solve(jumps, unknown, constants)
    from maudlin.engine.checking.probability.solvers.policies import optimise

    allowed = unknown[jumps.owners]
    if rewards is not None:
        allowed &= ~jumps.any_entry(~(unknown | goal)[jumps.targets])
    return optimise(jumps, unknown, allowed, constants, maximise)
