"""Takes samples in the order of their runs, and decides when each quantity has enough.

Samples are added up and looked at only at fixed numbers of runs. So nothing here depends on how
the runs were divided into batches, or on how many more were made than needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TextIO

import numpy as np

from maudlin.engine.checking.simulation.sampler import Batch
from maudlin.engine.checking.simulation.statistics.intervals import Interval, Rule
from maudlin.engine.checking.simulation.statistics.moments import Tally
from maudlin.engine.checking.simulation.statistics.ranges import ANY, Bounds
from maudlin.grammar.spans import MaudlinError

# Without `--block`, each look comes after this share more runs, or after the smallest block.
LOOK_GROWTH, SMALLEST_BLOCK = 16, 30
# Samples wait to be added up until there are this many, or fewer of each of many quantities.
LARGEST_GROUP, WAITING_SAMPLES = 16_384, 1_000_000
# A quantity is given up when this many runs have all been discarded.
MAX_DISCARDED = 100_000
# The cubes of smaller deviations would vanish.
SMALLEST_SPREAD = 1e-90


class Schedule(NamedTuple):
    """`least` counts the runs that are kept, and `most` all of them."""

    least: int = SMALLEST_BLOCK
    most: int | None = None
    block: int | None = None

    @property
    def fixed(self) -> bool:
        return self.least == self.most

    def look_after(self, runs: int) -> int:
        later = runs + (self.block or max(SMALLEST_BLOCK, runs // LOOK_GROWTH))
        return min(max(later, self.least), self.most or later + self.least)


class Estimation:
    """With a `dump`, every quantity is sampled on every run, and each run gets a line there.

    If `fixed_start`, all runs begin in the same state. A sample outside `stated` is an error.
    """

    def __init__(
        self, rules: Sequence[Rule], schedule: Schedule, fixed_start: bool, stated: Bounds = ANY
    ) -> None:
        self.rules, self.schedule = rules, schedule
        self._fixed_start, self._stated = fixed_start, stated
        self.dump: TextIO | None = None
        self.tallies = [Tally() for _ in rules]
        self.open = dict.fromkeys(range(len(rules)))
        # The runs received, and about how many are needed in all.
        self.runs, self.expected = 0, schedule.look_after(0)
        self._look = self.expected
        self._group = max(1, min(LARGEST_GROUP, WAITING_SAMPLES // len(rules)))
        self._values = np.empty((len(rules), self._group))
        self._lengths = np.empty((len(rules), self._group), dtype=np.int64)
        self._waiting = 0

    @property
    def wanted(self) -> tuple[int, ...]:
        """The quantities to take from further runs."""
        return tuple(range(len(self.rules)) if self.dump else self.open)

    def take(self, batch: Batch) -> None:
        """The batch begins with the next run, and has all that is wanted."""
        rows, used = list(batch.order.quantities), 0
        while self.open and used < batch.values.shape[1]:
            room = min(self._group - self._waiting, self._look - self.runs)
            values = batch.values[:, used : used + room]
            size = values.shape[1]
            columns = slice(self._waiting, self._waiting + size)
            self._values[rows, columns] = values
            self._lengths[rows, columns] = batch.lengths[:, used : used + size]
            if self.dump is not None:
                self.dump.writelines(" ".join(map(repr, run)) + "\n" for run in values.T.tolist())
            used, self._waiting, self.runs = used + size, self._waiting + size, self.runs + size
            if size == room:
                self.tallies = [self.so_far(n) for n in range(len(self.rules))]
                self._waiting = 0
            if self.runs == self._look:
                self._decide()

    def so_far(self, quantity: int) -> Tally:
        """The quantity's tally, with the samples that wait to be added up."""
        if quantity not in self.open:
            return self.tallies[quantity]
        tally, waiting = replace(self.tallies[quantity]), slice(self._waiting)
        tally.add(self._values[quantity, waiting], int(self._lengths[quantity, waiting].sum()))
        return tally

    def _decide(self) -> None:
        schedule = self.schedule
        self._look = schedule.look_after(self.runs)
        shortfalls = {n: self._shortfall(n) for n in self.open}
        going = [n for n in self.open if shortfalls[n] > 1 and self.runs != schedule.most]
        self.open = dict.fromkeys(going)
        expected = max(self._look, int(self.runs * max(shortfalls.values())))
        self.expected = min(expected, schedule.most or expected)

    def _shortfall(self, quantity: int) -> float:
        tally = self.tallies[quantity]
        if not tally.count:
            return 2.0 if tally.runs < MAX_DISCARDED and not self.is_certain(tally) else 0.0
        low, high = self._stated
        if tally.least < low or tally.most > high:
            outside = tally.least if tally.least < low else tally.most
            raise MaudlinError(
                f"a run gave {outside:.15g}, which is outside `--range {low:.15g}..{high:.15g}`",
                self.rules[quantity].span,
            )
        if 0 < tally.most - tally.least < SMALLEST_SPREAD:
            raise MaudlinError(
                f"these samples differ by less than the limit of {SMALLEST_SPREAD:g};"
                " multiply them by a constant",
                self.rules[quantity].span,
            )
        statistical = 0.0 if self.is_certain(tally) else self.rules[quantity].shortfall(tally)
        return max(statistical, self.schedule.least / tally.count)

    def is_certain(self, tally: Tally) -> bool:
        """Whether the quantity is decided in the initial state."""
        return self._fixed_start and tally.runs > 0 and not tally.steps

    def interval(self, quantity: int, tally: Tally) -> Interval:
        if not tally.count or self.is_certain(tally):
            return Interval(tally.mean, tally.mean)
        return self.rules[quantity].interval(tally)
