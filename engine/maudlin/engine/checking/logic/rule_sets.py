"""Checks the rules that a formula or a fairness assumption names against the model."""

from __future__ import annotations

from collections.abc import Iterable

from maudlin.engine.statespace.model import Model
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.operators import ENABLED, FIRED
from maudlin.grammar.formula_syntax.printing import show_rules
from maudlin.grammar.spans import MaudlinError, Text
from maudlin.grammar.spelling import unknown


def rule_atom(built_in: str, rules: f.RuleSet) -> f.Formula:
    """`fired(RULES)` or `enabled(RULES)`."""
    if built_in == ENABLED and not rules.instances:
        return f.Enabled(rules)
    kind = f.Fired if built_in == FIRED else f.InstanceEnabled
    return kind(f"{built_in}({show_rules(rules)})", rules)


def check_rules(rules: f.RuleSet, model: Model) -> None:
    if rules == f.ANY_RULE:
        return
    vocabulary = model.vocabulary()
    labels = {rule.label for rule in vocabulary.rules if rule.label}
    strategies = [strategy.name for strategy in vocabulary.strategies]
    for label in (*rules.labels, *(instance.label for instance in rules.instances)):
        if label.text in labels:
            continue
        if label.text in strategies:
            message = f"`{label}` is a strategy, not a rule label"
            raise MaudlinError(message, label.span, (f"opaque({label})",))
        raise unknown("rule label", label, sorted(labels))
    for name in rules.opaque:
        if name.text not in strategies:
            raise unknown("strategy", name, strategies)
    for label, values in rules.instances:
        check_variables(label, (variable for variable, _ in values), model)
        for variable, value in values:
            model.variable_values(label.text, variable.text, value)


def check_variables(label: Text, variables: Iterable[Text], model: Model) -> None:
    """Raises unless the label is a rule's, and every rule with it has all the variables."""
    every_rule = model.vocabulary().rules
    rules = [rule for rule in every_rule if rule.label == label.text]
    if not rules:
        raise unknown("rule", label, (rule.label for rule in every_rule if rule.label))
    for variable in variables:
        for rule in rules:
            if variable.text not in rule.variables:
                error = unknown("variable", variable, rule.variables).detail
                known = ", ".join(rule.variables) or "none"
                which = "the rule" if len(rules) == 1 else "one of the rules"
                raise MaudlinError(
                    f"{which} `{rule.label}` has no variable `{variable}`; it has {known}",
                    error.span,
                    error.suggestions,
                )
