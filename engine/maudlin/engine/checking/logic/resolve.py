"""Turns the text of a formula into a tree that the checkers can take."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from maudlin.engine.algorithms.formulas.paths import balanced
from maudlin.engine.checking.logic.definitions import Definition
from maudlin.engine.checking.logic.fixpoints import check_fixpoints
from maudlin.engine.checking.logic.suggestions import explain_unknown
from maudlin.engine.models.formats.listing import composed
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.vocabulary import Vocabulary
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.parameters import parse_rules
from maudlin.grammar.formula_syntax.parser import parse_formula
from maudlin.grammar.spans import MaudlinError, Span, Text
from maudlin.grammar.spelling import refuse_shell_quotes, unknown

MAX_SIZE = 200_000  # operators and atoms, with every `let` name written out
MAX_DEPTH = 2_000
_LONG_CHAIN = 32
_ENABLED = re.compile(r"enabled\s*\(((?:\"[^\"]*\"|[^()\"]|\([^()]*\))*+)\)")


def resolve(text: Text, model: Model, definitions: Sequence[Definition] = ()) -> f.Formula:
    """The formula with no `Atom` left in it. Raises a located `MaudlinError`.

    A name is, in this order: a fixpoint's variable, the latest definition, the model's own, or a
    built-in. Long chains of `/\\` and of `\\/` come back as balanced trees.
    """
    try:
        return _Resolver(model, definitions).formula(text, len(definitions))
    except MaudlinError:
        refuse_shell_quotes(text, "'\"" if model.is_maude else "'")
        raise


class _Resolver:
    """Resolves one formula. A parameter `visible` is how many definitions its text can see."""

    def __init__(self, model: Model, definitions: Sequence[Definition]) -> None:
        self.model = model
        self.definitions = definitions
        self.indices: dict[str, list[int]] = {}
        for index, definition in enumerate(definitions):
            self.indices.setdefault(definition.name.text, []).append(index)
        self.expansions: dict[int, f.Formula] = {}
        self.atoms: dict[str, f.Formula] = {}
        # Size and depth by identity. The node is kept, so that its identity is not reused.
        self.measures: dict[int, tuple[int, int, f.Formula]] = {}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.model.vocabulary()

    def formula(self, text: Text, visible: int) -> f.Formula:
        def declares(atom: str) -> bool:
            return (
                self._definition(atom, visible) is not None
                or atom == "deadlock"
                or _ENABLED.fullmatch(atom) is not None
                or self.model.declares(atom)
            )

        text = text if self.model.is_maude else composed(text)
        parsed = parse_formula(text, declares, maude=self.model.is_maude)
        resolved = self._resolve(parsed, visible)
        size, depth = self._measure(resolved)
        if size > MAX_SIZE or depth > MAX_DEPTH:
            excess = (
                f"{MAX_SIZE:,} operators and atoms" if size > MAX_SIZE else f"{MAX_DEPTH:,} levels"
            )
            raise MaudlinError(
                f"with its names written out, this formula passes the limit of {excess}", text.span
            )
        check_fixpoints(resolved)
        return resolved

    def _definition(self, name: str, visible: int) -> int | None:
        return max((index for index in self.indices.get(name, ()) if index < visible), default=None)

    def _resolve(self, formula: f.Formula, visible: int) -> f.Formula:
        if isinstance(formula, f.Atom):
            return replace(self._atom(formula.text, visible), span=formula.span)
        if isinstance(formula, f.And | f.Or) and len(chain := _chain(formula)) > _LONG_CHAIN:
            operands = [self._resolve(part, visible) for part in chain]
            return balanced(partial(_joined, type(formula)), operands)
        if isinstance(formula, f.Modality):
            self._check_rules(formula.rules)
        return f.map_children(formula, lambda child: self._resolve(child, visible))

    def _atom(self, text: Text, visible: int) -> f.Formula:
        index = self._definition(text.text, visible)
        if index is not None:
            return self._expand(index, text)
        if text.text not in self.atoms:
            self.atoms[text.text] = self._model_atom(text, visible)
        return self.atoms[text.text]

    def _model_atom(self, text: Text, visible: int) -> f.Formula:
        enabled = _ENABLED.fullmatch(text.text)
        if text.text == "deadlock" and not self.model.declares(text.text):
            return f.Deadlock()
        if enabled and not self.model.declares(text.text):
            rules = parse_rules(text.slice(*enabled.span(1)))
            self._check_rules(rules)
            return f.Enabled(rules)
        try:
            return self.model.atom(text)
        except MaudlinError as error:
            if self.model.declares(text.text):
                raise
            known = [definition.name.text for definition in self.definitions[:visible]]
            detail = explain_unknown(text, error.detail, self.model, self.vocabulary, known)
            raise MaudlinError(*detail) from None

    def _expand(self, index: int, use: Text) -> f.Formula:
        if index not in self.expansions:
            keyword, name, body = self.definitions[index]
            try:
                self.expansions[index] = (
                    self.formula(body, index)
                    if keyword == "let"
                    else self.model.defined_proposition(name.text, body)
                )
            except MaudlinError as error:
                inner = error.detail
                # Through a chain of definitions, name the first and point at the fault.
                fault = (
                    inner.related if isinstance(error, _InDefinition) else (inner, *inner.related)
                )
                raise _InDefinition(
                    f"in the definition of `{name}`: {fault[0].message}", use.span, related=fault
                ) from None
        return self.expansions[index]

    def _check_rules(self, rules: f.RuleSet) -> None:
        if rules.labels:
            labels = {rule.label for rule in self.vocabulary.rules if rule.label}
            strategies = {strategy.name for strategy in self.vocabulary.strategies}
            for label in rules.labels:
                if label.text in strategies - labels:
                    message = f"`{label}` is a strategy, not a rule label"
                    raise MaudlinError(message, label.span, (f"opaque({label})",))
                if label.text not in labels:
                    raise unknown("rule label", label, sorted(labels))
        for name in rules.opaque:
            known = [strategy.name for strategy in self.vocabulary.strategies]
            if name.text not in known:
                raise unknown("strategy", name, known)

    def _measure(self, formula: f.Formula) -> tuple[int, int]:
        """Size and depth as a tree, in time linear in the nodes that definitions share."""
        if id(formula) not in self.measures:
            parts = [self._measure(child) for child in f.children(formula)]
            size = 1 + sum(size for size, _ in parts)
            depth = 1 + max((depth for _, depth in parts), default=0)
            self.measures[id(formula)] = (size, depth, formula)
        return self.measures[id(formula)][:2]


class _InDefinition(MaudlinError):
    """An error at the use of a name. Its first related message is the fault itself."""


def _chain(formula: f.And | f.Or) -> list[f.Formula]:
    operands = []
    current: f.Formula = formula
    while isinstance(current, type(formula)):
        operands.append(current.right)
        current = current.left
    return [current, *reversed(operands)]


def _joined(node: type[f.And | f.Or], left: f.Formula, right: f.Formula) -> f.Formula:
    span = left.span and right.span and Span(left.span.file, left.span.start, right.span.end)
    return node(left, right, span=span)
