"""Weights that are Maude terms, and the method `term`."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from maudlin.engine.checking.probability.chain import Counting
from maudlin.engine.checking.probability.weights.by_label import RuleWeights
from maudlin.engine.checking.probability.weights.weights import ONE, ZERO, Move
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.terms.numbers import (
    Expression,
    bad_value,
    checked,
    number,
    variable,
)
from maudlin.engine.models.maude.terms.parsing import kind_of
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method
from maudlin.grammar.spans import MaudlinError, Text

KEPT_BINDINGS = 200_000


class Weight(NamedTuple):
    """A term for a weight, its variables' names, and its amount for the values they have had."""

    expression: Expression
    names: list[str]
    known: dict[tuple[Term, ...], int]


class TermWeights(RuleWeights):
    def __init__(self, model: MaudeModel, space: StateSpace, method: Method) -> None:
        super().__init__(space, method)
        self.model = model

    def evaluate(self, weight: Weight, values: tuple[Term, ...], state: int) -> int:
        """The weight's amount, with those values for its variables, on leaving the state."""
        amount = weight.known.get(values)
        if amount is None:
            result = weight.expression.reduced(values)
            amount = self.accepted(
                number(result, truth=False), weight.expression.text, state, result
            )
            if len(weight.known) >= KEPT_BINDINGS:
                weight.known.clear()
            weight.known[values] = amount
        return amount

    def accepted(self, value: Fraction | None, text: Text, state: int, result: object) -> int:
        if value is not None and (amount := self.amounts.get(value)) is not None:
            return amount
        source = self.space.explorer.term(state)
        value = checked(value, "weight", text, source, result)
        if value < 0:
            raise bad_value("weight", text, "is negative", source, result)
        return self.amount(value)


class ByTerm(TermWeights):
    counting = Counting.ONCE

    def __init__(self, model: MaudeModel, space: StateSpace, method: Method) -> None:
        super().__init__(model, space, method)
        assert method.term is not None
        self._qids: dict[int, Term] = {}
        state = space.explorer.term(0)
        examples = {"L": state, "R": state}
        if model.module.findSort("Qid") is not None:
            examples["A"] = self._qid(None)
        implicit = [variable(model, name, like) for name, like in examples.items()]
        try:
            term = Expression(model, method.term, implicit)
        except MaudlinError as error:
            if "A" not in examples and str(error).startswith(("`A`", "`'")):
                raise MaudlinError(
                    f"labels are of sort Qid, so {model.name} must import QID", error.detail.span
                ) from None
            raise
        self._weight = Weight(term, [used.getVarName() for used in term.variables], {})
        for name, used in zip(self._weight.names, term.variables, strict=True):
            if name not in examples or not kind_of(used).equal(kind_of(examples[name])):
                raise MaudlinError(
                    f"nothing gives `{name}:{used.getSort()}` a value; a weight may use the "
                    "states L and R, and the label A",
                    method.term.span,
                )

    def moves(self, state: int) -> list[Move]:
        rewrites, labels, explorer = self.rewrites(state), self.rule_labels(), self.space.explorer
        if len(rewrites) == 1 and explorer.rules[rewrites[0][0]].finished:
            return [(labels[rewrites[0][0]], rewrites[0][1], ONE)]
        weight, source, moves = self._weight, explorer.term(state), []
        for label, target in dict.fromkeys((labels[rule], target) for rule, target in rewrites):
            values = [
                source
                if name == "L"
                else explorer.term(target)
                if name == "R"
                else self._name(label)
                for name in weight.names
            ]
            if (amount := self.evaluate(weight, tuple(values), state)) != ZERO:
                moves.append((label, target, amount))
        return moves

    def _name(self, label: int) -> Term:
        if label not in self._qids:
            self._qids[label] = self._qid(self.label_names[label])
        return self._qids[label]

    def _qid(self, label: str | None) -> Term:
        kind = self.model.module.findSort("Qid").kind()
        qid = self.model.parse_term(Text(f"'{label or 'unknown'}"), kind)
        qid.reduce()
        return qid
