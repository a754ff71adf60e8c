"""The explored part of a state space, as arrays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.bool_]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]


class Rows(NamedTuple):
    """Rows in CSR form: row `i` is `targets[offsets[i]:offsets[i + 1]]`, and `offsets[0]` is 0."""

    offsets: Offsets
    targets: Ids

    @staticmethod
    def of_lengths(lengths: Offsets, targets: Ids) -> Rows:
        offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return Rows(offsets, targets)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Offsets:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, rows: NDArray[np.integer]) -> Rows:
        """A copy of the chosen rows, in the order given."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Rows.of_lengths(lengths, self.targets[gather_rows(starts, lengths)])

    def lists(self) -> Iterator[list[int]]:
        targets = self.targets.tolist()
        return (targets[start:end] for start, end in pairwise(self.offsets.tolist()))


@dataclass(frozen=True, eq=False)
class Graph:
    """Successors in CSR form: those of `s` are `targets[offsets[s]:offsets[s + 1]]`.

    There is one edge for each rewrite. A state that is not `expanded` has an empty row, as a
    deadlock has, but its successors are not known yet.
    """

    offsets: Offsets
    targets: Ids
    expanded: Bits
    initial: Ids

    @property
    def size(self) -> int:
        return len(self.expanded)

    @cached_property
    def complete(self) -> bool:
        return bool(self.expanded.all())

    @cached_property
    def degrees(self) -> Offsets:
        return np.diff(self.offsets)

    @cached_property
    def sources(self) -> Ids:
        """The state that each edge leaves."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.degrees)

    @cached_property
    def deadlocks(self) -> Bits:
        return self.expanded & np.equal(self.degrees, 0)


def gather_rows(starts: Offsets, lengths: Offsets) -> Offsets:
    """The indices `starts[i]` to `starts[i] + lengths[i] - 1` for each `i`, one after another."""
    ends = np.cumsum(lengths)
    indices: Offsets = np.repeat(starts - (ends - lengths), lengths)
    return indices + np.arange(len(indices))
