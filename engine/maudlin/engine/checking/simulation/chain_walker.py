"""The walk of one run on a Markov chain."""

from __future__ import annotations

import gc
from array import array
from bisect import bisect_right
from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation.observations import Observation
from maudlin.engine.checking.simulation.randomness import exponential, run_key, uniform
from maudlin.engine.checking.simulation.table_budget import Allowance
from maudlin.engine.checking.simulation.tables import Tables
from maudlin.engine.checking.simulation.walker import Region, Walker
from maudlin.engine.statespace.space import StateSpace

# A run that has left the shared tables goes on in its own, which it renews at this many states.
PRIVATE_STATES = 300
PRIVATE_REGION = 4096


class Spaces(NamedTuple):
    """`explore` makes a new space from a state's term, and `forget` lets go of the shared ones."""

    explore: Callable[[Any], StateSpace]
    forget: Callable[[], None]


class ChainWalker(Walker):
    """Walks the shared tables while they may grow, and beyond them keeps next to nothing.

    Without `spaces` the tables always grow. If not `timed`, time counts steps.
    """

    def __init__(self, tables: Tables, seed: int, timed: bool, spaces: Spaces | None) -> None:
        self.shared, self.seed, self.timed, self._spaces = tables, seed, timed, spaces
        # Private tables heed a stop, but their states count towards no limit.
        tick = tables.space.budget.tick
        self._ticking = Budget(poll=lambda _: tick())
        self._allowance: Allowance | None = None
        if spaces is not None:
            self._allowance = tables.may_grow = Allowance(tables.space)
        self.start(0)

    def start(self, run: int) -> None:
        self._tables, self._state = self.shared, self.shared.space.explorer.initial[0]
        self._run, self._key = run, run_key(self.seed, run)
        self.steps = 0
        # Most queries never ask the time, so it is added up only on demand.
        self._time, self._untimed_rates = 0.0, array("d")

    @property
    def has_strayed(self) -> bool:
        """Whether the run has left the shared tables."""
        return self._tables is not self.shared

    def _expand(self) -> None:
        tables = self._tables
        if tables.counts[self._state]:
            return
        full = not tables.may_grow()
        if self._spaces is not None and (full or self.has_strayed):
            term = tables.space.explorer.term(self._state)
            if full:
                tables = self._tables = self._private(term, PRIVATE_STATES)
                self._state = 0
            if self._allowance is not None and self._allowance.note_stray(hash(term)):
                self.shared = self._private(self.shared.space.explorer.term(0), PRIVATE_STATES)
                self._allowance = None
                self._spaces.forget()
                gc.collect()
        tables.row(self._state)

    def _private(self, term: Any, limit: int) -> Tables:
        assert self._spaces is not None
        space = self._spaces.explore(term)
        space.budget = self._ticking
        tables = Tables(self.shared.weights.on(space))
        tables.may_grow = lambda: space.size < limit
        return tables

    def advance(self) -> None:
        if not self._tables.counts[self._state]:
            self._expand()
        tables, state = self._tables, self._state
        first, count = tables.starts[state], tables.counts[state]
        if count > 1:
            first = bisect_right(tables.reach, uniform(self._key, self.steps), first, first + count)
        self._untimed_rates.append(tables.rates[state])
        self._state = tables.targets[first]
        self.steps += 1

    def observe(self, observation: Observation) -> float:
        if observation.looks_ahead:
            self._expand()
        return self._tables.value(observation, self._state)

    def time(self) -> float:
        if not self.timed:
            return super().time()
        for step, rate in enumerate(self._untimed_rates, self.steps - len(self._untimed_rates)):
            self._time += self._sojourn(step, rate)
        del self._untimed_rates[:]
        return self._time

    def exit(self) -> float:
        self._expand()
        return self.time() + self._sojourn(self.steps, self._tables.rates[self._state])

    def _sojourn(self, step: int, rate: float) -> float:
        return float(exponential(self._key, step)) / rate if rate else inf

    def confinement(self) -> tuple[Region, int] | None:
        if self.has_strayed and self.shared.may_grow():
            # There is room now, so the same steps lead to this state in the shared tables.
            steps = self.steps
            self.start(self._run)
            while self.steps < steps:
                self.shared.space.budget.tick()
                self.advance()
        tables, state = self._tables, self._state
        region = tables.region([state], self.steps)
        if region is None and not tables.may_grow():
            term, state = tables.space.explorer.term(state), 0
            region = self._private(term, PRIVATE_REGION).region([0], self.steps)
        return None if region is None else (region, region.places[state])

    def space(self) -> StateSpace:
        return self.shared.space

    def describe(self) -> str:
        return self._tables.describe(self._state)
