"""Finds which syntactic categories may stand at a cursor, from the text before it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from maudlin.grammar.brackets import SEPARATORS, depth_change, split_at
from maudlin.grammar.command_syntax.arguments import (
    DEFINES,
    OFF,
    STRENGTHS,
    is_formula,
    looks_like_path,
    pair_separators,
)
from maudlin.grammar.command_syntax.layout import blank, extents, find_comments
from maudlin.grammar.command_syntax.parser import parse_command
from maudlin.grammar.commands import Signatures, Slot
from maudlin.grammar.formula_syntax.lexemes import Lexeme
from maudlin.grammar.formula_syntax.operators import ABOUT_RULES, EXPANSIONS
from maudlin.grammar.formula_syntax.parameters import COMPLEMENT, OPAQUE
from maudlin.grammar.formula_syntax.tokenizer import TooDeep, bound_variables, tokenize
from maudlin.grammar.formula_syntax.variables import IN
from maudlin.grammar.lark_tables.terminals import keyword_pattern, terminal
from maudlin.grammar.spans import Locator, Text


class Category(Enum):
    COMMAND = auto()
    OPTION = auto()
    CHOICE = auto()  # one of the choices of the command, or of its option
    SETTING = auto()
    SETTING_VALUE = auto()  # of the setting `subject`
    TOPIC = auto()
    PATH = auto()
    MODULE = auto()
    TERM = auto()
    SORT = auto()
    MAUDE_KEYWORD = auto()  # such as `such that`
    STRATEGY = auto()
    METHOD = auto()
    QUERY = auto()  # such as `@steady`
    QUATEX = auto()  # `subject` is the QuaTEx before the cursor
    OPERAND = auto()  # a proposition, a name or a prefix operator
    INFIX = auto()
    LABEL = auto()
    PARAMETER = auto()  # such as `$N`
    ALL_RULES = auto()
    RULE_VARIABLE = auto()  # of the rule `subject`


class Expected(NamedTuple):
    """What may replace `typed`, the text just before the cursor."""

    categories: tuple[Category, ...] = ()
    typed: str = ""
    subject: str = ""
    variables: tuple[str, ...] = ()  # those that are bound at the cursor, or earlier in a term
    command: str = ""
    option: str = ""  # whose value the cursor is in
    defined: tuple[str, ...] = ()  # the names that earlier commands in the text define


# Stands for the next character, so that a command is parsed as if the user typed on.
_NEXT = "\N{LATIN SMALL LETTER AE}"
# The start of a list of rules, and as much of the list as is typed.
_OPEN_RULES = (
    rf"(?:(?:{'|'.join(ABOUT_RULES)})\s*\(|\[|<(?=[^=>]))"
    rf"(?:{OPAQUE}\([^()]*\)|\[[^\[\]]*\]|[^()\[\]>])*+"
)
# A label, and its open bracket up to where a variable may be typed.
_OPEN_INSTANCE = r"([^\s()\[\],~]+)\s*\[(?:[^\[\]]*,)?\s*[^\s\[\]<,]*\Z"
_BINDER_OR_BOUND = rf"{keyword_pattern('MU', 'NU', 'PROBABILITY')}|[<>]="
_SIMPLE = {
    Slot.MODULE: Category.MODULE,
    Slot.TERM: Category.TERM,
    Slot.STRATEGY: Category.STRATEGY,
}


def expected_at(text: str, offset: int, signatures: Signatures) -> Expected:
    before = text[:offset] + _NEXT
    code = blank(before, find_comments(before))
    if not code.endswith(_NEXT):  # in a comment
        return Expected()
    *earlier, (start, _) = extents(before, code, signatures)
    defining = [name for name, (slot, *_) in signatures.items() if slot in (Slot.LET, Slot.PROP)]
    definition = re.compile(rf"(?:{'|'.join(defining)})\s+([^\s:(]+)\s*(?:\(|{DEFINES})")
    defined = tuple(match[1] for extent in earlier if (match := definition.match(code, *extent)))
    return _in_command(code[start:], signatures)._replace(defined=defined)


def _in_command(code: str, signatures: Signatures) -> Expected:
    command = parse_command(Text(code), signatures)
    signature = signatures.get(command.name.text)
    if signature is None:
        return Expected((Category.COMMAND,), code[:-1])
    word = _last_word(code[:-1], "")
    name, value = command.options[-1] if command.options else (Text(""), command.argument)
    slot = signature.options.get(name.text, Slot.FREE) if name else signature.argument
    typed = code[Locator(command.text).offset(value.start) : -1]
    expected = _in_value(typed, slot)
    if slot is not Slot.QUATEX and (parameter := re.search(r"\$\w*\Z", word)):
        expected = Expected((Category.PARAMETER,), parameter[0])
    begins_option = re.fullmatch(terminal("commands", "OPTION_PREFIX"), word)
    finished = slot is Slot.NOTHING or (slot in (Slot.WORD, Slot.MODULE) and typed)
    if begins_option and slot is not Slot.TOPIC and depth_change(code) <= 0:
        others = expected.categories if expected.typed == word else ()  # such as `->`
        expected = Expected((*others, Category.OPTION), word)
    elif finished and not word:
        expected = expected._replace(categories=(*expected.categories, Category.OPTION))
    if any(known.startswith(code[:-1]) for known in signatures):  # as `show` beside `show props`
        expected = Expected((Category.COMMAND,), code[:-1])
    return expected._replace(command=command.name.text, option=name.text)


def _last_word(text: str, separators: str = SEPARATORS) -> str:
    start = len(text)
    while start and not text[start - 1].isspace() and text[start - 1] not in separators:
        start -= 1
    return text[start:]


def _in_value(text: str, slot: Slot) -> Expected:
    word = _last_word(text)
    first = word == text
    match slot:
        case Slot.PATH:
            return Expected((Category.PATH,), text)
        case Slot.WORD | Slot.FREE:
            return Expected((Category.CHOICE,) if first or text.endswith(f",{word}") else (), word)
        case Slot.SETTING:
            name, _, value = text.partition(" ")
            if first:
                return Expected((Category.SETTING,), word)
            return Expected((Category.SETTING_VALUE,), value.lstrip(), name)
        case Slot.LET | Slot.PROP if DEFINES not in text:
            return Expected()
        case Slot.LET:
            head, _, body = text.partition(DEFINES)
            return _in_formula(body, re.findall(r"[(,]\s*([^\s:,)]+)", head))
        case Slot.PROP | Slot.ASSIGNMENT:
            return Expected((Category.TERM,), word.rpartition(DEFINES)[2])
        case Slot.FORMULA_PAIR:
            return _in_formula(text[max(pair_separators(text), default=-1) + 1 :])
        case Slot.MAUDE | Slot.UNIT:
            return _in_maude(text, slot)
        case Slot.REWARD:
            return Expected((Category.TERM, Category.OPERAND), word)
        case Slot.RULE_REWARD:
            item = split_at(",", Text(text.rpartition(DEFINES)[2]))[-1].text
            label, equals, amount = item.partition("=")
            if not equals:
                return Expected((Category.LABEL,), label)
            categories = Category.RULE_VARIABLE, Category.TERM
            return Expected(categories, min(word, amount, key=len), label.strip())
        case Slot.METHOD:
            return _in_method(text)
        case Slot.TOPIC:
            return Expected((Category.TOPIC,), text)
        case Slot.MODULE if not first:
            return Expected()
        case _ if slot in _SIMPLE:
            return Expected((_SIMPLE[slot], *(Category.CHOICE,) * first), word)
        case Slot.FAIRNESS if not first and text.split()[:1] in ([w] for w in (OFF, *STRENGTHS)):
            if inside := re.search(r"([^\s()\[\],|]+)\s*\)?\s*\[[^\[\]]*\Z", text[-500:]):
                return Expected((Category.RULE_VARIABLE,), word, inside[1])
            return Expected((Category.LABEL, Category.ALL_RULES), re.split("[~|]", word)[-1])
        case Slot.NOTHING:
            return Expected((), word)
        case Slot.QUERY | Slot.QUATEX if text.startswith("@"):
            return Expected((Category.QUERY,), text)
        case Slot.QUATEX if looks_like_path(text):
            return Expected((Category.PATH,), text)
        case Slot.QUATEX if not is_formula(text, slot):
            return Expected((Category.QUATEX,), word, text)
    expected = _in_formula(text)
    if expected.typed != text:
        return expected
    others = {Slot.QUERY: (Category.QUERY,), Slot.QUATEX: (Category.PATH,)}.get(slot, ())
    return expected._replace(categories=(Category.CHOICE, *expected.categories, *others))


def _in_maude(text: str, slot: Slot) -> Expected:
    word = _last_word(text)
    name, colon, sort = word.rpartition(":")
    if name and colon:
        return Expected((Category.SORT,), sort)
    if slot is Slot.UNIT:
        return Expected((Category.TERM, Category.SORT, Category.MODULE), word)
    if re.fullmatch(rf"(?:{terminal('commands', 'BOUNDS')})?\s*in\s+\S*", text):
        return Expected((Category.MODULE,), word)
    written = tuple(re.findall(r"(?<![^\s()\[\]{},])[^\s()\[\]{},:]++:[^\s()\[\]{},]+", text))
    return Expected((Category.TERM, Category.MAUDE_KEYWORD), word, variables=written)


def _in_method(text: str) -> Expected:
    if text.startswith("@"):
        return Expected((Category.PATH,), text[1:])
    name, bracket, inside = text.partition("(")
    word = _last_word(text)
    if not bracket:
        return Expected((Category.METHOD,), text)
    if depth_change(text) <= 0:
        return Expected()
    if not re.search(terminal("methods", "UACTION"), name + bracket):
        return Expected((Category.TERM,), word)
    return Expected((Category.LABEL,) if "=" not in inside.rpartition(",")[2] else (), word)


def _in_formula(text: str, parameters: Sequence[str] = ()) -> Expected:
    try:
        *lexemes, last = tokenize(text + _NEXT, None, True)
    except TooDeep:
        return Expected()
    if last.kind != "UNKNOWN":
        return Expected()
    if lexemes and lexemes[-1].end == len(text) and _last_word(text) == "|":
        return Expected((Category.INFIX,), "|")  # a whole operator, but also the start of `|->`
    atom = text[last.start :]
    word = _last_word(atom)
    if re.search(rf"{OPAQUE}\s*\([^()]*\Z", atom[-200:]):
        return Expected((Category.STRATEGY,), word)
    if re.fullmatch(_OPEN_RULES, atom):
        return Expected((Category.LABEL,), re.sub(rf"\A(?:<|{COMPLEMENT})+", "", word))
    if atom.startswith(ABOUT_RULES) and (inside := re.search(_OPEN_INSTANCE, atom[-200:])):
        return Expected((Category.RULE_VARIABLE,), word, inside[1])
    if re.match(_BINDER_OR_BOUND, atom):
        return Expected()
    variables = _variables_after(text, lexemes, parameters)
    if re.match(keyword_pattern(*EXPANSIONS), atom):
        has_values = re.search(rf"\s{IN}\s", atom)
        return Expected((Category.TERM,) if has_values else (), word, variables=variables)
    if depth_change(atom) > 0 and not re.fullmatch(r"\{\s*\w*", atom):
        return Expected((Category.TERM,), word, variables=variables)
    if word != atom.lstrip("{ "):
        return Expected((Category.INFIX, Category.OPTION), word)
    return Expected((Category.OPERAND,), word, variables=variables)


def _variables_after(text: str, lexemes: list[Lexeme], outer: Sequence[str]) -> tuple[str, ...]:
    """A variable's scope ends, at the latest, with the parentheses around its binder."""
    scopes = [[*outer]]
    for lexeme in lexemes:
        if lexeme.kind == "OPEN":
            scopes.append([])
        elif lexeme.kind == "CLOSE" and len(scopes) > 1:
            scopes.pop()
        else:
            scopes[-1] += bound_variables(text, lexeme)
    return tuple(dict.fromkeys(name for scope in scopes for name in scope))
