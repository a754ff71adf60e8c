"""A diagram as one web page, which loads nothing."""

from __future__ import annotations

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

from maudlin.engine.reporting.pictures.diagram import Diagram, DiagramStep
from maudlin.engine.reporting.pictures.graphviz import is_large, laid_out
from maudlin.engine.reporting.pictures.sequence_chart import sequence_chart
from maudlin.engine.reporting.pictures.traces import rule_applied

# Longer terms are left to the panel, so that the graph stays compact.
LONGEST_LABEL = 36


def page(diagram: Diagram) -> str:
    compact = diagram
    if any(len(node.label) > LONGEST_LABEL and node.label == node.term for node in diagram.nodes):
        compact = diagram._replace(nodes=[node._replace(label="") for node in diagram.nodes])
    drawing = laid_out(compact, "svg", caption=False, page=True).decode()
    trace, chart, chart_first = diagram.trace, "", False
    if trace is not None and any(row.exchange and row.exchange.objects for row in trace.rows()):
        chart = sequence_chart(trace)
        chart_first = trace.chart or any(
            row.exchange and row.exchange.received for row in trace.rows()
        )
    data = {
        "chartFirst": chart_first,
        "nodes": [node._asdict() for node in diagram.nodes],
        "edges": [edge._asdict() for edge in diagram.edges],
        "marks": diagram.node_marks(),
        "propositions": diagram.propositions,
        "notes": diagram.caption(),
        "extent": diagram.extent,
        "large": is_large(diagram),
        "steps": [_step(step) for step in diagram.steps],
    }
    style, script = _resource("page.css"), _resource("page.js")
    return Template(_resource("page.html")).substitute(
        title=escape(diagram.title),
        drawing=drawing[drawing.index("<svg") :],
        chart=chart,
        data=json.dumps(data).replace("<", "\\u003c"),
        style=style,
        script=script,
        style_digest=_digest(style),
        script_digest=_digest(script),
    )


def _step(step: DiagramStep) -> dict[str, object]:
    row = step.row
    span = row.rule.span if row.rule else None
    return {
        "number": row.number,
        "node": step.node,
        "edge": step.edge,
        "heading": step.heading,
        "rule": rule_applied(row),
        "statement": row.rule.text if row.rule else "",
        "place": span and {"file": span.file, "line": span.start.line},
        "changes": [
            [("strong", one.owner and f"{one.owner}  "), *one.line()] for one in row.changes
        ],
    }


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
