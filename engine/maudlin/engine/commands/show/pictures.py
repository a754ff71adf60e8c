"""What the commands that show a picture share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from maudlin.engine.base.budget import Interrupted
from maudlin.engine.base.files import is_stream
from maudlin.engine.base.results import Done, Result
from maudlin.engine.commands.options import FORMAT, OUTPUT, given, setting
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.show.outputs import FORMATS, Output, as_file, destination
from maudlin.engine.commands.show.trace import TraceSource
from maudlin.engine.commands.spec import Option
from maudlin.engine.reporting.evidence.json_form import steps_in
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.engine.reporting.evidence.trace import TraceView
from maudlin.engine.reporting.pictures.diagram import Diagram
from maudlin.engine.reporting.pictures.graphs import GraphView
from maudlin.engine.reporting.pictures.picture import Picture
from maudlin.engine.reporting.pictures.rendering import MOST_NODES, render
from maudlin.engine.reporting.pictures.traces import trace_diagram, with_neighbours
from maudlin.grammar.formula_syntax.printing import show
from maudlin.grammar.formulas import ForAll
from maudlin.grammar.spans import MaudlinError

# Without `--max-states`, a model with more states than this is taken to be infinite.
MOST_STATES = 1_000_000
# An image of a longer trace is folded, as in the terminal.
STEPS_IN_IMAGE = 60
LAID_OUT = ("html", "tikz", "svg", "png", "pdf")


def output_for(
    request: Request, option: Option[str], options: TraceOptions, extensions: Mapping[str, str] = {}
) -> Output:
    """`option` is the command's `--format`, and `extensions` are those that it adds."""
    format = request.option(option) if given(request.command, option) else None
    if (written := request.option(OUTPUT)) is not None:
        path, format = destination(request, written, format, {**FORMATS, **extensions})
        return Output(options, format, path, written)
    if format in ("png", "pdf"):
        span = given(request.command, option)[-1].span
        raise MaudlinError(f"a {format.upper()} needs a file; add `-o FILE.{format}`", span)
    return Output(options, format or setting(request.context, FORMAT))


def present(diagram: Diagram, output: Output) -> Result:
    if output.format not in ("text", "json"):
        result = deliver(render(diagram, output.format), output)
        return replace(result, warnings=diagram.warnings())
    picture = Picture(diagram=diagram._replace(steps=()), full=output.options.full)
    if output.path is None:
        return picture
    result = deliver(as_file(picture, output.format).encode(), output)
    return replace(result, warnings=diagram.warnings())


def deliver(document: bytes, output: Output) -> Result:
    if output.path is None:
        return Picture(document=document.decode())
    output.write(document)
    return Result() if is_stream(output.path) else Done(f"wrote {output.path}")


@contextmanager
def finite(request: Request, advice: str) -> Iterator[None]:
    """Ends an exploration that the user has not limited, if it shows no sign of ending."""
    budget = request.workspace.budget
    own = budget.max_states is None
    budget.max_states = budget.max_states or MOST_STATES
    try:
        yield
    except Interrupted:
        if own and budget.states > MOST_STATES:
            problem = f"the model has over {MOST_STATES:,} states, and may be infinite"
            raise MaudlinError(f"{problem}; {advice}, or raise `--max-states`") from None
        raise


def trace_to_draw(source: TraceSource, options: TraceOptions) -> TraceView:
    """Every step if there is room, and otherwise the steps that the terminal shows."""
    fits = steps_in(source.evidence) < MOST_NODES
    return source.trace(options._replace(full=options.full and fits, unfolded=fits))


def claim(source: TraceSource) -> str:
    """What the evidence shows, without the `A` that an LTL formula leaves unsaid."""
    formula = source.evidence.formula
    if source.formula is not None and formula == ForAll(source.formula):
        formula = source.formula
    return f"`{show(formula)}` {'holds' if source.evidence.holds else 'fails'}"


def evidence_diagram(source: TraceSource, options: TraceOptions, format: str) -> Diagram:
    title = "a walk" if source.formula is None else claim(source).replace("`", "")
    if format == "html":
        trace = trace_to_draw(source, options)
    elif format == "dot":
        trace = source.trace(options._replace(unfolded=True))._replace(full=True)
    else:
        trace = source.trace(options._replace(unfolded=steps_in(source.evidence) <= STEPS_IN_IMAGE))
    if format in LAID_OUT and len({row.number for row in trace.rows()}) > MOST_NODES:
        raise MaudlinError(
            f"over {MOST_NODES} states are too many to draw; choose some, as in "
            "`show trace 0..50`, or write DOT"
        )
    if format == "html":
        view = GraphView(
            source.space, options, optional=[(show(atom), atom) for atom in source.atoms]
        )
        with suppress(MaudlinError):  # A run that was only sampled has no graph around it.
            return with_neighbours(title, trace, view)
    return trace_diagram(title, trace)
