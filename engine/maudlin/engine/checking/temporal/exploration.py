"""Which states to explore next: breadth first for shallow answers, and depth first for deep ones.

These searches decide nothing. They only choose what the next evaluation gets to see. Their *work*
is counted in states and edges and never in time, so that they do the same on every run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from itertools import count
from random import Random

import numpy as np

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
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.algorithms.graphs.sets import Indices, distinct, members
from maudlin.engine.checking.temporal.fairness.assumptions import own_conditions
from maudlin.engine.checking.temporal.state_tests import state_test
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula

ANY_DEPTH = 1 << 30
# A frontier of fewer states than this is explored without regard to levels.
NARROW = 64
# A depth-first search tries at most this many transitions of each state of its tableau.
WIDTH = 32
# A tableau's transition: its test, its target and its marks.
Move = tuple[Callable[[int], bool], int, int]


def frontier_size(space: StateSpace) -> int:
    return space.size - space.expansions


def work_done(space: StateSpace) -> int:
    return space.expansions + space.edges


def work_per_state(space: StateSpace) -> int:
    return max(1, work_done(space) // max(1, space.expansions))


class BreadthFirstSearch:
    """Explores by levels, a batch of states at a time. Other searches may explore meanwhile."""

    def __init__(self, space: StateSpace) -> None:
        self._space = space
        self._depth = 0
        # What is left of the current level, or None if the levels have to be found again.
        self._level: Indices | None = None
        self._next_level: list[Indices] = []
        self._seen = np.zeros(0, dtype=np.bool_)

    @property
    def depth(self) -> int:
        """Every state that is fewer steps from the start has been expanded."""
        self._waiting()
        return self._depth

    def advance(self, work: int, depth: int = ANY_DEPTH) -> None:
        """Does about this much work.

        Given a `depth`, it stops there, or before a level that the work would not finish.
        """
        space, goal = self._space, work_done(self._space) + work
        while not space.complete and (left := goal - work_done(space)) > 0:
            states, frontier = -(-left // work_per_state(space)), frontier_size(space)
            if depth != ANY_DEPTH:
                if self.depth >= depth or len(self._waiting()) > states:
                    return
                states = min(states, (depth - self.depth) * min(frontier, NARROW))
            # A model may also have numbered states that nothing leads to.
            if frontier < NARROW or not len(self._waiting()):
                self._level = None
                space.explore(min(states, 1 + space.expansions))
            else:
                self._expand(states if depth == ANY_DEPTH else space.size)

    def _expand(self, most: int) -> None:
        """Expands the first states of the level, and gathers the next level from their edges."""
        space, level, self._level = self._space, self._waiting(), None
        known = space.size
        for targets in space.targets_of(level[:most]):
            if len(self._seen) < space.size:
                self._seen = np.append(self._seen, np.zeros(space.size, dtype=np.bool_))
            # Most states of the next level are new, which spares sorting them out of the targets.
            self._seen[known : space.size] = True
            found_before = distinct(targets[~self._seen.take(targets)])
            self._seen[found_before] = True
            self._next_level += found_before, np.arange(known, known := space.size, dtype=np.int32)
        self._level = level[most:]
        if not len(self._level):
            self._level, self._next_level = np.sort(np.concatenate(self._next_level)), []
            self._depth = self._depth + 1 if len(self._level) else ANY_DEPTH

    def _waiting(self) -> Indices:
        """What is left of the current level. It is found in the explored graph if need be."""
        if self._level is None:
            graph = self._space.graph()
            depths = Search(graph, distinct(graph.initial)).finish().depth
            frontier = depths[~graph.expanded & (depths >= 0)]
            self._depth = int(frontier.min()) if len(frontier) else ANY_DEPTH
            self._level = members(~graph.expanded & (depths == self._depth))
            self._next_level = [members(depths == self._depth + 1)]
            self._seen = (depths >= 0) & (depths <= self._depth + 1)
        return self._level


class GuidedSearches:
    """Depth-first searches for a path that would settle a formula, guided by its tableau.

    A search can get lost in a large part of the model that holds no such path, so several take
    turns: by the first rewrite, by the last, at random with fresh starts, and one that puts
    eventualities off for as long as it can.
    """

    def __init__(self, space: StateSpace, formula: Formula) -> None:
        goals = _goals(formula, (False, True))
        tableau = Tableau(reduce(Either, goals) if goals else FOREVER, WIDTH)
        random = Random(0)

        @cache
        def moves(phase: int) -> list[Move]:
            row = tableau.transitions(phase)
            return [(state_test(space, one.guard), one.target, one.marks) for one in row]

        def late_moves(phase: int) -> list[Move]:
            return sorted(moves(phase), key=lambda move: move[1] == Tableau.SINK)[::-1]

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
    moves: Callable[[int], list[Move]],
    successors: Callable[[int], list[int]],
) -> Iterator[int]:
    """Yields the work of each step, or 0 when it has seen an accepting run or everything."""
    depth_of: dict[int, int] = {}  # 0 once a node has left the stack
    # With each node, the depth at which each mark was last met, and its untried transitions.
    stack: list[tuple[int, tuple[int, ...], list[Move]]] = []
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
