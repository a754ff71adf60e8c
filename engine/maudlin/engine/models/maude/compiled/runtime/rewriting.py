"""Finding all the one-step rewrites of a term, at the positions that Maude tries."""

from __future__ import annotations

from maudlin.engine.base.native.language import Longs, Record, Words, size_of, stack_memory
from maudlin.engine.models.maude.compiled.runtime.construction import apply, splice
from maudlin.engine.models.maude.compiled.runtime.control import (
    abandon,
    allocate,
    new_node,
    run,
    step,
)
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    argument,
    equal,
    finish,
    node_at,
    reference_of,
    symbol_at,
    symbol_of,
)
from maudlin.engine.models.maude.compiled.runtime.records import (
    MAX_ARITY,
    TUPLE,
    Code,
    Flag,
    Node,
    RedexPosition,
    Theory,
    Thread,
    WorkOutcome,
)


class FoundRewrite(Record):
    key: int  # the rule, and then the target's hash
    target: Node
    bindings: Node  # a tuple of the values of chosen variables, or 0


def find_rewrites(thread: Thread, node: Node) -> None:
    """Adds the rewrites at and below the thread's position to those that it has found."""
    step(thread)
    symbol, before = symbol_of(node), thread.found
    if symbol.has_rules:
        code = Code(thread.rule_codes + size_of(Code) * node.symbol)
        run(thread, code if thread.rule_codes else symbol.rules, node, 0)
    position = RedexPosition(stack_memory(size_of(RedexPosition)))
    position.parent, position.above = node, thread.position
    for index in range(0 if node.flags & Flag.LEAF else node.size):
        if argument(node, index).flags & Flag.INERT or symbol.frozen >> min(index, MAX_ARITY) & 1:
            continue
        repeat = index and node.words[index] == node.words[index - 1]
        if not repeat or symbol.theory != Theory.MULTISET:
            position.index, thread.position = index, position
            find_rewrites(thread, argument(node, index))
    thread.position = position.above
    if thread.found == before:
        node.flags |= Flag.INERT


def rewritten(thread: Thread, rule: int, term: Node, bindings: Node) -> None:
    """Generated code calls this with what a rule makes of the term at the thread's position."""
    position = thread.position
    while position:
        term, position = replaced(thread, position.parent, position.index, term), position.above
    add_rewrite(thread, rule, term, bindings)


def add_rewrite(thread: Thread, rule: int, target: Node, bindings: Node) -> None:
    if thread.found >= thread.found_limit:
        abandon(thread, WorkOutcome.NEEDS_MAUDE)
    rewrite = FoundRewrite(thread.found)
    rewrite.key, rewrite.target, rewrite.bindings = rule << 32 | target.hash, target, bindings
    thread.found += size_of(FoundRewrite)


def replaced(thread: Thread, parent: Node, index: int, term: Node) -> Node:
    symbol = symbol_of(parent)
    if symbol.lazy >> min(index, MAX_ARITY) & 1:  # Maude would leave the new argument unreduced.
        abandon(thread, WorkOutcome.NEEDS_MAUDE)
    if symbol.theory == Theory.MULTISET and not symbol.builtin:
        taken, added = Words(stack_memory(4)), Longs(stack_memory(8))
        taken[0], added[0] = index, term
        return splice(thread, symbol, parent, taken, 1, added, 1)
    arguments = Longs(allocate(thread, 8 * parent.size))
    for place in range(parent.size):
        arguments[place] = argument(parent, place)
    arguments[index] = term
    return apply(thread, symbol, arguments, parent.size)


def reachable(thread: Thread, node: Node, constants: int, first_equation: int) -> Node:
    """The `Code` that gives the tuple of the distinct terms that an argument rewrites to, in any
    number of steps, for a rewrite condition."""
    position, rule_codes, base = thread.position, thread.rule_codes, thread.found
    thread.position, thread.rule_codes = RedexPosition(0), 0
    terms, count, expanded = new_node(thread, 4), 1, 0
    terms.words[0] = node.words[0]
    seen = index_of(thread, terms, count)
    while expanded < count:
        find_rewrites(thread, argument(terms, expanded))
        expanded += 1
        while thread.found > base:
            thread.found -= size_of(FoundRewrite)
            target = FoundRewrite(thread.found).target
            if count == terms.size:
                larger = new_node(thread, 2 * count)
                for index in range(count):
                    larger.words[index] = terms.words[index]
                terms, seen = larger, index_of(thread, larger, count)
            if enter(seen, 2 * terms.size, target):
                terms.words[count], count = reference_of(target), count + 1
    thread.position, thread.rule_codes, terms.size = position, rule_codes, count
    return finish(symbol_at(node, TUPLE), terms)


def index_of(thread: Thread, terms: Node, count: int) -> Words:
    """A hash set of a node's first arguments, with room for all that the node can have."""
    slots = Words(allocate(thread, 8 * terms.size))
    for index in range(2 * terms.size):
        slots[index] = 0
    for index in range(count):
        enter(slots, 2 * terms.size, argument(terms, index))
    return slots


def enter(slots: Words, capacity: int, term: Node) -> bool:
    """Whether the term is new to the set."""
    slot = term.hash & (capacity - 1)
    while slots[slot]:
        if equal(node_at(term, slots[slot]), term):
            return False
        slot = (slot + 1) & (capacity - 1)
    slots[slot] = reference_of(term)
    return True


def test_at_top(thread: Thread, node: Node, codes: int, first_equation: int) -> int:
    """The `Code` of a test that has one `Code` for each symbol."""
    return run(thread, Code(codes + size_of(Code) * node.symbol), node, 0)


def test_anywhere(thread: Thread, node: Node, codes: int, first_equation: int) -> int:
    """As `test_at_top`, but at every position, frozen or not."""
    step(thread)
    passed = test_at_top(thread, node, codes, 0)
    for index in range(0 if node.flags & Flag.LEAF else node.size):
        if not passed:
            passed = test_anywhere(thread, argument(node, index), codes, 0)
    return passed
