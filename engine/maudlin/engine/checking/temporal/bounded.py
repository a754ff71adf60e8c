"""LTL on finite traces, over all the paths of a given length."""

from __future__ import annotations

from functools import cache

import numpy as np

from maudlin.engine.algorithms.automata.satisfiability import require_ltl
from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.formulas.paths import normal
from maudlin.engine.algorithms.graphs.layers import Layer, Layers
from maudlin.engine.algorithms.graphs.sets import Indices
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Trace
from maudlin.engine.checking.temporal.state_tests import state_test, tested_transitions
from maudlin.engine.checking.temporal.stopwatch import Stopwatch
from maudlin.engine.statespace.space import StateSpace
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
        violating = (i for i, node in enumerate(layers.last.tolist()) if search.can_end(node))
        index = next(violating, None)
    if index is None:
        return Decision(True, None, stopwatch.stages)
    with stopwatch.stage("evidence"):
        nodes, choices = layers.path(index)
        states = [node & STATE for node in nodes]
    return Decision(False, Trace(f.ForAll(formula), False, states, choices), stopwatch.stages)


class _BoundedProduct:
    """The product of the model with a tableau for the negated formula, a step at a time."""

    def __init__(self, space: StateSpace, tableau: Tableau) -> None:
        self._space, self._transitions = space, tested_transitions(space, tableau)
        self._end_test = cache(lambda phase: state_test(space, tableau.at_end(phase)))

    def can_end(self, node: int) -> bool:
        self._space.budget.tick()
        return self._end_test(node >> 32)(node & STATE)

    def step(self, nodes: Indices) -> Layer:
        space = self._space
        targets: list[int] = []
        moves: list[int] = []  # the parent, the next phase, the number of choices, the first one
        for parent, node in enumerate(nodes.tolist()):
            space.budget.tick()
            state = node & STATE
            for test, phase, _ in self._transitions(node >> 32):
                if not test(state):
                    continue
                successors = space.successors(state)
                first = 0 if successors else STUTTER
                if phase == Tableau.SINK:
                    # The formula is violated already, so one way to go on is enough.
                    following = np.array([(successors or [state])[0], parent, first])
                    return Layer(*following[:, None])
                targets += successors or [state]
                moves += (parent, phase, len(successors) or 1, first)
        parents, phases, counts, firsts = np.array(moves, dtype=np.int64).reshape(-1, 4).T
        choices = np.arange(len(targets)) - np.repeat(np.cumsum(counts) - counts - firsts, counts)
        reached = np.array(targets, dtype=np.int64) | np.repeat(phases << 32, counts)
        return Layer(reached, np.repeat(parents, counts), choices)
