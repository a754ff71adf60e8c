"""Evidence for the μ-calculus: the part of the model that the winning strategy visits."""

from __future__ import annotations

from array import array

import numpy as np

from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.algorithms.graphs.graph import Bits, Ids, Offsets
from maudlin.engine.algorithms.graphs.sets import NONE, bits, members
from maudlin.engine.base.kernels import Kernel
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.checking.temporal.evidence.kinds import Region
from maudlin.engine.checking.temporal.structure import Structure
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula


def region_of(evaluation: Evaluation, formula: Formula, value: bool, state: int) -> Region:
    """The formula must surely have this value in the state."""
    graph = evaluation.structure.graph
    used = np.zeros(len(graph.targets), dtype=np.bool_)
    _visit(evaluation, used, formula, value, bits(graph.size, state))
    others = graph.successors(evaluation.everywhere, used) & ~bits(graph.size, state)
    states = array("i", np.insert(members(others), 0, state).tobytes())
    moves = [array("i", [0]) * int(np.count_nonzero(used)) for _ in range(3)]
    columns = [np.frombuffer(move, dtype=np.int32) for move in moves]
    graph.run(_list_moves, used, np.zeros(1, dtype=np.int64), *columns)
    return Region(formula, value, states, *moves)


@Kernel
def _list_moves(
    offsets: Offsets, targets: Ids, first: int, last: int, used: Bits, count: Offsets,
    sources: Ids, choices: Ids, ends: Ids,
) -> None:  # fmt: skip
    move = count[0]
    for state in range(first, last):
        for edge in range(offsets[state], offsets[state + 1]):
            if used[edge]:
                sources[move], choices[move], ends[move] = (
                    state,
                    edge - offsets[state],
                    targets[edge],
                )
                move += 1
    count[0] = move


def _visit(evaluation: Evaluation, used: Bits, formula: Formula, value: bool, states: Bits) -> None:
    """Marks the edges that it takes to show the formula's value in all these states."""
    if not states.any() or not any(isinstance(one, f.Modality) for one in f.subformulas(formula)):
        return
    structure = evaluation.structure

    def agrees(operand: Formula, care: Bits) -> Bits:
        return care & np.equal(evaluation.sat(operand, care, value), value)

    match formula:
        case f.Not(operand):
            _visit(evaluation, used, operand, not value, states)
        case f.Implies() | f.Iff() | f.Xor():
            _visit(evaluation, used, definition(formula), value, states)
        case f.And(left, right) | f.Or(left, right):
            one_is_enough = isinstance(formula, f.Or) == value
            by_left = agrees(left, states) if one_is_enough else states
            _visit(evaluation, used, left, value, by_left)
            _visit(evaluation, used, right, value, states & ~by_left if one_is_enough else states)
        case f.Modality(operand, rules):
            graph, edges, moves = structure.graph, structure.edges_of(rules), None
            later = graph.successors(states, edges)
            if isinstance(formula, f.Diamond) == value:
                rewrites = graph if edges is None else graph.subgraph(edges)
                moves = rewrites.first_successors(states, agrees(operand, later))
                later = bits(graph.size, moves[moves != NONE])
            _use(structure, used, states, rules, moves)
            _visit(evaluation, used, operand, value, later)
        case f.Fixpoint():
            positions, game = evaluation.mu.solved(formula, value)
            visited = game.plays(members(states)).reshape(len(positions), -1)
            strategies = game.strategy.reshape(len(positions), -1)
            for position, here, move in zip(positions, visited, strategies, strict=True):
                if position.closed is not None:
                    _visit(evaluation, used, position.closed, value, agrees(position.closed, here))
                elif position.rules is not None:
                    moves = move % structure.size if position.owner == value else None
                    _use(structure, used, here, position.rules, moves)


def _use(
    structure: Structure, used: Bits, states: Bits, rules: f.RuleSet, moves: Ids | None = None
) -> None:
    """Marks the rewrites by the rules from the states: all, or for each the first to its move."""
    allowed, nothing = structure.edges_of(rules), np.empty(0, dtype=np.int32)
    structure.graph.run(
        _mark_moves, states, used[:0] if allowed is None else allowed,
        nothing if moves is None else moves, used,
    )  # fmt: skip


@Kernel
def _mark_moves(
    offsets: Offsets, targets: Ids, first: int, last: int,
    states: Bits, allowed: Bits, moves: Ids, used: Bits,
) -> None:  # fmt: skip
    for state in range(first, last):
        if states[state]:
            for edge in range(offsets[state], offsets[state + 1]):
                if len(allowed) == 0 or allowed[edge]:
                    if len(moves) == 0:
                        used[edge] = True
                    elif targets[edge] == moves[state]:
                        used[edge] = True
                        break
