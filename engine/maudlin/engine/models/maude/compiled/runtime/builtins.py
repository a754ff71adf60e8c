"""Applies a built-in operator to reduced arguments."""

from __future__ import annotations

from maudlin.engine.base.native.language import (
    Bytes,
    Longs,
    bits_of,
    external,
    float_of,
    stack_memory,
)
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    argument,
    bytes_of,
    compare_bytes,
    float_in,
    integer_of,
    node_at,
    reference_of,
    symbol_of,
)
from maudlin.engine.models.maude.compiled.runtime.numbers import (
    ASK_MAUDE,
    NOT_APPLICABLE,
    TOO_LARGE,
    UNDEFINED,
    Builtin,
    calculate,
    calculate_float,
    floating,
    gcd,
    in_range,
    integer,
)
from maudlin.engine.models.maude.compiled.runtime.records import Flag, Node, Symbol, Theory, Thread
from maudlin.engine.models.maude.compiled.runtime.strings import find, string, substring

EXACT_FLOATS = 1 << 53


def compute(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> int:
    """The result's node, NOT_APPLICABLE if only equations can apply, or ASK_MAUDE."""
    operation, first, last = symbol.builtin, Node(arguments[0]), Node(arguments[count - 1])
    if operation == Builtin.TRUTH_TABLE:
        return connective(symbol, first, last) if count <= 2 else NOT_APPLICABLE
    every, some = Flag.LEAF | Flag.INTEGER, 0
    for index in range(count):
        every, some = every & Node(arguments[index]).flags, some | Node(arguments[index]).flags
    if operation == Builtin.TO_FLOAT and symbol_of(first).builtin == Builtin.FRACTION:
        return fraction_as_float(thread, symbol, argument(first, 0), argument(first, 1))
    if some & Flag.DIGITS or (operation == Builtin.TO_FLOAT and not every):
        return ASK_MAUDE
    if every & Flag.INTEGER and operation <= Builtin.AT_LEAST:
        return on_integers(thread, symbol, arguments, count)
    if not every or operation < Builtin.LESS:
        return NOT_APPLICABLE
    if first.symbol != symbol.literal.identifier if symbol.literal else True:
        return ASK_MAUDE
    if operation >= Builtin.SUBSTRING or operation == Builtin.LENGTH or operation == Builtin.CODE:
        return on_string(thread, symbol, arguments)
    if last.symbol != first.symbol:
        return ASK_MAUDE
    if symbol_of(first).theory == Theory.FLOAT:
        a, b = float_in(first), float_in(last)
        if operation <= Builtin.AT_LEAST:
            return comparison(symbol, (a > b) - (a < b))
        return floating(thread, symbol, calculate_float(operation, a, b))
    if operation <= Builtin.AT_LEAST:
        return comparison(symbol, compare_bytes(first, last, 128))
    return string(thread, symbol, bytes_of(first), first.words[0], bytes_of(last), last.words[0])


def connective(symbol: Symbol, first: Node, last: Node) -> int:
    """Its `results` are false, true, and then its values for the four pairs of those."""
    table, left, right = symbol.results, reference_of(first), reference_of(last)
    if (left != table[0] and left != table[1]) or (right != table[0] and right != table[1]):
        return NOT_APPLICABLE
    return node_at(first, table[2 + 2 * (left == table[1]) + (right == table[1])])


def truth(symbol: Symbol, holds: bool) -> Node:
    return node_at(symbol, symbol.results[holds])


def comparison(symbol: Symbol, excess: int) -> Node:
    if symbol.builtin <= Builtin.AT_MOST:
        return truth(symbol, excess < 0 or (symbol.builtin == Builtin.AT_MOST and excess == 0))
    return truth(symbol, excess > 0 or (symbol.builtin == Builtin.AT_LEAST and excess == 0))


def on_integers(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> int:
    operation, a = symbol.builtin, integer_of(Node(arguments[0]))
    b = integer_of(Node(arguments[count - 1]))
    if a | b < 0 and not symbol.minus:
        return ASK_MAUDE
    if operation >= Builtin.LESS:
        return comparison(symbol, a - b)
    if operation < Builtin.ADD:
        return on_integer(thread, symbol, a)
    if operation == Builtin.DIVIDES:
        return truth(symbol, b % a == 0) if a else NOT_APPLICABLE
    if operation == Builtin.FRACTION:  # `construction` has cancelled it
        return arguments[0] if a and b == 1 else NOT_APPLICABLE
    for index in range(1, count):
        a = calculate(operation, a, integer_of(Node(arguments[index])))
        if a == UNDEFINED:
            return NOT_APPLICABLE
        if a == TOO_LARGE or not in_range(a):
            return ASK_MAUDE
    return integer(thread, symbol, a)


def on_integer(thread: Thread, symbol: Symbol, value: int) -> int:
    operation = symbol.builtin
    if operation == Builtin.SUCCESSOR:
        return integer(thread, symbol, value + 1) if value >= 0 else NOT_APPLICABLE
    if operation == Builtin.TO_FLOAT:
        return floating(thread, symbol, float(value)) if abs(value) < EXACT_FLOATS else ASK_MAUDE
    if operation == Builtin.CHARACTER:
        code = Bytes(stack_memory(1))
        code[0] = value
        return string(thread, symbol, code, 1, code, 0) if 0 <= value < 256 else NOT_APPLICABLE
    if operation == Builtin.COMPLEMENT:
        return integer(thread, symbol, ~value)
    return integer(thread, symbol, -value if operation == Builtin.NEGATE else abs(value))


def fraction_as_float(thread: Thread, symbol: Symbol, above: Node, below: Node) -> int:
    """Maude rounds towards zero."""
    if not (above.flags & Flag.INTEGER and integer_of(above) and is_natural(below)):
        return ASK_MAUDE
    if abs(integer_of(above)) >= EXACT_FLOATS or not 0 < integer_of(below) < EXACT_FLOATS:
        return ASK_MAUDE
    top, bottom = float(abs(integer_of(above))), float(integer_of(below))
    size = float_of(bits_of(top / bottom) - (fma(top / bottom, bottom, -top) > 0.0))
    return floating(thread, symbol, size if integer_of(above) > 0 else -size)


@external
def fma(x: float, y: float, z: float) -> float:
    raise NotImplementedError


def on_string(thread: Thread, symbol: Symbol, arguments: Longs) -> int:
    operation, text = symbol.builtin, Node(arguments[0])
    if operation == Builtin.LENGTH:
        return integer(thread, symbol, text.words[0])
    if operation == Builtin.CODE:
        return integer(thread, symbol, bytes_of(text)[0]) if text.words[0] == 1 else NOT_APPLICABLE
    second, third = Node(arguments[1]), Node(arguments[2])
    if not is_natural(third):
        return ASK_MAUDE
    if operation == Builtin.SUBSTRING:
        if not is_natural(second):
            return ASK_MAUDE
        return substring(thread, symbol, text, integer_of(second), integer_of(third))
    if second.symbol != text.symbol:
        return ASK_MAUDE
    place = find(text, second, integer_of(third), 1 if operation == Builtin.FIND else -1)
    return truth(symbol, False) if place < 0 else integer(thread, symbol, place)


def is_natural(node: Node) -> bool:
    return node.flags & Flag.INTEGER != 0 and integer_of(node) >= 0


def cancel(thread: Thread, symbol: Symbol, arguments: Longs) -> None:
    """Brings the arguments of a rational number to their lowest terms."""
    above, below = Node(arguments[0]), Node(arguments[1])
    if above.flags & Flag.INTEGER and integer_of(above) and is_natural(below) and integer_of(below):
        common = gcd(integer_of(above), integer_of(below))
        arguments[0] = integer(thread, symbol, integer_of(above) // common)
        arguments[1] = integer(thread, symbol, integer_of(below) // common)
