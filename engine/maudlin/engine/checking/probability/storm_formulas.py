"""Formulas in Storm's own syntax, whose quoted labels are the model's propositions."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.checking.probability.answers import Answer, NumericAnswer, VerdictAnswer
from maudlin.engine.checking.probability.approximations import TINY, Approximation
from maudlin.engine.checking.probability.markov import LabelledChain
from maudlin.engine.checking.probability.pctl import PctlChecker
from maudlin.engine.checking.probability.questions import MarkovQuestion
from maudlin.engine.checking.probability.rewards import rewards_of
from maudlin.engine.checking.probability.solvers import storm
from maudlin.engine.checking.probability.solvers.model import EXACT, NORMAL
from maudlin.engine.checking.probability.solvers.unbounded import SWEEPS
from maudlin.grammar.formulas import TRUE, Formula
from maudlin.grammar.spans import MaudlinError, Text

LABEL = r'"([^"]*)"'
OPERATOR = r"\b(P|R|T|S|LRA)(min|max)?\s*(=\s*\?|[<>]=?)"
TIME_BOUND = r"\b[FUGC]\s*[<>=\[]|\bI\s*="
TIME_PRECISION = 1e-6


class RawFormula(NamedTuple):
    """A formula for Storm. The labels in `query` are generated names for the `atoms`."""

    text: Text
    query: str
    atoms: dict[str, Formula]


def read(text: Text, resolve: Callable[[Text], Formula], rewarded: bool) -> RawFormula:
    """Resolves the labels. A bare path formula asks for its probability, or else its reward."""
    atoms: dict[str, Formula] = {}

    def renamed(label: re.Match[str]) -> str:
        if label[1] == "init":
            return label[0]
        written, name = text.slice(*label.span(1)), f"a{len(atoms)}"
        atoms[name] = resolve(written)
        if not is_state_formula(atoms[name]):
            raise MaudlinError("a label must be true or false in a state", written.span)
        return f'"{name}"'

    query = re.sub(LABEL, renamed, text.text)
    if not re.match(rf"[\s(!]*{OPERATOR}", query):
        query = f"{'R' if rewarded else 'P'}=? [{query}]"
    return RawFormula(text, query, atoms)


def answer(markov: LabelledChain, raw: RawFormula, question: MarkovQuestion) -> Answer:
    """Storm's answer: in floats where Storm bounds their error, and otherwise in fractions."""
    asks = re.match(r"\s*(P|R|T|S|LRA)(min|max)?\s*=\s*\?", raw.query)
    queries = [raw.query]
    if asks and not asks[2] and markov.chain.kind == "mdp":
        head, rest = raw.query[: asks.end(1)], raw.query[asks.end(1) :]
        queries = [f"{head}min{rest}", f"{head}max{rest}"]
    try:
        if not asks:
            return VerdictAnswer(holds=bool(_check(markov, raw, raw.query, question, EXACT)[0]))
        figures = tuple(_initial_value(markov, raw, query, question) for query in queries)
    except (RuntimeError, storm.stormpy().exceptions.StormError) as error:
        reason = " ".join(
            re.sub(r"(?s)\w+Exception:|\^\s*$|\^\s+Note that.*", "", str(error)).split()
        )
        for name, atom in raw.atoms.items():
            reason = reason.replace(f'"{name}"', f'"{getattr(atom, "name", name)}"')
        raise MaudlinError(f"Storm cannot check this: {reason}", raw.text.span) from None
    return NumericAnswer(meaning="from Storm", figures=figures)


def _initial_value(
    markov: LabelledChain, raw: RawFormula, query: str, question: MarkovQuestion
) -> Approximation:
    if _is_timed(markov, query) and _is_simple(query) and not question.exact:
        value = _check(markov, raw, query, question, NORMAL, None).get_value(0)
        return Approximation(value, TIME_PRECISION / max(abs(value), TIME_PRECISION))
    if (
        not question.exact
        and len(re.findall(OPERATOR, query)) == 1
        and not _is_timed(markov, query)
    ):
        result = _check(markov, raw, query, question, NORMAL, 100 * SWEEPS)
        if (found := storm.sound_values(result, markov.initial)) is not None and _has_no_tiny_value(
            result
        ):
            return found.first()
    return storm.exact_values(_check(markov, raw, query, question, EXACT), markov.initial).first()


def _has_no_tiny_value(result: Any) -> bool:
    """Whether no value is near underflow, which would make Storm's bounds worthless."""
    return not any(0 < value < TINY for value in result.get_value_vector())


def _is_timed(markov: LabelledChain, query: str) -> bool:
    return markov.continuous and re.search(TIME_BOUND, query) is not None


def _is_simple(query: str) -> bool:
    """Whether its one temporal operator is outermost. In LTL, Storm reads times as steps."""
    module = storm.stormpy()
    logic, outermost = module.logic, module.parse_property(query).get_raw_formula().subformula
    timed = (
        logic.BoundedUntilFormula,
        logic.CumulativeRewardFormula,
        logic.InstantaneousRewardFormula,
    )
    return isinstance(outermost, timed) and len(re.findall(r"\b[FGUXCIS]\b|LRA", query)) == 1


def _check(
    markov: LabelledChain,
    raw: RawFormula,
    query: str,
    question: MarkovQuestion,
    aim: float,
    sweeps: int | None = None,
) -> Any:
    if aim == EXACT and _is_timed(markov, query):
        raise MaudlinError(
            "Storm is not reliable on a time bound that is nested, compared or asked for exactly; "
            "write the formula in Maudlin's syntax, without `--raw-formula`",
            raw.text.span,
        )
    system, checker = markov.system(aim), PctlChecker(markov)
    labels = {name: checker.truth(atom) for name, atom in raw.atoms.items()}
    rewards = rewards_of(checker, question.reward or (TRUE,), aim)
    model = storm.model(system, labels, rewards, markov.rates(aim) if markov.continuous else None)
    return storm.check(model, query, aim, sweeps)
