"""Parses the parameters of operators: bounds, and sets of rules."""

from __future__ import annotations

import re
from fractions import Fraction

from maudlin.grammar.brackets import closer, split_at
from maudlin.grammar.formula_syntax.lexemes import BOUND
from maudlin.grammar.formulas import ANY_RULE, Bound, InstancePattern, RuleSet
from maudlin.grammar.lark_tables.terminals import any_of, terminal, terminals
from maudlin.grammar.spans import Locator, MaudlinError, Text

RULE = terminal("formulas", "RULE")
ASSIGNS = terminal("formulas", "ASSIGNS")
OPAQUE = terminal("formulas", "OPAQUE")
COMPLEMENT = any_of(terminals("formulas")["COMPLEMENT"])
_INSTANCE = re.compile(r"\s*\[")


def parse_bound(text: Text, *, probability: bool) -> Bound:
    """`text` matches the grammar's pattern for bounds."""
    match = re.fullmatch(BOUND, text.text)
    assert match is not None
    span = text.strip().span
    try:
        numbers = [Fraction(match[name]) for name in ("limit", "low", "high") if match[name]]
    except ZeroDivisionError:
        raise MaudlinError("this bound divides by zero", span) from None
    if min(numbers) < 0:
        raise MaudlinError("a bound cannot be negative", span)
    if probability and max(numbers) > 1:
        raise MaudlinError("a probability lies between 0 and 1", span)
    if not match["sign"]:
        if numbers[0] > numbers[1]:
            raise MaudlinError("this interval is empty: write its lower end first", span)
        return Bound(numbers[0], numbers[1])
    if match["sign"][0] in "<≤":
        return Bound(high=numbers[0], high_strict=match["sign"] == "<")
    return Bound(low=numbers[0], low_strict=match["sign"] == ">")


def parse_rules(text: Text) -> RuleSet:
    """`.`, or labels, instances and `opaque(NAME)`, with `~` before them for the complement."""
    if text.text.strip() == terminal("formulas", "ANY_RULE"):
        return ANY_RULE
    locator = Locator(text)
    complement = re.match(rf"\s*(?:{COMPLEMENT})", text.text)
    labels: list[Text] = []
    opaque: list[Text] = []
    instances: list[InstancePattern] = []
    pattern = re.compile(rf"{RULE}|(?P<other>[^\s,])")
    offset = complement.end() if complement else 0
    while match := pattern.search(text.text, offset):
        name = locator.slice(*match.span(match.lastgroup or 0))
        if match.lastgroup == "other" or match[0] in (".", "~"):
            raise MaudlinError(
                f"expected a rule label, not `{name}`; `.` stands alone and `~` comes first",
                name.span,
            )
        offset = match.end()
        if match.lastgroup != "opaque" and (bracket := _INSTANCE.match(text.text, offset)):
            offset = closer(text.text, bracket.end() - 1) + 1
            instances.append(
                InstancePattern(name, _assignments(locator.slice(bracket.end(), offset - 1)))
            )
        else:
            (opaque if match.lastgroup == "opaque" else labels).append(name)
    if not (labels or opaque or instances):
        raise MaudlinError("expected rule labels, or `.` for any rule", text.span)
    return RuleSet(tuple(labels), tuple(opaque), complement is not None, tuple(instances))


def _assignments(text: Text) -> tuple[tuple[Text, Text], ...]:
    """`I <- 1, J <- 2`. A term may hold commas, as a set does."""
    pairs: list[tuple[Text, Text]] = []
    for item in split_at(rf",(?=\s*[^\s,]+?\s*{ASSIGNS})", text):
        variable, sign, _ = item.text.partition(ASSIGNS)
        pair = item.slice(0, len(variable)).strip(), item.slice(len(variable + sign)).strip()
        if not all(pair):
            example = f"`{variable.strip() or 'I'} {ASSIGNS} 1`"
            raise MaudlinError(f"expected a variable and its value, as in {example}", item.span)
        if any(pair[0] == earlier for earlier, _ in pairs):
            raise MaudlinError(f"`{pair[0]}` is given twice", pair[0].span)
        pairs.append(pair)
    return tuple(pairs)
