"""The graph algorithms, against NetworkX."""

from random import Random

import networkx
import numpy as np
import pytest

from maudlin.engine.algorithms.graphs.components import Components, can_reach, components
from maudlin.engine.algorithms.graphs.emptiness import AcceptingCycles
from maudlin.engine.algorithms.graphs.graph import Graph
from maudlin.engine.algorithms.graphs.search import Search, attractor, reaching
from maudlin.engine.algorithms.graphs.sets import bits, members
from maudlin.engine.base import kernels
from maudlin.engine.base.budget import Interrupted


def random_graph(random, size, reach):
    """With loops, parallel edges and nodes that have no edge."""
    rows = [
        [min(size - 1, max(0, n + random.randint(-reach // 2, reach))) for _ in range(n % 6)]
        for n in range(size)
    ]
    targets = np.array([target for row in rows for target in row], dtype=np.int32)
    graph = Graph.of_degrees(np.array([len(row) for row in rows]), targets)
    return graph, networkx.DiGraph(dict(enumerate(rows)))


def cases():
    for case in range(25):
        random = Random(case)
        graph, peer = random_graph(random, random.randint(1, 60), random.choice((2, 5, 60)))
        few, many = (np.array([random.random() < p for _ in peer]) for p in (0.1, 0.8))
        yield graph, peer, few, many


def partition(label, nodes):
    return {frozenset(members(label == label[node]).tolist()) for node in nodes}


@pytest.mark.parametrize("reach", [3, 40, 6000])
def test_components_of_large_graphs(reach):
    graph, peer = random_graph(Random(reach), 6000, reach)
    label, expected = components(graph), list(networkx.strongly_connected_components(peer))
    assert all(len(set(label[list(component)])) == 1 for component in expected)
    assert len(set(label)) == len(expected)


def test_components_with_a_cycle(mode):
    for graph, peer, _, inside in cases():
        part, found = peer.subgraph(members(inside).tolist()), Components(graph, inside)
        expected = map(frozenset, networkx.strongly_connected_components(part))
        cyclic = {nodes for nodes in expected if part.subgraph(nodes).edges}
        assert partition(found.label, members(found.nodes)) == cyclic


def test_reachability_forwards_and_backwards(mode):
    for graph, peer, goal, through in cases():
        part, ends = peer.subgraph(members(through | goal).tolist()), members(goal).tolist()
        layers = networkx.bfs_layers(part.reverse(), ends)
        depths = {node: depth for depth, layer in enumerate(layers) for node in layer}
        expected = [depths.get(node, -1) for node in range(graph.size)]
        assert reaching(graph, goal, through).depth.tolist() == expected
        assert members(can_reach(graph, goal, through)).tolist() == sorted(depths)


def test_the_attractor_is_where_no_path_avoids_the_goal(mode):
    for graph, peer, _, goal in cases():
        inevitable = set(members(goal).tolist())
        for _ in peer:
            inevitable |= {node for node in peer if peer[node] and set(peer[node]) <= inevitable}
        assert set(members(attractor(graph, goal).reached).tolist()) == inevitable


@pytest.mark.parametrize(
    "algorithm",
    [components, lambda graph: Search(graph, np.array([0])).finish(), lambda graph: graph.reverse],
)
def test_a_long_run_can_be_interrupted(algorithm):
    size, ticks = 3 * kernels.STEPS_PER_CALL, []

    def tick():
        ticks.append(None)
        if len(ticks) == 3:
            raise Interrupted

    following = np.roll(np.arange(size, dtype=np.int32), -1)
    with pytest.raises(Interrupted):
        algorithm(Graph(np.arange(size + 1), following, tick))


def test_edges_are_numbered_beyond_32_bits(tmp_path):
    """Nodes 0 to 3 have 2**32 edges, in a sparse file that is never read. 4 and 5 form a cycle."""
    first = 1 << 32
    targets = np.memmap(tmp_path / "targets", dtype=np.int32, mode="w+", shape=first + 2)
    targets[first:] = 5, 4
    graph = Graph.of_degrees(np.array([1 << 30] * 4 + [1, 1]), targets)
    cycles = AcceptingCycles(graph, bits(6, np.array([4, 5])), lambda _: [])
    assert cycles.through(4).tolist() == [first, first + 1]
    (tmp_path / "targets").unlink()
