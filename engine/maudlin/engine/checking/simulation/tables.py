"""A Markov chain as tables that fill as runs visit it."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import nan

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.base.layout import cut
from maudlin.engine.checking.probability.weights.by_label import Uniform
from maudlin.engine.checking.probability.weights.weights import Weights
from maudlin.engine.checking.simulation.observations import Observation, Stuck
from maudlin.engine.checking.simulation.walker import Region
from maudlin.engine.checking.temporal.structure import is_deadlock
from maudlin.grammar.spans import MaudlinError

Floats = NDArray[np.float64]
States = NDArray[np.int64]

# Observations are forgotten when they fill more cells than this.
KEPT_VALUES = 8_000_000
# Observations are made in batches of this many states, between which work can stop.
BATCH = 256
LONGEST_STATE = 300  # characters, in a message


@lru_cache(maxsize=256)
def _evenly(count: int) -> array[float]:
    return array("d", [(n + 1) / count for n in range(count)])


class Tables:
    """`may_grow` says whether more states may be explored; `row` does so regardless."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.space = weights, weights.space
        self.may_grow: Callable[[], bool] = lambda: True
        # By state. A count of 0 marks a row that is not there yet; a deadlock's is a loop.
        self.starts, self.counts, self.rates = array("q"), array("q"), array("d")
        # By transition. `reach` is the probability of it and of those before it in its row.
        self.targets, self.reach = array("q"), array("d")
        self._even = True
        self._values: dict[Hashable, array[float]] = {}
        self._region: Region | None = None
        self._cover()

    @staticmethod
    def of(weights: Weights) -> Tables:
        """The tables that are kept with the weights' space."""
        tables: Tables | None = weights.space.derived.get(Tables)
        if tables is None or tables.weights is not weights:
            tables = weights.space.derived[Tables] = Tables(weights)
        return tables

    def _cover(self) -> None:
        missing = bytes(8 * (self.space.size - len(self.counts)))
        for column in (self.starts, self.counts, self.rates):
            column.frombytes(missing)

    def row(self, state: int) -> None:
        """Makes sure that the state's transitions are in the tables."""
        if self.counts[state]:
            return
        self.space.budget.tick()
        targets, reach, rate = self._distribution(state)
        self._cover()
        self.starts[state], self.counts[state] = len(self.targets), len(targets) or 1
        self.rates[state] = rate
        self.targets.fromlist(targets or [state])
        self.reach.extend(reach if targets else _evenly(1))

    def targets_of(self, state: int) -> Sequence[int]:
        self.row(state)
        return self.targets[self.starts[state] : self.starts[state] + self.counts[state]]

    def _distribution(self, state: int) -> tuple[list[int], Iterable[float], float]:
        """The targets, their `reach`, and the total weight."""
        if isinstance(self.weights, Uniform):
            # Where states do not recur this is done at every step, so it skips the general way.
            targets = list(dict.fromkeys(self.space.successors(state)))
            return targets, _evenly(len(targets)), len(targets)
        choices = self.weights.choices(state)
        if len(choices) > 1:
            raise MaudlinError(
                f"the strategy leaves a choice free in {self.describe(state)}, and a simulation"
                " cannot make it; weigh it with `choice`, or use `pcheck` for the best and worst"
            )
        if not choices:
            return [], (), 0.0
        sums = list(accumulate(weights := choices[0].weights))
        self._even &= min(weights) == max(weights)
        return list(choices[0].targets), [partial / sums[-1] for partial in sums], sums[-1]

    def rows(self, states: States) -> NDArray[np.bool_] | None:
        """Adds the rows that there is room for. Returns who has one, or None if all do."""
        missing = states[np.frombuffer(self.counts, np.int64)[states] == 0]
        for state in set(missing.tolist()):
            if not self.may_grow():
                return np.not_equal(np.frombuffer(self.counts, np.int64)[states], 0)
            self.row(state)
        return None

    def successors(self, states: States, draws: Floats) -> States:
        """For each state, the target of the first transition whose `reach` exceeds the draw."""
        low = np.frombuffer(self.starts, np.int64)[states]
        counts = np.frombuffer(self.counts, np.int64)[states]
        if self._even:
            low += (draws * counts).astype(np.int64)
        else:
            reach, last = np.frombuffer(self.reach), low + counts - 1
            for power in reversed(range(int(counts.max() - 1).bit_length())):
                low += (reach[np.minimum(low + ((1 << power) - 1), last)] <= draws) << power
        return np.frombuffer(self.targets, np.int64)[low]

    def _column(self, observation: Observation) -> array[float]:
        column = self._values.get(observation.key)
        if column is None:
            if len(self._values) * len(self.counts) > KEPT_VALUES:
                self._values.clear()
            column = self._values[observation.key] = array("d")
        if len(column) < len(self.counts):
            column += array("d", [nan]) * (len(self.counts) - len(column))
        return column

    def value(self, observation: Observation, state: int) -> float:
        column = self._column(observation)
        if column[state] != column[state]:
            column[state] = self._evaluate(observation, [state])[0]
        return column[state]

    def values(self, observation: Observation, states: States) -> Floats:
        column = self._column(observation)
        found = np.frombuffer(column)[states]
        missing = list(set(states[np.isnan(found)].tolist()))
        for start in range(0, len(missing), BATCH):
            self.space.budget.tick()
            batch = missing[start : start + BATCH]
            for state, value in zip(batch, self._evaluate(observation, batch), strict=True):
                column[state] = value
        return np.frombuffer(column)[states] if missing else found

    def _evaluate(self, observation: Observation, states: list[int]) -> list[float]:
        if isinstance(observation, Stuck):
            return [self._is_stuck(state) for state in states]
        return list(observation.in_states(self.space, states))

    def _is_stuck(self, state: int) -> bool:
        self.row(state)
        return not self.rates[state] or (self.counts[state] == 1 and is_deadlock(self.space, state))

    def region(self, states: Iterable[int], effort: int) -> Region | None:
        """All that the states can reach, if that takes at most `effort` states more than before."""
        known = self._region.places if self._region else {}
        fresh = [state for state in states if state not in known]
        if not fresh:
            return self._region
        found = [*known, *fresh]
        places = {state: place for place, state in enumerate(found)}
        successors = list(self._region.successors) if self._region else []
        while len(successors) < len(found):
            state = found[len(successors)]
            if len(found) > len(known) + len(fresh) + effort:
                return None
            if not self.counts[state] and not self.may_grow():
                return None
            self.space.budget.tick()
            row = self.targets_of(state)
            for target in row:
                if places.setdefault(target, len(found)) == len(found):
                    found.append(target)
            successors.append([places[target] for target in row])
        self._region = Region(places, successors, lambda what, at: self.value(what, found[at]))
        return self._region

    def describe(self, state: int) -> str:
        return f"`{cut(self.space.explorer.text(state), LONGEST_STATE)}`"
