"""Warnings about verdicts that say less than they seem to. Finding them explores nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from random import Random

import numpy as np

from maudlin.engine.algorithms.automata.translation import Translation
from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.formulas.paths import (
    After,
    Both,
    Either,
    Now,
    Path,
    counted_steps,
    definition,
    normal,
)
from maudlin.engine.algorithms.graphs.sets import bits
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.printing import show
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError, Message, Span

# Proving validity takes exponential time, so larger formulas are not tried.
LARGEST_TAUTOLOGY = 40
LEAVES = (f.Proposition, f.Deadlock, f.Enabled)
BRANCHING = (f.ForAll, f.Exists, f.Modality, f.Fixpoint, f.Variable)


def hollow_warnings(
    formula: Formula, space: StateSpace, holds: bool, where: str = "in this model"
) -> list[Message]:
    """For a formula that was just decided. Nothing is said of states that are not explored.

    `where` says what the space covers.
    """
    if _is_forced(formula, holds):
        verb = "valid: it holds" if holds else "unsatisfiable: it fails"
        return [Message(f"the formula is {verb} whatever the model", formula.span)]
    warnings: list[Message] = []
    with suppress(Interrupted):
        evaluation = Evaluation(space)
        for warning in _about_the_model(evaluation, formula, holds, where):
            warnings.append(warning)
    return warnings


def no_rule_fires(space: StateSpace) -> list[Message]:
    """A warning if the space is explored and has no edge but those that end a strategy."""
    # Without a rewrite, a run has at most two states: before and after its strategy ends.
    if not space.complete or space.size > 2 * len(space.explorer.initial):
        return []
    if not all(space.explorer.rules[rule].finished for rule in space.rule_ids()):
        return []
    return [Message("no rule ever fires, so this answer is about the initial state alone")]


def _about_the_model(
    evaluation: Evaluation, formula: Formula, holds: bool, where: str
) -> Iterator[Message]:
    parts = list(f.subformulas(formula))
    reported: set[Formula] = set()
    for part in parts if holds else ():
        if not isinstance(part, f.Implies | f.LeadsTo | f.AlwaysImplies):
            continue
        premise = part.left
        if premise in reported or any(isinstance(p, BRANCHING) for p in f.subformulas(premise)):
            continue
        if is_state_formula(premise) and _never(evaluation, premise):
            problem = "never holds"
        elif part is formula and isinstance(part, f.Implies) and _not_at_first(evaluation, premise):
            initially = "does not hold in the initial state, the only one that it is asked of"
            problem = initially if is_state_formula(premise) else "holds on no path"
        else:
            continue
        reported.add(premise)
        yield Message(
            f"the premise `{show(premise)}` {problem}, so the implication is trivially true",
            premise.span or formula.span,
        )
    leaves = list(dict.fromkeys(part for part in parts if isinstance(part, LEAVES)))
    # All that a model's own formula expands to has one place, and gets one warning.
    never: dict[Span | None, list[str]] = {}
    for leaf in leaves:
        # Of `[] ~ bad` that is the very question, whereas `eats(7)` may be a wrong argument.
        if isinstance(leaf, f.Proposition) and leaf not in reported:
            is_the_question = len(leaves) == 1 and "(" not in leaf.name
            if not is_the_question and _never(evaluation, leaf):
                never.setdefault(leaf.span or formula.span, []).append(f"`{leaf.name}`")
    for span, (*others, last) in never.items():
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        yield Message(f"{subject} never true {where}", span)


def _never(evaluation: Evaluation, formula: Formula) -> bool:
    """Tries ever denser samples of the states, since most formulas soon hold in one."""
    if not evaluation.complete:
        return False
    size = evaluation.structure.size
    try:
        for stride in sorted({max(1, size // 64), max(1, size // 2048), 1}, reverse=True):
            sample = bits(size, np.arange(0, size, stride))
            if evaluation.sat(formula, sample, sure=True)[sample].any():
                return False
    except MaudlinError:  # It has no value in a state that the verdict did not need.
        return False
    return True


def _not_at_first(evaluation: Evaluation, formula: Formula) -> bool:
    initial = evaluation.structure.initial
    try:
        return not evaluation.exists(normal(formula), initial, sure=False)[initial].any()
    except MaudlinError:
        return False


def _is_forced(formula: Formula, value: bool) -> bool:
    """Whether it has this value on every word, with its quantified subformulas as letters."""
    if isinstance(formula, f.ForAll | f.Exists):
        formula = formula.operand
    parts = list(f.subformulas(formula))
    if len(parts) > LARGEST_TAUTOLOGY or not any(isinstance(part, LEAVES) for part in parts):
        return False
    opposite = normal(formula, not value)
    if _on_constant_words(opposite, {}):
        return False
    if counted_steps(opposite) > 8:
        return False
    try:
        return Translation(opposite, atomic=True).word() is None
    except MaudlinError:
        return False


def _on_constant_words(path: Path | Formula, letters: dict[Formula, int]) -> int:
    """The truth on 1,024 words that repeat one random letter, as bits. It mostly spares Spot."""
    match path:
        case Now(formula):
            return _on_constant_words(formula, letters)
        case Both(left, right) | After(left, right) | f.And(left, right):
            return _on_constant_words(left, letters) & _on_constant_words(right, letters)
        case Either(left, right) | f.Or(left, right):
            return _on_constant_words(left, letters) | _on_constant_words(right, letters)
        case f.Not(operand):
            return _on_constant_words(operand, letters) ^ (2**1024 - 1)
        case f.Constant(value):
            return value * (2**1024 - 1)
        case f.Iff(left, right):
            return _on_constant_words(f.Not(f.Xor(left, right)), letters)
        case f.Xor(left, right):
            return _on_constant_words(left, letters) ^ _on_constant_words(right, letters)
        case f.Implies():
            return _on_constant_words(definition(path), letters)
        case Formula():
            return letters.setdefault(path, Random(len(letters)).getrandbits(1024))
    return _on_constant_words(path.right, letters)
