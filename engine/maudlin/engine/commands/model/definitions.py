"""`let` and `prop`. With no model loaded, a definition is resolved when it is used."""

import re

from maudlin.engine.base.results import Result, enumerated
from maudlin.engine.checking.logic.definitions import Definition
from maudlin.engine.checking.logic.resolve import check_template, is_defined
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.sweep.parameters import has_parameter
from maudlin.grammar.command_syntax.arguments import parse_definition
from maudlin.grammar.spans import MaudlinError, Message

# A warning names at most this many definitions.
MOST_NAMED = 5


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
    kept, keeping = [new], dict[str, None]()
    mention = re.compile(rf"(?<![\w-]){re.escape(new.name.text)}(?!\w)")
    for old in reversed(request.context.definitions):
        if old.name != new.name:
            kept.append(old)
        elif users := [later for later in kept if mention.search(later.body.text)]:
            kept.append(old)
            keeping |= dict.fromkeys(f"`{one.name}`" for one in users if one.name != new.name)
    if keeping:
        names = enumerated([*keeping], "and", MOST_NAMED, "others")
        verb, pronoun = ("keeps", "it") if len(keeping) == 1 else ("keep", "them")
        note = f"{names} {verb} the earlier `{new.name}`; define {pronoun} again to change that"
        request.warnings.append(Message(note, new.name.span))
    request.update(definitions=tuple(reversed(kept)))
    return Result()
