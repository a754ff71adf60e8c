"""Random parity games. Two strategies that both win prove the whole solution right."""

from random import Random

import networkx
import numpy as np

from maudlin.engine.algorithms.graphs.arenas import Arena, PositionMoves
from maudlin.engine.algorithms.graphs.games import Game
from maudlin.engine.algorithms.graphs.graph import Graph


def random_game(random):
    size, verifiers = random.randint(1, 25), random.choice((0, 0.5, 0.5, 1))
    rows = [
        [min(size - 1, max(0, n + random.randint(-2, 3))) for _ in range(degree)]
        for n, degree in enumerate(random.choices((0, 1, 2, 3), (1, 12, 12, 4), k=size))
    ]
    targets = np.array([target for row in rows for target in row], dtype=np.int32)
    graph = Graph.of_degrees(np.array([len(row) for row in rows]), targets)
    owner = np.array([random.random() < verifiers for _ in rows])
    return rows, graph, owner, np.array([random.randint(1, 6) for _ in rows], dtype=np.int16)


def test_each_player_wins_its_region_by_its_strategy(mode):
    for case in range(150):
        rows, graph, owner, priority = random_game(Random(f"{mode} {case}"))
        game, plays = (
            Game(Arena([PositionMoves([0], graph)], graph.size, graph.tick), owner, priority),
            networkx.DiGraph(),
        )
        for vertex, row in enumerate(rows):
            if owner[vertex] == game.winner[vertex]:
                assert game.strategy[vertex] in row, case
                row = [game.strategy[vertex]]
            assert all(game.winner[target] == game.winner[vertex] for target in row), case
            plays.add_edges_from((vertex, int(target)) for target in row)
        for vertex in plays:
            if (priority[vertex] % 2 == 0) != game.winner[vertex]:
                lower = plays.subgraph(v for v in plays if priority[v] <= priority[vertex])
                assert not any(networkx.has_path(lower, v, vertex) for v in lower[vertex]), case
