"""The weights of any method, on the view that answers `fired`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.graphs.graph import Ids
from maudlin.engine.base.attachments import Attachment
from maudlin.engine.checking.probability.chain import Counting, Moves
from maudlin.engine.checking.probability.weights.weights import ONE, ZERO, Move, Weights
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.firing import NONE, Firing, Repetition, with_rule_atoms
from maudlin.grammar.formulas import Formula

_LATEST = Attachment["ByFiring"]()


def weights_for(formulas: Iterable[Formula], weights: Weights, model: Model) -> Weights:
    """The weights, or the same on a view that answers the formulas' `RuleAtom`s."""
    repetition = Repetition.IN_DEADLOCKS if weights.all_positive else Repetition.EVERYWHERE
    if weights.method.kind == "ctmc":
        repetition = Repetition.NOWHERE
    space = with_rule_atoms(weights.space, formulas, model, repetition)
    if space is weights.space:
        return weights
    kept = _LATEST.get(weights)
    return kept if kept and kept.space is space else _LATEST.set(weights, ByFiring(space, weights))


class ByFiring(Weights):
    """Where the `base` gives several rewrites one weight together, they share it evenly."""

    batched = True

    def __init__(self, space: StateSpace, base: Weights) -> None:
        super().__init__(space, base.method)
        assert isinstance(space.explorer, Firing)
        self._view, self.base = space.explorer, base
        self.free, self.all_positive = base.free, base.all_positive
        self.label_names, self._resting = base.label_names, base.label(Firing, None)
        self._shares: dict[tuple[int, int], int] = {}

    def moves(self, state: int) -> list[Move]:
        base, targets, row = self.base, self.space.successors(state), self._view.row(state)
        own = base.row_moves(self._view.origins[state])
        parts = [1] * len(own)
        if base.counting is not Counting.EACH:
            columns = np.array([(0, *move) for move in own], dtype=np.int32).reshape(-1, 4).T
            parts = divisors(Moves(*columns), base.counting).tolist()
        copies = Counter(choice for choice, _ in row)
        moves = [
            (own[choice][0], target, self._share(own[choice][2], parts[choice] * copies[choice]))
            for (choice, _), target in zip(row, targets, strict=True)
            if choice != NONE and own[choice][2] != ZERO
        ]
        return [(self._resting, targets[-1], ONE)] if NONE in copies and not moves else moves

    def _share(self, amount: int, parts: int) -> int:
        """The amount for one of so many parts of an amount of the base."""
        if (amount, parts) not in self._shares:
            self._shares[amount, parts] = self.amount(self.base.values[amount] / parts)
        return self._shares[amount, parts]

    def batch_moves(self, states: Ids) -> Moves:
        moves = self.edge_moves(states)
        return moves.only(moves.amounts != ZERO)

    def edge_moves(self, states: Ids) -> Moves:
        rows, base = self.space.rows(states), self.base
        origins, base_rows, edges = self._view.base_edges(states, self._view.steps(states).choices)
        own, is_rewrite = base.edge_moves(origins), edges != NONE
        edges = edges[is_rewrite]
        parts = divisors(own, base.counting) * np.bincount(edges, minlength=len(base_rows.targets))
        keys, codes = np.unique(parts[edges] << 32 | own.amounts[edges], return_inverse=True)
        shares = [self._share(key & 0xFFFFFFFF, key >> 32) for key in keys.tolist()]
        # A run repeats a state only if no rewrite has a weight there.
        moving = np.bincount(own.sources[own.amounts != ZERO], minlength=len(states)) > 0
        amounts = np.where(moving, ZERO, ONE).astype(np.int32)[rows.sources]
        labels = np.full_like(amounts, self._resting)
        amounts[is_rewrite], labels[is_rewrite] = np.array(shares)[codes], own.labels[edges]
        return Moves(rows.sources, labels, rows.targets, amounts)

    def is_deadlock(self, state: int, targets: int) -> bool:
        if targets > 1:
            return False
        origin = self._view.origins[state]
        return self.base.is_deadlock(origin, len({to for _, to, _ in self.base.moves(origin)}))


def divisors(moves: Moves, counting: Counting) -> NDArray[np.int64]:
    """For each move, what its weight is divided by when it is counted this way."""
    if counting is Counting.EACH:
        return np.ones(len(moves.targets), dtype=np.int64)
    by_label = _groups(moves.sources, moves.labels)
    by_target = _groups(by_label, moves.targets)
    parts = np.bincount(by_target)[by_target]
    if counting is Counting.SHARED:
        firsts = np.unique(by_target, return_index=True)[1]
        parts *= np.bincount(by_label[firsts])[by_label]
    return parts


def _groups(one: NDArray[Any], other: Ids) -> NDArray[np.int64]:
    """Numbers that are equal where both columns are."""
    return np.unique(one.astype(np.int64) << 32 | other, return_inverse=True)[1]
