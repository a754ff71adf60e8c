"""The weights of transitions, for one state on demand or for all that are reachable."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Hashable
from copy import copy
from fractions import Fraction
from typing import Any, NamedTuple, Self

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.checking.probability.chain import Chain, Counting, Moves, Transitions
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method
from maudlin.grammar.spans import MaudlinError

ZERO, ONE = 0, 1  # the ids of these amounts
# States with the same pattern of moves share their sums, up to this many moves in all.
KEPT_MOVES = 200_000


class Choice(NamedTuple):
    """A distribution over distinct states. Its weights are positive, and are not normalised.

    `label` is what is chosen in an MDP.
    """

    label: str | None
    targets: tuple[int, ...]
    weights: tuple[Any, ...]  # floats, or exactly, Fractions


# A label's id, a target, and the id of an amount.
Move = tuple[int, int, int]


class _Shapes(dict[Hashable, list[Choice]]):
    moves = 0


class Weights(ABC):
    """A state space under an assignment method. Its methods may raise `Interrupted`.

    Subclasses list a state's moves; how they add up is left to `Transitions`.
    """

    counting = Counting.EACH

    def __init__(self, space: StateSpace, method: Method) -> None:
        self.method = method
        # Whether a label is a free choice.
        self.free = method.kind == "mdp"
        self._values = [Fraction(0), Fraction(1)]
        self.amounts: dict[Fraction | int, int] = {value: n for n, value in enumerate(self._values)}
        self._label_ids: dict[Hashable, int] = {}
        self.label_names: list[str | None] = []
        self._shapes = _Shapes()
        self._start(space)

    def on(self, space: StateSpace) -> Self:
        """The same method, with all that it has parsed and learnt, on a space of the same rules."""
        other = copy(self)
        other._start(space)
        return other

    def _start(self, space: StateSpace) -> None:
        self.space = space
        # The largest chain so far, and the last that was cut from it, with its depth.
        self._chain: Chain | None = None
        self._cut: tuple[int, Chain] | None = None
        # The search for reachable states, which goes on where it was stopped.
        self._reached = [space.explorer.initial[0]]
        self._numbers = {self._reached[0]: 0}
        self._expanded = 0
        self._layer_ends = [1]
        self._found = array("i")

    @abstractmethod
    def moves(self, state: int) -> list[Move]:
        """The state's moves of positive weight."""

    def is_plain(self) -> bool:
        """Whether each rule has one positive weight, so that every rewrite is a move."""
        return False

    def all_moves(self) -> Moves | None:
        """For plain weights and a complete space: all the moves at once, if that is possible."""
        return None

    def amount(self, value: Fraction) -> int:
        """The id of a weight."""
        found = self.amounts.setdefault(value, len(self._values))
        if found == len(self._values):
            self._values.append(value)
        return found

    def label(self, key: Hashable, name: str | None) -> int:
        found = self._label_ids.setdefault(key, len(self.label_names))
        if found == len(self.label_names):
            self.label_names.append(name)
        return found

    def choices(self, state: int, exact: bool = False) -> list[Choice]:
        """None in a deadlock, and only in an MDP more than one.

        Targets are in the order of the state's rewrites, whatever was explored before.
        """
        places: dict[int, int] = {}
        shape = [(a, places.setdefault(t, len(places)), w) for a, t, w in self.moves(state)]
        key = (exact, *shape)
        if (choices := self._shapes.get(key)) is None:
            self._shapes.moves += len(shape) + 1
            if self._shapes.moves > KEPT_MOVES:
                self._shapes.clear()
                self._shapes.moves = 0
            choices = self._shapes[key] = self._added_up(shape, exact)
        targets = list(places)
        return [Choice(a, tuple([targets[t] for t in ts]), ws) for a, ts, ws in choices]

    def chain(self, depth: int | None = None) -> Chain:
        """The states within `depth` steps, or all, of which those before that depth are expanded.

        It is the same whatever was explored before, and so are the errors that it leads to.
        """
        if len(self.space.explorer.initial) != 1:
            raise MaudlinError("probabilities need a model with exactly one initial state")
        if self._chain is None or not (self._chain.complete or self._reaches(depth)):
            self._chain = self._cut = None
            self._chain = self._grown(depth)
        return self._chain if depth is None else self._within(self._chain, depth)

    def _grown(self, depth: int | None) -> Chain:
        whole = self._reached[0] == 0 and self.is_plain() and self._explored(depth)
        if whole and (moves := self.all_moves()) is not None and self._all_reachable(moves):
            states, expanded = np.arange(self.space.size, dtype=np.int32), self.space.size
        else:
            self._search(depth)
            moves = self.listed(*np.array(self._found, dtype=np.int32).reshape(-1, 4).T)
            states, expanded = np.array(self._reached, dtype=np.int32), self._expanded
        return self._assembled(moves, states, np.arange(len(states)) < expanded)

    def _within(self, chain: Chain, depth: int) -> Chain:
        transitions = chain.transitions
        if Search not in chain.derived:
            offsets, targets = transitions.offsets[chain.choice_offsets], transitions.targets
            graph = Graph(offsets, targets, self.space.budget.tick)
            chain.derived[Search] = Search(graph, np.zeros(1, np.int32)).finish().depth
        distances = chain.derived[Search]
        if np.array_equal(expanded := distances < depth, chain.expanded):
            return chain
        if self._cut is None or self._cut[0] != depth:
            moves, kept = transitions.moves, distances <= depth
            numbers = np.cumsum(kept, dtype=np.int32) - 1
            sources, labels, targets, amounts = (
                column[expanded[moves.sources]] for column in moves[:4]
            )
            moves = self.listed(numbers[sources], labels, numbers[targets], amounts)
            self._cut = depth, self._assembled(moves, chain.states[kept], expanded[kept])
        return self._cut[1]

    def _assembled(self, moves: Moves, states: Ids, expanded: Bits) -> Chain:
        transitions = Transitions(moves, self.free)
        several = bool((np.diff(transitions.sources) == 0).any())
        kind = "mdp" if several else self.method.kind
        return Chain(kind, states, expanded, transitions, self.label_names)

    def listed(self, sources: Ids, labels: Ids, targets: Ids, amounts: Ids) -> Moves:
        return Moves(sources, labels, targets, amounts, self._values, self.counting)

    def _explored(self, depth: int | None) -> bool:
        """Follows every rewrite up to that depth, and says whether that is the whole space."""
        space, layer, seen = self.space, {0}, {0}
        if depth is None:
            space.explore()
        for _ in range(depth or 0):
            if space.complete or not layer:
                break
            space.budget.tick()
            layer = set().union(*map(space.successors, sorted(layer))) - seen
            seen |= layer
        return space.complete

    def _all_reachable(self, moves: Moves) -> bool:
        """Surely so if each later state follows an earlier one. A file may list others too."""
        entered = np.zeros(self.space.size, dtype=np.bool_)
        entered[moves.targets[moves.sources < moves.targets]] = True
        return bool(entered[1:].all())

    def _added_up(self, moves: list[Move], exact: bool) -> list[Choice]:
        labels, targets, amounts = np.array(moves, dtype=np.int32).reshape(-1, 3).T
        found = Transitions(self.listed(np.zeros_like(labels), labels, targets, amounts), self.free)
        places, weights = found.targets.tolist(), found.weights(exact).tolist()
        ends = found.offsets.tolist()
        names = [self.label_names[label] if self.free else None for label in found.labels]
        choices = [
            Choice(name, tuple(places[start:end]), tuple(weights[start:end]))
            for name, start, end in zip(names, ends, ends[1:], strict=False)
        ]
        return sorted(choices, key=lambda choice: choice.label or "")

    def _reaches(self, depth: int | None) -> bool:
        return depth is not None and len(self._layer_ends) > depth

    def _search(self, depth: int | None) -> None:
        """Breadth first, along the moves, so that a zero weight keeps states out."""
        reached, numbers, budget = self._reached, self._numbers, self.space.budget
        while self._expanded < len(reached) and not self._reaches(depth):
            budget.tick()
            source = self._expanded
            for label, target, amount in self.moves(reached[source]):
                number = numbers.setdefault(target, len(reached))
                if number == len(reached):
                    reached.append(target)
                self._found.extend((source, label, number, amount))
            self._expanded += 1
            if self._expanded == self._layer_ends[-1]:
                self._layer_ends.append(len(reached))
