"""Tests on single states, for the searches that run ahead of the state space's arrays."""

from __future__ import annotations

from collections.abc import Callable

from maudlin.engine.algorithms.formulas.paths import definition
from maudlin.engine.checking.temporal.structure import is_deadlock, is_enabled
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula


def state_test(space: StateSpace, formula: Formula, positive: bool = True) -> Callable[[int], bool]:
    """Tests a formula, or its negation, exploring the state if need be.

    Subformulas that look beyond the state and its rewrites get a hopeful guess.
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
