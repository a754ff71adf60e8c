"""The explorer of a graph that is known from the start."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from maudlin.engine.algorithms.graphs.graph import Graph, Ids
from maudlin.engine.statespace.explorer import Explorer


class GraphExplorer(Explorer):
    """`edge_rules` has the rule id of each edge. A space takes over the whole graph at once."""

    def __init__(self, graph: Graph, edge_rules: Ids, initial: Sequence[int] = (0,)) -> None:
        self.whole = graph, edge_rules
        self.initial = initial
        self._targets = graph
        self._rules = Graph(graph.offsets, edge_rules)

    def size(self) -> int:
        return self._targets.size

    def expand(self, states: Ids) -> Iterator[Graph]:
        yield self._targets.take(states)

    def edge_rules(self, states: Ids, rows: Graph) -> Ids:
        return self._rules.take(states).targets

    def successors(self, state: int) -> list[int]:
        return _row(self._targets, state)

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        return _row(self._rules, state)


def _row(rows: Graph, state: int) -> list[int]:
    row: list[int] = rows.targets[rows.offsets[state] : rows.offsets[state + 1]].tolist()
    return row
