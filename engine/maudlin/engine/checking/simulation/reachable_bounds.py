"""Bounds on a query's samples from the states of a chain, where they are few enough to visit."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from math import inf, isnan

from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.checking.simulation.queries.evaluation import (
    FixedView,
    Undetermined,
    possible_samples,
)
from maudlin.engine.checking.simulation.queries.sample_bounds import ANY, bounds_of
from maudlin.engine.checking.simulation.tables import ChainTables
from maudlin.engine.statespace.runs import Bounds, Observable
from maudlin.grammar.spans import MaudlinError

# The limits count states, their printed characters and calls of the query, and never time, so that
# a seed gives one result everywhere.
MAX_STATES, MAX_CHARACTERS, MAX_CALLS = 10_000, 2_000_000, 20_000


def reachable_bounds(
    compiled: ir.CompiledQuery, starts: Sequence[ir.PendingCall], tables: ChainTables
) -> list[Bounds]:
    """For each start, what its samples lie between.

    The bounds are those of its possible samples if these can be listed. Otherwise they come from
    the least and the greatest value that each observation has in a reachable state.
    """
    visitor, budget = _Visitor(tables), tables.space.budget
    observed = cache(visitor.bounds)

    def bounds(start: ir.PendingCall) -> Bounds:
        for steps in (None, 0):  # Counting steps makes each way round a cycle a new call.
            view = FixedView(tables.value, visitor.initial, steps)
            limit = MAX_CALLS // len(starts)
            with suppress(Undetermined):
                found = possible_samples(compiled, start, view, visitor.successors, limit, budget)
                samples = [sample for sample in found if not isnan(sample)]
                return (min(samples), max(samples)) if samples else ANY
        low, high = bounds_of(compiled, start, lambda _: (1.0, 2.0))
        # If any bounds on the observations leave it unbounded, visiting the states is of no use.
        return bounds_of(compiled, start, observed) if high - low < inf else ANY

    return list(map(bounds, starts))


class _Visitor:
    """Explores the chain within the limits, and raises `Undetermined` beyond them."""

    def __init__(self, tables: ChainTables) -> None:
        self._tables, self.initial = tables, tables.space.explorer.initial[0]
        self._rows: dict[int, Sequence[int]] = {}
        self._found, self._characters = {self.initial}, 0

    def successors(self, state: int) -> Sequence[int]:
        if state not in self._rows:
            tables, space = self._tables, self._tables.space
            if len(self._found) > MAX_STATES or self._characters > MAX_CHARACTERS:
                raise Undetermined
            if space.size > (space.budget.max_states or inf) and not space.complete:
                raise Undetermined
            self._characters += len(space.explorer.text(state))
            self._rows[state] = tables.targets_of(state)
            self._found.update(self._rows[state])
        return self._rows[state]

    def bounds(self, observable: Observable) -> Bounds:
        """Over all reachable states. One where it is an error can give no sample."""
        try:
            while missing := self._found - self._rows.keys():
                for state in missing:
                    self.successors(state)
        except (Undetermined, MaudlinError):
            return observable.bounds
        values = []
        for state in self._found:
            self._tables.space.budget.tick()
            with suppress(MaudlinError):
                values.append(self._tables.value(observable, state))
        return (min(values), max(values)) if values else observable.bounds
