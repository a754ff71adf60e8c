"""LTL on finite traces, over all the paths of a given length."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maudlin.engine.algorithms.automata.satisfiability import require_ltl
from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.formulas.paths import normal
from maudlin.engine.algorithms.graphs.graph import Ids
from maudlin.engine.algorithms.graphs.layers import Layer, Layers
from maudlin.engine.algorithms.graphs.sets import Indices
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Trace
from maudlin.engine.checking.temporal.state_tests import batch_test
from maudlin.engine.checking.temporal.stopwatch import Stopwatch
from maudlin.engine.statespace.space import SMALLEST_BATCH, StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

LONGEST = 10_000_000
STATE = 2**32 - 1  # A node has its tableau state above these bits.


def decide_bounded(formula: Formula, space: StateSpace, length: int) -> Decision:
    """Whether the formula holds on every path of `length` states, where `O` is false at the last.

    Deadlocks repeat. Only states within that many steps are explored, and a counterexample has
    exactly that many states.
    """
    require_ltl(formula, "a bounded check")
    if not 1 <= length <= LONGEST:
        raise MaudlinError(f"the bound counts states, and must be from 1 to {LONGEST:,}")
    stopwatch = Stopwatch()
    search = _BoundedProduct(space, Tableau(normal(formula, positive=False)))
    with stopwatch.stage("bounded search") as stage:
        first = np.array(space.explorer.initial, dtype=np.int64) | Tableau.INITIAL << 32
        layers = Layers(first, search.step, length - 1)
        stage.handled(sum(len(layer.nodes) for layer in layers.computed), 0)
        index = search.first_to_end(layers.last)
    if index is None:
        return Decision(True, None, stopwatch.stages)
    with stopwatch.stage("evidence"):
        nodes, choices = layers.path(index)
        states = [node & STATE for node in nodes]
    return Decision(False, Trace(f.ForAll(formula), False, states, choices), stopwatch.stages)


class _BoundedProduct:
    """The product of the model with a tableau for the negated formula, a step at a time."""

    def __init__(self, space: StateSpace, tableau: Tableau) -> None:
        self._space, self._tableau = space, tableau

    def first_to_end(self, nodes: Indices) -> int | None:
        """The index of the first node in which a violating trace can end."""
        for phase, start, states in _by_phase(nodes):
            if (ends := batch_test(self._space, self._tableau.at_end(phase), states)).any():
                return start + int(ends.argmax())
        return None

    def step(self, nodes: Indices) -> Layer:
        parts = []
        for phase, start, states in _by_phase(nodes):
            for guard, target, _ in self._tableau.transitions(phase):
                self._space.budget.tick()
                if len(places := batch_test(self._space, guard, states).nonzero()[0]):
                    # In the sink the formula is violated already, so one way to go on is enough.
                    is_sink = target == Tableau.SINK
                    ends, sources, choices = self._steps(states[places[: 1 if is_sink else None]])
                    part = Layer(ends | target << 32, start + places[sources], choices)
                    if is_sink:
                        return Layer(*(column[:1] for column in part))
                    parts.append(part)
        if len(parts) == 1:
            return parts[0]
        return Layer(*map(np.concatenate, zip([nodes[:0]] * 3, *parts, strict=True)))

    def _steps(self, states: Ids) -> Layer:
        """The successors of the states, each with the first step that leads to it."""
        space = self._space
        if len(states) < SMALLEST_BATCH:
            steps = [
                (target, source, choice)
                for source, state in enumerate(states.tolist())
                for choice, target in [*enumerate(space.successors(state))] or [(STUTTER, state)]
            ]
            return Layer(*np.array(steps, dtype=np.int64).T)
        rows = space.rows(states)
        stuck = np.flatnonzero(rows.degrees == 0)
        firsts, edges = np.empty(space.size, dtype=np.int64), np.arange(len(rows.targets))
        firsts[rows.targets[::-1]] = edges[::-1]
        edges = edges[firsts[rows.targets] == edges]
        sources = rows.sources_of(edges)
        return Layer(
            np.append(rows.targets[edges], states[stuck]).astype(np.int64),
            np.append(sources, stuck),
            np.append(edges - rows.offsets[sources], np.full(len(stuck), STUTTER)),
        )


def _by_phase(nodes: Indices) -> Iterator[tuple[int, int, Ids]]:
    """Each tableau state among the sorted nodes, where its nodes begin, and their states."""
    start = 0
    while start < len(nodes):
        phase = int(nodes[start]) >> 32
        stop = int(nodes.searchsorted(phase + 1 << 32))
        yield phase, start, nodes[start:stop].astype(np.int32)
        start = stop
