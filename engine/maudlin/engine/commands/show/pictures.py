"""What the commands that show a picture share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from maudlin.engine.base.budget import Interrupted
from maudlin.engine.base.results import Result
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.show.outputs import Output
from maudlin.engine.reporting.evidence.results import TraceResult
from maudlin.engine.reporting.pictures.diagram import Diagram
from maudlin.engine.reporting.pictures.listing import DiagramListing
from maudlin.engine.reporting.pictures.rendering import render
from maudlin.grammar.spans import MaudlinError

# Without `--max-states`, a model with more states than this is taken to be infinite.
MOST_STATES = 1_000_000


def present(diagram: Diagram, output: Output) -> Result:
    """Lists the diagram, or draws it, in the interface or in a file."""
    if output.is_drawn:
        return replace(deliver(render(diagram, output.format), output), warnings=diagram.warnings())
    listing = DiagramListing(diagram._replace(steps=()), output.options.full)
    if output.path is None:
        return listing
    output.write(listing)
    return replace(output.confirmation, warnings=diagram.warnings())


def deliver(document: bytes, output: Output) -> Result:
    """Writes the document to its file, or else makes it the result."""
    if output.path is None:
        return TraceResult(document=document.decode())
    output.write(document)
    return output.confirmation


@contextmanager
def finite(request: Request, advice: str) -> Iterator[None]:
    """Without `--max-states`, turns exploring over `MOST_STATES` states into an error."""
    budget = request.workspace.budget
    own = budget.max_states is None
    budget.max_states = budget.max_states or MOST_STATES
    try:
        yield
    except Interrupted:
        if own and budget.over_state_limit:
            problem = f"the model has over {MOST_STATES:,} states, and may be infinite"
            raise MaudlinError(f"{problem}; {advice}, or raise `--max-states`") from None
        raise
