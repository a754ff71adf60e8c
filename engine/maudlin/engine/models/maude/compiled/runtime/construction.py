"""Building the normal form of an operator applied to reduced arguments, modulo its axioms."""

from __future__ import annotations

from maudlin.engine.base.native.language import Longs, Words, stack_memory
from maudlin.engine.models.maude.compiled.runtime.builtins import cancel, compute
from maudlin.engine.models.maude.compiled.runtime.control import abandon, new_node
from maudlin.engine.models.maude.compiled.runtime.evaluation import (
    evaluate,
    reduced,
)
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    argument,
    compare,
    equal,
    finish,
    node_at,
    reference_of,
)
from maudlin.engine.models.maude.compiled.runtime.numbers import ASK_MAUDE, Builtin
from maudlin.engine.models.maude.compiled.runtime.records import (
    Flag,
    Node,
    Symbol,
    Theory,
    Thread,
    WorkOutcome,
)


def apply(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> Node:
    """It may change the array of arguments."""
    if symbol.builtin:
        return apply_builtin(thread, symbol, arguments, count)
    if symbol.theory == Theory.FREE:
        return reduced(thread, symbol, free_node(thread, symbol, arguments, count))
    return reduced_part(thread, symbol, normalised(thread, symbol, arguments, count))


def apply1(thread: Thread, symbol: Symbol, a: int) -> Node:
    arguments = Longs(stack_memory(8))
    arguments[0] = a
    return apply(thread, symbol, arguments, 1)


def apply2(thread: Thread, symbol: Symbol, a: int, b: int) -> Node:
    arguments = Longs(stack_memory(16))
    arguments[0], arguments[1] = a, b
    return apply(thread, symbol, arguments, 2)


def apply3(thread: Thread, symbol: Symbol, a: int, b: int, c: int) -> Node:
    arguments = Longs(stack_memory(24))
    arguments[0], arguments[1], arguments[2] = a, b, c
    return apply(thread, symbol, arguments, 3)


def apply4(thread: Thread, symbol: Symbol, a: int, b: int, c: int, d: int) -> Node:
    arguments = Longs(stack_memory(32))
    arguments[0], arguments[1], arguments[2], arguments[3] = a, b, c, d
    return apply(thread, symbol, arguments, 4)


def reduced_part(thread: Thread, symbol: Symbol, node: Node) -> Node:
    """Reduces a node unless it has collapsed to an argument of the symbol or to its identity."""
    return reduced(thread, symbol, node) if node.symbol == symbol.identifier else node


def apply_builtin(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> Node:
    if symbol.builtin == Builtin.FRACTION:
        cancel(thread, symbol, arguments)
    result = compute(thread, symbol, arguments, count)
    if result > ASK_MAUDE:
        return Node(result)
    node = normalised(thread, symbol, arguments, count)
    if node.symbol != symbol.identifier:
        return node
    if symbol.theory == Theory.MULTISET:  # Maude adds up those of the operands that are numbers.
        numbers = 0
        for index in range(node.size):
            numbers += argument(node, index).flags & Flag.LEAF
        result |= numbers > 1
    return evaluate(thread, symbol, node, True) if result else reduced(thread, symbol, node)


def normalised(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> Node:
    if symbol.theory == Theory.MULTISET:
        return multiset(thread, symbol, symbol.identity, Words(0), 0, arguments, count)
    if symbol.theory == Theory.LIST:
        return concatenation(thread, symbol, arguments, count)
    if symbol.theory == Theory.BINARY:
        left, right = Node(arguments[0]), Node(arguments[1])
        if symbol.left_identity and equal(left, symbol.identity):
            return right
        if symbol.right_identity and equal(right, symbol.identity):
            return left
        if symbol.idempotent and equal(left, right):
            return left
        if symbol.commutative and compare(left, right) > 0:
            arguments[0], arguments[1] = right, left
    return free_node(thread, symbol, arguments, count)


def free_node(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> Node:
    node = new_node(thread, count)
    for index in range(count):
        node.words[index] = reference_of(Node(arguments[index]))
    return finish(symbol, node)


def element_count(symbol: Symbol, term: Node) -> int:
    """How many arguments a term comes to under an associative operator."""
    if term.symbol == symbol.identifier:
        return term.size
    return 0 if equal(term, symbol.identity) else 1


def collapsed(symbol: Symbol, node: Node, size: int) -> Node:
    """The term that the first `size` arguments of a new node make."""
    if size < 2:
        return argument(node, 0) if size else symbol.identity
    node.size = size
    return finish(symbol, node)


def concatenation(thread: Thread, symbol: Symbol, arguments: Longs, count: int) -> Node:
    size = 0
    for index in range(count):
        term = Node(arguments[index])
        size += term.size if term.symbol == symbol.identifier else 1
    node, size, kept = new_node(thread, size), 0, -1
    if symbol.left_identity != symbol.right_identity:  # The identity stays at the far end.
        kept = count - 1 if symbol.left_identity else 0
    for index in range(count):
        term = Node(arguments[index])
        if term.symbol == symbol.identifier:
            for place in range(term.size):
                node.words[size + place] = term.words[place]
            size += term.size
        elif not equal(term, symbol.identity) or index == kept:
            node.words[size], size = reference_of(term), size + 1
    if kept >= 0:
        for index in range(size):
            # Maude leaves one that flattening brings inside, and that is no normal form.
            inside = index < size - 1 if symbol.left_identity else index > 0
            if inside and equal(argument(node, index), symbol.identity):
                abandon(thread, WorkOutcome.NEEDS_MAUDE)
    return collapsed(symbol, node, size)


def multiset(
    thread: Thread,
    symbol: Symbol,
    base: Node,
    taken: Words,
    taken_count: int,
    arguments: Longs,
    count: int,
) -> Node:
    """The elements of `base` that are not at the `taken` places, and those of the arguments."""
    size = kept = element_count(symbol, base)
    for index in range(count):
        term = Node(arguments[index])
        size += term.size if term.symbol == symbol.identifier else 1
    node = new_node(thread, size)
    words, size = node.words, 0
    if base.symbol == symbol.identifier:
        for index in range(kept):
            words[index] = base.words[index]
        for index in range(taken_count):
            words[taken[index]] = 0
        for index in range(kept):
            word = words[index]
            words[size], size = word, size + (word != 0)
    elif kept > taken_count:
        words[0], size = reference_of(base), 1
    for index in range(count):
        term = Node(arguments[index])
        if term.symbol == symbol.identifier:
            size = merge(symbol, words, size, term)
        elif not equal(term, symbol.identity):
            size = insert(symbol, words, size, term)
    return collapsed(symbol, node, size)


def insert(symbol: Symbol, words: Words, size: int, element: Node) -> int:
    """Puts an element among sorted ones, and gives their new number."""
    low, high, word = 0, size, reference_of(element)
    while low < high:
        middle = low + high >> 1
        excess = compare(node_at(element, words[middle]), element)
        if not excess:
            if symbol.absorbed_sorts >> (element.sort & 63) & 1:
                return size
            low, high, word = middle, middle, words[middle]
        elif excess < 0:
            low = middle + 1
        else:
            high = middle
    for index in range(size, low, -1):
        words[index] = words[index - 1]
    words[low] = word
    return size + 1


def merge(symbol: Symbol, words: Words, size: int, other: Node) -> int:
    """Puts the elements of a multiset among sorted ones, and gives their new number."""
    if other.size * 4 <= size:
        for index in range(other.size):
            size = insert(symbol, words, size, argument(other, index))
        return size
    mine, theirs, total = size - 1, other.size - 1, size + other.size
    place, repeated, twin = total, 0, 0
    while theirs >= 0:
        word = other.words[theirs]
        excess = compare(node_at(other, words[mine]), node_at(other, word)) if mine >= 0 else -1
        place -= 1
        if excess >= 0:
            if not excess:
                repeated, twin = word, words[mine]
            words[place], mine = words[mine], mine - 1
        else:
            words[place], theirs = twin if word == repeated else word, theirs - 1
    if not repeated or not symbol.absorbed_sorts:
        return total
    size = 1
    for index in range(1, total):
        absorbed = symbol.absorbed_sorts >> (node_at(other, words[index]).sort & 63) & 1
        if words[index] != words[size - 1] or not absorbed:
            words[size], size = words[index], size + 1
    return size


def splice(
    thread: Thread,
    symbol: Symbol,
    base: Node,
    taken: Words,
    taken_count: int,
    arguments: Longs,
    count: int,
) -> Node:
    """The reduced `multiset`."""
    node = multiset(thread, symbol, base, taken, taken_count, arguments, count)
    return reduced_part(thread, symbol, node)
