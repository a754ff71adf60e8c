"""A row of integers for each state, added in any order and read as one CSR table."""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.models.graph import Bits, Graph, Ids

# In place of a state's index among the recent rows.
ABSENT, MERGED = -1, -2
# Recent rows are merged when they have this many values, and this share of all values.
FEWEST_MERGED, MERGED_SHARE = 1 << 20, 16
# A merge moves the rows of this many states at a time, which bounds its temporary arrays.
MOVED_STATES = 1 << 15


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
        values = _interleaved(np.repeat(is_recent, lengths), new.targets, old.targets)
        return Graph.of_degrees(lengths, values)

    def add_row(self, state: int, values: list[int]) -> None:
        """Gives a row to a state that has none."""
        self._places[state] = len(self._recent_states)
        self._recent_states.append(state)
        self._recent.fromlist(values)
        self._recent_ends.append(end := len(self._recent))
        self.filled += 1
        if end > self._merge_at:
            self._merge()

    def add_rows(self, states: Ids, rows: Graph) -> None:
        """Gives rows to distinct states that have none."""
        first = len(self._recent_states)
        _view(self._places)[states] = np.arange(first, first + len(states))
        _extend(self._recent_states, states)
        _extend(self._recent_ends, rows.offsets[1:] + len(self._recent))
        _extend(self._recent, rows.targets)
        self.filled += len(states)
        if len(self._recent) > self._merge_at:
            self._merge()

    def table(self) -> Graph:
        """All rows, with an empty one for a state that has none. It is a view, and stays valid.

        If it is still in use at the next merge, the store has to move to a copy.
        """
        if self._recent_states or len(self._offsets) <= self.size:
            self._merge()
        return Graph(self._offsets, _view(self._values))

    def _merge(self) -> None:
        states = np.array(self._recent_states)
        recent = Graph(np.array(self._recent_ends), _view(self._recent))
        if (states[1:] < states[:-1]).any():
            order = np.argsort(states)
            states, recent = states[order], recent.take(order)
        # By state: how many recent values come before its row, and then where its row starts.
        shifts = np.zeros(self.size + 1, dtype=np.int64)
        shifts[states + 1] = recent.degrees
        np.cumsum(shifts, out=shifts)
        old = self._offsets
        try:
            _extend(self._values, recent.targets)
        except BufferError:  # An earlier `table` is in use.
            self._values = self._values[:]
            _extend(self._values, recent.targets)
        if len(states):
            self._move_apart(int(states[0]), shifts, recent.targets)
        shifts[: len(old)] += old
        shifts[len(old) :] += old[-1]
        self._set_offsets(shifts)
        _view(self._places)[states] = MERGED
        self._clear_recent()

    def _move_apart(self, first: int, shifts: NDArray[np.int64], recent: Ids) -> None:
        """Puts the recent values, now at the table's end, between the rows from `first` on."""
        old, values = self._offsets, _view(self._values)
        # From this state on the table had no values, so the recent ones are in their place.
        end = int(np.searchsorted(old, old[-1]))
        for stop in range(end, first, -MOVED_STATES):
            start = max(first, stop - MOVED_STATES)
            moved = values[old[start] : old[stop]]
            if shifts[start] < shifts[stop]:
                added = np.diff(shifts[start : stop + 1])
                is_recent = np.repeat(added > 0, added + np.diff(old[start : stop + 1]))
                moved = _interleaved(is_recent, recent[shifts[start] : shifts[stop]], moved)
            values[old[start] + shifts[start] : old[stop] + shifts[stop]] = moved

    def _set_offsets(self, offsets: NDArray[np.int64]) -> None:
        self._offsets = offsets
        self._starts = offsets.data  # quicker to index

    def _clear_recent(self) -> None:
        self._recent = array(self._values.typecode)
        self._recent_states, self._recent_ends = array("i"), array("q", [0])
        self._merge_at = max(FEWEST_MERGED, len(self._values) // MERGED_SHARE)


_ONE_ABSENT = array("i", [ABSENT])


def _view(values: array[int]) -> NDArray[Any]:
    """The array cannot grow while its view exists."""
    return np.frombuffer(values, dtype=values.typecode)


def _extend(values: array[int], more: NDArray[np.integer]) -> None:
    values.frombytes(np.ascontiguousarray(more, dtype=values.typecode).view(np.uint8).data)


def _interleaved(choice: Bits, chosen: Ids, others: Ids) -> Ids:
    values = np.empty(len(choice), dtype=chosen.dtype)
    values[choice], values[~choice] = chosen, others
    return values
