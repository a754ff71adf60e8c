"""Tests of a formula in one state or a batch of them, for searches that explore as they go."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.checking.temporal.structure import is_deadlock, is_enabled
from maudlin.engine.statespace.space import SMALLEST_BATCH, StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula


class TestedTransition(NamedTuple):
    """A transition of a tableau, with a test of its guard on the states of a space."""

    test: Callable[[int], bool]
    target: int
    marks: int


def tested_transitions(
    space: StateSpace, tableau: Tableau
) -> Callable[[int], list[TestedTransition]]:
    """The transitions of each state of the tableau, which are made when first asked for."""

    @cache
    def transitions(phase: int) -> list[TestedTransition]:
        row = tableau.transitions(phase)
        return [TestedTransition(state_test(space, t.guard), t.target, t.marks) for t in row]

    return transitions


def state_test(space: StateSpace, formula: Formula, positive: bool = True) -> Callable[[int], bool]:
    """Tests a formula, or its negation, exploring the state if need be.

    A subformula that looks beyond the state and its rewrites is assumed to have the wanted value.
    """
    match formula:
        case f.Constant(value):
            return lambda _: value == positive
        case f.Not(operand):
            return state_test(space, operand, not positive)
        case f.Implies():
            return state_test(space, definition(formula), positive)
        case f.Iff(left, right) | f.Xor(left, right):
            first, second = state_test(space, left), state_test(space, right)
            alike = isinstance(formula, f.Iff) == positive
            return lambda state: (first(state) == second(state)) == alike
        case f.And(left, right) | f.Or(left, right):
            first, second = state_test(space, left, positive), state_test(space, right, positive)
            if isinstance(formula, f.And) == positive:
                return lambda state: first(state) and second(state)
            return lambda state: first(state) or second(state)
        case f.Proposition():
            return lambda state: space.holds_in(formula, state) == positive
        case f.Deadlock():
            return lambda state: is_deadlock(space, state) == positive
        case f.Enabled(rules):
            return lambda state: is_enabled(space, rules, state) == positive
    return lambda _: True


def batch_test(space: StateSpace, formula: Formula, states: Ids, positive: bool = True) -> Bits:
    """`state_test` in each of the states."""
    match formula:
        case _ if len(states) < SMALLEST_BATCH:
            pass
        case f.Constant(value):
            return np.full(len(states), value == positive)
        case f.Not(operand):
            return batch_test(space, operand, states, not positive)
        case f.Implies() | f.Iff() | f.Xor():
            return batch_test(space, definition(formula), states, positive)
        case f.And(left, right) | f.Or(left, right):
            passed = batch_test(space, left, states, positive)
            if (undecided := passed == (isinstance(formula, f.And) == positive)).any():
                passed[undecided] = batch_test(space, right, states[undecided], positive)
            return passed
        case f.Proposition():
            return np.equal(space.holds(formula, states), positive)
        case f.Deadlock() if not any(rule.finished for rule in space.explorer.rules):
            return np.equal(np.equal(space.rows(states).degrees, 0), positive)
    return np.fromiter(map(state_test(space, formula, positive), states.tolist()), np.bool_)
