"""Highlighting, completion and definitions for QuaTEx. Offsets count code points."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lark import Token

from maudlin.grammar.quatex_syntax import tree as q
from maudlin.grammar.quatex_syntax.methods import STATISTICAL_METHODS
from maudlin.grammar.quatex_syntax.parser import extent, heading, statements, tokens
from maudlin.grammar.spans import Position, Span, Text

Kind = Literal[
    "keyword", "function", "parameter", "constant", "number", "string", "operator", "comment"
]

_KEYWORDS = (
    "if", "then", "else", "fi", "eval", "parametric", "with", "import", "discard", "true", "false"
)  # fmt: skip
_KINDS: dict[str, Kind] = {
    "COMMENT": "comment", "NUMBER": "number", "STRING": "string", "FORMAT": "string",
    "RVAL": "keyword", "HASH": "keyword",
}  # fmt: skip
_STATEMENTS = {
    "eval": "eval E[ $1 ] ;",
    "eval parametric": "eval parametric(E[ $1 ], ${2:x}, ${3:1}, ${4:1}, ${5:10}) ;",
    "import": 'import "$1" ;',
}
_OPERANDS = {"if": "if $1 then $2 else $3 fi", "s.rval": 's.rval("$1")', "discard": ""}
_ENDS_OPERAND = ("NAME", "NUMBER", "STRING", "FORMAT", "RPAR", "RBRACE", "FI", "DISCARD")


class Piece(NamedTuple):
    """A stretch of one line, and how to colour it."""

    start: int
    end: int
    kind: Kind


class Suggestion(NamedTuple):
    """`text` replaces `start` to `end`. `snippet`, if there is one, is in LSP's syntax."""

    text: str
    start: int
    end: int
    kind: Kind
    detail: str = ""
    snippet: str = ""


def highlight_quatex(text: str) -> list[Piece]:
    """In order, without overlaps. Brackets and separators are left out."""
    found = tokens(text)
    pieces = []
    for index, token in enumerate(found):
        following = str(found[index + 1]) if index + 1 < len(found) else ""
        if (kind := _kind(token, following)) is not None:
            start = extent(token)[0]
            lines = re.finditer(r"[^\n]+", token)
            pieces += [Piece(start + line.start(), start + line.end(), kind) for line in lines]
    return pieces


def _kind(token: Token, following: str) -> Kind | None:
    if token.type in _KINDS:
        return _KINDS[token.type]
    if token in _KEYWORDS or token + following in ("E[", "delta=", "method="):
        return "keyword"
    if token.type == "NAME":
        return "constant" if token[0] == "$" else "function" if following == "(" else "parameter"
    return None if token.type == "STRAY" or token in "()[]{},;" else "operator"


def observed_term_at(text: str, offset: int) -> int | None:
    """Where the string of an `s.rval` starts, after its quote, if the offset is inside one."""
    found = re.search(r's\s*\.\s*rval\s*\(\s*f?"((?:[^"\\\n]|\\.)*)\Z', _line_before(text, offset))
    return offset - len(found[1]) if found else None


def complete_quatex(text: str, offset: int, program: q.Program) -> list[Suggestion]:
    """What may continue the text at the offset. `program` has the text and what it imports."""
    line = _line_before(text, offset)
    options: list[tuple[Kind, str, str, str]]
    if (term := observed_term_at(text, offset)) is not None:
        start = term
        options = [("constant", *entry, "") for entry in q.BUILT_IN_OBSERVATIONS.items()]
    elif named := re.search(r'\bmethod\s*=\s*"([\w-]*)\Z', line):
        start = offset - len(named[1])
        options = [("constant", name, "", "") for name in STATISTICAL_METHODS]
    else:
        word = re.search(r"(?:\bs\.)?[\w$]*\Z", line)
        start = offset - len(word[0]) if word else offset
        options = list(_options(text, start, program))
    return [
        Suggestion(name, start, offset, kind, detail, snippet)
        for kind, name, detail, snippet in options
        if name.casefold().startswith(text[start:offset].casefold())
    ]


def _line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _options(text: str, start: int, program: q.Program) -> Iterator[tuple[Kind, str, str, str]]:
    """The kind, text, detail and snippet of each thing that can begin at `start`."""
    found = tokens(text)
    for token in found:
        begins, ends = extent(token)
        if begins < start < ends + (token.type == "COMMENT"):
            return
    around = [piece for piece in statements(found) if extent(piece[0])[0] < start]
    before = [token for token in around[-1] if extent(token)[1] <= start] if around else []
    if not before or before[-1].type == "SEMICOLON":
        yield from (("keyword", name, "", snippet) for name, snippet in _STATEMENTS.items())
    elif before[-1].type == "EVAL":
        yield "keyword", "E", "", "E[ $1 ]"
        yield "keyword", "parametric", "", _STATEMENTS["eval parametric"][len("eval ") : -2]
    elif before[-1].type == "WITH":
        yield "keyword", "delta", "The radius of the interval.", "delta = $1"
        yield "keyword", "method", "How the interval is computed.", 'method = "$1"'
    elif before[-1].type in (*_ENDS_OPERAND, "RSQB"):
        yield from (("keyword", word, "", "") for word in _continuations(before))
    else:
        for function in program.functions:
            holes = (f"${{{n}:{name}}}" for n, name in enumerate(function.parameters, 1))
            name = function.name.text
            snippet = name.replace("$", "\\$") + f"({', '.join(holes)})"
            yield "function", name, function.signature, snippet
        if before[-1].type != "HASH":
            yield from (("parameter", str(name), "", "") for name in _variables(around[-1]))
            constants = {str(token) for token in found if token[0] == "$" and token[1:]}
            yield from (("constant", name, "", "") for name in sorted(constants))
            yield from (("keyword", name, "", snippet) for name, snippet in _OPERANDS.items())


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
        return span.file == file and span.start <= position <= span.end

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
            if isinstance(used, q.Call):
                return next((f for f in program.functions if f.name == used.name), None)
            if isinstance(used, q.Name):
                return next((name for name in bound if name == used.name), None)
    return None
