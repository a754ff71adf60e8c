"""A row of integers for each state, added in any order and read as one CSR table."""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids, Offsets
from maudlin.engine.base.kernels import Kernel

# In place of a state's index among the recent rows.
ABSENT, MERGED = -1, -2
# Recent rows are merged when they have this many values, and this share of all values.
FEWEST_MERGED, MERGED_SHARE = 1 << 20, 16


class RowStore:
    """Keeps each value once, and 12 bytes for each state.

    Most rows lie in one table, in the order of the states. Recent ones wait in a short log, and
    are merged into the table in place. `typecode` is that of the `array` module.
    """

    def __init__(self, typecode: str = "i") -> None:
        self.filled = 0  # how many states have a row
        self._places = array("i")
        self._set_offsets(np.zeros(1, dtype=np.int64))
        self._values: array[int] = array(typecode)
        self._recent: array[int]
        self._clear_recent()

    @property
    def size(self) -> int:
        """How many states there are, with a row or without."""
        return len(self._places)

    @property
    def total(self) -> int:
        """How many values there are in all rows."""
        return len(self._values) + len(self._recent)

    def grow(self, size: int) -> None:
        self._places += _ONE_ABSENT * (size - len(self._places))

    def widen(self) -> None:
        """Makes room for values of 32 bits."""
        if self._values.typecode != "i":
            self._values, self._recent = array("i", self._values), array("i", self._recent)

    def has(self, state: int) -> bool:
        return self._places[state] != ABSENT

    def have(self, states: Ids | slice) -> Bits:
        present: Bits = _view(self._places)[states] != ABSENT
        return present

    def row(self, state: int) -> list[int] | None:
        place = self._places[state]
        if place == MERGED:
            return self._values[self._starts[state] : self._starts[state + 1]].tolist()
        if place == ABSENT:
            return None
        return self._recent[self._recent_ends[place] : self._recent_ends[place + 1]].tolist()

    def rows(self, states: Ids) -> Graph:
        """A copy of the rows of the states, which all have one."""
        places = _view(self._places)[states]
        is_recent = places != MERGED
        old = Graph(self._offsets, _view(self._values)).take(states[~is_recent])
        new = Graph(_view(self._recent_ends), _view(self._recent)).take(places[is_recent])
        if not new.size or not old.size:
            return new if new.size else old
        lengths = np.empty(len(states), dtype=np.int64)
        lengths[is_recent], lengths[~is_recent] = new.degrees, old.degrees
        is_new = np.repeat(is_recent, lengths)
        values = np.empty(len(is_new), dtype=new.targets.dtype)
        values[is_new], values[~is_new] = new.targets, old.targets
        return Graph.of_degrees(lengths, values)

    def add_row(self, state: int, values: list[int]) -> None:
        """Gives a row to a state that has none."""
        self._places[state] = len(self._recent_ends) - 1
        self._recent.fromlist(values)
        self._recent_ends.append(end := len(self._recent))
        self.filled += 1
        if end > self._merge_at:
            self._merge()

    def add_rows(self, states: Ids, rows: Graph) -> None:
        """Gives rows to distinct states that have none."""
        first = len(self._recent_ends) - 1
        _view(self._places)[states] = np.arange(first, first + len(states))
        _extend(self._recent_ends, rows.offsets[1:] + len(self._recent))
        _extend(self._recent, rows.targets)
        self.filled += len(states)
        if len(self._recent) > self._merge_at:
            self._merge()

    def table(self) -> Graph:
        """All rows, with an empty one for a state that has none. It is a view, and stays valid.

        If it is still in use at the next merge, the store has to move to a copy.
        """
        if len(self._recent_ends) > 1 or len(self._offsets) <= self.size:
            self._merge()
        return Graph(self._offsets, _view(self._values))

    def _merge(self) -> None:
        old, recent = self._offsets, _view(self._recent)
        offsets = np.pad(old, (0, self.size + 1 - len(old)), "edge")
        try:
            _extend(self._values, recent)
        except BufferError:  # An earlier `table` is in use.
            self._values = self._values[:]
            _extend(self._values, recent)
        _insert_rows.taking(self.size + len(self._values))(
            offsets, _view(self._values), _view(self._places), _view(self._recent_ends), recent
        )
        self._set_offsets(offsets)
        self._clear_recent()

    def _set_offsets(self, offsets: NDArray[np.int64]) -> None:
        self._offsets = offsets
        self._starts = offsets.data  # quicker to index

    def _clear_recent(self) -> None:
        self._recent = array(self._values.typecode)
        self._recent_ends = array("q", [0])
        self._merge_at = max(FEWEST_MERGED, len(self._values) // MERGED_SHARE)


_ONE_ABSENT = array("i", [ABSENT])


def _view(values: array[int]) -> NDArray[Any]:
    """The array cannot grow while its view exists."""
    return np.frombuffer(values, dtype=values.typecode)


def _extend(values: array[int], more: NDArray[np.integer]) -> None:
    values.frombytes(np.ascontiguousarray(more, dtype=values.typecode).view(np.uint8).data)


@Kernel
def _insert_rows(offsets: Offsets, values: Ids, places: Ids, ends: Offsets, recent: Ids) -> None:
    """Moves the table's rows apart, from the last one back, and puts the recent rows between."""
    state, left, shift = len(places), len(ends) - 1, len(recent)
    unmoved = offsets[state]
    while left > 0:
        offsets[state] += shift
        state -= 1
        place, start = places[state], offsets[state]
        if place >= 0:
            for index in range(unmoved - 1, start - 1, -1):
                values[index + shift] = values[index]
            first, last = ends[place], ends[place + 1]
            shift -= last - first
            for index in range(first, last):
                values[start + shift + index - first] = recent[index]
            places[state], unmoved, left = MERGED, start, left - 1
