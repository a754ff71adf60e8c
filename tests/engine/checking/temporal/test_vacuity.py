"""Vacuity warnings."""

from random import Random

import pytest

from maudlin.engine.algorithms.formulas.paths import balanced
from maudlin.engine.checking.temporal.decide import decide
from maudlin.engine.checking.temporal.vacuity import vacuity_warnings
from maudlin.grammar import formulas as f
from maudlin.grammar.spans import MaudlinError
from support import systems
from support.naive import Naive
from support.systems import P, Q, System, formula

# `p` and `q` take turns, and `r` is never true.
TURNS = System([[("a", 1)], [("b", 0)]], ["p", "q"])


def warnings(property, system=TURNS):
    space = system.space()
    holds = decide(property, space).holds
    size = space.size
    found = [warning.message for warning in vacuity_warnings(property, space, holds)]
    assert space.size == size
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(p /\\ q) |-> p", "valid"),
        ("A [] (p \\/ ~ p)", "valid"),
        ("<> [] p -> [] <> p", "valid"),
        ("[] p /\\ <> ~ p", "unsatisfiable"),
        ("r |-> q", "`r` never holds"),
        ("A [] (p /\\ q -> A O r)", "never holds"),
        ("q -> O q", "initial state"),
        ("<> [] p -> [] q", "on no path"),
        ("[] ~ (p /\\ r)", "`r` is never true"),
    ],
)
def test_a_vacuous_verdict_is_pointed_out(text, expected):
    assert expected in warnings(formula(text))[0]


@pytest.mark.parametrize(
    "text", ["p |-> q", "[] ~ (p /\\ q)", "[] ~ r", "p -> O q", "[] p", "True"]
)
def test_an_ordinary_verdict_is_not(text):
    assert warnings(formula(text)) == []


def test_many_propositions_are_counted_or_not_examined():
    def none_of(count):
        return f.Always(f.Not(balanced(f.Or, [f.Proposition(f"x{n}") for n in range(count)])))

    expected = "`x0`, `x1`, `x2`, `x3` and 26 others are never true in this model"
    assert (warnings(none_of(30)), warnings(none_of(101))) == ([expected], [])


def test_nothing_is_said_of_unexplored_states():
    counter = System(lambda n: [("up", n + 1)], lambda n: "pq" if n == 10**9 else "")
    assert warnings(f.Next(f.Implies(P, Q)), counter) == []


def test_a_formula_called_valid_or_unsatisfiable_is_so():
    letters = [{name for i, name in enumerate("pqr") if n >> i & 1} for n in range(8)]
    every_word, told = Naive(System(lambda _: [(None, n) for n in range(8)], letters)), 0
    for case in range(200):
        property = systems.random_ltl(Random(case), 2, builtins=False)
        forced = {bool(every_word.sat(f.Exists(one))) for one in (property, f.Not(property))}
        said = any("whatever the model" in warning for warning in warnings(property))
        assert said == (False in forced), case
        told += said
    assert told > 3


@pytest.mark.parametrize(
    ("text", "message"), [("P >= 0.5 <> p", "pcheck"), ("<> <= 2.5 p", "whole number")]
)
def test_what_check_cannot_answer_is_refused_with_its_place(text, message):
    with pytest.raises(MaudlinError, match=message) as error:
        decide(formula(text), TURNS.space())
    assert error.value.detail.span is not None


def test_a_finished_strategy_is_a_deadlock_that_keeps_its_loop():
    system = System([[("a", 1)], [(System.FINISHED, 1)]], ["", ""])
    ended = f.And(f.Deadlock(), f.Not(f.Enabled(systems.rule_set("a", complement=True))))
    assert decide(f.Next(f.And(ended, f.Diamond(f.TRUE))), system.space()).holds
    assert not decide(f.Deadlock(), System([[("a", 0)]], [""]).space()).holds
