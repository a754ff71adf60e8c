"""A formula and a state space, in the simple form that every back end takes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from maudlin.engine.algorithms.formulas.fragments import Logic, is_state_formula, logic_of
from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.checking.external.exports.kripke import Kripke, Label, total_successors
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Trace
from maudlin.engine.checking.temporal.truths import truths
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula

# The operators that every checker has.
BASIC = (f.Not, f.And, f.Or, f.Next, f.Eventually, f.Always, f.Until, f.Release, f.ForAll, f.Exists)


class Inapplicable(Exception):
    """A back end cannot take the task. The text completes a sentence that begins with its name."""


class BackendTask:
    def __init__(self, formula: Formula, space: StateSpace) -> None:
        self.formula, self.space = formula, space

    def require(self, logic: Logic) -> None:
        if logic_of(self.formula) not in (logic, Logic.PROPOSITIONAL):
            raise Inapplicable(f"checks {logic.value} only")
        for part in f.subformulas(self.formula):
            if isinstance(part, f.BoundedUnary | f.BoundedBinary) and part.bound is not None:
                raise Inapplicable("takes no step bounds")

    @cached_property
    def letters(self) -> dict[Formula, str]:
        """The largest propositional subformulas, with a generated name for each."""
        letters: dict[Formula, str] = {}
        _simplified(self.formula, letters)
        return letters

    @cached_property
    def basic(self) -> Formula:
        """The formula in the operators that every checker has, with letters for propositions."""
        return _simplified(self.formula, self.letters)

    def written(self, spellings: str) -> str:
        """`basic` as text. `spellings` has a word for each operator of LTL in `BASIC`, in order."""
        words: dict[type, str] = dict(zip(BASIC, spellings.split(), strict=False))

        def text(formula: Formula) -> str:
            if isinstance(formula, f.Proposition):
                return formula.name
            *left, right = map(text, f.children(formula))
            return f"({' '.join([*left, words[type(formula)], right])})"

        return text(self.basic)

    @cached_property
    def kripke(self) -> Kripke:
        """The whole space, labelled with the `letters`."""
        successors = total_successors(self.space)
        found = zip(self.letters.values(), truths(self.space, list(self.letters)), strict=True)
        labels = [Label(name, name, truth) for name, truth in found]
        return Kripke(self.space.explorer.initial, successors, labels)

    def refuted(self, prefix: Sequence[int], cycle: Sequence[int]) -> Decision:
        """A failure with the lasso, or with no cycle the finite path, as its counterexample."""
        if is_state_formula(self.formula):
            return Decision(False, Trace(self.formula, False, [*prefix, *cycle][:1], []))
        prefix, cycle = list(prefix), list(cycle)
        while prefix and cycle and prefix[-1] == cycle[-1]:
            cycle = [prefix.pop(), *cycle[:-1]]
        choices = [
            successors.index(target) if (successors := self.space.successors(source)) else STUTTER
            for source, target in pairwise([*prefix, *cycle, *cycle[:1]])
        ]
        loop = len(prefix) if cycle else None
        return Decision(False, Trace(f.ForAll(self.formula), False, prefix + cycle, choices, loop))


def _simplified(formula: Formula, letters: dict[Formula, str]) -> Formula:
    """The formula in `BASIC` operators. New propositional subformulas are added to `letters`."""
    if logic_of(formula) is Logic.PROPOSITIONAL:
        return f.Proposition(letters.setdefault(formula, f"letter{len(letters)}"))
    if isinstance(formula, BASIC):
        return f.map_children(formula, lambda child: _simplified(child, letters))
    return _simplified(definition(formula), letters)
