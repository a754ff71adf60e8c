"""The states of a `simulate` run under a method that has no state space."""

from __future__ import annotations

from maudlin.engine.commands import values
from maudlin.engine.commands.context import Walk
from maudlin.engine.commands.pcheck.assign import method_for
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.scheck.specs import SEED
from maudlin.engine.statespace.explorer import Explorer
from maudlin.engine.statespace.space import StateSpace


def recorded_space(request: Request, walk: Walk) -> StateSpace:
    """Makes the run again from the command that the walk has kept, unless it is cached."""
    assert walk.recording is not None
    then = request.earlier(walk.recording)

    def record() -> Explorer:
        from maudlin.engine.commands.scheck.walkers import term_walker
        from maudlin.engine.models.maude.simulation.recording import RecordedRun

        walker = term_walker(then, method_for(then), walk.control, then.option(SEED) or 0)
        return RecordedRun(walker, values.natural(then.argument), request.workspace.budget)

    return request.workspace.cached_space(request.scope, (then.command.text, walk.control), record)
