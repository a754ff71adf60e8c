"""Builds counterexamples and witnesses, with nested parts for nested quantifiers."""

from __future__ import annotations

from collections import Counter

from maudlin.engine.algorithms.formulas.paths import definition, normal
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.checking.temporal.evidence.kinds import Claim, Evidence, Part, Trace
from maudlin.engine.checking.temporal.evidence.regions import region_of
from maudlin.engine.checking.temporal.evidence.witnesses import Witness, WitnessTooLong, witness_of
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula

# The most parts that a trace has for one subformula, and the most that it has in all.
PARTS_PER_SUBFORMULA, PARTS = 3, 24
# Evidence is about one of these; the Boolean operators above them only pass it on.
SUBJECTS = (f.ForAll, f.Exists, f.Modality, f.Fixpoint)


class Explainer:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._parts_left = PARTS

    def of(self, formula: Formula, value: bool, state: int) -> Evidence | None:
        """Why a state formula surely has this value in the state, if the model can show it."""
        found = [self._show(*reason, state) for reason in self._reasons(formula, value, state)]
        if not found:
            return None if value else Trace(formula, value, [state], [])
        if all(isinstance(evidence, Claim) for evidence in found):
            several = len(self._evaluation.structure.graph.initial) > 1
            return Claim(formula, value, state) if several and not value else None
        if len(found) == 1:
            return found[0]
        return Trace(formula, value, [state], [], parts=tuple(Part(0, one) for one in found))

    def _reasons(self, formula: Formula, value: bool, state: int) -> list[tuple[Formula, bool]]:
        """Subformulas with their values that, with the state's propositions, settle the formula."""
        match formula:
            case f.Not(operand):
                return self._reasons(operand, not value, state)
            case f.Implies() | f.Iff() | f.Xor() if _has_subject(formula):
                return self._reasons(definition(formula), value, state)
            case f.And(left, right) | f.Or(left, right) if _has_subject(formula):
                if isinstance(formula, f.Or) == value:
                    enough = left if self._evaluation.has(left, value, state) else right
                    return self._reasons(enough, value, state)
                both = self._reasons(left, value, state) + self._reasons(right, value, state)
                return list(dict.fromkeys(both))
        return [(formula, value)] if isinstance(formula, SUBJECTS) else []

    def _show(self, formula: Formula, value: bool, state: int) -> Evidence:
        self._parts_left -= 1
        if not isinstance(formula, f.ForAll | f.Exists):
            return region_of(self._evaluation, formula, value, state)
        if isinstance(formula, f.ForAll) == value:
            return Claim(formula, value, state)
        try:
            witness = witness_of(self._evaluation, normal(formula.operand, value), state)
        except WitnessTooLong:
            return Claim(formula, value, state)
        return Trace(
            formula, value, witness.states, witness.choices, witness.loop, *self._parts(witness)
        )

    def _parts(self, witness: Witness) -> tuple[tuple[Part, ...], int]:
        parts: dict[tuple[int, Formula, bool], Evidence] = {}
        shown: Counter[Formula] = Counter()
        omitted = 0
        # The formulas at the end of a path explain the most, so they get their parts first.
        for formula, indices in reversed(witness.notes):
            if not _has_subject(formula):
                continue
            positions = list(dict.fromkeys(map(witness.position, indices)))
            omitted += len(positions[PARTS:])
            for position in positions[:PARTS]:
                state = witness.states[position]
                for subject, value in self._reasons(formula, True, state):
                    if (position, subject, value) in parts:
                        continue
                    if self._parts_left <= 0 or shown[subject] == PARTS_PER_SUBFORMULA:
                        omitted += 1
                        continue
                    shown[subject] += 1
                    parts[position, subject, value] = self._show(subject, value, state)
        ordered = sorted(parts.items(), key=lambda item: item[0][0])
        return tuple(Part(key[0], evidence) for key, evidence in ordered), omitted


def _has_subject(formula: Formula) -> bool:
    return any(isinstance(part, SUBJECTS) for part in f.subformulas(formula))
