"""Turns a walker's steps into a route, which also names the rule of each step."""

from __future__ import annotations

from random import Random

from maudlin.engine.checking.probability.weights.weights import Weights
from maudlin.engine.checking.simulation.chain_walker import ChainWalker
from maudlin.engine.reporting.evidence.routes import Route


def extend(route: Route, walker: ChainWalker, steps: int, source: Random) -> bool:
    """Adds the walker's next steps. False if a deadlock or the strategy's end comes first.

    The `source` picks among rules that lead to the same state.
    """
    tables = walker.shared
    for _ in range(steps):
        route.space.budget.tick()
        state = walker.state
        walker.advance()
        if not tables.rates[state]:
            return False
        edge, rule = _edge(tables.weights, state, walker.state, source)
        if route.space.explorer.rules[rule].finished:
            return False
        route.take(edge)
    return True


def _edge(weights: Weights, state: int, target: int, source: Random) -> tuple[int, int]:
    """An edge to the target and its rule, which is one that has a share in its weight."""
    explorer, successors = weights.space.explorer, weights.space.successors(state)
    steps = enumerate(zip(explorer.rule_ids(state, successors), successors, strict=True))
    edges = {rule: edge for edge, (rule, reached) in steps if reached == target}
    rules = sorted(edges, key=lambda rule: (explorer.rules[rule].label or "", rule))
    if len(rules) > 1:
        names = weights.label_names
        labels = {names[move[0]] for move in weights.moves(state) if names and move[1] == target}
        if len(choices := weights.choices(state)) > 1:  # In an MDP, the label was chosen first.
            shares = [
                ws[ts.index(target)] / sum(ws) if target in ts else 0 for _, ts, ws in choices
            ]
            labels = {source.choices(choices, shares)[0].label}
        weighed = [rule for rule in rules if explorer.rules[rule].label in labels]
        rules = [source.choice(weighed or rules)]
    return edges[rules[0]], rules[0]
