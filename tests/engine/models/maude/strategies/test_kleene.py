import random
from pathlib import Path

import pytest

from maudlin.engine import Session

MODELS = Path(__file__).with_name("models.maude")


@pytest.fixture(scope="module")
def holds():
    def check(strategy, formula, options="--kleene-iteration"):
        return session.execute(f"strategy {strategy}\ncheck {formula} {options}").holds

    with Session(MODELS.parent) as session:
        session.execute("load models.maude\nmodule STRATEGY-SOUP\ninit a")
        yield check


@pytest.mark.parametrize(
    ("strategy", "formula", "verdict"),
    [
        ("(ab ; ba) * ; ac", "<> at(c)", True),
        ("(ab | ba | ac) !", "<> at(c)", True),
        ("(ab ; stay + ; ba) + ; ac", "A <> at(c)", True),
        # Ending the inner iteration does nothing for the outer one.
        ("(ab ; stay * ; ba) * ; ac", "E [] ~ at(c)", False),
        # Recursion may go on forever, and each of its iterations ends.
        ("rounds", "[] <> at(c)", True),
        ("rounds", "<> [] ~ at(b)", False),
        ("ab ; stay * ; spin", "E [] ~ at(c)", True),
        ("matchrew X S by X using ((ab ; ba) * ; ac)", "<> at(c)", True),
        # After merging, each round seems able to end the first iteration.
        ("ab ; stay * ; stay * ; bc", "A <> at(c)", True),
        ("ab ; (stay * ; bc | stay * ; ba ; ac)", "A [] (at(b) -> E O at(a) /\\ A <> at(c))", True),
    ],
)
def test_iterations_end(holds, strategy, formula, verdict):
    assert holds(strategy, formula) is verdict


def test_without_the_option_they_need_not(holds):
    assert holds("(ab ; ba) * ; ac", "<> at(c)", "") is False


def test_merging_keeps_the_executions(holds):
    """So no LTL verdict changes."""
    source = random.Random(1)

    def strategy(depth):
        if depth == 0:
            return source.choice(["all", "next", "ba", "set[Y <- a]", "set[Y <- b]", "spin"])
        form = source.choice(["({}) ; ({})", "({}) | ({})", "({}) *", "({}) * ; ({})"])
        return form.format(strategy(depth - 1), strategy(depth - 1))

    changed = 0
    for _ in range(25):
        chosen = f"({strategy(3)}) ; set[Y <- d] | set[Y <- d]"
        for formula in ("<> at(d)", "[] <> at(a) -> [] <> at(b)", "<> [] ~ at(c)"):
            verdict = holds(chosen, formula)
            for merge in ("state", "edge"):
                assert (
                    holds(chosen, formula, f"--kleene-iteration --merge-states {merge}") is verdict
                ), chosen
            changed += holds(chosen, formula, "") is not verdict
    assert changed > 5
