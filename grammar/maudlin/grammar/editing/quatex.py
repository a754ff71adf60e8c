"""Highlighting, completion and definitions for QuaTEx. Offsets count code points."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import starmap

from lark import Token

from maudlin.grammar.editing.kinds import Completion, CompletionKind, Highlight, Kind
from maudlin.grammar.lark_tables.terminals import terminal, terminals
from maudlin.grammar.quatex_syntax import tree as q
from maudlin.grammar.quatex_syntax.methods import STATISTICAL_METHODS
from maudlin.grammar.quatex_syntax.parser import extent, heading, statements, tokens
from maudlin.grammar.spans import Position, Span, Text

_EXPECTATION = terminal("quatex", "EXPECTATION")
_KEYWORDS = {
    *(word for word, *others in terminals("quatex").values() if word.isalpha() and not others),
    *q.TRUTH_VALUES,
} - {_EXPECTATION}
# Names that are keywords before one sign only, each with that sign.
_CONTEXTUAL = (f"{_EXPECTATION}[", *(f"{name}=" for name in q.MODIFIERS))
_KINDS = {
    "COMMENT": Kind.COMMENT, "NUMBER": Kind.NUMBER, "STRING": Kind.STRING, "FORMAT": Kind.STRING,
    "RVAL": Kind.KEYWORD, "HASH": Kind.KEYWORD,
}  # fmt: skip
_STATEMENTS = {
    "eval": "eval E[ $1 ] ;",
    "eval parametric": "eval parametric(E[ $1 ], ${2:x}, ${3:1}, ${4:1}, ${5:10}) ;",
    "import": 'import "$1" ;',
}
_OPERANDS = {"if": "if $1 then $2 else $3 fi", "s.rval": 's.rval("$1")', "discard": ""}
_ENDS_OPERAND = ("NAME", "NUMBER", "STRING", "FORMAT", "RPAR", "RBRACE", "FI", "DISCARD")


def highlight_quatex(text: str) -> list[Highlight]:
    """The highlighted pieces, in order and without overlaps. Brackets and separators have none."""
    found = tokens(text)
    pieces = []
    for index, token in enumerate(found):
        following = str(found[index + 1]) if index + 1 < len(found) else ""
        if (kind := _kind(token, following)) is not None:
            start = extent(token)[0]
            lines = re.finditer(r"[^\n]+", token)
            pieces += [Highlight(start + line.start(), start + line.end(), kind) for line in lines]
    return pieces


def _kind(token: Token, following: str) -> Kind | None:
    if token.type in _KINDS:
        return _KINDS[token.type]
    if token in _KEYWORDS or token + following in _CONTEXTUAL:
        return Kind.KEYWORD
    if token.type != "NAME":
        return None if token.type == "STRAY" or token in "()[]{},;" else Kind.OPERATOR
    if token[0] == "$":
        return Kind.CONSTANT
    return Kind.FUNCTION if following == "(" else Kind.PARAMETER


def observed_term_at(text: str, offset: int) -> int | None:
    """Where the string of an `s.rval` starts, after its quote, if the offset is inside one."""
    found = re.search(r's\s*\.\s*rval\s*\(\s*f?"((?:[^"\\\n]|\\.)*)\Z', _line_before(text, offset))
    return offset - len(found[1]) if found else None


def complete_quatex(text: str, offset: int, program: q.Program) -> list[Completion]:
    """What may continue the text at the offset. `program` has the text and what it imports."""
    line = _line_before(text, offset)
    if (start := observed_term_at(text, offset)) is not None:
        known = q.BUILT_IN_OBSERVATIONS.items()
        options = [Completion(name, CompletionKind.VALUE, meaning) for name, meaning in known]
    elif named := re.search(r'\bmethod\s*=\s*"([\w-]*)\Z', line):
        start = offset - len(named[1])
        options = [Completion(name, CompletionKind.VALUE) for name in STATISTICAL_METHODS]
    else:
        word = re.search(r"(?:\bs\.)?[\w$]*\Z", line)
        start = offset - len(word[0]) if word else offset
        options = list(_options(text, start, program))
    return [
        option._replace(start=start, end=offset)
        for option in options
        if option.text.casefold().startswith(text[start:offset].casefold())
    ]


def _line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _keyword(word: str, snippet: str = "", detail: str = "") -> Completion:
    return Completion(word, CompletionKind.KEYWORD, detail, snippet)


def _options(text: str, start: int, program: q.Program) -> Iterator[Completion]:
    """Everything that can begin at `start`."""
    found = tokens(text)
    for token in found:
        begins, ends = extent(token)
        if begins < start < ends + (token.type == "COMMENT"):
            return
    around = [piece for piece in statements(found) if extent(piece[0])[0] < start]
    before = [token for token in around[-1] if extent(token)[1] <= start] if around else []
    if not before or before[-1].type == "SEMICOLON":
        yield from starmap(_keyword, _STATEMENTS.items())
    elif before[-1].type == "EVAL":
        yield _keyword(_EXPECTATION, "E[ $1 ]")
        yield _keyword("parametric", _STATEMENTS["eval parametric"][len("eval ") : -2])
    elif before[-1].type == "WITH":
        yield _keyword("delta", "delta = $1", "The radius of the interval.")
        yield _keyword("method", 'method = "$1"', "How the interval is computed.")
    elif before[-1].type in (*_ENDS_OPERAND, "RSQB"):
        yield from map(_keyword, _continuations(before))
    else:
        for function in program.functions:
            holes = (f"${{{n}:{name}}}" for n, name in enumerate(function.parameters, 1))
            name = function.name.text
            snippet = name.replace("$", "\\$") + f"({', '.join(holes)})"
            yield Completion(name, CompletionKind.FUNCTION, function.signature, snippet)
        if before[-1].type != "HASH":
            yield from (Completion(str(v), CompletionKind.VARIABLE) for v in _variables(around[-1]))
            constants = {str(token) for token in found if token[0] == "$" and token[1:]}
            yield from (Completion(name, CompletionKind.VALUE) for name in sorted(constants))
            yield from starmap(_keyword, _OPERANDS.items())


def _continuations(before: list[Token]) -> list[str]:
    """The keyword that the innermost open `if` waits for, or what may follow a whole query."""
    waiting: list[str] = []
    for token in before:
        if token.type == "IF":
            waiting.append("then")
        elif waiting and token == waiting[-1]:
            waiting[-1:] = {"then": ["else"], "else": ["fi"], "fi": []}[token]
    return waiting[-1:] or ["with"] * (before[0].type == "EVAL" and before[-1] in ("]", ")"))


def _variables(piece: list[Token]) -> list[Token]:
    """The parameters of a definition, or the variable of a parametric query."""
    if piece[0].type != "EVAL":
        return heading(piece)[1:]
    return [
        name
        for close, comma, name, after in zip(piece, piece[1:], piece[2:], piece[3:], strict=False)
        if (close, comma, name.type, after) == ("]", ",", "NAME", ",")
    ]


def definition_at(program: q.Program, file: str, position: Position) -> q.Function | Text | None:
    """The function that is named at the position, or the name that binds the variable there."""

    def covers(span: Span) -> bool:
        return span.file == file and span.covers(position)

    everything: list[q.Function | q.Query] = [*program.functions, *program.queries]
    for statement in everything:
        if not covers(statement.span):
            continue
        if isinstance(statement, q.Function):
            if covers(statement.name.span):
                return statement
            bound, parts = statement.parameters, [statement.body]
        else:
            bound = (statement.sweep.variable,) if statement.sweep else ()
            parts = [statement.body, statement.delta]
        for used in (e for part in parts if part for e in q.subexpressions(part) if covers(e.span)):
            if isinstance(used, q.FunctionCall):
                return next((f for f in program.functions if f.name == used.name), None)
            if isinstance(used, q.Identifier):
                return next((name for name in bound if name == used.name), None)
    return None
