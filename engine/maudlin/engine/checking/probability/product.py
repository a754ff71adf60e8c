"""The product of a Markov model and a monitor, which turns any path formula into reachability."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.formulas.paths import Now, Path, subpaths
from maudlin.engine.algorithms.formulas.progression import ACCEPTED, REJECTED
from maudlin.engine.algorithms.graphs.graph import Bits, Ids, gather_rows, offsets_of
from maudlin.engine.algorithms.graphs.sets import NONE, Indices, members
from maudlin.engine.checking.probability.monitors import monitor_of
from maudlin.engine.checking.probability.solvers.model import SparseModel
from maudlin.engine.checking.probability.solvers.qualitative import end_components
from maudlin.grammar.formulas import Formula

Truth = Callable[[Formula], Bits]


class MarkovProduct(NamedTuple):
    """A node has a state of the model and a colour. The first nodes are the initial ones.

    A node has the rows of its state. If the monitor has `decided` the formula, it has only a loop.
    """

    system: SparseModel
    states: Ids
    colours: Ids
    decided: Bits
    origins: Indices  # for each row, that of the model

    @property
    def accepted(self) -> Bits:
        return self.decided & np.equal(self.colours, 0)

    def recurrent(self, accepting: bool) -> Bits:
        """The nodes of the end components in which a run can be accepted, or rejected."""
        found: Bits = self.decided & (self.colours % 2 == int(not accepting))
        for nodes, _, _ in self.end_components_by_colour(accepting):
            found |= nodes
        return found

    def end_components_by_colour(self, accepting: bool) -> Iterator[tuple[Bits, Bits, Bits]]:
        """For each accepting (or rejecting) colour, in rising order: the end components in which
        it is the highest, the rows that stay in them, and the nodes of that colour.
        """
        system, wanted = self.system, self.colours % 2 == int(not accepting)
        for colour in np.unique(self.colours[wanted & ~self.decided]).tolist():
            rows = ((self.colours <= colour) & ~self.decided)[system.owners]
            ends, coloured = end_components(system, rows), self.colours == colour
            yield ends.meeting(coloured), ends.rows, coloured


class _MonitorTable:
    """A monitor's transitions by number, on the valuations that the model's states have."""

    FINAL = 2  # Monitor states below this number are final, and each is its own colour.

    def __init__(self, path: Path, truth: Truth, size: int) -> None:
        self._monitor, self._truth = monitor_of(path), truth
        self.letters = np.zeros(size, dtype=np.intp)
        for leaf in {part.formula for part in subpaths(path) if isinstance(part, Now)}:
            _, self._examples, self.letters = np.unique(
                2 * self.letters + truth(leaf), return_index=True, return_inverse=True
            )
        self._states: list[Hashable] = [ACCEPTED, REJECTED, self._monitor.initial]
        self._numbers = {state: n for n, state in enumerate(self._states)}
        self._next = np.full(4 * len(self._examples), NONE, dtype=np.int64)

    def after(self, numbers: Indices | int, states: Indices) -> Indices:
        """Where the monitor goes from each of those `numbers` on reading each of the states."""
        keys = numbers * len(self._examples) + self.letters[states]
        if (found := self._next[keys]).min() != NONE:
            return found
        for key in np.unique(keys[found == NONE]).tolist():
            self._next[key] = self._step(*divmod(key, len(self._examples)))
        while len(self._next) < len(self._states) * len(self._examples):
            self._next = np.concatenate((self._next, np.full_like(self._next, NONE)))
        return self._next[keys]

    def colours(self) -> Ids:
        others = map(self._monitor.colour, self._states[self.FINAL :])
        return np.array([*range(self.FINAL), *others], dtype=np.int32)

    def _step(self, number: int, letter: int) -> int:
        example = self._examples[letter]
        state = self._monitor.step(self._states[number], lambda one: self._truth(one)[example])
        if self._numbers.setdefault(state, len(self._states)) == len(self._states):
            self._states.append(state)
        return self._numbers[state]


def product(system: SparseModel, path: Path, truth: Truth, seeds: Bits) -> MarkovProduct:
    """The part of the product that is reachable from the `seeds` states, breadth first.

    While it is built, a node is `monitor state * size + state`.
    """
    size, graph, table = system.size, system.graph, _MonitorTable(path, truth, system.size)
    level = table.after(table.FINAL, members(seeds)) * size + members(seeds)
    numbers = dict(zip(level.tolist(), range(len(level)), strict=True))
    levels, targets = [level], [np.zeros(0, dtype=np.int32)]
    while len(level := level[level >= table.FINAL * size]):
        system.tick()
        monitors, states = np.divmod(level, size)
        following = graph.targets[graph.edges_from(states)]
        nodes = (
            table.after(np.repeat(monitors, graph.degrees[states]), following) * size + following
        )
        distinct, places = np.unique(nodes, return_inverse=True)
        known = len(numbers)
        found = np.array([numbers.setdefault(n, len(numbers)) for n in distinct.tolist()], np.int32)
        targets.append(found[places])
        levels.append(level := distinct[found >= known])

    monitors, states = np.divmod(np.concatenate(levels), size)
    decided = monitors < table.FINAL
    choices = np.where(decided, 1, np.diff(system.groups)[states])
    rows, loops = gather_rows(system.groups[states], choices), np.repeat(decided, choices)
    lengths = np.where(loops, 1, np.diff(system.offsets)[rows])
    probabilities = system.probabilities[gather_rows(system.offsets[rows], lengths)]
    loops, successors = np.repeat(loops, lengths), np.empty(len(probabilities), dtype=np.int32)
    successors[~loops], successors[loops] = np.concatenate(targets), members(decided)
    probabilities[loops] = system.indicator(loops[loops])
    joint = SparseModel(
        offsets_of(choices), offsets_of(lengths), successors, probabilities, system.tick
    )
    return MarkovProduct(joint, states.astype(np.int32), table.colours()[monitors], decided, rows)
