"""The traces of `--explain`. Those of `pcheck` have a caption in place of each step's rule."""

from __future__ import annotations

from collections.abc import Sequence

from maudlin.engine.checking.temporal.evidence.kinds import Trace
from maudlin.engine.reporting.evidence.builder import TraceSource
from maudlin.engine.reporting.evidence.json_form import json_form
from maudlin.engine.reporting.evidence.results import TraceResult
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.engine.reporting.evidence.trace import Row
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.formulas import Formula


def plain_trace(space: StateSpace, path: Trace, atoms: Sequence[Formula]) -> TraceResult:
    """The path with its rules, and with the truth of the atoms."""
    view = TraceSource(space, path, None, atoms).trace(TraceOptions())
    (segment,) = view.segments
    rows = [x if isinstance(x, Row) else x._replace(listable=False) for x in segment.rows]
    view = view._replace(segments=(segment._replace(rows=tuple(rows)),))
    return TraceResult(
        trace=view, evidence=json_form(path, space, view, TraceOptions(), whole=True)
    )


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
