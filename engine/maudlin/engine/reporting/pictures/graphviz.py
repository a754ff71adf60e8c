"""Has Graphviz lay a diagram out, within limits on its size."""

from __future__ import annotations

from maudlin.engine.base.native_stderr import capture_stderr
from maudlin.engine.base.results import count
from maudlin.engine.reporting.pictures import dot
from maudlin.engine.reporting.pictures.diagram import Diagram
from maudlin.engine.reporting.pictures.layered_layout import layered_positions
from maudlin.grammar.spans import MaudlinError

# Graphviz takes seconds for a graph of this size, and minutes for one a few times as large.
# Commands offer a smaller view beyond it; twice the size is refused whatever it shows.
MOST_NODES, MOST_EDGES = 300, 600
# A page holds more, since it can be searched and zoomed. Beyond the above, it has a simpler layout.
PAGE_NODES, PAGE_EDGES = 2000, 5000
# `dot` takes time for each layer that an edge crosses. Beyond this many crossings, `neato` is used.
MOST_CROSSED = 1500
# A larger PNG is scaled down to this many inches a side.
DOTS_AN_INCH, MOST_INCHES = 144, 60


def is_large(diagram: Diagram) -> bool:
    return len(diagram.nodes) > MOST_NODES or len(diagram.edges) > MOST_EDGES


def laid_out(diagram: Diagram, format: str, caption: bool = True, page: bool = False) -> bytes:
    """What Graphviz writes in one of its formats."""
    from pygraphviz import AGraph

    nodes, edges = len(diagram.nodes), len(diagram.edges)
    most_nodes, most_edges = (PAGE_NODES, PAGE_EDGES) if page else (MOST_NODES, MOST_EDGES)
    if nodes > 2 * most_nodes or edges > 2 * most_edges:
        size = f"{count(nodes, 'state')} and {count(edges, 'edge')}"
        raise MaudlinError(f"{size} are too many to draw; list them, or use `-o FILE.dot`")
    graph = AGraph(string="\n".join(dot.for_drawing(diagram, caption)))
    if format == "png":
        graph.graph_attr.update(dpi=str(DOTS_AN_INCH), size=f"{MOST_INCHES},{MOST_INCHES}")
    program = "dot"
    if page and is_large(diagram):
        program = "nop"
        graph.graph_attr.update(splines="line", outputorder="edgesfirst")
        for number, (x, y) in enumerate(layered_positions(diagram)):
            graph.get_node(f"s{number}").attr["pos"] = f"{x},{y}"
            if diagram.nodes[number].initial:
                graph.get_node(f"i{number}").attr["pos"] = f"{x},{y + 60}"
    elif _layers_crossed(diagram) > MOST_CROSSED:
        program = "neato"
        graph.graph_attr.update(overlap="vpsc", sep="+14", outputorder="edgesfirst")
        graph.edge_attr.update(len="1.6")
    try:
        drawn: bytes = capture_stderr(lambda: graph.draw(format=format, prog=program))[0]
    except ValueError:
        raise MaudlinError("Graphviz cannot lay this graph out; write it as DOT") from None
    finally:
        graph.close()
    return drawn


def _layers_crossed(diagram: Diagram) -> int:
    """About how many layers the edges would span in all, in a drawing with layers."""
    pairs = sorted(sorted(edge[:2]) for edge in diagram.edges if edge.source != edge.target)
    layers = [0] * len(diagram.nodes)
    for earlier, later in pairs:
        layers[later] = max(layers[later], layers[earlier] + 1)
    return sum(layers[later] - layers[earlier] for earlier, later in pairs)
