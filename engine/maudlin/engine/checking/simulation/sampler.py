"""Makes batches of samples, by the quickest means that the model allows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation.chain_walker import ChainWalker
from maudlin.engine.checking.simulation.lockstep import FEW_LANES, UNFINISHED, Lockstep
from maudlin.engine.checking.simulation.queries.evaluation import RunEvaluator
from maudlin.engine.checking.simulation.queries.ir import CompiledQuery
from maudlin.engine.checking.simulation.tables import Floats, States
from maudlin.engine.statespace.runs import Walker
from maudlin.grammar.spans import MaudlinError, Message


class BatchRequest(NamedTuple):
    """Which runs to make, and which quantities to take from each."""

    runs: range
    quantities: tuple[int, ...]


class Batch(NamedTuple):
    """A row for each quantity and a column for each run. A discarded run gives NaN.

    With an `error`, the columns end before the first run that failed. If `tabled`, the runs
    stayed in a chain's tables, where many at once take little longer than few.
    """

    request: BatchRequest
    values: Floats
    lengths: States
    error: Message | None
    seconds: float
    tabled: bool = False


class Sampler:
    def __init__(
        self, compiled: CompiledQuery, walker: Walker, budget: Budget, max_steps: int
    ) -> None:
        self._walker, self._budget = walker, budget
        self._single = RunEvaluator(compiled, walker, budget, max_steps)
        self._lockstep: Lockstep | None = None
        if isinstance(walker, ChainWalker):
            self._lockstep = Lockstep(compiled, walker, budget, max_steps)

    def report_to(self, poll: Callable[[], None]) -> None:
        """Makes the budget, which all parts of the sampler share, poll this function instead."""
        Budget.__init__(self._budget, self._budget.max_states, lambda _: poll())

    def sample(self, request: BatchRequest) -> Batch:
        started, (runs, quantities) = perf_counter(), request
        shape = (len(quantities), len(runs))
        if self._lockstep is not None and shape[0] * shape[1] >= FEW_LANES:
            values, lengths = self._lockstep.run(runs, quantities)
        else:
            values, lengths = np.empty(shape), np.full(shape, UNFINISHED)
        left = np.flatnonzero((lengths == UNFINISHED).any(axis=0)).tolist()
        error, end, tabled = None, len(runs), self._lockstep is not None
        with self._walker.running():
            for column in left:
                try:
                    run = partial(self._single.run, runs[column], quantities)
                    values[:, column], lengths[:, column] = self._walker.checked(run)
                except MaudlinError as failure:
                    error, end = failure.detail, column
                    break
                tabled &= isinstance(self._walker, ChainWalker) and not self._walker.is_private
        seconds = perf_counter() - started
        return Batch(request, values[:, :end], lengths[:, :end], error, seconds, tabled)
