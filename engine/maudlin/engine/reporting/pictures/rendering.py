"""A diagram in each of the formats that are drawn."""

from maudlin.engine.base.overwriting import with_checksum
from maudlin.engine.reporting.pictures.diagram import Diagram
from maudlin.engine.reporting.pictures.dot import for_reading
from maudlin.engine.reporting.pictures.graphviz import laid_out
from maudlin.engine.reporting.pictures.page import page
from maudlin.engine.reporting.pictures.tikz import tikz


def render(diagram: Diagram, format: str) -> bytes:
    """`format` is dot, html, tikz, svg, png or pdf."""
    if format == "dot":
        return with_checksum("\n".join([*for_reading(diagram), ""]), "//").encode()
    if format == "html":
        return page(diagram).encode()
    if format == "tikz":
        return with_checksum(tikz(diagram), "%").encode()
    return laid_out(diagram, format)
