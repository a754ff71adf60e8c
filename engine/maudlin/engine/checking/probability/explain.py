"""The most probable path that satisfies a formula, and the optimal choices of an MDP."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from heapq import heappop, heappush
from itertools import pairwise
from math import exp, floor, inf, log

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.formulas.paths import normal
from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.algorithms.graphs.search import Search, reaching
from maudlin.engine.checking.probability.answers import Advice, Explanation, Stage
from maudlin.engine.checking.probability.chain import Numbers
from maudlin.engine.checking.probability.figures import Figure
from maudlin.engine.checking.probability.markov import Markov
from maudlin.engine.checking.probability.pctl import Checker
from maudlin.engine.checking.probability.product import Product, product
from maudlin.engine.checking.probability.solvers import unbounded
from maudlin.engine.checking.probability.solvers.policies import towards
from maudlin.engine.checking.probability.solvers.system import FINE, FLOOR, NORMAL, System, Values
from maudlin.engine.checking.probability.solvers.unbounded import Task
from maudlin.grammar import formulas as f


def explain(
    checker: Checker, formula: f.Formula, rewards: Numbers | None, maximise: bool, top: int
) -> Explanation:
    """For the optimum of the probability or, given `rewards`, of their sum. It lists `top` choices.

    A CTMC's path leaves out time, and so time bounds.
    """
    markov = checker.markov
    path = normal(_untimed(formula) if markov.continuous else formula)
    joint = product(markov.system(NORMAL), path, checker.truth, markov.initial)
    system = joint.system
    if system.free:
        policy, matters = _optimal(joint, rewards, maximise)
    else:
        policy = np.arange(system.size, dtype=np.int32)
        matters = np.zeros(system.size, dtype=np.bool_)
    chain = system.following(policy)

    search = Search(chain.graph, np.zeros(1, np.int32))
    deciding = np.concatenate([batch[matters[batch]] for batch in search.batches()])
    rows = markov.chain.choice_offsets[joint.states] + policy - system.groups[:-1]
    chosen = list(dict.fromkeys(rows[deciding].tolist()))
    nodes, cost = _most_probable(chain, joint._replace(system=chain).recurrent(accepting=True))
    stages = [
        _stage(markov, joint, chain, int(rows[node]), node, following)
        for node, following in pairwise(nodes)
    ]
    return Explanation(
        ("maximum" if maximise else "minimum") if markov.chain.kind == "mdp" else "",
        (*stages, *(Stage(markov.text(joint.states[node])) for node in nodes[-1:])),
        _chance(cost) if nodes else Figure(0.0),
        bool(nodes) and not joint.decided[nodes[-1]],
        tuple(_advice(markov, row) for row in chosen[:top]),
        max(0, len(chosen) - top),
    )


def _untimed(formula: f.Formula) -> f.Formula:
    if is_state_formula(formula):
        return formula
    if isinstance(formula, f.BoundedUnary | f.BoundedBinary):
        formula = replace(formula, bound=None)
    return f.map_children(formula, _untimed)


def _optimal(joint: Product, rewards: Numbers | None, maximise: bool) -> tuple[Ids, Bits]:
    """A policy, and the nodes where it matters."""
    system, everywhere = joint.system, np.ones(len(joint.states), dtype=np.bool_)
    if rewards is not None:
        earned, goal = rewards[joint.states], joint.accepted
        values = unbounded.earn(system, earned, goal, Task(maximise, FINE, everywhere))
        if values.numbers[0] < inf:
            return _heading(system, _keeping(system, values, earned[system.owners]), goal)
        maximise = not maximise  # An infinite sum comes from missing the goal.
    settled, solve = joint.recurrent(maximise), unbounded.reach if maximise else unbounded.avoid
    values = solve(system, ~settled, settled, Task(maximise, FINE, everywhere))
    policy, matters = _heading(system, _keeping(system, values, 0.0), settled)
    for nodes, rows, hubs in joint.havens(maximise):
        staying, needed = _heading(system, rows, hubs)
        policy[nodes], matters[nodes] = staying[nodes], needed[nodes]
    return policy, matters


def _keeping(system: System, values: Values, earned: Numbers | float) -> Bits:
    """The rows that keep their state's value."""
    own, means = values.numbers[system.owners], earned + system.expectations(values.numbers)
    return np.isclose(means, own, rtol=4 * (values.error + system.rounding), atol=FLOOR)


def _heading(system: System, rows: Bits, goal: Bits) -> tuple[Ids, Bits]:
    """Of these rows, one that heads for the goal, and where some other row would not do."""
    depth = reaching(system.graph.subgraph(rows[system.rows]), goal).depth
    ahead = depth[system.targets]
    nearer = system.any_entry((ahead >= 0) & (ahead < depth[system.graph.sources]))
    good = rows & (nearer | (depth[system.owners] <= 0))
    matters = system.best(~good, maximise=True) & (np.diff(system.groups) > 1)
    return towards(system, rows, goal), matters


def _most_probable(chain: System, goal: Bits) -> tuple[list[int], float]:
    """Dijkstra's algorithm on minus the logarithms. It gives the path, if any, and that cost."""
    offsets, targets, costs = (
        chain.offsets.data,
        chain.targets.data,
        (-np.log(chain.probabilities)).data,
    )
    best, parents, heap = {0: 0.0}, {0: 0}, [(0.0, 0)]
    while heap:
        chain.tick()
        cost, node = heappop(heap)
        if goal[node]:
            path = [node]
            while path[-1]:
                path.append(parents[path[-1]])
            return path[::-1], cost
        if cost == best[node]:
            for entry in range(offsets[node], offsets[node + 1]):
                target, total = targets[entry], cost + max(costs[entry], 0)
                if total < best.get(target, inf):
                    best[target], parents[target] = total, node
                    heappush(heap, (total, target))
    return [], inf


def _chance(cost: float) -> Figure:
    """A fraction, since a long path can be too unlikely for a float."""
    halvings = floor(cost / log(2))
    return Figure(Fraction(exp(halvings * log(2) - cost)) / 2**halvings, 1e-9)


def _stage(
    markov: Markov, joint: Product, chain: System, row: int, node: int, following: int
) -> Stage:
    entries = slice(chain.offsets[node], chain.offsets[node + 1])
    chance = float(chain.probabilities[entries][chain.targets[entries] == following].sum())
    source, target = markov.chain.states[joint.states[[node, following]]].tolist()
    explorer, successors = markov.space.explorer, markov.space.successors(source)
    rules = zip(explorer.rule_ids(source, successors), successors, strict=True)
    labels = dict.fromkeys(explorer.rules[rule].label or "" for rule, to in rules if to == target)
    if markov.chain.kind == "mdp" and labels and (chosen := _label(markov, row)) in labels:
        labels = {chosen: None}
    return Stage(explorer.text(source), tuple(filter(None, labels)), chance)


def _label(markov: Markov, row: int) -> str:
    labels = markov.chain.transitions.labels
    return markov.chain.label_names[labels[row]] or "" if row < len(labels) else ""


def _advice(markov: Markov, row: int) -> Advice:
    transitions, system = markov.chain.transitions, markov.system(NORMAL)
    state = int(transitions.sources[row])
    own = system.groups[state] + row - markov.chain.choice_offsets[state]
    entries = slice(system.offsets[own], system.offsets[own + 1])
    targets = system.targets[entries]
    likely = markov.text(int(targets[system.probabilities[entries].argmax()]))
    return Advice(
        markov.text(state),
        _label(markov, row) or "unlabelled",
        likely + " or …" * (len(targets) > 1),
    )
