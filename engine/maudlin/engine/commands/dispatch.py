"""Running one command in the worker."""

from dataclasses import replace
from importlib import import_module

from maudlin.engine.base.overwriting import require_replaceable
from maudlin.engine.base.results import Result
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.options import FORCE, MAX_STATES
from maudlin.engine.commands.pcheck.specs import ASSIGN
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.show.specs import PASSIGN
from maudlin.engine.commands.sweep.specs import FOR
from maudlin.engine.commands.sweep.sweep import Handler, sweep
from maudlin.engine.commands.table import COMMANDS
from maudlin.engine.commands.workspace import Workspace
from maudlin.grammar.commands import Command, Slot


def dispatch(
    workspace: Workspace, context: Context, command: Command, directory: str, dry: bool
) -> tuple[Context, Result]:
    """The context after the command, and its result. A dry run only looks for errors."""
    request = Request(workspace, context, command, directory)
    workspace.budget.max_states = request.option(MAX_STATES)
    spec = COMMANDS[command.name.text]
    for option in spec.options:
        if option.writes and option.slot is Slot.PATH and (written := request.option(option)):
            force = request.option(FORCE)
            require_replaceable(request.path(written), written.span, force, _inputs(request))
    module, function = spec.handler.split(":")
    handler: Handler = getattr(import_module(f"maudlin.engine.commands.{module}"), function)
    result = sweep(request, handler) if FOR in spec.options else handler(request)
    if not isinstance(result, Result):
        result = Result() if dry else result()
    return request.context, replace(result, warnings=(*request.warnings, *result.warnings))


def _inputs(request: Request) -> list[str]:
    """The paths of the model's files and of the method files in use."""
    methods = (request.context.method, request.option(ASSIGN), request.option(PASSIGN))
    named = [one.slice(1) for one in methods if one and one.text.startswith("@")]
    return [*(file.text for file in request.context.files), *map(request.path, named)]
