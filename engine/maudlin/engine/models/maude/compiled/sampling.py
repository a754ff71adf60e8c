"""Which states Maude checks, out of all that compiled code handles."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Ids


class SpotCheck:
    """Picks states whose numbers grow by a factor and a gap, so that it covers a whole run.

    The next is the first that has the number `due`, or a larger one.
    """

    def __init__(self, growth: float, gap: int) -> None:
        self._growth, self._gap, self.due = growth, gap, 0

    def places(self, states: Ids) -> Iterator[int]:
        """Those of the states to check in a batch that is not empty."""
        largest = states.max()
        while largest >= self.due:
            yield (place := int(np.argmax(states >= self.due)))
            self.due = int(states[place] * self._growth) + self._gap
