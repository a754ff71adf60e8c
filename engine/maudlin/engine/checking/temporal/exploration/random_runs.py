"""Random runs, which find answers that are too deep for one search and too rare for the other."""

from __future__ import annotations

from math import inf

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.graphs.graph import Graph, Ids
from maudlin.engine.algorithms.graphs.sets import NONE, Indices, distinct
from maudlin.engine.algorithms.randomness import run_key, uniform
from maudlin.engine.checking.temporal.exploration.guided_search import WIDTH, guiding_tableau
from maudlin.engine.checking.temporal.state_tests import batch_test
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.purging import Purged
from maudlin.engine.statespace.views.view import View
from maudlin.grammar.formulas import Formula

# Where failed branches are purged, each step costs a search from every successor.
LANES, PURGED_LANES = 64, 2
# The lengths at which lanes give up a run. Each length gets the same share of the work.
LENGTHS = np.array([32, 128, 64, 1024, 256, 1 << 30, 128])
# A run gives each rule one of these weights.
RULE_WEIGHTS = np.array([1, 8, 64, 512])
# One run in so many favours no rule.
UNBIASED = 4
# What a step of all lanes costs besides its states and edges.
STEP_WORK = 400
# The random numbers of a step: one for the successor, and one for each move of the tableau.
DRAWS = 1 + WIDTH


class RandomRuns:
    """Runs in lock-step, one in each lane, which keep to paths that could settle the formula.

    As in Groce's swarm testing, most runs have their own weights for the rules. So some hardly
    ever lose a message, and others time out at every chance. `stream` picks one of many
    independent sequences of runs with the same seed. Runs do not depend on what is explored.
    """

    def __init__(
        self,
        space: StateSpace,
        formula: Formula,
        seed: int = 0,
        stream: int = 0,
        lanes: int = LANES,
    ) -> None:
        self._space, self._tableau = space, guiding_tableau(formula)
        self._seed, self._stream = seed, stream
        self.runs = self.work = self._edges = 0
        self._has_seen_goal = False
        self._base, lengths = space, LENGTHS if lanes >= LANES else LENGTHS.max()
        while isinstance(self._base.explorer, View):
            if isinstance(self._base.explorer, Purged):
                lanes = min(lanes, PURGED_LANES)
            self._base = self._base.explorer.base
        self._known, self._limits = self._base.size, np.resize(lengths, lanes)
        self._states, self._phases = np.zeros(lanes, np.int32), np.full(lanes, NONE)
        self._numbers, self._lengths = np.zeros((2, lanes), np.uint64)

    def advance(self, work: int, most_states: float = inf) -> None:
        """Does this much work, unless the runs may have discovered `most_states` in all by then.

        It also stops when it sees such a path for the first time.
        """
        space, had_seen_goal, goal = self._space, self._has_seen_goal, self.work + work
        while self.work < goal and self._discovered() < most_states and not space.complete:
            space.budget.tick()
            self._start_runs()
            self._read_states(keys := run_key(self._seed, self._numbers))
            going = np.flatnonzero(self._phases != NONE)
            rows = space.rows(self._states[going])
            self._phases[going[rows.degrees == 0]] = NONE
            self._move(going, rows, keys[going])
            self._edges += len(rows.targets)
            self.work += STEP_WORK + rows.size + len(rows.targets)
            if self._has_seen_goal != had_seen_goal:
                return

    def _discovered(self) -> int:
        """A view may explore much of its base to find one row, as under a strategy."""
        return max(self._edges, self._base.size - self._known)

    def _start_runs(self) -> None:
        if len(idle := np.flatnonzero((self._phases == NONE) | (self._lengths >= self._limits))):
            numbers, initial = self.runs + np.arange(len(idle)), self._space.explorer.initial
            self.runs += len(idle)
            self._numbers[idle], self._lengths[idle] = (self._stream << 32) + numbers, 0
            self._states[idle] = np.take(initial, (self._stream + numbers) % len(initial))
            self._phases[idle] = Tableau.INITIAL

    def _read_states(self, keys: NDArray[np.uint64]) -> None:
        """Moves each lane's tableau. The longer a run, the likelier it puts eventualities off."""
        before, self._phases = self._phases, np.full_like(self._phases, NONE)
        for phase in distinct(before).tolist():
            lanes = np.flatnonzero(before == phase)
            for draw, (guard, target, _) in enumerate(self._tableau.transitions(phase), 1):
                enabled = lanes[batch_test(self._space, guard, self._states[lanes])]
                if target == Tableau.SINK:
                    self._has_seen_goal |= bool(len(enabled))
                    continue
                lengths = self._lengths[enabled]
                overrides = uniform(keys[enabled], DRAWS * lengths + draw) * (2 + lengths) > 1
                self._phases[enabled[overrides | (self._phases[enabled] == NONE)]] = target

    def _move(self, lanes: Indices, rows: Graph, keys: NDArray[np.uint64]) -> None:
        space, sources = self._space, rows.sources
        rules: Ids = space.explorer.edge_rules(self._states[lanes], rows)
        favour = uniform(~keys[sources], rules.astype(np.uint64)) * len(RULE_WEIGHTS)
        is_biased = (keys % UNBIASED != 0)[sources]
        weights = RULE_WEIGHTS[favour.astype(np.intp) * is_biased]
        sums = np.append(0, np.cumsum(weights))
        firsts, totals = sums[rows.offsets[:-1]], np.diff(sums[rows.offsets])
        drawn = firsts + (uniform(keys, DRAWS * self._lengths[lanes]) * totals).astype(np.int64)
        moving = lanes[totals > 0]
        self._states[moving] = rows.targets[np.searchsorted(sums, drawn[totals > 0], "right") - 1]
        self._lengths[moving] += 1
