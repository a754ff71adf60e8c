"""A trace with a caption in place of each step's rule, as `pcheck --explain` shows it."""

from __future__ import annotations

from maudlin.engine.checking.temporal.evidence.kinds import Trace
from maudlin.engine.reporting.evidence.builder import TraceSource
from maudlin.engine.reporting.evidence.json_form import json_form
from maudlin.engine.reporting.evidence.results import TraceResult
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.engine.reporting.evidence.trace import Row
from maudlin.engine.statespace.space import StateSpace


def captioned_trace(
    space: StateSpace, path: Trace, captions: list[str], notes: tuple[str, ...]
) -> TraceResult:
    view = TraceSource(space, path, None, ()).trace(TraceOptions())
    (segment,) = view.segments
    rows = [segment.rows[0]]
    for row in segment.rows[1:]:
        if isinstance(row, Row):
            rows.append(row._replace(edge_label=captions[row.number - 1]))
        else:
            rows.append(row._replace(listable=False))
    view = view._replace(segments=(segment._replace(rows=tuple(rows), notes=notes),))
    return TraceResult(
        trace=view, evidence=json_form(path, space, view, TraceOptions(), whole=True)
    )
