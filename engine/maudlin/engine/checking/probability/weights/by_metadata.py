"""The method `metadata`: a rule's weight is a number, or a term over its variables."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeGuard

import maude
import numpy as np
from maude import _maude

from maudlin.engine.checking.probability.chain import Moves, run_starts
from maudlin.engine.checking.probability.weights.by_term import TermWeights, Weight
from maudlin.engine.checking.probability.weights.weights import ONE, ZERO, Move
from maudlin.engine.models.maude.explorer import RewriteExplorer
from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.terms.numbers import Expression, number
from maudlin.engine.models.maude.terms.parsing import (
    kind_of,
    parse_ambiguous,
    try_term,
    variables_of,
)
from maudlin.engine.statespace.explorer import Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.command_syntax.methods import Method, parse_number, within_limits
from maudlin.grammar.spans import MaudlinError, Text

_apply, _next_rewrite = _maude.Term_apply, _maude.RewriteSearchState___next
_rule_of, _match_of = _maude.RewriteSearchState_getRule, _maude.RewriteSearchState_getSubstitution
_value = _maude.Substitution_value


class ByMetadata(TermWeights):
    def __init__(self, model: MaudeModel, space: StateSpace, method: Method) -> None:
        super().__init__(model, space, method)
        self._statements = list(model.module.getRules())
        self._controlled = not isinstance(space.explorer, RewriteExplorer)
        # By rule id: an amount, or a term that depends on the match.
        self._weights: dict[int, int | Weight] = {}
        # The rules of the second sort. Substitutions are slow, and left until there is one.
        self._matching: set[int] = set()

    def moves(self, state: int) -> list[Move]:
        if not self._matching:
            rewrites, labels = self.rewrites(state), self.rule_labels()
            fixed = [(labels[r], target, self._weight(r, state)) for r, target in rewrites]
            repeats = self._controlled and len(set(rewrites)) < len(rewrites)
            if not repeats and all(isinstance(weight, int) for _, _, weight in fixed):
                return [(a, t, w) for a, t, w in fixed if isinstance(w, int) and w != ZERO]
        targets, explorer, moves = self.space.successors(state), self.space.explorer, []
        if not self._controlled:
            return self._matched(explorer.term(state), targets, state)
        matches, labels = self._distinct_matches(state), self.rule_labels()
        for rule, target, bindings in matches:
            weight = self._weight(rule, state)
            if isinstance(weight, Weight):
                weight = self.evaluate(weight, tuple([bindings[n] for n in weight.names]), state)
            if weight != ZERO:
                moves.append((labels[rule], target, weight))
        return moves

    def _distinct_matches(self, state: int) -> list[Rewrite]:
        """A match counts once, in however many ways the strategy allows it."""
        edges, matches = Counter(self.rewrites(state)), []
        listed = self.space.explorer.rewrites(state)
        for one in {(r.rule, r.target, *r.bindings.values()): r for r in listed}.values():
            times = edges[one.rule, one.target]
            matches += [one] * (max(1, min(times, self._positions(state, one))) if times > 1 else 1)
        return matches

    def _positions(self, state: int, rewrite: Rewrite) -> int:
        """At how many places of the state the rule gives this target, with these bindings."""
        explorer, found = self.space.explorer, 0
        rule, target = explorer.rules[rewrite.rule], explorer.term(rewrite.target)
        for result, match, _, applied in explorer.term(state).apply(rule.label):
            if self.model.rule_id(applied) == rewrite.rule:
                result.reduce()
                found += (
                    result == target
                    and self.model.bindings(rewrite.rule, match) == rewrite.bindings
                )
        return found

    def _matched(self, term: Term, targets: list[int], state: int) -> list[Move]:
        """Reads only the variables that weights use, which is several times quicker than all.

        `apply` finds the rewrites in the order of the rewrite graph.
        """
        search, moves, rule_id = _apply(term, None), [], self.model.rule_id
        labels, weights = self._rule_labels, self._weights
        for target in targets:
            _next_rewrite(search)
            rule = rule_id(_rule_of(search))
            weight = weights.get(rule) or self._weight(rule, state)
            if isinstance(weight, Weight):
                match = _match_of(search)
                values = tuple(
                    [_value(match, variable) for variable in weight.expression.variables]
                )
                weight = self.evaluate(weight, values, state)
            if weight != ZERO:
                moves.append((labels[rule], target, weight))
        return moves

    def is_plain(self) -> bool:
        return all(
            statement.isNonexec() or _is_usable(constant)
            for statement, constant in zip(self._statements, self._constants, strict=True)
        )

    def all_moves(self) -> Moves | None:
        graph, ids = self.space.graph(), self.space.rule_ids()
        added = len(self.space.explorer.rules) - len(self._constants)  # by the strategy
        values = self._constants + [Fraction(1)] * added
        if self._controlled:  # A strategy may repeat a match, or apply a `nonexec` rule.
            order = np.lexsort((ids, graph.targets, graph.sources))
            distinct = len(run_starts(graph.sources[order], graph.targets[order], ids[order]))
            if distinct < len(ids) or not all(_is_usable(values[n]) for n in np.unique(ids)):
                return None
        return self.by_rule(ids, [self.amount(v) if _is_usable(v) else ZERO for v in values])

    @cached_property
    def _constants(self) -> list[Fraction | None]:
        return [self._constant(rule) for rule in range(len(self._statements))]

    def _constant(self, rule: int) -> Fraction | None:
        """The rule's weight, if it is a number whatever the match."""
        written = _metadata(self._statements[rule]) or "1"
        if (value := parse_number(written)) is None:
            with suppress(MaudlinError):
                term = _expression(self.model, rule, self._statements[rule])
                return None if term.variables else number(term.reduced(()), truth=False)
        return value

    def _weight(self, rule: int, state: int) -> int | Weight:
        if (weight := self._weights.get(rule)) is None:
            weight = self._weights[rule] = self._read(rule, state)
            if isinstance(weight, Weight):
                self._matching.add(rule)
        return weight

    def _read(self, rule: int, state: int) -> int | Weight:
        if rule >= len(self._statements) or not (written := _metadata(self._statements[rule])):
            return ONE
        if (value := parse_number(written)) is not None:
            return self.accepted(value, _located(written, self.model.rules[rule]), state, written)
        term = _expression(self.model, rule, self._statements[rule])
        weight = Weight(term, [self.model.variable_name(rule, v) for v in term.variables], {})
        return weight if weight.names else self.evaluate(weight, (), state)


