"""Parity games, solved by Zielonka's algorithm.

The verifier wins a play if the highest priority that it meets infinitely often is even. A player
who has no move loses.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.graphs.arenas import Arena
from maudlin.engine.algorithms.graphs.components import Components
from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.algorithms.graphs.sets import NONE, bits

# Zielonka's later rounds may each win only a little, so after this many the linear algorithm for
# one player takes over if it can. That has to list the edges.
PATIENT_ROUNDS = 3


class Game:
    """Players are truth values: the verifier is True. `owner` says who moves at each vertex.

    `winner` wins from each vertex. Where that is its owner, `strategy` is the vertex to move to.
    """

    def __init__(self, arena: Arena, owner: Bits, priority: NDArray[np.int16]) -> None:
        self.arena, self.owner, self._priority = arena, owner, priority
        self._priorities = range(priority.min(initial=0), priority.max(initial=0) + 1)
        self.winner = np.zeros(arena.size, dtype=np.bool_)
        self.strategy = np.full(arena.size, NONE, dtype=np.int32)
        alive = np.ones(arena.size, dtype=np.bool_)
        is_stuck = arena.count_successors(alive) == 0
        for player in True, False:
            alive &= ~self._attract(player, is_stuck & (owner != player), alive)
        self._solve(alive)

    def _solve(self, alive: Bits) -> None:
        """Solves a subgame in which every vertex has a move."""
        rounds = 0
        while alive.any():
            priorities = np.array(
                [p for p in self._priorities if (alive & (self._priority == p)).any()]
            )
            player = bool(priorities[-1] % 2 == 0)
            rivals = priorities[priorities % 2 != priorities[-1] % 2]
            if (
                len(rivals)
                and rounds >= PATIENT_ROUNDS
                and self._solve_solitaire(alive, priorities)
            ):
                return
            top = alive & (self._priority > rivals.max(initial=-1))
            rest = alive & ~self._attract(player, top, alive)
            self._solve(rest)
            lost = rest & (self.winner != player)
            if not lost.any():
                self.arena.choose(top & (self.owner == player), alive, self.strategy)
                return
            alive = alive & ~self._attract(not player, lost, alive)
            rounds += 1

    def _solve_solitaire(self, alive: Bits, priorities: NDArray[np.intp]) -> bool:
        """If only one player has choices, that one wins wherever a good cycle can be reached."""
        choosers = self.owner[alive & (self.arena.count_successors(alive) > 1)]
        player = bool(choosers.any())
        if player and not choosers.all():
            return False
        graph = self.arena.explicit()
        for priority in priorities[(priorities % 2 == 0) == player]:
            components = Components(graph, alive & (self._priority <= priority))
            good = components.having(self._priority == priority)
            top = good & (self._priority == priority)
            self._attract(player, top, good)
            self.arena.choose(top, good, self.strategy)
            alive = alive & ~self._attract(player, good, alive)
        self.winner[alive] = not player
        self.arena.choose(alive, alive, self.strategy)
        return True

    def _attract(self, player: bool, goal: Bits, alive: Bits) -> Bits:
        """The vertices from which the player can force a play into the goal. It wins them all."""
        if goal.any() and (alive & ~goal).any():
            need = self.arena.count_successors(alive)
            np.minimum(need, 1, out=need, where=self.owner == player)
            need *= alive
            goal = self.arena.attract(goal, need, self.strategy)
        np.copyto(self.winner, player, where=goal)
        return goal

    def plays(self, starts: Ids) -> Bits:
        """The vertices that plays can visit when the winner keeps to the strategy."""
        chooses = np.equal(self.owner, self.winner)
        return self.arena.plays(bits(self.arena.size, starts), chooses, self.strategy)
