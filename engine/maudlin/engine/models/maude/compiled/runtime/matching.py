"""The parts of matching that are the same for every pattern.

Under an associative operator, a term of another operator is one element, and the identity is none.
The parts that these functions give are not reduced, and have only their declared sorts.
"""

from __future__ import annotations

from enum import IntEnum

from maudlin.engine.base.native.language import Longs, Record, Words
from maudlin.engine.models.maude.compiled.runtime.construction import (
    collapsed,
    element_count,
    multiset,
)
from maudlin.engine.models.maude.compiled.runtime.control import abandon, allocate, new_node, step
from maudlin.engine.models.maude.compiled.runtime.evaluation import with_least_sort
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    argument,
    equal,
    integer_of,
    reference_of,
    run_length,
)
from maudlin.engine.models.maude.compiled.runtime.numbers import integer
from maudlin.engine.models.maude.compiled.runtime.records import (
    Flag,
    Node,
    Symbol,
    Thread,
    WorkOutcome,
)


def element(symbol: Symbol, term: Node, index: int) -> Node:
    return argument(term, index) if term.symbol == symbol.identifier else term


def sorted_part(thread: Thread, symbol: Symbol, node: Node) -> Node:
    """The part, with the sort that memberships give it."""
    return with_least_sort(thread, symbol, node) if node.symbol == symbol.identifier else node


def remainder(thread: Thread, symbol: Symbol, term: Node, taken: Words, count: int) -> Node:
    """A multiset without the elements at the `taken` places."""
    return multiset(thread, symbol, term, taken, count, Longs(0), 0)


def difference(thread: Thread, symbol: Symbol, term: Node, part: Node) -> Node:
    """A multiset without the elements of `part`, or 0 if it lacks one."""
    count, wanted = element_count(symbol, term), element_count(symbol, part)
    node, size, found = new_node(thread, count), 0, 0
    for index in range(count):
        candidate = element(symbol, term, index)
        if found < wanted and equal(candidate, element(symbol, part, found)):
            found += 1
        else:
            node.words[size], size = reference_of(candidate), size + 1
    if found < wanted:
        return Node(0)
    return collapsed(symbol, node, size)


def segment(thread: Thread, symbol: Symbol, term: Node, start: int, stop: int) -> Node:
    node = new_node(thread, stop - start)
    for index in range(start, stop):
        node.words[index - start] = reference_of(element(symbol, term, index))
    return collapsed(symbol, node, stop - start)


def after_prefix(symbol: Symbol, term: Node, start: int, prefix: Node) -> int:
    """Where the list goes on if it has `prefix` at `start`, and otherwise -1."""
    length = element_count(symbol, prefix)
    if start + length > element_count(symbol, term):
        return -1
    for index in range(length):
        if not equal(element(symbol, term, start + index), element(symbol, prefix, index)):
            return -1
    return start + length


def unwrapped(thread: Thread, symbol: Symbol, term: Node, times: int) -> Node:
    """X, if the term is a successor, a negation or another iterated operator applied to X, or 0."""
    while times and term.symbol == symbol.identifier:
        if term.flags & Flag.DIGITS:
            abandon(thread, WorkOutcome.NEEDS_MAUDE)
        if term.flags & Flag.INTEGER:
            value = integer_of(term)
            if value < 0:
                return integer(thread, symbol, -value)
            return integer(thread, symbol, value - times) if value >= times else Node(0)
        term, times = argument(term, 0), times - 1
    return Node(0) if times else term


class Split(Record):
    """A way to divide a term in two. It lies on the stack of the generated code."""

    left: Node
    right: Node
    number: int  # of ways tried
    # For a multiset, by the first place of each element: how often `left` must have it, how often
    # more it may, and how often more it has now. Then the sum of those, and its last value.
    forced: Words
    optional: Words
    chosen: Words
    size: int
    last_size: int


class Greed(IntEnum):
    """What Maude gives a variable without trying anything else."""

    NONE = 0
    FIRST = 1
    ALL = 2


