"""`pcheck --backend`: which checkers answer a question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isclose

from maudlin.engine.base.results import plain
from maudlin.engine.checking.external.backends import by_prism
from maudlin.engine.checking.external.backends.selection import answers_of
from maudlin.engine.checking.external.backends.task import Inapplicable
from maudlin.engine.checking.probability.answers import Answer, NumericAnswer, VerdictAnswer
from maudlin.engine.checking.probability.markov import LabelledChain
from maudlin.engine.checking.probability.questions import MarkovQuestion
from maudlin.grammar.spans import MaudlinError

# Two values agree if they differ by less than this share.
TOLERANCE = 1e-5


def by_markov_backends(
    names: Sequence[str],
    question: MarkovQuestion | None,
    builtin: Callable[[LabelledChain], Answer],
    markov: LabelledChain,
) -> Answer:
    """`question` is None if it has options that only the built-in checker takes."""

    def ask(name: str) -> Answer:
        if name != "prism":
            return builtin(markov)
        if question is None:
            raise Inapplicable("takes no --explain or --raw-formula")
        return by_prism.answer(markov, question)

    comparing = "all" in names
    answers = answers_of(("builtin", "prism") if comparing else names, ask, comparing)
    first, *others = answers.values()
    if not all(_agree(first, other) for other in others):
        said = (f"{plain(answer.headline())} for {name}" for name, answer in answers.items())
        raise MaudlinError(f"the back ends disagree: {', '.join(said)}")
    return replace(first, backends=tuple(answers))


def _agree(one: Answer, other: Answer) -> bool:
    if isinstance(one, NumericAnswer) and isinstance(other, NumericAnswer):
        pairs = zip(one.figures, other.figures, strict=True)
        return all(isclose(a.value, b.value, rel_tol=TOLERANCE, abs_tol=1e-9) for a, b in pairs)
    return isinstance(other, VerdictAnswer) and one.meets(other.holds)
