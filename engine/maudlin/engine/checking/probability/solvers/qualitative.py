"""Graph algorithms on Markov models: probabilities 0 and 1, and end components."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.graphs.components import components
from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids
from maudlin.engine.algorithms.graphs.search import Search, reaching
from maudlin.engine.algorithms.graphs.sets import NONE, bits, members
from maudlin.engine.base.attachments import Attachment
from maudlin.engine.checking.probability.solvers.model import SparseModel

_BIPARTITE = Attachment[Graph]()


def possible(system: SparseModel, through: Bits, goal: Bits, maximise: bool) -> Bits:
    """Where `through U goal` has a positive maximal, or minimal, probability."""
    if maximise or not system.free:
        return reaching(system.graph, goal, through).reached
    return _attractor(system, goal, through, np.ones(len(system.owners), dtype=np.bool_))[0]


def almost_sure(system: SparseModel, goal: Bits, positive: Bits) -> Bits:
    """Where some choices make the goal certain, given where they can make it `positive`."""
    rows = (positive & ~goal)[system.owners]
    while True:
        lost, risky = _attractor(system, ~positive, ~goal, rows)
        rows = rows & ~risky
        safe = system.graph.subgraph(rows[system.rows])
        positive = reaching(safe, goal, ~lost).reached
        if np.array_equal(positive, ~lost):
            return positive
        rows &= positive[system.owners]


def _attractor(system: SparseModel, goal: Bits, through: Bits, rows: Bits) -> tuple[Bits, Bits]:
    """The attractor of the goal: states whose `rows` all may lead towards it, and those rows."""
    graph = _BIPARTITE.of(system, lambda: _bipartite(system).reverse)
    choices = np.bincount(system.owners[rows], minlength=system.size)
    need = np.concatenate((choices * through, rows)).astype(np.int32)
    reached = Search(graph, members(goal), need).finish().reached
    return reached[: system.size], reached[system.size :]


def _bipartite(system: SparseModel) -> Graph:
    """The graph in which states lead to their rows, and rows to their targets."""
    count = len(system.owners)
    offsets = np.concatenate((system.groups[:-1], count + system.offsets))
    targets = np.concatenate((system.size + np.arange(count, dtype=np.int32), system.targets))
    return Graph(offsets, targets, system.tick)


class EndComponents(NamedTuple):
    """Maximal sets of states in which a run can stay forever, and visit each again and again.

    `label` has for each state one state of its component, or `NONE`; `rows` are those that stay.
    """

    label: Ids
    rows: Bits

    def meeting(self, states: Bits) -> Bits:
        """The states of the components that have one of these."""
        inside = self.label != NONE
        met: Bits = inside & bits(len(inside), self.label[states & inside])[self.label]
        return met


def end_components(system: SparseModel, rows: Bits) -> EndComponents:
    """The maximal end components that use only these rows; in a chain, the bottom components."""
    graph, everywhere = system.graph, np.ones(system.size, dtype=np.bool_)
    label = None
    while True:
        dead = ~bits(system.size, system.owners[rows])
        if dead.any():
            dead, dead_rows = _attractor(system, dead, everywhere, rows)
            rows = rows & ~dead_rows
        if label is not None and not system.free:
            break
        label = components(graph.subgraph(rows[system.rows]))
        leaving = rows & system.any_entry(label[graph.sources] != label[system.targets])
        if not leaving.any():
            break
        rows = rows & ~leaving
    return EndComponents(np.where(dead, NONE, label).astype(np.int32), rows)


def collapsed(system: SparseModel, ends: EndComponents) -> tuple[SparseModel, Ids, Ids]:
    """The quotient in which each component is one state, with its leaving rows or else a loop.

    Also gives the new number of each state, and the old number of each row.
    """
    own = np.arange(system.size, dtype=np.int32)
    image = np.unique(np.where(ends.label == NONE, own, ends.label), return_inverse=True)[1]
    owners, kept = image[system.owners], ~ends.rows
    closed = ~bits(int(image.max()) + 1, owners[kept])
    kept[np.unique(owners, return_index=True)[1][closed]] = True
    origin = members(kept)
    origin = origin[np.argsort(owners[origin], kind="stable")]
    renumbered = np.empty(len(owners), dtype=np.int32)
    renumbered[origin] = np.arange(len(origin))
    entries = kept[system.rows]
    smaller = system.reshaped(
        owners[origin],
        renumbered[system.rows[entries]],
        image[system.targets[entries]],
        system.probabilities[entries],
    )
    return smaller, image.astype(np.int32), origin
