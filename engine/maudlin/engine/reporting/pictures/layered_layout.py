"""A layout in linear time, for graphs that are too large for Graphviz to arrange."""

from __future__ import annotations

from itertools import accumulate

from maudlin.engine.base.layout import cells
from maudlin.engine.reporting.pictures.diagram import Diagram

# In points.
LETTER_WIDTH, LINE_HEIGHT, NODE_GAP, LAYER_GAP = 7, 16, 30, 50
# The layers are moved apart until the drawing is at most this many times as wide as it is tall.
ASPECT = 3


def layered_positions(diagram: Diagram) -> list[tuple[float, float]]:
    """The centre of each node: a row for each distance from the start, with the evidence midway."""
    lines = [[line for _, line in node.lines()] for node in diagram.nodes]
    widths = [LETTER_WIDTH * max([5, *map(cells, label)]) + NODE_GAP for label in lines]
    layers, marks = _layers(diagram), diagram.node_marks()
    widest = max(sum(widths[node] for node in layer) for layer in layers)
    gap = max(LAYER_GAP + LINE_HEIGHT * max(map(len, lines)), widest / ASPECT / len(layers))
    positions = [(0.0, 0.0)] * len(diagram.nodes)
    for depth, layer in enumerate(layers):
        row = [node for node in layer if not marks[node]]
        row[len(row) // 2 : len(row) // 2] = [node for node in layer if marks[node]]
        ends = list(accumulate(widths[node] for node in row))
        for node, end in zip(row, ends, strict=True):
            positions[node] = end - (widths[node] + ends[-1]) / 2, -depth * gap
    return positions


def _layers(diagram: Diagram) -> list[list[int]]:
    """Breadth first. Nodes that no edge leads to from the start make the last layer."""
    successors: list[list[int]] = [[] for _ in diagram.nodes]
    for edge in diagram.edges:
        successors[edge.source].append(edge.target)
    layer = [number for number, node in enumerate(diagram.nodes) if node.initial]
    layers, seen = [], set(layer)
    while layer:
        layers.append(layer)
        layer = list(dict.fromkeys(t for node in layer for t in successors[node] if t not in seen))
        seen.update(layer)
    return [*layers, [node for node in range(len(successors)) if node not in seen]]
