"""The nodes that paths of an exact length reach."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.graphs.sets import Indices


class Layer(NamedTuple):
    """`nodes[i]` is reached from node `parents[i]` of the layer before, by the step `labels[i]`."""

    nodes: Indices
    parents: Indices
    labels: Indices


class Layers:
    """The layers after 0 to `steps` steps. Once one repeats, the rest are not computed.

    `step` gives everything that follows a layer's nodes, with repeats.
    """

    def __init__(self, first: Indices, step: Callable[[Indices], Layer], steps: int) -> None:
        self.computed = [Layer(first, first, first)]
        self._steps, self._period = steps, 0
        seen: dict[bytes, int] = {}
        while len(self.computed) <= steps and not self._period:
            following = step(self.computed[-1].nodes)
            if len(following.nodes) > 1:
                nodes, kept = np.unique(following.nodes, return_index=True)
                following = Layer(nodes, following.parents[kept], following.labels[kept])
            depth = len(self.computed)
            self.computed.append(following)
            self._period = depth - seen.setdefault(following.nodes.tobytes(), depth)

    @property
    def last(self) -> Indices:
        return self._at(self._steps).nodes

    def path(self, index: int) -> tuple[list[int], list[int]]:
        """The nodes and labels of a path to a node of the last layer."""
        nodes, labels = [], []
        for at in range(self._steps, -1, -1):
            layer = self._at(at)
            nodes.append(int(layer.nodes[index]))
            labels.append(int(layer.labels[index]))
            index = layer.parents[index]
        return nodes[::-1], labels[-2::-1]

    def _at(self, depth: int) -> Layer:
        last = len(self.computed) - 1
        return self.computed[depth if depth <= last else last - (last - depth) % self._period]