def weighted_rule(model: MaudeModel) -> tuple[Rule, str] | None:
    """The first rule whose metadata reads as a number or a numeric term, with that metadata."""
    for rule, statement in enumerate(model.module.getRules()):
        if not (written := _metadata(statement)):
            continue
        if parse_number(written) is not None:
            return model.rules[rule], written
        with suppress(MaudlinError):
            bound = _bound_variables(statement)
            kind = kind_of(parse_ambiguous(model.module, Text(written), (), bound)[0])
            if any(try_term(model.module, one, kind) is not None for one in ("1", "1.0")):
                return model.rules[rule], written
    return None


def _metadata(statement: Any) -> str:
    return (statement.getMetadata() or "").strip()


def _located(written: str, rule: Rule) -> Text:
    return Text(written, *rule.span[:2]) if rule.span else Text(written)


def _expression(model: MaudeModel, rule_id: int, statement: Any) -> Expression:
    """The rule's metadata as a term over the rule's variables."""
    rule, bound = model.rules[rule_id], _bound_variables(statement)
    text = _located(_metadata(statement), rule)
    owner = f"the metadata of {f'`{rule.label}`' if rule.label else 'this rule'}"
    bare = [v for v in bound if model.variable_name(rule_id, v) == v.getVarName()]
    for word in set(Tokens(text).words).difference(rule.variables):
        if namesakes := [f"`{name}`" for name in rule.variables if name.startswith(f"{word}:")]:
            raise MaudlinError(
                f"{owner} has `{word}`, which may be {' or '.join(namesakes)}", rule.span
            )
    try:
        term = Expression(model, text, bare)
    except MaudlinError as error:
        raise MaudlinError(f"{owner}, `{text}`, is not a weight: {error}", rule.span) from None
    for used in term.variables:
        if used not in bound:
            raise MaudlinError(f"{owner} has `{used}`, which the rule does not bind", rule.span)
    return term


def _is_usable(weight: Fraction | None) -> TypeGuard[Fraction]:
    return weight is not None and within_limits(weight)


def _bound_variables(statement: Any) -> list[Term]:
    patterns = [statement.getLhs()]
    for fragment in statement.getCondition():
        patterns.append(fragment.getLhs())
        if isinstance(fragment, maude.RewriteCondition):
            patterns.append(fragment.getRhs())
    # Some variables of a `nonexec` rule occur only on the right, and a strategy binds them.
    patterns.append(statement.getRhs())
    return list(dict.fromkeys(found for term in patterns for found in variables_of(term)))
