"""`let` and `prop`. With no model loaded, a definition is resolved when it is used."""

import re

from maudlin.engine.base.results import Result
from maudlin.engine.checking.logic.definitions import Definition
from maudlin.engine.checking.logic.resolve import check_template, is_defined
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.sweep.parameters import has_parameter
from maudlin.grammar.command_syntax.arguments import parse_definition
from maudlin.grammar.spans import MaudlinError, Message


def let(request: Request) -> Result:
    return _define(request, Definition("let", *parse_definition(request.argument)))


def prop(request: Request) -> Result:
    return _define(request, Definition("prop", *parse_definition(request.argument)))


def check_definition(request: Request, definition: Definition) -> None:
    """Raises the error, if any, that using the definition in the selected model would give."""
    try:
        if definition.parameters:
            check_template(definition, request.model, request.context.definitions)
        elif definition.keyword == "let":
            request.formula(definition.body)
        else:
            request.model.defined_proposition(definition.name.text, definition.body)
    except MaudlinError as error:
        # A body with `$N`, and one that uses it, can be checked only once `--for` gives the value.
        used = request.context.definitions if error.detail.related else ()
        if not any(has_parameter(one.body) for one in (definition, *used)):
            raise


def _define(request: Request, new: Definition) -> Result:
    if request.context.files:
        check_definition(request, new)
    if not is_defined(new.name.text, request.context.definitions):
        request.update(definitions=(*request.context.definitions, new))
        return Result()
    kept: list[Definition] = [new]
    mention = re.compile(rf"(?<![\w-]){re.escape(new.name.text)}(?!\w)")
    for old in reversed(request.context.definitions):
        if old.name != new.name:
            kept.append(old)
        elif users := [later for later in kept if mention.search(later.body.text)]:
            kept.append(old)
            request.warnings += [
                Message(
                    f"`{user.name}` keeps the earlier `{new.name}`; define it again to change that",
                    new.name.span,
                )
                for user in users
                if user.name != new.name
            ]
    request.warnings[:] = dict.fromkeys(request.warnings)
    request.update(definitions=tuple(reversed(kept)))
    return Result()
