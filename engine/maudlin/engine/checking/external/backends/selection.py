"""Asks back ends in turn, or asks all of them and compares their verdicts."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TypeVar

from maudlin.engine.algorithms.automata.translation import SpotMissing
from maudlin.engine.checking.external.backends.task import BackendTask, Inapplicable
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.grammar.spans import MaudlinError

T = TypeVar("T")


class NoBackend(MaudlinError):
    """None of the back ends applies."""


def by_backends(
    names: Sequence[str], task: BackendTask | None, builtin: Callable[[], Decision], comparing: bool
) -> Decision:
    """`task` is None for a question with options that only the built-in checker takes."""

    def ask(name: str) -> Decision:
        if name == "builtin":
            return builtin()
        if task is None:
            raise Inapplicable(
                "takes no fairness, constraint, --kleene-iteration, --bound, --random or --shortest"
            )
        decision: Decision = import_module(
            f"maudlin.engine.checking.external.backends.by_{name}"
        ).decide(task)
        return decision

    decisions = answers_of(names, ask, comparing)
    holds, fails = ([n for n, d in decisions.items() if d.holds is side] for side in (True, False))
    if holds and fails:
        raise MaudlinError(
            f"the back ends disagree: it holds for {', '.join(holds)} and fails for "
            f"{', '.join(fails)}; `--backend {fails[0]}` shows why"
        )
    return next(iter(decisions.values()))._replace(backends=tuple(decisions))


def answers_of(names: Sequence[str], ask: Callable[[str], T], comparing: bool) -> dict[str, T]:
    """The answer of the first back end that applies or, for `comparing`, of each that does."""
    answers, refusals = {}, []
    for name in names:
        try:
            answers[name] = ask(name)
        except Inapplicable as reason:
            refusals.append(f"`{name}` {reason}")
        except SpotMissing as missing:
            refusals.append(f"for `{name}`, {missing}")
        if answers and not comparing:
            break
    if not answers:
        raise NoBackend(f"no back end can check this: {'; '.join(refusals)}")
    return answers
