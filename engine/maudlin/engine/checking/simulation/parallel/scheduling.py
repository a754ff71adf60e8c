"""Hands out runs in batches, and feeds the samples to an estimation in the order of the runs."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation.parallel.pools import Crew
from maudlin.engine.checking.simulation.sampler import Batch, Order
from maudlin.engine.checking.simulation.statistics.estimation import Estimation
from maudlin.grammar.spans import MaudlinError

# Arrays of this many lanes stay in the processor's cache.
MAX_LANES = 32_768
GROWTH = 6
# However long they are, runs in the tables are made this many at a time, once a few have ended.
TABLED_RUNS = 2048
# Batches may run this far ahead of one that is slow, for each member of the crew.
MAX_AHEAD = 32
# Other processes are started once the job has taken this long, and has this long to go.
SECONDS_ALONE, SECONDS_TO_SHARE = 0.05, 0.25


class Scheduler:
    """`reinforce` makes the crew that takes over from the first, at once if `eager`."""

    def __init__(
        self,
        estimation: Estimation,
        crew: Crew,
        reinforce: Callable[[], Crew] | None = None,
        eager: bool = False,
    ) -> None:
        self._estimation, self.crew = estimation, crew
        self._reinforce, self._eager = reinforce, eager
        self._ordered, self._size = 0, 1
        self._again: list[range] = []
        self._ready: dict[int, Batch] = {}
        self._seconds_a_run = 0.0

    def run(self, budget: Budget, note: Callable[[], str]) -> None:
        """Returns when every quantity has enough samples. The crew is closed in any case."""
        started = noted = monotonic()
        try:
            while self._estimation.open:
                if self._reinforce is not None and self._repays(monotonic() - started):
                    self.crew, self._reinforce = self._reinforce(), None
                self._order()
                for batch in self.crew.collect():
                    self._receive(batch)
                self._deliver()
                if monotonic() - noted > 0.1:
                    budget.note, noted = note(), monotonic()
                budget.tick()
        finally:
            self.crew.close()

    def _repays(self, elapsed: float) -> bool:
        left = (self._estimation.expected - self._ordered) * self._seconds_a_run
        return self._eager or (elapsed > SECONDS_ALONE and left > SECONDS_TO_SHARE)

    def _order(self) -> None:
        estimation, crew = self._estimation, self.crew
        while crew.room > 0 and self._again:
            crew.submit(Order(self._again.pop(), estimation.wanted))
        while crew.room > 0 and len(self._ready) < MAX_AHEAD * crew.size:
            # Past the expected end, runs are made only to keep the crew from standing idle.
            left = estimation.expected - self._ordered
            size = min(self._size, max(-(-left // crew.size), self._size // 4, 1))
            size = min(size, max(1, MAX_LANES // len(estimation.wanted)))
            end = min(self._ordered + size, estimation.schedule.most or self._ordered + size)
            if end == self._ordered:
                return
            crew.submit(Order(range(self._ordered, end), estimation.wanted))
            self._ordered = end

    def _receive(self, batch: Batch) -> None:
        runs = batch.order.runs
        self._ready[runs.start] = batch
        self._seconds_a_run = batch.seconds / len(runs)
        paced = int(self.crew.pace / max(self._seconds_a_run, 1e-9))
        # A larger batch may be far quicker for each run, so one that was slow is not cut by much.
        self._size = max(1, len(runs) // 2, min(paced, GROWTH * max(len(runs), self._size // 2)))
        if batch.tabled:
            self._size = max(self._size, TABLED_RUNS if len(runs) > 1 else 4)

    def _deliver(self) -> None:
        estimation = self._estimation
        while estimation.open and (batch := self._ready.pop(estimation.runs, None)) is not None:
            estimation.take(batch)
            if batch.error is None or not estimation.open:
                continue
            if batch.order.quantities == estimation.wanted:
                raise MaudlinError(*batch.error)
            # The error may be that of a quantity which no longer needs this run.
            self._again.append(range(estimation.runs, batch.order.runs.stop))
