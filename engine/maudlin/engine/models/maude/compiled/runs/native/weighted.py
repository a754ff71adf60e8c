"""Draws a rewrite by its weight. Targets are taken in the order of their hashes.

The row of a state that recurs is kept with it in the store, until that is full.
"""

from __future__ import annotations

from typing import Annotated

from maudlin.engine.base.native.language import (
    INLINE,
    Longs,
    Record,
    Words,
    bits_of,
    float_of,
    size_of,
)
from maudlin.engine.models.maude.compiled.runs.native.lanes import (
    LaneTable,
    current_state,
    move_to,
    number_in,
)
from maudlin.engine.models.maude.compiled.runtime.control import abandon, allocate, new_node, run
from maudlin.engine.models.maude.compiled.runtime.jobs import found_at, sort_rewrites
from maudlin.engine.models.maude.compiled.runtime.nodes import (
    equal,
    is_scratch,
    reference_of,
)
from maudlin.engine.models.maude.compiled.runtime.records import Code, Node, Thread, WorkOutcome
from maudlin.engine.models.maude.compiled.runtime.rewriting import FoundRewrite, find_rewrites
from maudlin.engine.models.maude.compiled.runtime.store import stored, stored_state

SEEN_HASHES = 1 << 18
GROUP_BITS, GROUP_MASK = 16, 0xFFFF
SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-300, 1e300


class RuleGroup(Record):
    """Rules that weigh alike."""

    weight: float  # unless there is a `term`
    term: Code  # of the rule's bindings, or of the source, the target and the `label`
    label: Node
    is_fixed: int  # whether the weight is a probability
    targets: int  # in the state at hand


class Weighing(Record):
    lanes: LaneTable
    draws: Longs  # by place, the bits of a number from 0 to 1
    groups: Longs  # by rule, the index of its group
    first_group: int
    counts_once: int  # whether only the first rewrite of a group to a target counts
    shares: int  # whether a group's weight is divided among its targets
    seen: Words  # hashes of states
    # A kept row is its length and then a pair for each target: its node, and the bits of the sum
    # of the weights so far. The `link` of a stored state is the index of its row.
    rows: Longs
    rows_used: int
    rows_limit: int
    store_limit: int


class EdgeTable(Record):
    """The edges of a job's states, with the references of their labels and of their weights."""

    lanes: Annotated[LaneTable, INLINE]  # for its place in the job
    term: Code
    offsets: Longs
    targets: Words
    labels: Words
    results: Words


def group_at(weighing: Weighing, index: int) -> RuleGroup:
    return RuleGroup(weighing.first_group + size_of(RuleGroup) * index)


def draw_weighted(thread: Thread, node: Node, weighing: Weighing, unused: int) -> int:
    """The `Code` that gives a lane its next state."""
    lanes, slot = weighing.lanes, node.hash & (SEEN_HASHES - 1)
    state = current_state(lanes)
    has_room = weighing.rows_used < weighing.rows_limit
    keeps = weighing.seen[slot] == node.hash and has_room
    keeps = keeps and thread.heap.store_top < weighing.store_limit
    weighing.seen[slot] = node.hash
    if keeps and (is_scratch(node) or not node.link):
        require_quota(thread, 1)
        node = stored_state(thread, node)
    if not is_scratch(node) and node.link:
        row = Longs(weighing.rows + 8 * node.link)
    else:
        row = weighed_row(thread, weighing, node)
        if keeps and weighing.rows_used + 2 * row[0] < weighing.rows_limit:
            row = kept_row(thread, weighing, node, row)
    total = float_of(row[2 * row[0]]) if row[0] else 0.0
    point, chosen = float_of(weighing.draws[lanes.place]) * total, 1
    while chosen < row[0] and float_of(row[2 * chosen]) <= point:
        chosen += 1
    move_to(thread, lanes, state, Node(row[2 * chosen - 1]) if row[0] else node, total)
    return 0


def require_quota(thread: Thread, states: int) -> None:
    if thread.state_quota < states:
        abandon(thread, WorkOutcome.TABLE_FULL)


