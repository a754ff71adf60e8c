"""The explorer contract for systems that find the successors of one state at a time."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Graph, Ids
from maudlin.engine.statespace.explorer import Explorer

# Rows are handed over when they have this many edges, since lists take much memory.
PIECE_EDGES = 1 << 14


class StatewiseExplorer(Explorer):
    """Answers for a batch by asking about each of its states, and polls the budget between them."""

    @abstractmethod
    def successors(self, state: int) -> list[int]: ...

    @abstractmethod
    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]: ...

    def expand(self, states: Ids) -> Iterator[Graph]:
        return self._pieces(iter(states.tolist()))

    def expand_range(self, first: int, stop: int) -> Iterator[Graph]:
        return self._pieces(iter(range(first, stop)))

    def _pieces(self, pending: Iterator[int]) -> Iterator[Graph]:
        before_growing, size, successors = self.budget.before_growing, self.size, self.successors
        while True:
            ends, targets = [0], list[int]()
            try:
                for state in pending:
                    if state >= (discovered := size()):
                        return
                    before_growing(discovered)
                    targets += successors(state)
                    ends.append(end := len(targets))
                    if end > PIECE_EDGES:
                        break
                else:
                    return
            finally:  # The finished rows are kept even if the next one fails.
                if len(ends) > 1:
                    yield Graph(np.array(ends, dtype=np.int64), np.array(targets, dtype=np.int32))

    def edge_rules(self, states: Ids, rows: Graph) -> Ids:
        rules: list[int] = []
        for state, successors in zip(states.tolist(), rows.lists(), strict=True):
            self.budget.tick()
            rules += self.rule_ids(state, successors)
        return np.array(rules, dtype=np.int32)
