"""Work on a batch of states, which any number of threads share.

The result does not depend on the threads: a row is sorted by rule and by the target's term, and
one thread then numbers the new states in the order of the rows.
"""

from __future__ import annotations

from maudlin.engine.base.native.language import (
    Bytes,
    Longs,
    Record,
    Shorts,
    Words,
    call,
    fetch_and_add,
    prefetch,
    size_of,
    stack_memory,
)
from maudlin.engine.models.maude.compiled.runtime.control import (
    JUMP_BUFFER_BYTES,
    _setjmp,
    run,
    step,
)
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    compare,
    finish,
    finish_leaf,
    node_at,
    reference_of,
)
from maudlin.engine.models.maude.compiled.runtime.records import (
    WORD_MASK,
    Code,
    Heap,
    Node,
    RedexPosition,
    Symbol,
    Thread,
    WorkOutcome,
)
from maudlin.engine.models.maude.compiled.runtime.rewriting import FoundRewrite, find_rewrites
from maudlin.engine.models.maude.compiled.runtime.store import home_slot, stored, stored_state

# Scratch space that the memo table holds on to is given up when it is this large.
PINNED_BYTES = 8 << 20
# The evaluations that alternative matches may take in one state, and the price of exceeding that.
FUEL, OVERDRAFT = 4000, 32
# The words of an edge in a finished row: its target's reference, its rule and its bindings.
EDGE_WORDS = 3


class Job(Record):
    next: int  # the first place that no thread has taken
    count: int
    stride: int  # how many places a thread takes at a time
    states: Words
    # What to evaluate in each state. A result with the symbol `ignored` is given as 0.
    # With no query, the states are expanded.
    query: Code
    ignored: int
    rule_codes: int
    # For each state, its `WorkOutcome`; its value's reference or its row's length; and its row.
    outcomes: Bytes
    values: Words
    rows: Longs


def work(thread: Thread, job: Job) -> None:
    """Takes waiting states until none is left, or until the thread needs more room."""
    thread.stack_limit = stack_memory(8) - thread.stack_bytes
    while True:
        first = fetch_and_add(job, job.stride)
        if first >= job.count:
            return
        for place in range(first, min(first + job.stride, job.count)):
            if job.outcomes[place] == WorkOutcome.WAITING and not work_on(thread, job, place):
                return


def work_on(thread: Thread, job: Job, place: int) -> bool:
    """Whether the thread can go on afterwards."""
    if thread.term_quota < 0 or thread.edges > thread.edges_limit:
        return False
    auditing = thread.auditing
    outcome = attempt(thread, job, place, FUEL)
    if outcome == WorkOutcome.RETRY and auditing:
        thread.auditing = 0
        outcome = attempt(thread, job, place, FUEL)
    if outcome == WorkOutcome.RETRY:
        thread.speculating_for.credit -= OVERDRAFT
        outcome = attempt(thread, job, place, 0)
    job.outcomes[place], thread.auditing = outcome, auditing
    return outcome <= WorkOutcome.NEEDS_MAUDE


def attempt(thread: Thread, job: Job, place: int, fuel: int) -> int:
    if thread.pinned - thread.start > PINNED_BYTES:
        thread.pinned, thread.epoch = thread.start, thread.epoch + 1
    thread.top, thread.found, thread.position = thread.pinned, thread.found_start, RedexPosition(0)
    thread.speculation, thread.fuel, thread.rule_codes = 0, fuel, job.rule_codes
    thread.exit = stack_memory(JUMP_BUFFER_BYTES)
    thread.allocated -= thread.top
    outcome = _setjmp(thread.exit) & WORD_MASK
    if not outcome:
        outcome = perform(thread, job, place)
    thread.allocated += thread.top
    return outcome


def perform(thread: Thread, job: Job, place: int) -> int:
    heap = thread.heap
    state = node_at(heap, heap.roots[job.states[place]])
    if place + 2 < job.count:
        prefetch(node_at(heap, heap.roots[job.states[place + 2]]))
    if not job.query:
        find_rewrites(thread, state)
        return finish_row(thread, job, place)
    step(thread)
    value = Node(run(thread, job.query, state, 0))
    kept = value and value.symbol != job.ignored
    job.values[place] = reference_of(stored(thread, value)) if kept else 0
    return WorkOutcome.DONE


def found_at(thread: Thread, index: int) -> FoundRewrite:
    return FoundRewrite(thread.found_start + index * size_of(FoundRewrite))


