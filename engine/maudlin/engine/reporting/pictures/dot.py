"""Diagrams in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from html import escape

from maudlin.engine.base.layout import printable
from maudlin.engine.reporting.pictures.diagram import (
    COLOURS,
    Diagram,
    DiagramNode,
    Mark,
    fitted,
)

# The page finds the parts of a drawing by these colours.
INK, FAINT, PROPOSITION = "#1f2937", "#5b6472", "#0b6e99"
SANS, MONO = "Helvetica,Arial,sans-serif", "Courier New,monospace"


def for_reading(diagram: Diagram) -> Iterator[str]:
    """The lines of a DOT export, with whole labels and the attributes that `load` reads."""
    yield from _opening(diagram)
    yield f"  comment={_label(diagram.title)}"
    yield f"  propositions={_quoted(','.join(diagram.propositions))}"
    yield f'  node [shape=box, style="rounded,filled", fontname="{MONO}"]'
    names = [_quoted(node.name) for node in diagram.nodes]
    for name, node, mark in zip(names, diagram.nodes, diagram.node_marks(), strict=True):
        parts = [f"label={_label(node.label or node.name)}", *_node_style(node, mark)]
        parts += [f"labels={_quoted(','.join(node.holds))}"] * bool(node.holds)
        parts += ['initial="true", penwidth=2.5'] * node.initial
        parts += ['unexplored="true"'] * node.unexplored
        parts += [f"xlabel={_label(node.note)}"] if node.note else []
        yield f"  {name} [{', '.join(parts)}]"
    attributes = cache(_edge_attributes)
    for source, target, label, action, mark, gap in diagram.edges:
        yield f"  {names[source]} -> {names[target]} [{attributes(label, action, mark, gap)}]"
    yield "}"


def _edge_attributes(label: str, action: str, mark: Mark, gap: bool) -> str:
    return ", ".join([f"label={_label(label)}, action={_quoted(action)}", *_edge_style(mark, gap)])


def for_drawing(diagram: Diagram, caption: bool = True) -> Iterator[str]:
    """The DOT to draw, with labels cut to fit. Node `i` has the id `n{i}`, and edge `i` `e{i}`."""
    yield from _opening(diagram)
    # The more edges there are beyond those of a tree, the more room they need between layers.
    room = min(1.6, 0.35 + 0.02 * max(0, len(diagram.edges) - len(diagram.nodes)))
    yield f"  pad=0.2; nodesep=0.3; ranksep={room:.2f}; nslimit=4; mclimit=0.5"
    if caption:
        lines = [line for text in (diagram.title, *diagram.caption()) for line in fitted(text, 80)]
        yield f"  label={_label(chr(10).join([' ', *lines]))}"
    shape = "circle" if diagram.sideways else "box"
    yield f'  node [shape={shape}, style="rounded,filled", margin="0.1,0.05", height=0.3]'
    for number, (node, mark) in enumerate(zip(diagram.nodes, diagram.node_marks(), strict=True)):
        parts = [f"id=n{number}", f"label=<{_table(node)}>", *_node_style(node, mark)]
        yield f"  s{number} [{', '.join(parts)}]"
        if node.initial:
            yield f"  i{number} [shape=point, width=0.07, color={_colour('')}, style=filled]"
            yield f"  i{number} -> s{number} [weight=8]"
    for number, edge in enumerate(diagram.edges):
        label = _label("".join(f" {line} \n" for line in fitted(edge.label)), "\\l")
        parts = [f"id=e{number}", *[f"label={label}"] * bool(edge.label)]
        parts += _edge_style(edge.mark, edge.gap)
        # Edges point down the breadth-first order. Graphviz would break cycles depth first.
        earlier, later = sorted(edge[:2])
        parts += ["dir=back"] * (edge.source > edge.target)
        parts += ["weight=20"] * bool(edge.mark and edge.source < edge.target)
        yield f"  s{earlier} -> s{later} [{', '.join(parts)}]"
    yield "}"


def _opening(diagram: Diagram) -> Iterator[str]:
    text = f'fontname="{SANS}", fontcolor="{INK}"'
    yield "digraph {"
    yield f"  graph [{text}, fontsize=11{', rankdir=LR' * diagram.sideways}]"
    yield f"  node [{text}, fontsize=11, color={_colour('')}, fillcolor={_colour('', 1)}]"
    yield f"  edge [{text}, fontsize=10, color={_colour('')}, arrowsize=0.7]"


def _colour(mark: Mark, fill: int = 0) -> str:
    return f'"#{COLOURS[mark][fill]}"'


def _node_style(node: DiagramNode, mark: Mark) -> list[str]:
    parts = [f"color={_colour(mark)}, fillcolor={_colour(mark, 1)}"] if mark else []
    parts += ['style="rounded,filled,dashed"'] * node.unexplored
    return parts + ["peripheries=2"] * node.accepting


def _edge_style(mark: Mark, gap: bool) -> list[str]:
    if not mark:
        return []
    colour = _colour(mark)
    return [f"color={colour}, fontcolor={colour}, penwidth=2", *["style=dotted"] * gap]


def _table(node: DiagramNode) -> str:
    """A label in Graphviz's HTML."""
    lines = node.lines() or [("name", " ")]
    labelled = any(part == "label" for part, _ in lines)
    fonts = {
        "name": f'point-size="9" color="{FAINT}"' if labelled else 'point-size="11"',
        "label": f'face="{MONO}"',
        "holds": f'point-size="10" color="{PROPOSITION}"',
        "note": f'point-size="10" color="{FAINT}"',
    }
    align = "left" if labelled else "center"
    cells = "".join(
        f'<tr><td align="{align}"><font {fonts[part]}>{_escaped(line)}</font></td></tr>'
        for part, line in lines
    )
    return f'<table border="0" cellspacing="0" cellpadding="1">{cells}</table>'


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\\", "\\\\")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _label(text: str, line_end: str = "\\n") -> str:
    """A quoted label in which Graphviz finds no entity, and no escape such as `\\N`."""
    return _quoted(printable(text).replace("&", "&amp;")).replace("\n", line_end)
