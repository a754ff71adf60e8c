"""A random run under the weights of an assignment method."""

from __future__ import annotations

from random import Random

from maudlin.engine.checking.probability.weights.weights import Weights
from maudlin.engine.reporting.evidence.routes import Route
from maudlin.engine.statespace.views.merging import Merged


def wander(weights: Weights, route: Route, steps: int, source: Random) -> bool:
    """Extends the route. False if a deadlock or the strategy's end comes first.

    Free choices are uniform. The run depends on the `source` alone, not on what was explored.
    """
    space, explorer = route.space, route.space.explorer
    for _ in range(steps):
        space.budget.tick()
        state = route.states[-1]
        if not (choices := weights.choices(state)):
            return False
        label, targets, shares = source.choice(choices)
        outcomes = list(zip(targets, shares, strict=True))
        if isinstance(explorer, Merged):  # Its order is that of the states' discovery.
            outcomes.sort(key=lambda outcome: explorer.text(outcome[0]))
        ((target, _),) = source.choices(outcomes, [share for _, share in outcomes])
        edge, rule = _edge(weights, state, target, label, source)
        if explorer.rules[rule].finished:
            return False
        route.take(edge)
    return True


def _edge(
    weights: Weights, state: int, target: int, chosen: str | None, source: Random
) -> tuple[int, int]:
    """An edge to the target and its rule, which is one that has a share in its weight."""
    explorer, successors = weights.space.explorer, weights.space.successors(state)
    steps = enumerate(zip(explorer.rule_ids(state, successors), successors, strict=True))
    edges = {rule: edge for edge, (rule, reached) in steps if reached == target}
    rules = sorted(edges, key=lambda rule: (explorer.rules[rule].label or "", rule))
    if len(rules) > 1:
        moves = (move for move in weights.moves(state) if move[1] == target)
        names = weights.label_names
        labels = {chosen} if chosen else {names[move[0]] for move in moves if names}
        weighed = [rule for rule in rules if explorer.rules[rule].label in labels]
        rules = [source.choice(weighed or rules)]
    return edges[rules[0]], rules[0]