def kept_row(thread: Thread, weighing: Weighing, node: Node, row: Longs) -> Longs:
    require_quota(thread, row[0])
    kept = Longs(weighing.rows + 8 * weighing.rows_used)
    kept[0] = row[0]
    for index in range(1, 2 * row[0], 2):
        kept[index], kept[index + 1] = stored_state(thread, Node(row[index])), row[index + 1]
    node.link = weighing.rows_used
    weighing.rows_used += 1 + 2 * row[0]
    return kept


def weighed_row(thread: Thread, weighing: Weighing, node: Node) -> Longs:
    """The rewrites of positive weight, laid out as a kept row is."""
    find_rewrites(thread, node)
    count = counted_rewrites(thread, weighing)
    scale = share_of_weights(thread, weighing, count) if weighing.shares else 1.0
    row, length, total = Longs(allocate(thread, 8 + 16 * count)), 0, 0.0
    for index in range(count):
        rewrite = found_at(thread, index)
        group = group_at(weighing, rewrite.key & GROUP_MASK)
        weight = term_weight(thread, group, node, rewrite) if group.term else group.weight
        if weighing.shares:
            weight *= (1.0 if group.is_fixed else scale) / float(group.targets)
        if weight > 0.0:
            length, total = length + 1, total + weight
            row[2 * length - 1], row[2 * length] = rewrite.target, bits_of(total)
    row[0] = length
    return row


def counted_rewrites(thread: Thread, weighing: Weighing) -> int:
    """Sorts the rewrites by target and group, and keeps those that count."""
    count = (thread.found - thread.found_start) // size_of(FoundRewrite)
    for index in range(count):
        rewrite = found_at(thread, index)
        rewrite.key = rewrite.target.hash << GROUP_BITS | weighing.groups[rewrite.key >> 32]
    sort_rewrites(thread, count)
    if not weighing.counts_once:
        return count
    kept = min(count, 1)
    for index in range(1, count):
        rewrite, last = found_at(thread, index), found_at(thread, kept - 1)
        if rewrite.key != last.key or not equal(rewrite.target, last.target):
            following, kept = found_at(thread, kept), kept + 1
            following.key, following.target = rewrite.key, rewrite.target
    return kept


def share_of_weights(thread: Thread, weighing: Weighing, count: int) -> float:
    """Counts each group's targets. Gives the factor by which weights fill what is not fixed."""
    for index in range(count):
        group_at(weighing, found_at(thread, index).key & GROUP_MASK).targets = 0
    fixed, free, any_fixed = 0.0, 0.0, False
    for index in range(count):
        group = group_at(weighing, found_at(thread, index).key & GROUP_MASK)
        if group.is_fixed and not group.targets:
            fixed, any_fixed = fixed + group.weight, True
        elif not group.targets:
            free += group.weight
        group.targets += 1
    if any_fixed and free > 0.0 and fixed > 0.999999:  # Rounding would decide what is left.
        abandon(thread, WorkOutcome.NEEDS_MAUDE)
    return (1.0 - fixed) / free if any_fixed and free > 0.0 else 1.0


def term_weight(thread: Thread, group: RuleGroup, source: Node, rewrite: FoundRewrite) -> float:
    values = rewrite.bindings
    if group.label:
        values = edge_tuple(thread, source, reference_of(rewrite.target), reference_of(group.label))
    weight = number_in(Node(run(thread, group.term, source, values)))
    if weight != 0.0 and not SMALLEST_WEIGHT <= weight <= LARGEST_WEIGHT:
        abandon(thread, WorkOutcome.NEEDS_MAUDE)
    return weight


def edge_tuple(thread: Thread, source: Node, target: int, label: int) -> Node:
    values = new_node(thread, 3)
    values.words[0], values.words[1], values.words[2] = reference_of(source), target, label
    return values


def weigh_edges(thread: Thread, node: Node, edges: EdgeTable, unused: int) -> int:
    """The `Code` that evaluates the `term` for each edge of a state."""
    current_state(edges.lanes)
    for edge in range(edges.offsets[edges.lanes.place], edges.offsets[edges.lanes.place + 1]):
        values = edge_tuple(
            thread, node, thread.heap.roots[edges.targets[edge]], edges.labels[edge]
        )
        result = Node(run(thread, edges.term, node, values))
        edges.results[edge] = reference_of(stored(thread, result))
    return 0
