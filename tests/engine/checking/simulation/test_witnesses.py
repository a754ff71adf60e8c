"""`scheck --explain` and `simulate --until`."""

import pytest

from maudlin.engine.base.results import Status
from maudlin.grammar.spans import MaudlinError

DINING = "load dining\ninit table(3)\nassign uniform"
QUEUE = "load queue\ninit idle\nassign pmaude\nprop full := jobs(Q:Config) >= 3"


def states(result):
    return [step["state"] for step in result.facts()["evidence"]["prefix"]]


@pytest.mark.parametrize("explorer", ["maude", "compiled"])
def test_the_explained_run_is_the_first_that_gave_1(run, tmp_path, explorer):
    dump = tmp_path / "samples"
    options = f'--nsims 200 --explain --dump "{dump}" --explorer {explorer}'
    result = run(DINING, f"scheck <> <= 6 (eats(0) /\\ waits(2)) {options}")
    assert result.witness.run == dump.read_text().split().index("1.0")
    held = [
        "seat(0, 1, both)" in state and "(2, 0, empty)" not in state for state in states(result)
    ]
    assert held.index(True) == len(held) - 1 <= 6


def test_explain_says_when_no_run_will_do(run):
    result = run(DINING, "scheck <> <= 1 eats(0) --nsims 50 --explain")
    assert "evidence" not in result.facts()
    assert "no run" in str(result.details(80))
    with pytest.raises(MaudlinError, match="needs a path formula"):
        run('scheck eval E[s.rval("steps")] --explain')


def test_until_stops_in_the_first_state_that_will_do_and_walks_there(run):
    found = run(DINING, "simulate --until eats(1)")
    assert ["seat(1, 2, both)" in state for state in states(found)].index(True) == found.length
    assert run("check eats(1) --here").status is Status.OK
    assert run("simulate --until ~ eats(1) --here").length > 0
    assert run("check ~ eats(1) --here").status is Status.OK


def test_until_takes_a_path_formula_and_may_find_nothing(run):
    assert run(DINING, "simulate 3 --until O O O deadlock").length == 3
    assert run("simulate 2 --until deadlock").status is Status.UNKNOWN
    assert run("check deadlock --here").status is Status.OK


def test_until_names_a_seed_that_repeats_a_run_of_pmaude(run):
    found = run(QUEUE, "simulate 3 --until full")
    assert states(found)[-1].startswith("queue(3,")
    assert run("check full --here").status is Status.OK
    assert states(run(f"simulate 3 --seed {found.seed + found.runs - 1}")) == states(found)
    assert states(run("scheck <> <= 3 full --nsims 300 --explain"))[-1].startswith("queue(3,")
