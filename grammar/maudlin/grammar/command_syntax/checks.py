"""The errors that a command has whatever the model, for underlining as one types."""

from __future__ import annotations

import re

from maudlin.grammar.brackets import OPAQUE
from maudlin.grammar.command_syntax.arguments import (
    is_formula,
    parse_definition,
    parse_fairness,
    parse_path,
    split_pair,
)
from maudlin.grammar.commands import Command, Signature, Slot
from maudlin.grammar.formula_syntax.operators import OPERATORS
from maudlin.grammar.spans import MaudlinError, Message, Text

_SIGNS = "|".join(re.escape(OPERATORS[name].spellings[0]) for name in ("AND", "OR"))


def syntax_errors(command: Command, signature: Signature | None) -> list[Message]:
    """The command's own errors, or else those inside its argument and its options' values."""
    if command.errors or signature is None:
        return list(command.errors)
    values = [(value, signature.options[name.text]) for name, value in command.options]
    errors = []
    for text, slot in [(command.argument, signature.argument), *values]:
        try:
            if text:
                _check(text, slot)
        except MaudlinError as error:
            errors.append(error.detail)
    return errors


def _check(text: Text, slot: Slot) -> None:
    if is_formula(text.text, slot):
        _check_formula(text)
    elif slot is Slot.FAIRNESS:
        parse_fairness(text)
    elif slot is Slot.LET:
        _check_formula(parse_definition(text)[1])
    elif slot is Slot.PROP:
        parse_definition(text)
    elif slot is Slot.PATH:
        parse_path(text)
    elif slot is Slot.FORMULA_PAIR:
        for side in split_pair(text):
            _check_formula(side)


def _check_formula(text: Text) -> None:
    """Raises only for a `/\\` or `\\/` of Maude's LTL module that lacks an operand.

    Any other fault may be a model's own syntax: `U` in `at U`, `[]` in `queue is []`, and even
    `p && q U r` where `_&&_` is declared.
    """
    first = rf"\A(?P<before>{_SIGNS})(?!\S)"
    last = rf"(?<!\S)(?P<after>{_SIGNS})(?=\s*(?:\Z|\))|\s+(?:{_SIGNS})\s)"
    for match in re.finditer(f"{OPAQUE}|{first}|{last}", text.text):
        if match.lastgroup:
            message = f"expected a formula {match.lastgroup} `{match[0]}`"
            raise MaudlinError(message, text.slice(*match.span()).span)
