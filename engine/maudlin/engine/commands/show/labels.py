"""The options that say how states and rewrites are shown."""

from typing import Any

from maudlin.engine.commands.request import Request
from maudlin.engine.commands.show.specs import ELABEL, SLABEL
from maudlin.engine.reporting.evidence.labels import EdgeLabel, StateLabel, edge_label, state_label
from maudlin.grammar.spans import MaudlinError


def labels_of(request: Request) -> tuple[StateLabel | None, EdgeLabel | None]:
    """What `--slabel` and `--elabel` ask for. Explores nothing; raises located errors."""
    states, edges = request.option(SLABEL), request.option(ELABEL)
    return (
        None if states is None else state_label(states, request.model, example_state(request)),
        None if edges is None else edge_label(edges),
    )


def example_state(request: Request) -> Any:
    """A term of the states' kind. Raises what is wrong with the initial term."""
    model, initial = request.model, request.context.initial
    try:
        explorer = model.explorer(initial)
    except MaudlinError:
        from maudlin.engine.models.maude.model import MaudeModel

        if initial is None or not isinstance(model, MaudeModel):
            raise
        return model.parse_term(initial)  # A simulation may be what gives it a sort.
    return explorer.term(explorer.initial[0])
