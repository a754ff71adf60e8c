"""Adds a trace to a result, and writes it to a file. Every command with a trace uses this."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from maudlin.engine.checking.temporal.evidence.kinds import Region
from maudlin.engine.commands.check.decisions import Checked
from maudlin.engine.commands.options import FORMAT
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.show.outputs import Output
from maudlin.engine.reporting.evidence.builder import TraceSource
from maudlin.engine.reporting.evidence.json_form import json_form
from maudlin.engine.reporting.evidence.results import TraceResult
from maudlin.engine.reporting.evidence.rows import atoms_of
from maudlin.grammar.spans import Message

T = TypeVar("T", bound=TraceResult)


def trace_source(answer: Checked) -> TraceSource | None:
    formula, evidence = answer.question.formula, answer.decision.evidence
    if evidence is None:
        return None
    return TraceSource(answer.space, evidence, formula, atoms_of([formula]), answer.origin or 0)


def with_trace(request: Request, result: T, source: TraceSource, output: Output) -> T:
    """The result with its trace, which is also written to the file that `-o` names."""
    options, format, path, _ = output
    whole = "json" in (format, request.option(FORMAT))
    if isinstance(source.evidence, Region) and not path and request.command.name.text == "check":
        whole = False  # a region is often the whole model, which a verdict does not need
    evidence = json_form(source.evidence, source.space, options, whole)
    result = replace(result, trace=source.trace(options), evidence=evidence)
    if output.is_drawn:
        from maudlin.engine.reporting.pictures.rendering import render
        from maudlin.engine.reporting.pictures.traces import evidence_diagram

        diagram = evidence_diagram(source, options, format)
        request.warnings += diagram.warnings()
        if path is None:
            return replace(result, document=render(diagram, format).decode())
        output.write(render(diagram, format))
    elif path is not None:
        unfolded = options._replace(unfolded=format == "text")
        output.write(replace(result, trace=source.trace(unfolded)))
    return result


def no_trace_warnings(output: Output) -> list[Message]:
    """The warning for a verdict without evidence, if a file or a drawing was asked for."""
    warning = "no single run can show this verdict, so there is no trace to write"
    return [Message(warning, output.span)] if output.path or output.is_drawn else []
