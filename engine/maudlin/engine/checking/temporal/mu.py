"""The modal μ-calculus, through its model-checking game.

Each closed fixpoint is one game, whose vertices pair an open subformula with a state. Its closed
subformulas are evaluated first, so only true alternation costs more than linear time.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.formulas.paths import definition, negation
from maudlin.engine.algorithms.graphs.arenas import Arena, PositionMoves
from maudlin.engine.algorithms.graphs.games import Game
from maudlin.engine.algorithms.graphs.graph import Bits, Graph
from maudlin.engine.checking.temporal.evaluator import FormulaEvaluator
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError


@dataclass
class GamePosition:
    """An open subformula, with negations pushed inwards.

    Its `owner` moves to one of the `children`: in the same state or, if it has `rules`, after a
    rewrite. A connective may have one `closed` operand, which the owner can pick to end the play.
    """

    owner: bool
    children: list[int] = field(default_factory=list)
    rules: f.RuleSet | None = None
    closed: Formula | None = None
    priority: int | None = None


class SolvedGame(NamedTuple):
    """Vertex `i * size + s` of the game is `positions[i]` in state `s`. The fixpoint is first."""

    positions: list[GamePosition]
    game: Game


class MuCalculus:
    def __init__(self, evaluator: FormulaEvaluator) -> None:
        self._evaluator = evaluator
        self._structure = evaluator.structure
        self._solved: dict[tuple[Formula, bool], SolvedGame] = {}

    def modality(self, formula: f.Modality, care: Bits, sure: bool) -> Bits:
        """Where a closed modality holds."""
        graph, diamond = self._structure.graph, isinstance(formula, f.Diamond)
        edges = self._structure.edges_of(formula.rules)
        holds = self._evaluator.sat(formula.operand, graph.successors(care, edges), sure)
        found = graph.count_successors(holds == diamond, edges) > 0
        return np.where(self._structure.frontier, not sure, found == diamond)

    def fixpoint(self, formula: f.Fixpoint, sure: bool) -> Bits:
        return self.solved(formula, sure).game.winner[: self._structure.size]

    def solved(self, formula: f.Fixpoint, sure: bool) -> SolvedGame:
        key = formula, sure or self._evaluator.complete
        if key not in self._solved:
            positions: list[GamePosition] = []
            _add_position(positions, formula, True, {})
            with self._evaluator.stopwatch.stage("game") as stage:
                game = self._game(positions, sure)
                stage.handled(game.arena.size, 0)
            self._solved[key] = SolvedGame(positions, game)
        return self._solved[key]

    def _game(self, positions: list[GamePosition], sure: bool) -> Game:
        structure, model, size = self._structure, self._structure.graph, self._structure.size
        if len(positions) * size >= 2**31:
            raise MaudlinError("the game of this formula on this model is too large; split it")

        @cache
        def rewrites(rules: f.RuleSet) -> Graph:
            return model if (edges := structure.edges_of(rules)) is None else model.subgraph(edges)

        owners, moves = [], []
        for position in positions:
            if position.rules is not None:
                # At the frontier, the player who must be sure is stuck.
                owners.append(np.where(structure.frontier, sure, position.owner))
                moves.append(PositionMoves(position.children, rewrites(position.rules)))
                continue
            playing = everywhere = self._evaluator.everywhere
            if position.closed is not None:
                playing = self._evaluator.sat(position.closed, everywhere, sure) != position.owner
            # Where the closed operand wins for the owner, the other player is stuck.
            owners.append(playing == position.owner)
            moves.append(PositionMoves(position.children, playing))
        arena = Arena(moves, size, model.tick)
        lowest = min(one.priority for one in positions if one.priority is not None)
        priorities = np.array([one.priority or lowest for one in positions], dtype=np.int16)
        return Game(arena, np.concatenate(owners), np.repeat(priorities, size))


def _add_position(
    positions: list[GamePosition], formula: Formula, positive: bool, scope: Mapping[str, int]
) -> int:
    """Adds the positions of a formula, or of its negation, and gives the index of its own.

    Its fixpoints must be monotone, with no variable under a path operator.
    """
    match formula:
        case f.Not(operand):
            return _add_position(positions, operand, not positive, scope)
        case f.Implies():
            return _add_position(positions, definition(formula), positive, scope)
        case f.Variable(name):
            return scope[name]
    index = len(positions)
    position = GamePosition(owner=isinstance(formula, f.Or | f.Diamond) == positive)
    positions.append(position)
    if isinstance(formula, f.Fixpoint):
        scope = {**scope, formula.variable: index}
    elif isinstance(formula, f.Modality):
        position.rules = formula.rules
    for child in f.children(formula):
        if _free_variables(child):
            position.children.append(_add_position(positions, child, positive, scope))
        else:
            position.closed = child if positive else negation(child)
    if isinstance(formula, f.Fixpoint):
        inner = max((one.priority or 0 for one in positions[index + 1 :]), default=0) or 1
        is_least = isinstance(formula, f.Mu) == positive
        position.priority = inner + (inner % 2 != is_least)
    return index


def _free_variables(formula: Formula) -> set[str]:
    if isinstance(formula, f.Variable):
        return {formula.name}
    free = set[str]().union(*map(_free_variables, f.children(formula)))
    return free - {formula.variable} if isinstance(formula, f.Fixpoint) else free
