"""Sequential estimation: adds up samples in the order of their runs, until the rules stop.

Samples are added up and looked at only at fixed numbers of runs. So nothing here depends on how
the runs were divided into batches, or on how many more were made than needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TextIO

import numpy as np

from maudlin.engine.checking.simulation.queries.sample_bounds import ANY
from maudlin.engine.checking.simulation.sampler import Batch
from maudlin.engine.checking.simulation.statistics.moments import Moments
from maudlin.engine.checking.simulation.statistics.stopping_rules import Interval, StoppingRule
from maudlin.engine.statespace.runs import Bounds
from maudlin.grammar.spans import MaudlinError

# Without `--block`, the rules are applied when the runs have grown by 1/16, and by at least 30.
LOOK_GROWTH, SMALLEST_BLOCK = 16, 30
# Samples wait to be added up until there are this many, or fewer of each of many quantities.
LARGEST_GROUP, WAITING_SAMPLES = 16_384, 1_000_000
# A quantity is given up when this many runs have all been discarded.
MAX_DISCARDED = 100_000
# The cubes of smaller deviations would vanish.
SMALLEST_SPREAD = 1e-90


class RunLimits(NamedTuple):
    """How many runs to make. `least` counts only those that are kept, and `most` all of them."""

    least: int = SMALLEST_BLOCK
    most: int | None = None
    block: int | None = None

    @property
    def fixed(self) -> bool:
        return self.least == self.most

    def look_after(self, runs: int) -> int:
        """The number of runs at which the stopping rules are next applied."""
        later = runs + (self.block or max(SMALLEST_BLOCK, runs // LOOK_GROWTH))
        return min(max(later, self.least), self.most or later + self.least)


class Hit(NamedTuple):
    """A run whose first quantity is 1, the steps that decided that, and what its request said."""

    run: int
    steps: int
    compiled: bool


class Estimation:
    """Estimates a quantity for each rule. The `open` ones still need runs.

    If `fixed_start`, all runs begin in the same state. A sample outside `stated` is an error.
    With a `dump`, every quantity is sampled on every run, and each run gets a line there.
    """

    def __init__(
        self,
        rules: Sequence[StoppingRule],
        limits: RunLimits,
        fixed_start: bool,
        stated: Bounds = ANY,
    ) -> None:
        self.rules, self.limits = rules, limits
        self._fixed_start, self._stated = fixed_start, stated
        self.dump: TextIO | None = None
        self.moments = [Moments() for _ in rules]
        self.open = dict.fromkeys(range(len(rules)))
        # The runs received, and about how many are needed in all.
        self.runs, self.expected = 0, limits.look_after(0)
        self._look = self.expected
        self._group = max(1, min(LARGEST_GROUP, WAITING_SAMPLES // len(rules)))
        self._values = np.empty((len(rules), self._group))
        self._lengths = np.empty((len(rules), self._group), dtype=np.int64)
        self._waiting = 0
        self.first_hit: Hit | None = None

    @property
    def wanted(self) -> tuple[int, ...]:
        """The quantities to take from further runs."""
        return tuple(range(len(self.rules)) if self.dump else self.open)

    def take(self, batch: Batch) -> None:
        """Adds a batch that begins with the next run and has all the `wanted` quantities."""
        rows, used = list(batch.request.quantities), 0
        while self.open and used < batch.values.shape[1]:
            room = min(self._group - self._waiting, self._look - self.runs)
            values = batch.values[:, used : used + room]
            size = values.shape[1]
            columns = slice(self._waiting, self._waiting + size)
            self._values[rows, columns] = values
            self._lengths[rows, columns] = batch.lengths[:, used : used + size]
            if self.first_hit is None and len(hits := np.flatnonzero(values[0] == 1)):
                steps = int(batch.lengths[0, used + hits[0]])
                self.first_hit = Hit(self.runs + int(hits[0]), steps, batch.request.compiled)
            if self.dump is not None:
                self.dump.writelines(" ".join(map(repr, run)) + "\n" for run in values.T.tolist())
            used, self._waiting, self.runs = used + size, self._waiting + size, self.runs + size
            if size == room:
                self.moments = [self.so_far(n) for n in range(len(self.rules))]
                self._waiting = 0
            if self.runs == self._look:
                self._decide()

    def so_far(self, quantity: int) -> Moments:
        """The quantity's moments, with the samples that wait to be added up."""
        if quantity not in self.open:
            return self.moments[quantity]
        moments, waiting = replace(self.moments[quantity]), slice(self._waiting)
        moments.add(self._values[quantity, waiting], int(self._lengths[quantity, waiting].sum()))
        return moments

    def _decide(self) -> None:
        limits = self.limits
        self._look = limits.look_after(self.runs)
        factors = {n: self._needed_factor(n) for n in self.open}
        going = [n for n in self.open if factors[n] > 1 and self.runs != limits.most]
        self.open = dict.fromkeys(going)
        expected = max(self._look, int(self.runs * max(factors.values())))
        self.expected = min(expected, limits.most or expected)

    def _needed_factor(self, quantity: int) -> float:
        moments = self.moments[quantity]
        if not moments.count:
            return 2.0 if moments.runs < MAX_DISCARDED and not self.is_certain(moments) else 0.0
        low, high = self._stated
        if moments.least < low or moments.most > high:
            outside = moments.least if moments.least < low else moments.most
            raise MaudlinError(
                f"a run gave {outside:.15g}, which is outside `--range {low:.15g}..{high:.15g}`",
                self.rules[quantity].span,
            )
        if 0 < moments.most - moments.least < SMALLEST_SPREAD:
            raise MaudlinError(
                f"these samples differ by less than the limit of {SMALLEST_SPREAD:g};"
                " multiply them by a constant",
                self.rules[quantity].span,
            )
        rule = self.rules[quantity]
        statistical = 0.0 if self.is_certain(moments) else rule.needed_factor(moments)
        return max(statistical, self.limits.least / moments.count)

    def is_certain(self, moments: Moments) -> bool:
        """Whether the quantity is decided in the initial state."""
        return self._fixed_start and moments.runs > 0 and not moments.steps

    def interval(self, quantity: int, moments: Moments) -> Interval:
        if not moments.count or self.is_certain(moments):
            return Interval(moments.mean, moments.mean)
        return self.rules[quantity].interval(moments)
