"""Compiles the `.lark` files to tables.json, so that start-up need not import lark.

After a change to one, run `python -m maudlin.grammar.lark_tables.compile`. A test fails until then.
"""

from __future__ import annotations

import json
from typing import Any

from lark import Lark, Token
from lark.parsers.lalr_analysis import Shift

from maudlin.grammar.lark_tables.terminals import TABLES_PATH, grammar

GRAMMARS = ("commands", "formulas", "methods", "quatex")


def compile_tables() -> str:
    parser = Lark(grammar("formulas"), parser="lalr", start="formula", lexer="basic")
    tables = {
        "terminals": {name: _terminals(name) for name in GRAMMARS},
        "levels": _levels(parser),
        "states": _states(parser),
    }
    return json.dumps(tables, indent=1, ensure_ascii=False) + "\n"


def _terminals(name: str) -> dict[str, list[str]]:
    """Each terminal's alternatives in the order written: spellings, or regular expressions."""
    return {
        str(terminal): [
            literal[1:-1].replace("\\\\", "\\")
            if literal.type == "STRING"
            else literal[1 : literal.rindex("/")]
            for literal in tree.scan_values(lambda value: isinstance(value, Token))
        ]
        for terminal, (tree, _) in grammar(name).term_defs
        if tree is not None
    }


def _levels(parser: Lark) -> dict[str, tuple[int, bool]]:
    """Each operator's level and whether it is infix. The rules are written loosest first."""
    level = {str(rule[0]): index for index, rule in enumerate(grammar("formulas").rule_defs)}
    found = {}
    for rule in parser.rules:
        if rule.alias == "infix":
            found[str(rule.expansion[1].name)] = (level[rule.origin.name], True)
        elif rule.alias == "prefix":
            found[str(rule.expansion[0].name)] = (level[rule.expansion[1].name], False)
    return found


def _states(parser: Lark) -> list[dict[str, Any]]:
    """lark's LALR table. A number shifts to that state; `[SYMBOL, LENGTH, ALIAS]` reduces.

    Every state has at most one reduction, which stands under the key "" and applies to all other
    symbols. States are numbered breadth first, as lark's own numbers change from run to run.
    """
    table = parser.parser.parser.parser.parse_table
    order = [table.start_states["formula"]]
    states = []
    for state in order:
        row: dict[str, Any] = {}
        for symbol, (action, argument) in sorted(table.states[state].items()):
            if action is Shift:
                if argument not in order:
                    order.append(argument)
                row[symbol] = order.index(argument)
            else:
                reduction = [argument.origin.name, len(argument.expansion), argument.alias]
                assert row.setdefault("", reduction) == reduction
        states.append(row)
    return states


if __name__ == "__main__":
    compiled = compile_tables()
    with open(TABLES_PATH, "w", encoding="utf-8") as file:
        file.write(compiled)
