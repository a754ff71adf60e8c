"""`--backend`: which checkers decide a question."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from maudlin.engine.commands.check.backend_options import BACKEND, EXPORTS_FOR
from maudlin.engine.commands.options import given
from maudlin.engine.commands.request import Request
from maudlin.grammar.spans import MaudlinError

if TYPE_CHECKING:
    from maudlin.engine.checking.temporal.decision import Decision
    from maudlin.engine.commands.check.decisions import Question
    from maudlin.engine.statespace.space import StateSpace

OTHERS = ("maude", "spot", "pymc", "spin")
_USABLE = {"check": ("builtin", *OTHERS, "all"), "pcheck": ("builtin", "storm", "all")}


def chosen_backends(request: Request) -> list[str]:
    """The listed back ends that suit the command. A default for another command is ignored."""
    command, names = request.command.name.text, request.option(BACKEND)
    usable = [name.text for name in names if name.text in _USABLE[command]]
    if usable or not names:
        return list(dict.fromkeys(usable))
    if (first := names[0]).text in EXPORTS_FOR:
        export = f"show graph --aprops PROPOSITIONS -o {EXPORTS_FOR[first.text]}"
        problem = f"Maudlin does not run `{first}`; write a model for it with `{export}`"
    elif given(request.command, BACKEND):
        problem = f"`{first}` is not for `{command}`, which has {', '.join(_USABLE[command])}"
    else:
        return []
    raise MaudlinError(problem, first.span)


def consult(
    request: Request, question: Question, space: StateSpace, builtin: Callable[[], Decision]
) -> Decision:
    """The decision of the first back end that applies or, with `all`, of all that do."""
    from maudlin.engine.algorithms.automata.translation import SpotMissing

    names = chosen_backends(request)
    if names not in ([], ["builtin"]):
        return _by_others(names, question, space, builtin)
    try:
        return builtin()
    except SpotMissing as missing:
        if names:
            raise
        from maudlin.engine.checking.external.backends.selection import NoBackend

        try:
            return _by_others(["maude"], question, space, builtin)
        except NoBackend:
            raise missing from None


def _by_others(
    names: list[str], question: Question, space: StateSpace, builtin: Callable[[], Decision]
) -> Decision:
    from maudlin.engine.checking.external.backends.selection import by_backends
    from maudlin.engine.checking.external.backends.task import BackendTask

    plain = not (question.fairness or question.control.kleene or question.bound is not None)
    task, comparing = BackendTask(question.formula, space) if plain else None, "all" in names
    return by_backends(("builtin", *OTHERS) if comparing else names, task, builtin, comparing)
