"""A formula and a state space, in the simple form that every back end takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import and_, or_

from maudlin.engine.algorithms.formulas.fragments import Logic, is_state_formula, logic_of
from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.checking.external.exports.kripke import Kripke, Label, total_successors
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Trace
from maudlin.engine.checking.temporal.truths import truths
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

# The operators that every checker has.
BASIC = (f.Not, f.And, f.Or, f.Next, f.Eventually, f.Always, f.Until, f.Release, f.ForAll, f.Exists)


class Inapplicable(Exception):
    """A back end cannot take the task. The text completes a sentence that begins with its name."""


class BackendTask:
    def __init__(self, formula: Formula, space: StateSpace) -> None:
        self.formula, self.space = formula, space
        self.logic = logic_of(formula)

    def require(self, *logics: Logic) -> None:
        if self.logic not in (*logics, Logic.PROPOSITIONAL):
            raise Inapplicable(f"checks {' and '.join(logic.value for logic in logics)} only")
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

    def written(
        self,
        spellings: str,
        letter: str = "{}",
        quantified: str = "{0} ({1} {2})",
        quantified_until: str = "{0} ({2} {1} {3})",
    ) -> str:
        """`basic` as text. `spellings` has a word for each operator in `BASIC`, in order.

        The formats for CTL get the quantifier, the temporal operator and then its operands.
        """
        words: dict[type, str] = dict(zip(BASIC, spellings.split(), strict=False))

        def text(formula: Formula) -> str:
            match formula:
                case f.Proposition():
                    return letter.format(formula.name)
                case f.ForAll(f.Release(left, right)) | f.Exists(f.Release(left, right)):
                    dual = f.Exists if isinstance(formula, f.ForAll) else f.ForAll
                    return text(f.Not(dual(f.Until(f.Not(left), f.Not(right)))))
                case f.ForAll(path) | f.Exists(path):
                    form = quantified_until if isinstance(path, f.Until) else quantified
                    parts = words[type(formula)], words[type(path)], *map(text, f.children(path))
                    return f"({form.format(*parts)})"
            *first, last = map(text, f.children(formula))
            return f"({' '.join([*first, words[type(formula)], last])})"

        return text(self.basic)

    @cached_property
    def kripke(self) -> Kripke:
        """The whole space, labelled with the `letters`."""
        successors = total_successors(self.space)
        found = zip(self.letters.values(), truths(self.space, list(self.letters)), strict=True)
        labels = [Label(name, name, truth) for name, truth in found]
        return Kripke(self.space.explorer.initial, successors, labels)

    def refuted_by_one(self, runs: Iterable[tuple[Sequence[int], Sequence[int]]]) -> Decision:
        """A failure with the first of these prefixes and cycles that does break the formula.

        In CTL, one run can do so only for `A` before an operator with no quantifier below it.
        """
        path = self.basic.operand if isinstance(self.basic, f.ForAll) else self.basic
        if logic_of(path) not in (Logic.LTL, Logic.PROPOSITIONAL):
            return Decision(False)
        labels = {label.identifier: label.truth for label in self.kripke.labels}
        for prefix, cycle in runs:
            states = [*prefix, *cycle]
            letters = {name: truth[states].tolist() for name, truth in labels.items()}
            if not cycle or not _along(path, letters, len(prefix))[0]:
                return self.refuted(prefix, cycle)
        raise MaudlinError("the back end says that this fails, but its counterexample satisfies it")

    def refuted(self, prefix: Sequence[int], cycle: Sequence[int]) -> Decision:
        """A failure with the lasso, or with no cycle the finite path, as its counterexample."""
        if self.logic is Logic.PROPOSITIONAL:
            return Decision(False, Trace(self.formula, False, [*prefix, *cycle][:1], []))
        prefix, cycle = list(prefix), list(cycle)
        while prefix and cycle and prefix[-1] == cycle[-1]:
            cycle = [prefix.pop(), *cycle[:-1]]
        choices = [
            successors.index(target) if (successors := self.space.successors(source)) else STUTTER
            for source, target in pairwise([*prefix, *cycle, *cycle[:1]])
        ]
        loop = len(prefix) if cycle else None
        claim = self.formula if is_state_formula(self.formula) else f.ForAll(self.formula)
        return Decision(False, Trace(claim, False, prefix + cycle, choices, loop))


def _along(formula: Formula, letters: dict[str, list[bool]], loop: int) -> list[bool]:
    """The truth of a `BASIC` formula of LTL at each position of a lasso that returns to `loop`."""
    if isinstance(formula, f.Proposition):
        return letters[formula.name]
    parts = [_along(child, letters, loop) for child in f.children(formula)]
    left, right = parts[0], parts[-1]
    match formula:
        case f.Not():
            return [not value for value in right]
        case f.And() | f.Or():
            return list(map(and_ if isinstance(formula, f.And) else or_, left, right))
        case f.Next():
            return [*right[1:], right[loop]]
    # A fixpoint, which two passes backwards round the loop reach.
    greatest = value = isinstance(formula, f.Always | f.Release)
    left, found = left if parts[1:] else [not greatest] * len(right), list(right)
    for n in [*reversed(range(loop, len(right))), *reversed(range(len(right)))]:
        value = right[n] and (left[n] or value) if greatest else right[n] or (left[n] and value)
        found[n] = value
    return found


def _simplified(formula: Formula, letters: dict[Formula, str]) -> Formula:
    """The formula in `BASIC` operators. New propositional subformulas are added to `letters`."""
    if logic_of(formula) is Logic.PROPOSITIONAL:
        return f.Proposition(letters.setdefault(formula, f"letter{len(letters)}"))
    if isinstance(formula, BASIC):
        return f.map_children(formula, lambda child: _simplified(child, letters))
    return _simplified(definition(formula), letters)
