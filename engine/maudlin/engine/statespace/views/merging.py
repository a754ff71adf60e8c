"""A view of a strategy's state space that merges successors with the same term.

`a ; (b | c)` and `(a ; b) | (a ; c)` allow the same executions, and branching-time logics must not
tell them apart. The subset construction gives both the same graph.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from maudlin.engine.statespace.explorer import Explorer, Quantity, Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.statewise import StatewiseExplorer
from maudlin.engine.statespace.views.view import View


class Letters:
    """What an observer sees of a step: the term it reaches and, if `by_label`, its label."""

    def __init__(self, base: StateSpace, by_label: bool) -> None:
        self._explorer = base.explorer
        self._by_label = by_label
        self._terms: list[int] = []  # by state

    def term(self, state: int) -> int:
        if state >= len(self._terms):
            new = np.arange(len(self._terms), self._explorer.size(), dtype=np.int32)
            self._terms += self._explorer.term_ids(new).tolist()
        return self._terms[state]

    def step(self, rule: int, target: int) -> Hashable:
        if not self._by_label:
            return self.term(target)
        cause = self._explorer.rules[rule]
        return self.term(target), cause.label, cause.opaque, cause.finished


def distinct_rewrites(rewrites: Iterable[Iterable[Rewrite]]) -> list[Rewrite]:
    """The rewrites of several states with one term, without those that they have in common."""
    found: dict[Hashable, Rewrite] = {}
    for of_state in rewrites:
        for rewrite in of_state:
            found[rewrite.rule, rewrite.target, *rewrite.bindings.items()] = rewrite
    return list(found.values())


class Merged(View, StatewiseExplorer):
    """Successors with the same term, and if `by_label` the same label, become one state.

    Unless `labelled`, one edge stands for all the rules that lead to a successor, where nothing
    is merged at either end and so any of them will do.
    """

    def __init__(self, base: StateSpace, by_label: bool, labelled: bool) -> None:
        super().__init__(base)
        self.letters = Letters(base, by_label)
        self._labelled = labelled or by_label
        self.members: list[tuple[int, ...]] = []
        self._numbers: dict[tuple[int, ...], int] = {}
        self.initial = [self._number([state]) for state in base.explorer.initial]

    def successors(self, state: int) -> list[int]:
        if (targets := self._unmerged(state)) is None:
            return [target for _, target in self._edges(state)[0]]
        return [self._number([target]) for target in targets]

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        edges, _ = self._edges(state)
        if self._unmerged(state) is None:
            return [rule for rule, _ in edges]
        first = {target: rule for rule, target in reversed(edges)}
        return [first[target] for target in successors]

    def rewrites(self, state: int) -> list[Rewrite]:
        _, targets = self._edges(state)
        return distinct_rewrites(
            (
                rewrite._replace(target=targets[self.letters.step(rewrite.rule, rewrite.target)])
                for rewrite in self.base.explorer.rewrites(member)
            )
            for member in self.members[state]
        )

    edge_weights = Explorer.edge_weights

    def row_weights(
        self, weight: Quantity | None, state: int, edges: Sequence[tuple[int, int]]
    ) -> list[Fraction]:
        """Of the members' edges that become one, those with the most matches give the weights."""
        base, numbers = self.base.explorer, self._edges(state)[1]
        best: dict[tuple[int, int], list[Fraction]] = {}
        for member in self.members[state]:
            targets, groups = self.base.successors(member), dict[tuple[int, int], list[Fraction]]()
            own = list(zip(base.rule_ids(member, targets), targets, strict=True))
            for edge, value in zip(own, base.row_weights(weight, member, own), strict=True):
                groups.setdefault(edge, []).append(value)
            for (rule, target), values in groups.items():
                edge = rule, numbers[self.letters.step(rule, target)]
                best[edge] = max(best.get(edge, []), values, key=lambda one: (len(one), sum(one)))
        return [best[edge].pop(0) for edge in edges]

    def continuation(self, state: int) -> str | None:
        texts = map(self.base.explorer.continuation, self.members[state])
        return " | ".join(dict.fromkeys(text for text in texts if text)) or None

    def steps_like(self, state: int, choice: int) -> Iterator[tuple[int, int, int]]:
        """The steps of members that lead where a choice does: source, choice here, and target."""
        targets = self.successors(state)
        edges = list(zip(self.rule_ids(state, targets), targets, strict=True))
        reached = self.members[targets[choice]]
        for member in self.members[state]:
            following = self.base.successors(member)
            rules = self.base.explorer.rule_ids(member, following)
            for rule, target in zip(rules, following, strict=True):
                if target in reached and (edge := (rule, targets[choice])) in edges:
                    yield member, edges.index(edge), target

    def _unmerged(self, state: int) -> list[int] | None:
        """The distinct successors in the base, if one edge to each will do."""
        if self._labelled or len(members := self.members[state]) > 1:
            return None
        targets = list(dict.fromkeys(self.base.successors(members[0])))
        return targets if len(set(map(self.letters.term, targets))) == len(targets) else None

    def _edges(self, state: int) -> tuple[list[tuple[int, int]], dict[Hashable, int]]:
        """The rule and target of each edge, and the target for each letter."""
        groups: dict[Hashable, list[int]] = {}
        # A rewrite that several members share, or that has several continuations, counts once.
        matches: dict[tuple[int, Hashable], int] = {}
        for member in self.members[state]:
            targets = self.base.successors(member)
            rules = self.base.explorer.rule_ids(member, targets)
            for (rule, target), count in Counter(zip(rules, targets, strict=True)).items():
                letter = self.letters.step(rule, target)
                groups.setdefault(letter, []).append(target)
                if count > matches.get((rule, letter), 0):
                    matches[rule, letter] = count
        numbers = {letter: self._number(group) for letter, group in groups.items()}
        edges = [(rule, numbers[letter]) for (rule, letter), n in matches.items() for _ in range(n)]
        return edges, numbers

    def _number(self, group: list[int]) -> int:
        members = tuple(group) if len(group) == 1 else tuple(sorted(set(group)))
        number = self._numbers.get(members)
        if number is None:
            number = self._numbers[members] = len(self.members)
            self.members.append(members)
            self.origins.append(members[0])
        return number
