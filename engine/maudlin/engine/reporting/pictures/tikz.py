"""A diagram as a TikZ picture, in the places that Graphviz chooses."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from maudlin.engine.reporting.pictures.diagram import (
    COLOURS,
    Diagram,
    DiagramEdge,
    DiagramNode,
    Mark,
    fitted,
)
from maudlin.engine.reporting.pictures.graphviz import laid_out

# In the typewriter font, `\symbol` gives these characters under every font encoding.
_SPECIALS = str.maketrans(
    {sign: f"\\symbol{{{ord(sign)}}}" for sign in '\\{}$&#^_~%"`<>|'}
    | {"→": r"$\to$", "…": r"\dots{}", "‹": r"$\langle$", "›": r"$\rangle$", " ": "\\ "}
)


def tikz(diagram: Diagram) -> str:
    """A `tikzpicture` for a document that uses the package `tikz`."""
    return "\n".join([*_lines(diagram), ""])


def _lines(diagram: Diagram) -> Iterator[str]:
    layout = json.loads(laid_out(diagram, "json0", caption=False))
    yield r"\begin{tikzpicture}[x=1pt, y=1pt, >=latex, font=\ttfamily\footnotesize, align=center,"
    yield "  state/.style={draw, rounded corners, inner sep=2pt}, unexplored/.style={dashed},"
    yield "  accepting/.style={double, double distance=2pt}, gap/.style={dotted},"
    for mark, (line, _) in COLOURS.items():
        red, green, blue = bytes.fromhex(line)
        colour = f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"
        yield f"  {_style(mark)}/.style={{draw={colour}{', thick' * bool(mark)}}},"
    yield "]"
    marks = diagram.node_marks()
    for shape in layout["objects"]:
        if "id" in shape:
            number = int(shape["id"][1:])
            size = [f"minimum {side}={shape[side]}in" for side in ("width", "height")]
            styles = ["state", _style(marks[number]), *size, *["circle"] * diagram.sideways]
            yield _node(diagram.nodes[number], styles, f"(s{number}) at ({shape['pos']})")
    for spline in layout.get("edges", ()):
        edge = diagram.edges[int(spline["id"][1:])] if "id" in spline else DiagramEdge(0, 0)
        yield rf"  \draw[->, {_style(edge.mark)}{', gap' * edge.gap}] {_curve(spline['pos'])};"
        if "lp" in spline:
            text = _text(fitted(edge.label))
            yield rf"  \node[font=\ttfamily\scriptsize] at ({spline['lp']}) {{{text}}};"
    yield r"\end{tikzpicture}"


def _style(mark: Mark) -> str:
    return f"on {mark}" if mark else "unmarked"


def _node(node: DiagramNode, styles: list[str], place: str) -> str:
    styles += ["accepting"] * node.accepting + ["unexplored"] * node.unexplored
    text = _text([line for _, line in node.lines()])
    return rf"  \node[{', '.join(styles)}] {place} {{{text}}};"


def _text(lines: Sequence[str]) -> str:
    r"""The braces keep `\\` from taking a `[` or `*` that follows it."""
    return r"\\".join(f"{{{line.translate(_SPECIALS)}}}" for line in lines)


def _curve(position: str) -> str:
    """Graphviz gives the arrow's tip, marked `e` or `s` for its end, then the Bézier points."""
    tip, *curve = position.split()
    start, *points = curve if tip.startswith("e") else reversed(curve)
    pieces = (
        " .. controls ({}) and ({}) .. ({})".format(*points[n : n + 3])
        for n in range(0, len(points), 3)
    )
    return f"({start}){''.join(pieces)} -- ({tip[2:]})"
