"""Satisfiability and equivalence of LTL formulas. Any leaf counts as a proposition."""

from __future__ import annotations

from typing import NamedTuple

from maudlin.engine.algorithms.automata.translation import Translation
from maudlin.engine.algorithms.formulas.paths import normal
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

# What a state must satisfy: leaves and negated leaves. Those left out may be true or false.
Letter = tuple[Formula, ...]


class Word(NamedTuple):
    """The `prefix`, and then the `cycle` forever."""

    prefix: tuple[Letter, ...]
    cycle: tuple[Letter, ...]


def satisfying_word(formula: Formula) -> Word | None:
    """A word on which the formula holds, or None if it is unsatisfiable."""
    require_ltl(formula, "this command")
    found = Translation(normal(formula), atomic=True).word()
    return found and Word(*(tuple(map(_letter, part)) for part in found))


def distinguishing_word(first: Formula, second: Formula) -> tuple[Word, bool] | None:
    """A word on which just one holds and whether it is the first, unless they are equivalent."""
    if word := satisfying_word(f.And(first, f.Not(second))):
        return word, True
    if word := satisfying_word(f.And(f.Not(first), second)):
        return word, False
    return None


def require_ltl(formula: Formula, user: str) -> None:
    for part in f.subformulas(formula):
        if isinstance(part, f.ForAll | f.Exists | f.Modality | f.Fixpoint | f.Probability):
            raise MaudlinError(
                f"{user} takes LTL only, with no A, E, P, modality or fixpoint", part.span
            )


def _letter(guard: Formula) -> Letter:
    """One way to satisfy a formula in disjunctive normal form."""
    match guard:
        case f.Or(left, right):
            return min(_letter(left), _letter(right), key=len)
        case f.And(left, right):
            return _letter(left) + _letter(right)
    return () if guard == f.TRUE else (guard,)
