"""Progression, against the textbook semantics on lassos."""

from functools import reduce
from random import Random

from maudlin.engine.algorithms.formulas.paths import normal
from maudlin.engine.algorithms.formulas.progression import ACCEPTED, REJECTED, progress, residue_of
from support import systems
from support.naive import on_word


def test_a_prefix_that_decides_a_formula_agrees_with_the_whole_word():
    decided = 0
    for case in range(300):
        random = Random(case)
        formula = systems.random_ltl(random, bounds=True, builtins=False)
        word = [set(random.sample(systems.PROPOSITIONS, random.randint(0, 3))) for _ in range(12)]

        def letter(true):
            return lambda state: on_word(state, 1, 0, lambda leaf, _: leaf in true)

        residue = reduce(progress, map(letter, word), residue_of(normal(formula)))
        if residue in (ACCEPTED, REJECTED):
            decided += 1
            expected = on_word(formula, 12, case % 12, lambda leaf, at, word=word: leaf in word[at])
            assert (residue == ACCEPTED) == expected, case
    assert decided > 200


def test_only_the_strongest_deadline_is_kept():
    def after(steps):
        start = residue_of(normal(systems.formula("[] <> <= 50 p")))
        return reduce(progress, [lambda state: state == systems.f.TRUE] * steps, start)

    (obligations,) = after(50)
    assert len(obligations) == 2
    assert after(51) == REJECTED