class Division(Record):
    """Which parts of a multiset a variable may take. Sets of sorts are bits, and -1 is all."""

    copies: int
    at_most_one: int
    allowed_sorts: int
    forced_sorts: int  # of the elements that nothing else can take
    # The greedy choice is the only one if there are so many elements, and all have these sorts.
    greed: int
    greedy_count: int
    greedy_sorts: int
    lone_element_first: int  # where the pattern collapses, Maude tries that before no element


def next_pair(symbol: Symbol, term: Node, split: Split) -> bool:
    """Finds the next two arguments that a binary operator takes to the term, by its axioms."""
    is_identity = equal(term, symbol.identity)
    while split.number < 5:
        way, split.number = split.number, split.number + 1
        if way < 2:
            if term.symbol == symbol.identifier:
                split.left, split.right = argument(term, way), argument(term, 1 - way)
                if not way or (symbol.commutative and not equal(split.left, split.right)):
                    return True
        elif way == 2 and symbol.left_identity:
            split.left, split.right = symbol.identity, term
            return True
        elif way == 3 and symbol.right_identity and not (is_identity and symbol.left_identity):
            split.left, split.right = term, symbol.identity
            return True
        elif way == 4 and symbol.idempotent and not is_identity:
            split.left = split.right = term
            return True
    return False


def next_subset(
    thread: Thread, symbol: Symbol, term: Node, division: Division, split: Split
) -> bool:
    """Finds the next `left` such that the multiset is some copies of it, and `right`.

    They come in the order of Maude's full matcher: by size, and then with early elements first.
    """
    step(thread)
    count = element_count(symbol, term)
    if not split.number:
        begin_subsets(thread, symbol, term, division, split)
    elif not advance_subset(split, count):
        return False
    split.number += 1
    left, right = new_node(thread, count), new_node(thread, count)
    left_size, right_size, index = 0, 0, 0
    while index < count:
        length, taken = run_length(term, index) if count > 1 else 1, split.chosen[index]
        if count == 1 and division.lone_element_first:
            taken = split.optional[index] - taken
        taken, word = taken + split.forced[index], reference_of(element(symbol, term, index))
        for _ in range(taken):
            left.words[left_size], left_size = word, left_size + 1
        for _ in range(length - division.copies * taken):
            right.words[right_size], right_size = word, right_size + 1
        index += length
    split.left = collapsed(symbol, left, left_size)
    split.right = collapsed(symbol, right, right_size)
    return True


def begin_subsets(
    thread: Thread, symbol: Symbol, term: Node, division: Division, split: Split
) -> None:
    count, present, total = element_count(symbol, term), 0, 0
    split.forced = Words(allocate(thread, 12 * count))
    split.optional, split.chosen = Words(split.forced + 4 * count), Words(split.forced + 8 * count)
    for index in range(3 * count):
        split.forced[index] = 0
    for index in range(count):
        present |= 1 << (element(symbol, term, index).sort & 63)
    fits = count >= division.greedy_count and not present & ~division.greedy_sorts
    greed, index = division.greed if fits else Greed.NONE, 0
    while index < count:
        length = run_length(term, index) if count > 1 else 1
        sort = 1 << (element(symbol, term, index).sort & 63)
        if greed:
            split.forced[index] = length if greed == Greed.ALL else index == 0
        elif sort & division.forced_sorts:
            split.forced[index] = length // division.copies
        elif sort & division.allowed_sorts:
            split.optional[index] = length // division.copies
        total, index = total + split.optional[index], index + length
    split.size, split.last_size = 0, min(total, 1) if division.at_most_one else total


def advance_subset(split: Split, count: int) -> bool:
    """Moves one choice to a later element and those before it to the front, or chooses one more."""
    freed, moved = 0, False
    for index in range(count):
        if freed and split.chosen[index] < split.optional[index]:
            split.chosen[index], freed, moved = split.chosen[index] + 1, freed - 1, True
            break
        split.chosen[index], freed = 0, freed + split.chosen[index]
    if not moved:
        if split.size == split.last_size:
            return False
        freed = split.size = split.size + 1
    for index in range(count):
        if freed:
            split.chosen[index] = min(freed, split.optional[index])
            freed -= split.chosen[index]
    return True
