"""The current state: where the walk stands, and questions that start from there."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from maudlin.engine.base.results import Result
from maudlin.engine.commands.context import PastQuery, Walk
from maudlin.engine.commands.options import HERE, STEP_OPTIONS, given
from maudlin.engine.commands.request import Job, Request
from maudlin.engine.commands.show.labels import example_state
from maudlin.engine.reporting.evidence.routes import Route, beginning, follow
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.purging import Purged
from maudlin.engine.statespace.views.rooting import Rooted
from maudlin.grammar.spans import MaudlinError, Text


def walk_control(control: Control) -> Control:
    """A walk sees labels and terms. The strategy goes on in every way that agrees with those."""
    return control._replace(kleene=False, merge="edge", labelled=True)


def moving(
    request: Request, job: Job, jump: PastQuery | None = None, simulated: bool = False
) -> Job:
    """The job of a command that changes the walk. A dry run leaves a note to run it later.

    `jump` is the check that it depends on, in place of the walk so far. `simulated` says that
    it makes the walk a random run.
    """
    example_state(request)
    before, walk = request.context, request.context.walk or Walk()
    then = replace(before, walk=Walk(simulated=walk.simulated), last_check=None)
    if jump is not None:
        walk = Walk()
        if not given(jump.command, HERE):
            jump = jump._replace(context=replace(jump.context, walk=None))
    note = PastQuery(then, request.command), jump
    pending, simulated = (*walk.pending, note), simulated or walk.simulated
    request.update(walk=walk._replace(pending=pending, simulated=simulated))

    def run() -> Result:
        request.context = before
        return job()

    return run


def walk_of(request: Request) -> Walk:
    """The walk, with nothing pending. A new one takes its `Control` from the request."""
    walk = request.context.walk or Walk()
    if walk.pending:
        request.update(walk=(walk := _caught_up(request, walk)))
    control = walk_control(request.control())
    written = [value for option in STEP_OPTIONS for value in given(request.command, option)]
    if not walk.trail or (written and not walk.position):
        return Walk(control=control)
    if written and control != walk.control and request.context.strategy is not None:
        raise MaudlinError(
            f"the walk began with other options; `back {walk.position}` returns to its start",
            written[0].span,
        )
    return walk


def _caught_up(request: Request, walk: Walk) -> Walk:
    from maudlin.engine.commands.dispatch import dispatch

    workspace, reached = request.workspace, walk._replace(pending=())
    limit = workspace.budget.max_states
    for (context, command, _), check in walk.pending:
        reached = reached._replace(simulated=bool(context.walk and context.walk.simulated))
        context = replace(context, walk=reached, last_check=check)
        with suppress(MaudlinError):  # That command has its own error, and changes nothing.
            reached = (
                dispatch(workspace, context, command, request.directory, False)[0].walk or reached
            )
    workspace.budget.max_states = limit
    return reached._replace(simulated=walk.simulated)


def route_of(request: Request, walk: Walk) -> Route:
    """The way to the walk's position."""
    if walk.recording is not None:
        from maudlin.engine.commands.walk.simulate import recorded_space

        space = recorded_space(request, walk)
    else:
        space = request.workspace.space(request.scope, walk.control)
    return follow(space, walk.trail, walk.position) if walk.trail else beginning(space)


def space_from_here(request: Request, control: Control) -> StateSpace:
    """The system from the current state on, under what remains of the strategy."""
    walk = walk_of(request)
    if walk.recording is not None:
        return request.workspace.space(_from_term(request).scope, walk.control)
    base, states, _ = route_of(request, walk)
    controlled = request.context.strategy is not None
    purged = controlled and control.purge and not walk.control.purge
    merged = controlled and control.merge == "state"
    key = states[-1], purged, merged
    kept: tuple[object, StateSpace] | None = base.derived.get(Rooted)
    if kept is None or kept[0] != key:
        space = StateSpace(Rooted(base, states[-1]))
        if purged:
            space = StateSpace(Purged(space))
            if not space.explorer.initial:
                raise MaudlinError("the strategy fails on every run from the current state")
        if merged:
            from maudlin.engine.statespace.views.merging import Merged

            space = StateSpace(Merged(space, by_label=False, labelled=True))
        kept = base.derived[Rooted] = key, space
    return kept[1]


def from_here(request: Request) -> Request:
    """With `--here`, the request as if the current state were the initial one.

    It serves commands that build their own spaces, and so cannot resume a strategy.
    """
    if not request.option(HERE) or request.context.walk is None or not walk_of(request).trail:
        return request
    return _from_term(request)


def _from_term(request: Request) -> Request:
    space, states, _ = route_of(request, walk_of(request))
    if request.context.strategy is not None and len(states) > 1:
        raise MaudlinError(
            "--here cannot resume the strategy in this case; `init` with the current state "
            "starts it afresh from there"
        )
    initial, model = Text(space.explorer.text(states[-1]), "<walk>"), request.model
    explorer = model.explorer(initial)
    if explorer.term(explorer.initial[0]) != space.explorer.term(states[-1]):
        raise MaudlinError(f"the current state does not read back as itself: `{initial}`")
    return replace(request, context=replace(request.context, initial=initial, walk=None))
