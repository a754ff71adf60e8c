"""Parity games, solved by Zielonka's algorithm.

The verifier wins a play if the highest priority that it meets infinitely often is even. A player
who has no move loses.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.graphs.components import Components
from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.algorithms.graphs.sets import NONE, members


class Game:
    """Players are truth values: the verifier is True. `owner` says who moves at each vertex.

    `winner` wins from each vertex. Where that is its owner, `strategy` is the vertex to move to.
    """

    def __init__(self, graph: Graph, owner: Bits, priority: NDArray[np.int16]) -> None:
        self.graph, self.owner, self._priority = graph, owner, priority
        self.winner = np.zeros(graph.size, dtype=np.bool_)
        self.strategy = np.full(graph.size, NONE, dtype=np.int32)
        alive = np.ones(graph.size, dtype=np.bool_)
        for player in True, False:
            alive &= ~self._attract(player, (graph.degrees == 0) & (owner != player), alive)
        self._solve(alive)

    def _solve(self, alive: Bits) -> None:
        """Solves a subgame in which every vertex has a move."""
        first_round = True
        while alive.any():
            priorities = np.flatnonzero(np.bincount(self._priority[alive]))
            player = bool(priorities[-1] % 2 == 0)
            rivals = priorities[priorities % 2 != priorities[-1] % 2]
            # Later rounds may each win only a little, so the linear algorithm takes over if it can.
            if len(rivals) and not first_round and self._solve_solitaire(alive, priorities):
                return
            top = alive & (self._priority > rivals.max(initial=-1))
            rest = alive & ~self._attract(player, top, alive)
            self._solve(rest)
            lost = rest & (self.winner != player)
            if not lost.any():
                self._stay(top & (self.owner == player), alive)
                return
            alive = alive & ~self._attract(not player, lost, alive)
            first_round = False

    def _solve_solitaire(self, alive: Bits, priorities: NDArray[np.intp]) -> bool:
        """If only one player has choices, that one wins wherever a good cycle can be reached."""
        choosers = self.owner[alive & (self.graph.count_successors(alive) > 1)]
        player = bool(choosers.any())
        if player and not choosers.all():
            return False
        for priority in priorities[(priorities % 2 == 0) == player]:
            components = Components(self.graph, alive & (self._priority <= priority))
            good = components.having(self._priority == priority)
            top = good & (self._priority == priority)
            self._attract(player, top, good)
            self._stay(top, good)
            alive = alive & ~self._attract(player, good, alive)
        self.winner[alive] = not player
        self._stay(alive, alive)
        return True

    def _attract(self, player: bool, goal: Bits, alive: Bits) -> Bits:
        """The vertices from which the player can force a play into the goal. It wins them all."""
        graph = self.graph
        if goal.any() and (alive & ~goal).any():
            moves = graph.degrees if alive.all() else graph.count_successors(alive)
            need: Ids = np.where(self.owner == player, 1, moves) * alive
            search = Search(graph.reverse, members(goal), need).finish()
            np.copyto(self.strategy, search.parent, where=search.depth > 0)
            goal = search.reached
        self.winner[goal] = player
        return goal

    def _stay(self, vertices: Bits, inside: Bits) -> None:
        """Has each of the vertices move to its first successor that is inside."""
        for sources, edges in self.graph.edge_blocks(vertices):
            targets = self.graph.targets[edges]
            staying = np.flatnonzero(inside[targets])[::-1]
            self.strategy[sources[staying]] = targets[staying]

    def plays(self, starts: Ids) -> Bits:
        """The vertices that plays can visit when the winner keeps to the strategy."""
        graph, chooses = self.graph, self.owner == self.winner
        allowed = np.repeat(~chooses, graph.degrees)
        for sources, edges in graph.edge_blocks(chooses):
            allowed[edges] = graph.targets[edges] == self.strategy[sources]
        return Search(graph.subgraph(allowed), starts).finish().reached
