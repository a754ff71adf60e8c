"""Every logic against its naive semantics, on seeded random systems, with all evidence replayed."""

import os
from contextlib import suppress
from functools import partial
from random import Random

import pytest

from maudlin.engine.base.budget import Budget, Interrupted
from maudlin.engine.checking.temporal.decide import decide
from support import systems
from support.naive import Naive, is_path_formula, replay

CASES = int(os.environ.get("MAUDLIN_TEST_CASES", "60"))
LOGICS = {
    "LTL": systems.random_ltl,
    "bounded LTL": partial(systems.random_ltl, depth=2, bounds=True),
    "CTL": systems.random_ctl,
    "bounded CTL": partial(systems.random_ctl, bounds=True),
    "CTL*": systems.random_ctl_star,
    "mu": systems.random_mu,
    "mu in CTL*": partial(systems.random_ctl_star, mu=True),
    "CTL in mu": partial(systems.random_mu, depth=4, ctl=True),
}


@pytest.mark.parametrize("logic", LOGICS)
def test_verdicts_and_evidence(logic, mode):
    for case in range(CASES):
        random = Random(f"{logic} {mode} {case}")
        system = systems.random_system(random, starts=random.choice((1, 1, 2)))
        formula, space, naive = LOGICS[logic](random), system.space(), Naive(system)
        decision = decide(formula, space)
        assert decision.holds == naive.holds(formula), case
        if decision.evidence is not None:
            replay(decision.evidence, space, naive)
        else:
            assert decision.holds or not is_path_formula(formula)


@pytest.mark.parametrize("logic", LOGICS)
def test_answers_from_a_part_of_the_model_are_right(logic):
    early = 0
    for case in range(2 * CASES):
        random = Random(f"partial {logic} {case}")
        system = systems.random_system(random, states=9)
        formula, space, naive = LOGICS[logic](random), system.space(), Naive(system)
        for _ in range(random.randint(1, 6)):
            space.successors(random.randrange(space.size))
        space.budget = Budget(max_states=0)
        with suppress(Interrupted):
            decision = decide(formula, space)
            early += not space.complete
            space.budget = Budget()
            assert decision.holds == naive.holds(formula), case
            if decision.evidence is not None:
                replay(decision.evidence, space, naive)
    assert early > CASES / 5
