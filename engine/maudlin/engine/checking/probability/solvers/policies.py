"""Policy iteration with a proof of its error, for MDPs on which value iteration is slow."""

from __future__ import annotations

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.algorithms.graphs.search import reaching
from maudlin.engine.algorithms.graphs.sets import members
from maudlin.engine.checking.probability.approximations import TINY
from maudlin.engine.checking.probability.chain import Numbers
from maudlin.engine.checking.probability.solvers import linear
from maudlin.engine.checking.probability.solvers.model import (
    FLOOR,
    TOLERATED,
    Imprecise,
    SparseModel,
    Values,
)
from maudlin.engine.checking.probability.solvers.qualitative import collapsed, end_components

ROUNDS = 300
# What each step is made to gain for the proof, relative to the state's value, in the order tried.
MARGINS = (1e-12, 1e-13, 1e-10)


def optimise(
    system: SparseModel, unknown: Bits, allowed: Bits, constants: Numbers, maximise: bool
) -> Values:
    """The optimal expected sum of the `allowed` rows' `constants`, until `unknown` is left.

    A policy's value bounds the optimum on one side. On the other, so does a vector that no row
    improves, and the optimum of a problem that gains a little at each step is such a vector.
    """
    smaller, image, origin = collapsed(system, end_components(system, allowed & (constants == 0)))
    inside = np.zeros(smaller.size, dtype=np.bool_)
    inside[image] = unknown
    problem = _PolicyIteration(smaller, inside, allowed[origin], 1 if maximise else -1)
    constants = constants[origin]
    found = problem.iterate(constants, 4 * smaller.rounding)
    values = found.numbers
    for margin in MARGINS:
        gain = problem.sign * (margin * values[smaller.owners] + 4 * FLOOR)
        bound = np.maximum(problem.iterate(constants + gain, margin / 2).numbers, 0)
        gap = (np.abs(bound - values) / np.maximum(values, TINY)).max() + found.error
        unbeaten = problem.advantages(constants, bound) <= -smaller.rounding
        if gap <= TOLERATED and (unbeaten | ((bound == 0) & (not maximise))[smaller.owners]).all():
            return Values(values[image], float(gap))
    raise Imprecise


class _PolicyIteration:
    def __init__(self, system: SparseModel, unknown: Bits, allowed: Bits, sign: int) -> None:
        self.system, self.unknown, self.allowed, self.sign = system, unknown, allowed, sign
        self.policy = policy_towards(system, allowed, ~unknown)

    def advantages(self, constants: Numbers, values: Numbers) -> Numbers:
        """The relative improvement that each row would make to its state's value."""
        own = values[self.system.owners]
        change = (constants + self.system.expectations(values) - own) / np.maximum(own, FLOOR)
        return np.where(self.allowed, self.sign * change, -np.inf)

    def iterate(self, constants: Numbers, threshold: float) -> Values:
        system, seen = self.system, set()
        while True:
            found = self._evaluate(constants)
            advantages = self.advantages(constants, found.numbers)
            best = system.best(advantages, maximise=True)
            better = members((advantages > threshold) & (advantages == best[system.owners]))
            seen.add(hash(self.policy.tobytes()))
            self.policy[system.owners[better]] = better
            # Rounding can make equally good policies seem better than one another.
            if hash(self.policy.tobytes()) in seen or len(seen) > ROUNDS:
                return found

    def _evaluate(self, constants: Numbers) -> Values:
        chain, chosen = self.system.following(self.policy), constants[self.policy]
        gains = linear.solve(chain, self.unknown, np.maximum(chosen, 0))
        if chosen[self.unknown].min() >= 0:
            return gains
        losses = linear.solve(chain, self.unknown, np.maximum(-chosen, 0))
        return Values(gains.numbers - losses.numbers, gains.error)


def policy_towards(system: SparseModel, allowed: Bits, goal: Bits) -> Ids:
    """For each state, an allowed row on a shortest way to the goal; failing that, any allowed."""
    graph, entries = system.graph, allowed[system.rows]
    policy = system.groups[:-1].astype(np.int32)
    policy[system.owners[allowed][::-1]] = members(allowed)[::-1]
    search = reaching(graph.subgraph(entries), goal)
    led = members(search.depth > 0)
    policy[led] = system.rows[graph.edges_between(led, search.parent[led], entries)]
    return policy
