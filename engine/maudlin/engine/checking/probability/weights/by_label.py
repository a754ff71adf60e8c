"""The methods that need only the labels of rules: `uniform` and `uaction`."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Ids
from maudlin.engine.checking.probability.chain import Counting, Moves
from maudlin.engine.checking.probability.weights.weights import ONE, ZERO, Move, Weights
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method


class RuleWeights(Weights):
    """Weights for the rewrites of a space. Unlabelled rules share one label."""

    def __init__(self, space: StateSpace, method: Method) -> None:
        super().__init__(space, method)
        self._rule_labels: list[int] = []

    def rule_labels(self) -> list[int]:
        """The label's id for each rule that the explorer has met so far."""
        rules = self.space.explorer.rules
        for n in range(len(self._rule_labels), len(rules)):
            rule = rules[n]
            self._rule_labels.append(self.label((rule.label, rule.finished), rule.label))
        return self._rule_labels

    def rewrites(self, state: int) -> list[tuple[int, int]]:
        """Each rewrite's rule and target."""
        targets = self.space.successors(state)
        return list(zip(self.space.explorer.rule_ids(state, targets), targets, strict=True))

    def by_rule(self, rules: Ids, amounts: list[int]) -> Moves:
        """The moves of the whole space, given each edge's rule and each rule's amount."""
        graph = self.space.graph()
        labels = np.array(self.rule_labels(), dtype=np.int32)[rules]
        weights = np.array(amounts, dtype=np.int32)[rules]
        return self.listed(graph.sources, labels, graph.targets, weights)


class Uniform(Weights):
    counting = Counting.ONCE

    def moves(self, state: int) -> list[Move]:
        return [(0, target, ONE) for target in self.space.successors(state)]

    def is_plain(self) -> bool:
        return True

    def all_moves(self) -> Moves:
        graph = self.space.graph()
        labels = np.zeros_like(graph.targets)
        return self.listed(graph.sources, labels, graph.targets, labels + ONE)


class ByLabel(RuleWeights):
    """`uaction`, and `mdp-uniform`, where every label weighs the same."""

    counting = Counting.SHARED

    def __init__(self, space: StateSpace, method: Method) -> None:
        super().__init__(space, method)
        self._shares = {share.label.text: share for share in method.shares}
        self._by_enabled: dict[frozenset[int], dict[int, int]] = {}

    def moves(self, state: int) -> list[Move]:
        rewrites, labels = self.rewrites(state), self.rule_labels()
        enabled = frozenset([labels[rule] for rule, _ in rewrites])
        if (amounts := self._by_enabled.get(enabled)) is None:
            amounts = self._by_enabled[enabled] = self._divide(enabled)
        moves = [(labels[rule], target, amounts[labels[rule]]) for rule, target in rewrites]
        return [move for move in moves if move[2] != ZERO]

    def is_plain(self) -> bool:
        return all(share.amount and not share.fixed for share in self.method.shares)

    def all_moves(self) -> Moves:
        rules = self.space.rule_ids()
        amounts = self._divide(frozenset(self.rule_labels()))
        return self.by_rule(rules, [amounts[label] for label in self.rule_labels()])

    def _divide(self, enabled: frozenset[int]) -> dict[int, int]:
        """Labels with a weight divide among them what the fixed probabilities leave."""
        fixed, weights = {}, {}
        for label in enabled:
            share = self._shares.get(self.label_names[label] or "")
            if share is not None and share.fixed:
                fixed[label] = share.amount
            else:
                weights[label] = Fraction(1) if share is None else share.amount
        if fixed and (total := sum(weights.values())):
            rest = 1 - sum(fixed.values())
            weights = {label: weight * rest / total for label, weight in weights.items()}
        return {label: self.amount(value) for label, value in (fixed | weights).items()}
