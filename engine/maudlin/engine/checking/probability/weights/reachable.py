"""The Markov model of the states that edges of positive weight reach from the initial one."""

from __future__ import annotations

from array import array

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.base.attachments import Attachment
from maudlin.engine.checking.probability.chain import Chain, Moves
from maudlin.engine.checking.probability.weights.weights import Weights
from maudlin.engine.statespace.statewise import StatewiseExplorer
from maudlin.grammar.spans import MaudlinError

# The states of one level are weighed in batches of these sizes. Fewer go quicker one by one.
SMALLEST_BATCH, LARGEST_BATCH = 12, 8192
# An explorer that works state by state gains only from much larger batches.
SMALLEST_STATEWISE_BATCH = 256

_BUILDER = Attachment["_ChainBuilder"]()
_DEPTHS = Attachment[Ids]()


def chain_of(weights: Weights, depth: int | None = None) -> Chain:
    """The states within `depth` steps, or all. Those nearer than `depth` are expanded.

    Up to the numbering of states, neither the chain nor an error depends on earlier exploration.
    """
    if len(weights.space.explorer.initial) != 1:
        raise MaudlinError("probabilities need a model with exactly one initial state")
    return _BUILDER.of(weights, lambda: _ChainBuilder(weights)).chain(depth)


class _ChainBuilder:
    """A breadth-first search along moves, which goes on where it was stopped."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._space = weights, weights.space
        # The largest chain so far, and the last that was cut from it, with its depth.
        self._chain: Chain | None = None
        self._cut: tuple[int, Chain] | None = None
        # The states of the space by their number in the chain, and the reverse.
        self._reached = [self._space.explorer.initial[0]]
        self._numbers = {self._reached[0]: 0}
        self._expanded = 0
        self._level_ends = [1]
        self._moves = array("i")  # the four fields of each

    def chain(self, depth: int | None) -> Chain:
        if self._chain is None or not (self._chain.complete or self._has_searched(depth)):
            self._chain = self._cut = None
            self._chain = self._whole_space(depth) or self._search(depth)
        return self._chain if depth is None else self._within(self._chain, depth)

    def _whole_space(self, depth: int | None) -> Chain | None:
        """The chain in one batch, if it is the whole space."""
        space = self._space
        if self._reached[0] or not self._weights.all_positive:
            return None
        if depth is None:
            space.explore()
        if not space.complete:
            return None
        states = np.arange(space.size, dtype=np.int32)
        moves = self._weights.batch_moves(states)
        # All are reachable if each follows an earlier one. A file may list other states too.
        entered = states == 0
        entered[moves.targets[moves.sources < moves.targets]] = True
        return self._assembled(moves, states, entered) if entered.all() else None

    def _has_searched(self, depth: int | None) -> bool:
        return depth is not None and len(self._level_ends) > depth

    def _search(self, depth: int | None) -> Chain:
        reached, numbers, ends = self._reached, self._numbers, self._level_ends
        statewise = isinstance(self._space.explorer, StatewiseExplorer)
        smallest = SMALLEST_STATEWISE_BATCH if statewise else SMALLEST_BATCH
        while (first := self._expanded) < len(reached) and not self._has_searched(depth):
            self._space.budget.tick()
            if ends[-1] - first >= smallest and self._weights.batched:
                self._expand_batch(reached[first : min(ends[-1], first + LARGEST_BATCH)])
            else:
                for label, target, amount in self._weights.moves(reached[first]):
                    if (number := numbers.setdefault(target, len(reached))) == len(reached):
                        reached.append(target)
                    self._moves.extend((first, label, number, amount))
                self._expanded += 1
            if self._expanded == ends[-1]:
                ends.append(len(reached))
        moves = Moves(*np.array(self._moves, dtype=np.int32).reshape(-1, 4).T)
        expanded = np.arange(len(reached)) < self._expanded
        return self._assembled(moves, np.array(reached, dtype=np.int32), expanded)

    def _expand_batch(self, states: list[int]) -> None:
        sources, labels, targets, amounts = self._weights.batch_moves(np.array(states, np.int32))
        distinct, firsts, places = np.unique(targets, return_index=True, return_inverse=True)
        order, numbers, known = np.argsort(firsts), np.empty_like(distinct), self._numbers
        numbers[order] = [known.setdefault(state, len(known)) for state in distinct[order].tolist()]
        self._reached += distinct[order][numbers[order] >= len(self._reached)].tolist()
        columns = sources + self._expanded, labels, numbers[places], amounts
        self._moves.frombytes(np.column_stack(columns).astype(np.int32).tobytes())
        self._expanded += len(states)

    def _within(self, chain: Chain, depth: int) -> Chain:
        transitions = chain.transitions
        offsets = transitions.offsets[chain.choice_offsets]
        graph = Graph(offsets, transitions.targets, self._space.budget.tick)
        depths = _DEPTHS.of(chain, lambda: Search(graph, np.zeros(1, np.int32)).finish().depth)
        if np.array_equal(expanded := depths < depth, chain.expanded):
            return chain
        if self._cut is None or self._cut[0] != depth:
            moves, kept = (
                transitions.moves.only(expanded[transitions.moves.sources]),
                depths <= depth,
            )
            numbers = np.cumsum(kept, dtype=np.int32) - 1
            moves = moves._replace(sources=numbers[moves.sources], targets=numbers[moves.targets])
            self._cut = depth, self._assembled(moves, chain.states[kept], expanded[kept])
        return self._cut[1]

    def _assembled(self, moves: Moves, states: Ids, expanded: Bits) -> Chain:
        weights = self._weights
        transitions = weights.transitions(moves)
        kind = "mdp" if (np.diff(transitions.sources) == 0).any() else weights.method.kind
        return Chain(kind, states, expanded, transitions, weights.label_names)
