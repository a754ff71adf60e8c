"""Guided depth-first exploration, which finds deep answers in models too large to finish.

These searches decide nothing. They only add states for the next evaluation to see.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import count
from random import Random

from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.formulas.paths import (
    FOREVER,
    Both,
    Either,
    Now,
    Path,
    PathUntil,
    both,
    normal,
)
from maudlin.engine.checking.temporal.fairness.assumptions import own_conditions
from maudlin.engine.checking.temporal.state_tests import TestedTransition, tested_transitions
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula

# A depth-first search tries at most this many transitions of each state of its tableau.
WIDTH = 32


def guiding_tableau(formula: Formula) -> Tableau:
    """It accepts the paths that would help to settle the state formula."""
    goals = _goals(formula, (False, True))
    return Tableau(reduce(Either, goals) if goals else FOREVER, WIDTH)


class GuidedSearches:
    """Depth-first searches for a path that would settle a formula, guided by its tableau.

    A search can get lost in a large part of the model that holds no such path, so several take
    turns: by the first rewrite, by the last, at random with fresh starts, and one that puts
    eventualities off for as long as it can.
    """

    def __init__(self, space: StateSpace, formula: Formula) -> None:
        tableau = guiding_tableau(formula)
        moves, random = tested_transitions(space, tableau), Random(0)

        def late_moves(phase: int) -> list[TestedTransition]:
            return sorted(moves(phase), key=lambda move: move.target == Tableau.SINK)[::-1]

        def rotated(state: int) -> list[int]:
            targets = space.successors(state)
            turn = int(random.random() * len(targets))
            return targets[turn:] + targets[:turn]

        search = partial(_depth_first, space, tableau.sets)
        self._first = search(moves, space.successors)
        self._last = search(moves, lambda state: space.successors(state)[::-1])
        self._late = search(late_moves, space.successors)
        # Each random search has two turns.
        self._random = (one for _ in count() for one in [search(moves, rotated)] * 2)

    def advance(self, work: int) -> Iterator[None]:
        """Each search does a share of the work, and pauses when it first sees such a path."""
        shares = (self._first, 4), (self._last, 2), (next(self._random), 3), (self._late, 1)
        for search, quarters in shares:
            share, paused = work * quarters // 4, False
            for cost in search:
                if not cost and not paused:
                    paused = True
                    yield
                share -= cost
                if share <= 0:
                    break


def _depth_first(
    space: StateSpace,
    sets: int,
    moves: Callable[[int], list[TestedTransition]],
    successors: Callable[[int], list[int]],
) -> Iterator[int]:
    """Yields the work of each step, or 0 when it has seen an accepting run or everything."""
    depth_of: dict[int, int] = {}  # 0 once a node has left the stack
    # With each node, the depth at which each mark was last met, and its untried transitions.
    stack: list[tuple[int, tuple[int, ...], list[TestedTransition]]] = []
    # For each node on the stack, and one before them: the transition being tried, and its targets.
    trials = [(Tableau.INITIAL, (0,) * sets, iter(space.explorer.initial))]
    while trials:
        phase, met, targets = trials[-1]
        # An edge back to a node above this depth closes a cycle with every mark.
        accepting_above = min(met) if met else len(trials)
        for state in targets:
            depth = depth_of.get(node := phase << 32 | state)
            if depth is None:
                stack.append((node, met, moves(phase)[::-1]))
                trials.append((phase, met, iter(())))
                depth_of[node] = len(stack)
                break
            if 0 < depth < accepting_above:
                yield 0
        else:
            if not stack:
                break
            node, met, untried = stack[-1]
            if not untried:
                depth_of[node] = 0
                del stack[-1], trials[-1]
                continue
            space.budget.tick()
            state, (test, phase, marks) = node & 0xFFFFFFFF, untried.pop()
            if not test(state):
                yield 1
            elif phase == Tableau.SINK:
                yield 0
            else:
                following = successors(state) or [state]
                if marks:
                    met = tuple(len(trials) if marks >> i & 1 else at for i, at in enumerate(met))
                trials[-1] = phase, met, iter(following)
                yield 1 + len(following)
    yield 0


def _goals(formula: Formula, values: tuple[bool, ...]) -> list[Path]:
    """Path formulas whose witnesses would help to show that the formula has one of the values."""
    opposites = tuple(not value for value in values)
    match formula:
        case f.Not(operand):
            return _goals(operand, opposites)
        case f.And(left, right) | f.Or(left, right):
            return _goals(left, values) + _goals(right, values)
        case f.Implies(left, right):
            return _goals(left, opposites) + _goals(right, values)
        case f.Iff(left, right) | f.Xor(left, right):
            return _goals(left, (False, True)) + _goals(right, (False, True))
        case f.Exists(operand) | f.ForAll(operand):
            value = isinstance(formula, f.Exists)
            if value in values:
                conditions, path = own_conditions(normal(operand, value))
                return [_continued(both(path, FOREVER) if conditions else path)]
    return []


def _continued(path: Path) -> Path:
    """Continues the path with the witnesses of the quantifiers that end it."""
    match path:
        case Now(formula) if goals := _goals(formula, (True,)):
            return Both(path, reduce(Either, goals))
        case PathUntil(left, right, limit):
            return PathUntil(left, _continued(right), limit)
    return path
