"""Showing evidence: below a verdict, as a document, or in a file."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple, TypeVar

from maudlin.engine.base.results import Done, Result
from maudlin.engine.checking.temporal.evidence.kinds import Evidence, Region
from maudlin.engine.commands import values
from maudlin.engine.commands.check.decisions import Checked, last_check, past_check
from maudlin.engine.commands.options import FORMAT, OUTPUT, given
from maudlin.engine.commands.request import Job, Request
from maudlin.engine.commands.show.labels import labels_of
from maudlin.engine.commands.show.outputs import Output, as_file, destination
from maudlin.engine.commands.show.specs import FULL, SHOW_STRAT
from maudlin.engine.reporting.evidence.builder import build_trace
from maudlin.engine.reporting.evidence.json_form import steps_in, transcribe
from maudlin.engine.reporting.evidence.results import TraceResult
from maudlin.engine.reporting.evidence.rows import TraceOptions, atoms_of
from maudlin.engine.reporting.evidence.trace import TraceView
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError, Message, Text

T = TypeVar("T", bound=TraceResult)


class TraceSource(NamedTuple):
    """Evidence about `formula`, or a walk if there is none. Its first state is numbered `start`."""

    space: StateSpace
    evidence: Evidence
    formula: Formula | None
    atoms: list[Formula]
    start: int = 0

    def trace(self, options: TraceOptions) -> TraceView:
        return build_trace(self.evidence, self.space, self.atoms, options, self.formula, self.start)


def trace_source(answer: Checked) -> TraceSource | None:
    formula, evidence = answer.question.formula, answer.decision.evidence
    if evidence is None:
        return None
    return TraceSource(answer.space, evidence, formula, atoms_of([formula]), answer.origin or 0)


def trace_options(request: Request, about: Request | None = None) -> TraceOptions:
    """Reads the options. `about` has the context that the states belong to, if it is another."""
    states, edges = labels_of(replace(about or request, command=request.command))
    return TraceOptions(request.option(FULL), False, states, edges, request.option(SHOW_STRAT))


def output_of(request: Request, about: Request | None = None) -> Output:
    options, format = trace_options(request, about), request.option(FORMAT)
    if (written := request.option(OUTPUT)) is None:
        return Output(options, format)
    path, format = destination(request, written, format if given(request.command, FORMAT) else None)
    return Output(options, format, path, written)


def with_trace(request: Request, result: T, source: TraceSource, output: Output) -> T:
    """The result with its evidence, which is also written to the file that `-o` names."""
    options, format, path, _ = output
    for_programs = "json" in (format, request.option(FORMAT))
    if (
        isinstance(source.evidence, Region)
        and path is None
        and request.command.name.text == "check"
    ):
        for_programs = False  # a region is often the whole model, which a verdict does not need
    result = replace(
        result,
        trace=source.trace(options),
        transcript=transcribe(source.evidence, source.space, options, for_programs),
        steps=steps_in(source.evidence),
    )
    if path is not None:
        output.write(_content(request, result, source, output))
    elif format not in ("text", "json"):
        result = replace(result, document=_drawn(request, source, options, format).decode())
    return result


def _content(
    request: Request, result: TraceResult, source: TraceSource, output: Output
) -> str | bytes:
    if output.format not in ("text", "json"):
        return _drawn(request, source, output.options, output.format)
    if output.format == "text":
        result = replace(result, trace=source.trace(output.options._replace(unfolded=True)))
    return as_file(result, output.format)


def _drawn(request: Request, source: TraceSource, options: TraceOptions, format: str) -> bytes:
    """The evidence in one of the drawn `FORMATS`."""
    from maudlin.engine.commands.show.pictures import evidence_diagram
    from maudlin.engine.reporting.pictures.rendering import render

    diagram = evidence_diagram(source, options, format)
    request.warnings += diagram.warnings()
    return render(diagram, format)


def show_trace(request: Request) -> Job:
    """The evidence of the last check, or the random run if that is newer."""
    walk, window = request.context.walk, window_of(request.argument)
    if walk is not None and walk.simulated:
        from maudlin.engine.commands.walk.step import show_walk

        return show_walk(request, whole=True)
    past = past_check(request)
    about = replace(request, context=replace(past.context, settings=request.context.settings))
    output = output_of(request, about)
    output = output._replace(options=output.options._replace(window=window))

    def job() -> Result:
        answer = last_check(request)
        asked = f"`{' '.join(past.command.argument.text.split())}`"
        verdict = f"{asked} {'holds' if answer.decision.holds else 'fails'}"
        if (source := trace_source(answer)) is None:
            raise MaudlinError(f"there is no trace: {verdict}, and no single run can show that")
        return shown(
            with_trace(request, TraceResult(preface=(f"{verdict}:",)), source, output), output
        )

    return job


def shown(result: TraceResult, output: Output) -> Result:
    """What a command that only shows evidence says."""
    return result if output.path is None else Done(f"wrote {output.path}")


def no_trace_warnings(output: Output) -> list[Message]:
    """The warning for a verdict without evidence, if a file or a drawing was asked for."""
    if output.path is None and output.format in ("text", "json"):
        return []
    span = output.written.span if output.written else None
    return [Message("no single run can show this verdict, so there is no trace to write", span)]


def window_of(written: Text) -> range | None:
    if not written:
        return None
    found = re.fullmatch(r"(\d{1,12})(?:\s*\.\.\s*(\d{1,12}))?", written.text)
    if found is None or int(found[2] or found[1]) < int(found[1]):
        raise values.expected("the number of a state, or a range such as 10..40", written)
    return range(int(found[1]), int(found[2] or found[1]) + 1)
