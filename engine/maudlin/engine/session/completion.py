"""What to offer at a cursor. The grammar says what kind of thing fits; this looks the things up."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from maudlin.engine.commands.context import Context
from maudlin.engine.commands.spec import Option
from maudlin.engine.commands.table import COMMANDS, SETTINGS, SIGNATURES
from maudlin.engine.models.maude.loading.lexer import unescaped
from maudlin.engine.statespace.vocabulary import Declaration, Vocabulary
from maudlin.grammar.command_syntax.methods import METHOD_NAMES, QUERY_NAMES
from maudlin.grammar.commands import Slot
from maudlin.grammar.editing.cursor import Expected, Fit, expected_at
from maudlin.grammar.formula_syntax.operators import BUILT_INS, CONSTANTS, OPERATORS
from maudlin.grammar.spans import Text

MAX_COMPLETIONS = 500


class CompletionKind(Enum):
    COMMAND = "command"
    OPTION = "option"
    VALUE = "value"
    SETTING = "setting"
    FILE = "file"
    FOLDER = "folder"
    MODULE = "module"
    PROPOSITION = "proposition"
    DEFINITION = "definition"
    VARIABLE = "variable"
    OPERATOR = "operator"  # of formulas
    FUNCTION = "function"  # an operator of the model
    LABEL = "label"
    STRATEGY = "strategy"


class Completion(NamedTuple):
    """`text` replaces the offsets from `start` to `end`, which is the cursor.

    `snippet`, if not empty, is the same with placeholders for its arguments, in the syntax of the
    Language Server Protocol.
    """

    text: str
    start: int
    end: int
    kind: CompletionKind
    detail: str = ""
    snippet: str = ""


class _Offer(NamedTuple):
    text: str
    kind: CompletionKind
    detail: str = ""
    snippet: str = ""


_Offers = Iterator[_Offer]


def complete(
    text: str, offset: int, context: Context, vocabulary: Vocabulary, directory: str
) -> list[Completion]:
    """The completions of what is typed before `offset`, best first. `text` may be a script."""
    expected = expected_at(text, offset, SIGNATURES)
    if Fit.QUATEX in expected.fits:
        return _in_quatex(expected.subject, offset)
    typed = expected.typed.casefold()
    lookup = _Lookup(expected, context, vocabulary, directory)
    found: dict[tuple[str, str], Completion] = {}
    for fit in expected.fits:
        for offer in lookup.offers(fit):
            if offer.text.casefold().lstrip('"').startswith(typed.lstrip('"')):
                completion = Completion(
                    offer.text, offset - len(expected.typed), offset, *offer[1:]
                )
                found.setdefault((offer.text, offer.snippet), completion)
            if len(found) == MAX_COMPLETIONS:
                break
    ranked = sorted(found.values(), key=lambda found: not found.text.startswith(expected.typed))
    return ranked[:MAX_COMPLETIONS]


def _in_quatex(before: str, offset: int) -> list[Completion]:
    from maudlin.grammar.editing.quatex import complete_quatex
    from maudlin.grammar.quatex_syntax.parser import parse_quatex

    kinds = {"function": CompletionKind.FUNCTION, "parameter": CompletionKind.VARIABLE}
    return [
        Completion(
            text,
            offset - (end - start),
            offset,
            kinds.get(kind, CompletionKind.VALUE),
            detail,
            snippet,
        )
        for text, start, end, kind, detail, snippet in complete_quatex(
            before, len(before), parse_quatex(Text(before))
        )
    ]


class _Lookup(NamedTuple):
    expected: Expected
    context: Context
    vocabulary: Vocabulary
    directory: str

    def offers(self, fit: Fit) -> _Offers:
        expected, vocabulary = self.expected, self.vocabulary
        match fit:
            case Fit.COMMAND:
                for spec in COMMANDS.values():
                    yield _Offer(spec.name, CompletionKind.COMMAND, spec.summary)
            case Fit.OPTION:
                yield from _options(COMMANDS[expected.command].options)
            case Fit.CHOICE:
                yield from _values(self._choices())
            case Fit.SETTING:
                for name, option in SETTINGS.items():
                    yield _Offer(name, CompletionKind.SETTING, option.summary)
            case Fit.SETTING_VALUE if expected.subject in SETTINGS:
                setting = SETTINGS[expected.subject]
                if setting.slot in (Slot.METHOD, Slot.STRATEGY):
                    yield from self.offers(Fit[setting.slot.name])
                yield from _values((*setting.choices, "default"))
            case Fit.TOPIC:
                yield from _values(self._choices())
                yield from self.offers(Fit.COMMAND)
                yield from _options(o for spec in COMMANDS.values() for o in spec.options)
            case Fit.PATH:
                yield from _paths(expected.typed, self.directory)
            case Fit.MODULE:
                for module in vocabulary.modules:
                    yield _Offer(module.name, CompletionKind.MODULE, module.sort)
            case Fit.TERM:
                yield from _declarations(vocabulary.operators, CompletionKind.FUNCTION)
            case Fit.STRATEGY:
                names_only = expected.option or expected.subject or self._in_formula()
                for strategy in vocabulary.strategies:
                    offer = _declaration(strategy, CompletionKind.STRATEGY)
                    yield offer._replace(text=strategy.name, snippet="") if names_only else offer
                if not names_only:
                    yield from self.offers(Fit.LABEL)
            case Fit.METHOD:
                yield from _values((*METHOD_NAMES, *self._choices()))
            case Fit.QUERY:
                yield from _values(QUERY_NAMES)
            case Fit.OPERAND:
                yield from self._operands()
            case Fit.INFIX:
                yield from _operators(infix=True)
                for proposition in vocabulary.propositions:
                    if proposition.name.startswith("_") and _has_words(proposition):
                        yield _declaration(proposition, CompletionKind.PROPOSITION, skip=1)
            case Fit.LABEL:
                for rule in vocabulary.rules:
                    if rule.label and not rule.opaque:
                        yield _Offer(rule.label, CompletionKind.LABEL, " ".join(rule.text.split()))
            case Fit.RULE_VARIABLE:
                for rule in vocabulary.rules:
                    for variable in rule.variables if rule.label == expected.subject else ():
                        yield _Offer(variable, CompletionKind.VARIABLE, f"of {rule.label}")

    def _in_formula(self) -> bool:
        return COMMANDS[self.expected.command].argument is not Slot.STRATEGY

    def _choices(self) -> tuple[str, ...]:
        spec = COMMANDS[self.expected.command]
        if not self.expected.option:
            return spec.choices
        return next((o.choices for o in spec.options if self.expected.option in o.spellings), ())

    def _operands(self) -> _Offers:
        for variable in self.expected.variables:
            yield _Offer(variable, CompletionKind.VARIABLE, "fixpoint variable")
        for _, name, body in reversed(self.context.definitions):
            yield _Offer(name.text, CompletionKind.DEFINITION, " ".join(body.text.split()))
        for defined in self.expected.defined:
            yield _Offer(defined, CompletionKind.DEFINITION)
        yield from _declarations(self.vocabulary.propositions, CompletionKind.PROPOSITION)
        yield _Offer("deadlock", CompletionKind.PROPOSITION, BUILT_INS["deadlock"])
        yield _Offer(
            "enabled(", CompletionKind.PROPOSITION, BUILT_INS["enabled"], "enabled(${1:rule})"
        )
        yield from _values(spellings[0] for spellings in CONSTANTS.values())
        yield from _operators(infix=False)


def _values(words: Iterable[str]) -> _Offers:
    return (_Offer(word, CompletionKind.VALUE) for word in words)


def _options(options: Iterable[Option[Any]]) -> _Offers:
    for option in options:
        for spelling in option.spellings:
            yield _Offer(spelling, CompletionKind.OPTION, option.summary)


def _operators(infix: bool) -> _Offers:
    for operator in OPERATORS.values():
        if operator.infix == infix:
            sign = operator.spellings[0]
            snippet = f"{sign} ${{1:X}} . ($0)" if operator.terminal in ("MU", "NU") else ""
            detail = f"{operator.usage}: {operator.meaning}"
            yield _Offer(sign, CompletionKind.OPERATOR, detail, snippet)


def _declarations(declarations: Iterable[Declaration], kind: CompletionKind) -> _Offers:
    return (_declaration(each, kind) for each in declarations if _has_words(each))


def _has_words(declaration: Declaration) -> bool:
    """False for juxtaposition, whether it is written `__` or `_ _`: there is nothing to type."""
    return bool(declaration.name.strip("_` "))


def _declaration(declaration: Declaration, kind: CompletionKind, skip: int = 0) -> _Offer:
    """As plain text, the first words of the name. The first `skip` arguments are already typed."""
    name, sorts = declaration.name, declaration.arguments
    detail = f"{name} : {' '.join([*sorts, '->', declaration.sort])}" if declaration.sort else ""
    if not sorts:
        return _Offer(unescaped(name), kind, detail)
    holes = [f"${{{number}:{_escaped(sort)}}}" for number, sort in enumerate(sorts[skip:], 1)]
    words = [unescaped(word).strip() for word in name.split("_")][skip:]
    if len(words) != len(holes) + 1:
        name = unescaped(name)
        return _Offer(f"{name}(", kind, detail, f"{_escaped(name)}({', '.join(holes)})")
    parts = [part for pair in zip(map(_escaped, words), [*holes, ""], strict=True) for part in pair]
    return _Offer(next(filter(None, words)), kind, detail, " ".join(filter(None, parts)))


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("$", "\\$").replace("}", "\\}")


def _paths(typed: str, directory: str) -> _Offers:
    path = typed.lstrip('"')
    folder, begun = os.path.split(path)
    try:
        with os.scandir(os.path.join(directory, os.path.expanduser(folder))) as entries:
            names = sorted(
                (entry.is_dir(), entry.name)
                for entry in entries
                if entry.name.casefold().startswith(begun.casefold())
                and (begun or not entry.name.startswith("."))
            )
    except (OSError, ValueError):
        return
    for is_folder, name in names:
        written = path[: len(path) - len(begun)] + name + "/" * is_folder
        if typed.startswith('"') or re.search(r"[\s()\[\]{}]|\A(?:--|\*\*\*)", written):
            written = f'"{written}' + '"' * (not is_folder)
        yield _Offer(written, CompletionKind.FOLDER if is_folder else CompletionKind.FILE)
