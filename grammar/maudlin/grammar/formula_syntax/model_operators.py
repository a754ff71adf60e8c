"""Leaves the grouping to Maude where a model has its own operators on formulas.

With `op _implies_ : Formula Formula -> Formula`, the text `q implies r` is an atom. Whether that
is how `p /\\ q implies r` groups depends on a precedence that only Maude knows.
"""

from __future__ import annotations

from itertools import islice

from maudlin.grammar.brackets import outside_brackets
from maudlin.grammar.formula_syntax.lexemes import Lexeme
from maudlin.grammar.formula_syntax.operators import CONSTANTS, EXPANSIONS, OPERATORS
from maudlin.grammar.formula_syntax.tokenizer import Oracle
from maudlin.grammar.spans import Locator, MaudlinError

# Between Maude's tokens, outside brackets.
_GAP = r"\s+|(?<=[^\s(])(?=\()|(?<=\))(?=[^\s()])"
_MAX_GAPS = 16
_LTL = OPERATORS.keys() - {
    "FOR_ALL", "EXISTS", "DIAMOND", "BOX", "MU", "NU", "PROBABILITY", "XOR", "STRONG_RELEASE",
    *EXPANSIONS,
}  # fmt: skip


def defer_to_maude(lexemes: list[Lexeme], locator: Locator, declares: Oracle) -> list[Lexeme]:
    """The tokens, with one atom for each bracket's contents that Maude must group."""
    text = locator.source.text
    result: list[Lexeme] = []
    starts = [0]  # in `result`, of the contents of each open bracket
    open_atoms: dict[int, Lexeme] = {}  # by depth
    edge = Lexeme("CLOSE", len(text), len(text))
    for index, lexeme in enumerate([*lexemes, edge]):
        if lexeme.kind == "CLOSE":
            open_atom = open_atoms.pop(len(starts), None)
            first = starts.pop()
            if open_atom:
                whole = Lexeme("ATOM", result[first].start, result[-1].end)
                in_ltl = all(_in_ltl_module(token, text) for token in result[first:])
                if not in_ltl and not declares(text[whole.start : whole.end]):
                    raise _unclear(open_atom, locator)
                result[first:] = [whole]
        elif lexeme.kind == "OPEN":
            starts.append(len(result) + 1)
        elif lexeme.kind == "ATOM" and not lexeme.margin:
            before = index > 0 and lexemes[index - 1].kind in OPERATORS.keys() - EXPANSIONS
            after = index + 1 < len(lexemes) and lexemes[index + 1].kind in OPERATORS
            if _is_open(text[lexeme.start : lexeme.end], before, after, declares):
                open_atoms.setdefault(len(starts), lexeme)
        result.append(lexeme)
    return result[:-1]


def _in_ltl_module(token: Lexeme, text: str) -> bool:
    if token.kind not in OPERATORS:
        return not token.margin
    return (
        token.kind in _LTL and text[token.start : token.end] == OPERATORS[token.kind].spellings[0]
    )


def _is_open(atom: str, before: bool, after: bool, declares: Oracle) -> bool:
    """Whether the atom takes any formula at an end that has one of our operators beside it."""
    formula = CONSTANTS["TRUE"][0]
    gaps = (match.start() for match, outside in outside_brackets(_GAP, atom) if outside)
    return any(
        (before and atom[gap] != "(" and declares(f"{formula} {atom[gap:].lstrip()}"))
        or (after and declares(f"{atom[:gap]} {formula}"))
        for gap in islice(gaps, _MAX_GAPS)
    )


def _unclear(atom: Lexeme, locator: Locator) -> MaudlinError:
    text = locator.slice(atom.start, atom.end)
    return MaudlinError(
        f"`{text}` applies an operator of the model to formulas: put it in parentheses, with"
        " all that its operands should take in",
        text.span,
        (f"({text})",),
    )