def finish_row(thread: Thread, job: Job, place: int) -> int:
    """Makes the rewrites that the thread has found the row of a state."""
    count, table = (thread.found - thread.found_start) // size_of(FoundRewrite), thread.heap.states
    if count > thread.state_quota:
        return WorkOutcome.TABLE_FULL
    for index in range(count):
        prefetch(table.entries + 8 * home_slot(table, found_at(thread, index).key & WORD_MASK))
    sort_rewrites(thread, count)
    if thread.heap.reduction.function:
        call(thread.heap.reduction.function, thread, thread.heap.reduction.constants, count)
    for index in range(count):
        entry = table.entries[home_slot(table, found_at(thread, index).key & WORD_MASK)]
        prefetch(node_at(table, entry & WORD_MASK))
    row = thread.edges
    for index in range(count):
        rewrite, edge = found_at(thread, index), Words(row + 4 * EDGE_WORDS * index)
        edge[0], edge[1] = reference_of(stored_state(thread, rewrite.target)), rewrite.key >> 32
        edge[2] = reference_of(stored(thread, rewrite.bindings)) if rewrite.bindings else 0
    thread.edges = Words(row + 4 * EDGE_WORDS * count)
    job.rows[place], job.values[place] = row, count
    return WorkOutcome.DONE


def sort_rewrites(thread: Thread, count: int) -> None:
    """Shell's sort. Rewrites with one rule and one target go by their bindings."""
    gap = 1
    while gap * 9 < count:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, count):
            while index >= gap and precedes(found_at(thread, index), found_at(thread, index - gap)):
                a, b = found_at(thread, index), found_at(thread, index - gap)
                a.key, a.target, b.key, b.target = b.key, b.target, a.key, a.target
                a.bindings, b.bindings, index = b.bindings, a.bindings, index - gap
        gap //= 3


def precedes(a: FoundRewrite, b: FoundRewrite) -> bool:
    if a.key != b.key:
        return a.key < b.key
    excess = compare(a.target, b.target)
    return excess < 0 if excess or not a.bindings else compare(a.bindings, b.bindings) < 0


def state_number(heap: Heap, state: Node) -> int:
    """The number of a stored state, which it gets now if it has none."""
    if not state.link:
        heap.roots[heap.state_count] = reference_of(state)
        heap.state_count += 1
        state.link = heap.state_count
    return state.link - 1


def number_rows(heap: Heap, job: Job, count: int, max_states: int) -> int:
    """Numbers the targets of the first rows, up to one that takes the states past the limit.

    Gives how many rows it took.
    """
    for place in range(count):
        number_row(heap, job, place)
        if heap.state_count > max_states:
            return place + 1
    return count


def number_row(heap: Heap, job: Job, place: int) -> None:
    """Replaces the references of the targets by their numbers, and keeps the rules."""
    row, rules = Words(job.rows[place]), Shorts(heap.edge_rules + 2 * heap.edge_count)
    heap.first_edges[job.states[place]] = heap.edge_count
    heap.edge_count += job.values[place]
    for index in range(job.values[place]):
        edge = Words(row + 4 * EDGE_WORDS * index)
        edge[0], rules[index] = state_number(heap, node_at(heap, edge[0])), edge[1]


def work_on_one(thread: Thread, job: Job, state: int, query: Code, ignored: int) -> int:
    """A whole job for one state. Gives its value or its numbered row's length, or else -1."""
    job.count, job.query, job.ignored, job.rule_codes = 1, query, ignored, 0
    job.states[0], thread.edges = state, Words(thread.found_limit)
    thread.stack_limit = stack_memory(8) - thread.stack_bytes
    if not work_on(thread, job, 0) or job.outcomes[0] != WorkOutcome.DONE:
        return -1
    if not query:
        number_row(thread.heap, job, 0)
    return job.values[0]


def work_onwards(thread: Thread, job: Job, max_states: int, max_width: int) -> int:
    """Expands and numbers states in turn while few are waiting, with those that it discovers.

    Gives how many it has done. This is for graphs too narrow to be worth a job for each level.
    """
    heap = thread.heap
    thread.stack_limit = stack_memory(8) - thread.stack_bytes
    for place in range(job.count):
        waiting = heap.state_count - job.states[place]
        if not 0 < waiting <= max_width or heap.state_count > max_states:
            return place
        if not work_on(thread, job, place) or job.outcomes[place] != WorkOutcome.DONE:
            return place
        number_row(heap, job, place)
    return job.count


def gather_edges(job: Job, count: int, word: int, gathered: Words) -> None:
    """Lays one word of each edge of the first rows end to end."""
    edge = 0
    for place in range(count):
        row = Words(job.rows[place])
        for index in range(job.values[place]):
            gathered[edge + index] = row[EDGE_WORDS * index + word]
        edge += job.values[place]


def store_node(thread: Thread, symbol: Symbol, node: Node, flags: int, sort: int) -> Node:
    """The stored copy of a node whose size and words Python has written.

    It gets the sort, unless that is negative.
    """
    node.link = 0
    node = finish_leaf(symbol, node, flags, sort) if flags else finish(symbol, node)
    node = stored(thread, node)
    if sort >= 0:
        node.sort = sort
    return node
