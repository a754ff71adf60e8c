"""Weights on a quotient by a symmetry, for the methods that count distinct successors."""

from __future__ import annotations

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Ids
from maudlin.engine.checking.probability.chain import Counting, Moves
from maudlin.engine.checking.probability.weights.weights import ZERO, Move, Weights
from maudlin.engine.models.maude.symmetry.explorer import QuotientExplorer


def lumped(weights: Weights) -> Weights:
    """Weights for a quotient. Those that count every rewrite serve as they are."""
    if weights.counting is Counting.EACH:
        return weights
    assert isinstance(weights.space.explorer, QuotientExplorer)
    return Lumped(weights, weights.space.explorer)


class Lumped(Weights):
    """Successors that differ count apart, even where they have one representative."""

    batched = True

    def __init__(self, inner: Weights, explorer: QuotientExplorer) -> None:
        super().__init__(inner.space, inner.method)
        self._inner, self._explorer, self.all_positive = inner, explorer, inner.all_positive
        self.label_names = inner.label_names

    def moves(self, state: int) -> list[Move]:
        _, *columns = self.batch_moves(np.array([state], dtype=np.int32))
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def batch_moves(self, states: Ids) -> Moves:
        inner, rows = self._inner, self.space.rows(states)
        _, labels, _, amounts = inner.edge_moves(states)
        choices = rows.sources.astype(np.int64) * (len(inner.label_names) + 1) + labels
        choices = np.unique(choices, return_inverse=True)[1]
        real = choices * int(rows.degrees.max(initial=0)) + self._explorer.successor_ids(states)
        positive = np.flatnonzero(amounts != ZERO)
        kept = positive[np.sort(np.unique(real[positive], return_index=True)[1])]
        shares = np.ones_like(kept)
        if inner.counting is Counting.SHARED:
            shares = np.bincount(choices[kept])[choices[kept]]
        pairs, codes = np.unique(shares << 32 | amounts[kept], return_inverse=True)
        table = [self.amount(inner.values[x & 0xFFFFFFFF] / (x >> 32)) for x in pairs.tolist()]
        weighed = np.array(table, dtype=np.int32)[codes]
        return Moves(rows.sources[kept], labels[kept], rows.targets[kept], weighed)
