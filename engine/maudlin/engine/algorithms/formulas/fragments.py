"""Which logic a formula belongs to."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from maudlin.grammar import formulas as f

TEMPORAL = (f.Next, f.BoundedUnary, f.BoundedBinary, f.LeadsTo, f.AlwaysImplies, f.AlwaysIff)
QUANTIFIERS = (f.ForAll, f.Exists)
BOOLEAN = (f.Not, f.And, f.Or, f.Xor, f.Implies, f.Iff)


class Logic(Enum):
    PROPOSITIONAL = "propositional"
    LTL = "LTL"
    CTL = "CTL"
    CTL_STAR = "CTL*"
    MU_CALCULUS = "μ-calculus"
    MIXED = "mixed CTL* and μ-calculus"
    PCTL = "PCTL"


def logic_of(formula: f.Formula) -> Logic:
    """The smallest logic that holds the formula as written. Any `P` makes it PCTL.

    In CTL each quantifier stands right before a temporal operator, and each of those right after
    a quantifier. `|->` is two temporal operators, so `A (p |-> q)` is CTL*.
    """
    parts = list(f.subformulas(formula))

    def has(*kinds: type) -> bool:
        return any(isinstance(part, kinds) for part in parts)

    if has(f.Probability):
        return Logic.PCTL
    if has(f.Modality, f.Fixpoint):
        return Logic.MIXED if has(*TEMPORAL, *QUANTIFIERS) else Logic.MU_CALCULUS
    if not has(*QUANTIFIERS):
        return Logic.LTL if has(*TEMPORAL) else Logic.PROPOSITIONAL
    paired = not isinstance(formula, TEMPORAL) and all(
        isinstance(part, QUANTIFIERS) == isinstance(child, TEMPORAL)
        for part in parts
        for child in f.children(part)
    )
    return Logic.CTL if paired and not has(f.LeadsTo) else Logic.CTL_STAR


def is_state_formula(formula: f.Formula) -> bool:
    """Whether its truth depends on a state alone, and not on a path from it."""
    return next(path_operators(formula), None) is None


def path_operators(formula: f.Formula) -> Iterator[f.Formula]:
    """The temporal subformulas that only Boolean operators stand above."""
    pending = [formula]
    while pending:
        current = pending.pop()
        if isinstance(current, TEMPORAL):
            yield current
        elif isinstance(current, BOOLEAN):
            pending.extend(reversed(f.children(current)))


def mentions_rules(formula: f.Formula, fired: bool = True) -> bool:
    """Whether checking it needs to know which rule is behind each transition, or if any is.

    Unless `fired`, that atom does not count: it is about the transitions that a path takes.
    """
    return any(
        isinstance(part, f.Deadlock | f.Enabled | (f.RuleAtom if fired else f.InstanceEnabled))
        or (isinstance(part, f.Modality) and part.rules != f.ANY_RULE)
        for part in f.subformulas(formula)
    )
