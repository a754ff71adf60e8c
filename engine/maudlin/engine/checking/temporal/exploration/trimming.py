"""Drops the steps of a finite path that do not matter, where the shortest is too far to find."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.formulas.paths import Path
from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Trace
from maudlin.engine.checking.temporal.exploration.guided_search import WIDTH
from maudlin.engine.checking.temporal.state_tests import tested_transitions
from maudlin.engine.statespace.space import StateSpace

# Replayed steps may differ from the original in so many of their variables; the strictest first.
TOLERANCES = (1, 2, 1000)
# Replaying so many steps through known states costs as much as one new state.
STEPS_A_STATE = 20


class _Move(NamedTuple):
    rule: int
    bindings: frozenset[tuple[str, Hashable]]
    target: int


def trim(space: StateSpace, trace: Trace, path: Path, most_states: int) -> None:
    """Explores shorter paths that satisfy `path`, for the next evaluation to find.

    It leaves out all the steps of a rule, and then single steps from the last one back. The others
    are replayed: each by the rewrite with the same rule and the most similar bindings, or not at
    all. It looks at about `most_states` at most.
    """
    if STUTTER in trace.choices or len(trace.choices) > most_states // 3:
        return
    replayer = _Replayer(space, trace, path, most_states)
    steps = zip(trace.states, trace.choices, strict=False)
    moves = [replayer.moves(state)[choice] for state, choice in steps]
    for rule in sorted({move.rule for move in moves}):
        moves = replayer.shorter([move for move in moves if move.rule != rule], 0) or moves
    length = len(moves) + 1
    while len(moves) < length:
        index = length = len(moves)
        while (index := min(index, len(moves)) - 1) >= 0 and not replayer.is_spent:
            moves = replayer.shorter(moves[:index] + moves[index + 1 :], index) or moves


class _Replayer:
    def __init__(self, space: StateSpace, trace: Trace, path: Path, most_states: int) -> None:
        self._space, self._start = space, trace.states[0]
        self._most_states, self._steps = most_states, 0
        self._variables = sorted({name for rule in space.explorer.rules for name in rule.variables})
        self._transitions = tested_transitions(space, Tableau(path, WIDTH))
        self.moves, self._read = cache(self._moves), cache(self._phases_after)

    @property
    def is_spent(self) -> bool:
        return (
            max(self.moves.cache_info().currsize, self._steps // STEPS_A_STATE) > self._most_states
        )

    def shorter(self, wanted: Sequence[_Move], kept: int) -> list[_Move] | None:
        replays = (self._replay(wanted, kept, one) for one in TOLERANCES if not self.is_spent)
        return next(filter(None, replays), None)

    def _replay(self, wanted: Sequence[_Move], kept: int, tolerance: int) -> list[_Move] | None:
        """The moves up to where the formula is satisfied, if it is. The first `kept` are exact."""
        state, taken = self._start, list[_Move]()
        phases = self._read(frozenset([Tableau.INITIAL]), state)
        for index, move in enumerate(wanted):
            self._space.budget.tick()
            self._steps += 1
            if Tableau.SINK in phases or not phases:
                break
            if found := move if index < kept else self._similar(move, state, tolerance):
                taken.append(found)
                phases = self._read(phases, state := found.target)
        return taken if Tableau.SINK in phases else None

    def _similar(self, move: _Move, state: int, tolerance: int) -> _Move | None:
        def distance(other: _Move) -> int:
            return len(move.bindings - other.bindings)

        alike = (one for one in self.moves(state) if one.rule == move.rule)
        nearest = min(alike, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= tolerance else None

    def _phases_after(self, phases: frozenset[int], state: int) -> frozenset[int]:
        moves = (one for phase in phases for one in self._transitions(phase))
        return frozenset(one.target for one in moves if one.test(state))

    def _moves(self, state: int) -> list[_Move]:
        """In the order of the state's successors."""
        states = np.array([state], dtype=np.int32)
        rows = self._space.rows(states)
        edges, (codes, table) = self._space.explorer.edge_instances(self._variables, states, rows)
        instances = dict(zip(edges.tolist(), (table[code] for code in codes), strict=True))
        return [
            _Move(instances[edge].rule, frozenset(instances[edge].values), target)
            for edge, target in enumerate(rows.targets.tolist())
        ]
