"""A diagram in each of the formats that are drawn."""

from maudlin.engine.base.overwriting import with_checksum
from maudlin.engine.reporting.evidence.builder import TraceSource
from maudlin.engine.reporting.evidence.json_form import steps_in
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.engine.reporting.pictures.diagram import Diagram
from maudlin.engine.reporting.pictures.dot import for_reading
from maudlin.engine.reporting.pictures.graphviz import laid_out
from maudlin.engine.reporting.pictures.page import page
from maudlin.engine.reporting.pictures.sequence_chart import sequence_chart
from maudlin.engine.reporting.pictures.tikz import tikz
from maudlin.engine.reporting.pictures.traces import evidence_diagram, title_of
from maudlin.grammar.spans import Message

# A drawn chart of more steps is folded, as in the terminal.
STEPS_IN_CHART = 2000


def render_evidence(
    source: TraceSource, options: TraceOptions, format: str
) -> tuple[bytes, tuple[Message, ...]]:
    """The document, and the warning that it leaves states out."""
    if options.chart and format == "svg":
        trace = source.trace(options._replace(unfolded=steps_in(source.evidence) <= STEPS_IN_CHART))
        return sequence_chart(trace, title_of(source)).encode(), ()
    diagram = evidence_diagram(source, options, format)
    return render(diagram, format), diagram.warnings()


def render(diagram: Diagram, format: str) -> bytes:
    """`format` is dot, html, tikz, svg, png or pdf."""
    if format == "dot":
        return with_checksum("\n".join([*for_reading(diagram), ""]), "//").encode()
    if format == "html":
        return page(diagram).encode()
    if format == "tikz":
        return with_checksum(tikz(diagram), "%").encode()
    return laid_out(diagram, format)
