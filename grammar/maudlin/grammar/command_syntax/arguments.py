"""Splits the arguments of commands into their parts. Each function raises located errors."""

from __future__ import annotations

import re
from typing import NamedTuple

from maudlin.grammar.brackets import STRING, outside_brackets
from maudlin.grammar.commands import Slot
from maudlin.grammar.lark_tables.terminals import lark_parser, terminal, terminals
from maudlin.grammar.spans import Locator, MaudlinError, Text

DEFINES = terminal("commands", "DEFINES")
OFF = terminal("commands", "OFF")
STRENGTHS = (terminal("commands", "WEAK"), terminal("commands", "STRONG"))
_BETWEEN_FORMULAS = terminal("commands", "BETWEEN_FORMULAS")


class FairRule(NamedTuple):
    """`label`, or `label[VARIABLE, …]` for one assumption for each value of the variables."""

    label: Text
    variables: tuple[Text, ...] = ()


class FairRules(NamedTuple):
    strong: bool
    rules: tuple[FairRule, ...]


class FormulaFairness(NamedTuple):
    formula: Text


class FairnessOff(NamedTuple):
    """`fair off`. As an empty tuple it is false, so test for it with `isinstance`."""


Fairness = FairRules | FormulaFairness | FairnessOff


def is_formula(text: str, slot: Slot) -> bool:
    """Whether the whole text, in a slot that may hold other things too, looks like a formula."""
    match slot:
        case Slot.QUERY:
            return not text.startswith("@")
        case Slot.QUATEX:
            from maudlin.grammar.quatex_syntax.tree import is_quatex

            return not is_quatex(text) and not looks_like_path(text)
        case Slot.FAIRNESS:
            return text != OFF and "".join(text.split(None, 1)[:1]) not in STRENGTHS
    return slot is Slot.FORMULA


def looks_like_path(text: str) -> bool:
    return re.fullmatch(terminal("commands", "PATH"), text) is not None


def formulas_in(text: Text, slot: Slot) -> tuple[Text, ...]:
    """The formulas in an argument or an option's value."""
    if slot is Slot.LET:
        return parse_definition(text)[1:]
    if slot is Slot.FORMULA_PAIR:
        return split_pair(text)
    return (text,) if text and is_formula(text.text, slot) else ()


def parse_definition(text: Text) -> tuple[Text, Text]:
    """The name and the body of `NAME := BODY`."""
    text = text.strip()
    mark = text.text.find(DEFINES)
    if mark < 0:
        usage = f"a definition is written `NAME {DEFINES} …`"
        if equals := re.match(r"[^\s=]+\s*(=)(?![=>])", text.text):
            raise MaudlinError(usage, text.slice(*equals.span(1)).span, (DEFINES,))
        raise MaudlinError(usage, text.span)
    sign = text.slice(mark, mark + len(DEFINES))
    name, body = text.slice(0, mark).strip(), text.slice(mark + len(DEFINES)).strip()
    if not name:
        raise MaudlinError(f"expected a name before `{DEFINES}`", sign.span)
    if not re.fullmatch(terminal("commands", "DEFINED_NAME"), name.text):
        raise MaudlinError(
            f"`{name}` cannot be a name: use one word of letters, digits, `-` and `_`,"
            " with no parameters",
            name.span,
        )
    if name.text in (terminals("formulas")["TRUE"][0], terminals("formulas")["FALSE"][0]):
        raise MaudlinError(f"`{name}` is a constant; choose another name", name.span)
    if not body:
        raise MaudlinError(f"expected what `{name}` stands for after `{DEFINES}`", sign.span)
    return name, body


def parse_setting(text: Text) -> tuple[Text, Text]:
    """The name, without dashes, and the value of `NAME VALUE`. The value may be empty."""
    match = re.match(terminal("commands", "SETTING"), text.text)
    if not match:
        raise MaudlinError("expected the name of a setting and its value", text.span)
    return text.slice(*match.span(1)), text.slice(match.end()).strip()


def parse_path(text: Text) -> Text:
    """A path, without the quotes that it may have. A backslash is an ordinary character."""
    text = text.strip()
    quote = text.text[:1]
    if quote == '"' and (len(text.text) < 2 or text.text[-1] != quote):
        raise MaudlinError('a quoted path must end with its closing `"`', text.span)
    if quote in ('"', "'") and len(text.text) > 1 and text.text[-1] == quote:
        text = text.slice(1, len(text.text) - 1)
    if not text:
        raise MaudlinError("expected the path of a file", text.span)
    if "\n" in text.text:
        raise MaudlinError(
            "a path cannot go on to the next line; an indented line continues the command above",
            text.span,
        )
    if "\0" in text.text:
        raise MaudlinError("a path cannot hold a null character", text.span)
    return text


def pair_separators(text: str) -> list[int]:
    """The offset of each `;` outside brackets."""
    return [
        match.start() for match, outside in outside_brackets(_BETWEEN_FORMULAS, text) if outside
    ]


def split_pair(text: Text) -> tuple[Text, Text]:
    """The two formulas of `F ; G`."""
    marks = pair_separators(text.text)
    if len(marks) > 1:
        span = text.slice(marks[1], marks[1] + 1).span
        raise MaudlinError("expected one `;`; put an atom that holds another in `{ }`", span)
    if marks:
        first, second = text.slice(0, marks[0]).strip(), text.slice(marks[0] + 1).strip()
        if first and second:
            return first, second
    raise MaudlinError("expected two formulas with `;` between them", text.span)


def parse_fairness(text: Text) -> Fairness:
    text = text.strip()
    usage = "expected `weak RULES`, `strong RULES`, a formula or `off`"
    if not text:
        raise MaudlinError(usage, text.span)
    if text.text == OFF:
        return FairnessOff()
    if is_formula(text.text, Slot.FAIRNESS):
        return FormulaFairness(text)
    return _rule_fairness(text)


def _rule_fairness(text: Text) -> FairRules:
    from lark import Token, Tree, UnexpectedInput

    locator = Locator(text)
    try:
        strength, *rules = lark_parser("commands", "fairness").parse(text.text).children
    except UnexpectedInput as error:
        start = error.pos_in_stream or 0
        raise MaudlinError(
            "expected rule labels, each alone or with variables as in `enter[I]`",
            locator.span(start, len(text.text)),
        ) from None

    def name(token: object) -> Text:
        assert isinstance(token, Token) and token.start_pos is not None
        quoted = bool(re.fullmatch(STRING, token))
        return locator.slice(token.start_pos + quoted, token.start_pos + len(token) - quoted)

    names = [[name(part) for part in rule.children] for rule in rules if isinstance(rule, Tree)]
    fair = tuple(FairRule(label, tuple(variables)) for label, *variables in names)
    return FairRules(strength == STRENGTHS[1], fair)
