"""Applying equations and memberships at the top of a term whose arguments are reduced.

Each thread remembers results by term, whether or not the operator is declared `memo`.
"""

from __future__ import annotations

from maudlin.engine.base.native.language import U32, Record, size_of, stack_memory
from maudlin.engine.models.maude.compiled.runtime.control import abandon, ask, run, step
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    equal,
    is_scratch,
    node_at,
    reference_of,
    symbol_of,
)
from maudlin.engine.models.maude.compiled.runtime.records import (
    ENDLESS,
    HostRequest,
    Node,
    Symbol,
    Thread,
    WorkOutcome,
)
from maudlin.engine.models.maude.compiled.runtime.store import stored

MEMO_ENTRIES = 1 << 16
STACK_MARGIN = 1 << 14


class MemoEntry(Record):
    hash: U32
    epoch: U32  # of the scratch space that it refers to, or 0 if both nodes are stored
    term: U32
    result: U32


def evaluate(thread: Thread, symbol: Symbol, node: Node, by_maude: bool) -> Node:
    """The normal form, with its least sort."""
    entry = MemoEntry(thread.memo + size_of(MemoEntry) * (node.hash & (MEMO_ENTRIES - 1)))
    valid = entry.hash == node.hash and (entry.epoch == thread.epoch or not entry.epoch)
    if valid and entry.term and equal(node_at(node, entry.term), node):
        return node_at(node, entry.result)
    if stack_memory(8) < thread.stack_limit + STACK_MARGIN:
        symbol.credit = ENDLESS
    step(thread)
    if thread.speculation:
        spend_fuel(thread)
    result = Node(0)
    if by_maude:
        result = Node(ask(thread, HostRequest.REDUCE, stored(thread, node), 0))
    elif symbol.has_equations:
        result = Node(run(thread, symbol.equations, node, 0))
        if thread.auditing and result and not thread.speculation:
            audit_later_equations(thread, node, result)
    if not result:
        result = with_least_sort(thread, symbol, node)
    if is_scratch(node) and node.link:
        node = node_at(node, node.link)
    entry.hash, entry.term, entry.result = node.hash, reference_of(node), reference_of(result)
    entry.epoch = 0
    if is_scratch(node) or is_scratch(result):
        entry.epoch, thread.pinned = thread.epoch, thread.top
    return result


def reduced(thread: Thread, symbol: Symbol, node: Node) -> Node:
    """`evaluate`, or nothing for a constructor."""
    if symbol.has_equations or symbol.has_memberships:
        return evaluate(thread, symbol, node, False)
    return node


def constant_value(thread: Thread, symbol: Symbol) -> Node:
    if not symbol.value:
        symbol.value = stored(thread, reduced(thread, symbol, symbol.constant))
    return symbol.value


def with_least_sort(thread: Thread, symbol: Symbol, node: Node) -> Node:
    """Applies memberships. Their code lowers the node's sort by one of them, if it can."""
    while symbol.has_memberships and run(thread, symbol.memberships, node, 0):
        step(thread)
    return node


def reduce_in_maude(thread: Thread, node: Node, constants: int, first_equation: int) -> Node:
    """The `Code` of equations that are not compiled."""
    if first_equation:
        return Node(0)
    thread.fired = 0
    # Maude might never end a reduction that it would not have begun itself.
    answer = ask(thread, HostRequest.REDUCE, stored(thread, node), thread.speculation)
    return Node(answer)


def sort_in_maude(thread: Thread, node: Node, constants: int, first_equation: int) -> int:
    """The `Code` of memberships that are not compiled."""
    node.sort = ask(thread, HostRequest.SORT, stored(thread, node), 0) - 1
    return 0


def speculate(thread: Thread, node: Node) -> None:
    """Begins work that Maude may not do. The caller lowers `speculation` when it ends."""
    if not thread.speculation:
        thread.speculating_for = symbol_of(node)
    thread.speculation += 1
    spend_fuel(thread)


def spend_fuel(thread: Thread) -> None:
    thread.fuel -= 1
    if thread.fuel <= 0:
        abandon(thread, WorkOutcome.RETRY)


def report(thread: Thread, node: Node, equation: int, is_overlap: bool) -> None:
    if thread.auditing:
        ask(thread, HostRequest.REPORT, node.symbol, 2 * equation + is_overlap)


def audit_later_equations(thread: Thread, node: Node, result: Node) -> None:
    """Reports the equation that gave the result if a later one gives another."""
    fired = thread.fired
    speculate(thread, node)
    other = Node(run(thread, symbol_of(node).equations, node, fired + 1))
    thread.speculation -= 1
    if other and not equal(other, result):
        report(thread, node, fired, True)
