"""Evidence for the μ-calculus: the part of the model that the winning strategy visits."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from functools import partial

import numpy as np

from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.algorithms.graphs.sets import NONE, bits, members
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
    states, *moves = (array("i") for _ in range(4))
    states.frombytes(np.insert(members(others), 0, state).tobytes())
    for sources, edges in graph.edge_blocks(others | bits(graph.size, state)):
        sources, edges = sources[used[edges]], edges[used[edges]]
        columns = sources, edges - graph.offsets[sources], graph.targets[edges]
        for move, column in zip(moves, columns, strict=True):
            move.frombytes(column.astype(np.int32).tobytes())
    return Region(formula, value, states, *moves)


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
            later = structure.graph.successors(states, structure.edges_of(rules))
            if isinstance(formula, f.Diamond) == value:
                good = agrees(operand, later)
                later = _use(structure, used, states, rules, lambda _, targets: good[targets])
            else:
                _use(structure, used, states, rules)
            _visit(evaluation, used, operand, value, later)
        case f.Fixpoint():
            positions, game = evaluation.mu.solved(formula, value)
            visited = game.plays(members(states)).reshape(len(positions), -1)
            moves = game.strategy.reshape(len(positions), -1)
            for position, here, move in zip(positions, visited, moves, strict=True):
                if position.closed is not None:
                    _visit(evaluation, used, position.closed, value, agrees(position.closed, here))
                elif position.rules is not None:
                    chosen = partial(_is_move, move % structure.size)
                    picks = position.owner == value
                    _use(structure, used, here, position.rules, chosen if picks else None)


def _is_move(moves: Ids, sources: Ids, targets: Ids) -> Bits:
    return np.equal(moves[sources], targets)


def _use(
    structure: Structure,
    used: Bits,
    states: Bits,
    rules: f.RuleSet,
    suits: Callable[[Ids, Ids], Bits] | None = None,
) -> Bits:
    """Marks the rewrites by the rules from the states: all, or for each the first that `suits`.

    Gives the states that they lead to.
    """
    graph, allowed, reached = structure.graph, structure.edges_of(rules), structure.constant(False)
    for sources, edges in graph.edge_blocks(states):
        if allowed is not None:
            sources, edges = sources[allowed[edges]], edges[allowed[edges]]
        if suits is not None:
            suiting = suits(sources, graph.targets[edges])
            edges = edges[suiting][np.diff(sources[suiting], prepend=NONE) != 0]
        used[edges] = reached[graph.targets[edges]] = True
    return reached
