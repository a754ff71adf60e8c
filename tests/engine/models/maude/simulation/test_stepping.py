"""`step`, `pmaude` and `strategy-fast`, against values worked out by hand."""

from pathlib import Path

import pytest

from maudlin.grammar.spans import MaudlinError

DRAWS = f'load "{Path(__file__).parent / "draws.maude"}"\nset nsims 300'
TOSSES = f"{DRAWS}\nmodule TOSSES\nprop heads := amatch coin(1)"
SWITCH = f"{DRAWS}\nmodule SWITCH\ninit up\nprop bad := match broken"
DRAW_BY_STATE = "matchrew tries(M) G by G using give[N <- draw(M) rem 2]"
STEPS = 'F() = if s.rval("completed") then s.rval("steps") else #F() fi ; eval E[F()]'


def mean(result):
    return result.estimates[0].mean


@pytest.mark.parametrize(
    ("initial", "strategy", "method"),
    [
        ("go", "off", "step"),
        ("kept", "off", "step"),
        ("loose(draw(next) rem 2)", "off", "step"),
        ("coin(draw(0) rem 2)", "off", "step"),
        ("coin(draw(next) rem 2)", "dim", "step"),
        ("fixed", "first", "default"),
        ("kept", "recall", "default"),
        ("wait", "give[N <- draw(0) rem 2]", "default"),
        ("fixed", "first", "strategy-fast"),
        ("kept", "recall", "strategy-fast"),
        ("wait tries(2)", DRAW_BY_STATE, "strategy-fast"),
        ("wait tries(2)", "by-state", "step"),
    ],
)
def test_a_coin_is_fair_however_it_is_drawn(run, initial, strategy, method):
    run(TOSSES, f"init {initial}", f"strategy {strategy}")
    assert run(f"scheck <> heads --assign {method}").meets(0.5)


@pytest.mark.parametrize("method", ["step", "pmaude"])
def test_an_observation_may_draw(run, method):
    run(TOSSES, "init coin(0)")
    assert run(f'scheck eval E[s.rval("remembered(3)")] --assign {method}').meets(0.5)


@pytest.mark.parametrize(
    ("initial", "strategy"),
    [("go", "off"), ("coin(draw(next) rem 2)", "off"), ("coin(remembered(0))", "dim")],
)
def test_no_default_ignores_the_draws(run, initial, strategy):
    run(TOSSES, f"init {initial}", f"strategy {strategy}")
    with pytest.raises(MaudlinError, match="--assign step"):
        run("scheck <> heads" if strategy == "off" else "pcheck <> heads")


@pytest.mark.parametrize("method", ["default", "step", "strategy-fast"])
@pytest.mark.parametrize("strategy", ["toss", "all", "give[N <- draw(next)]"])
def test_a_strategy_cannot_count(run, strategy, method):
    run(TOSSES, "init go wait", f"strategy {strategy}")
    with pytest.raises(MaudlinError, match="`next`, which does not count under a strategy"):
        run(f"scheck <> heads --assign {method}")


@pytest.mark.parametrize("method", ["step", "strategy-fast"])
def test_a_draw_that_a_strategy_would_make_only_once_is_an_error(run, method):
    run(TOSSES, "init wait", "strategy given")
    with pytest.raises(MaudlinError, match="reduced only once"):
        run(f"scheck <> heads --assign {method}")


def test_counting_applies_no_rule_and_leaves_frozen_arguments(run):
    run(TOSSES, "assign step", "prop shines := amatch lit", "prop iced := amatch ice(next)")
    assert mean(run("init lit coin(next) ice(next) loose(next)", "scheck shines /\\ iced")) == 1
    assert mean(run("init coin(next) coin(next)", "scheck heads")) == 1


def test_a_failed_condition_is_no_step_and_a_loop_is_no_deadlock(run):
    run(TOSSES, "assign step")
    assert mean(run("init tries(0)", f"scheck {STEPS}")) == 2
    assert mean(run("init lit", "scheck <> deadlock")) == 0


@pytest.mark.parametrize(
    ("strategy", "value"),
    [
        ("choice(99 : idle, 1 : fail) or-else break", 1),
        ("try(not(choice(99 : idle, 1 : fail)) ; break)", 1),
        ("(choice(1 : idle, 99 : fail) ? fail : idle) or-else break", 1),
        ("choice(1 : (flip ; back), 1 : idle)", 0),
        ("choice(1 : (break ; fail), 1 : idle)", 0),
    ],
)
def test_a_state_is_final_only_if_no_draw_changes_it(run, strategy, value):
    assert mean(run(SWITCH, f"strategy {strategy}", "scheck <> bad --nsims 40")) == value


def test_a_continuous_draw_completes_where_its_rule_is_disabled(run):
    run(TOSSES, "init real(0.0) lit", "strategy sample Y := exp(1.0) in add[Y <- Y]")
    assert mean(run(f"scheck {STEPS}")) == 1


@pytest.mark.parametrize(
    "guarded",
    [
        "sample Y := exp(1.0) in ((amatch lit) ; dim ; add[Y <- Y])",
        "sample Y := exp(1.0) in ((amatch lit) ? (dim ; add[Y <- Y]) : idle)",
        "dim or-else (choice(1 : idle, 2 : idle) or-else try)",
        "dim or-else (choice(1 : rest, 2 : (fail | idle)) or-else try)",
    ],
)
def test_a_run_is_completed_where_no_draw_passes_a_guard(run, guarded):
    run(TOSSES, "init real(-1000.0) lit tries(0)", f"strategy {guarded}")
    query = 'F(n) = if n == 0 then s.rval("completed") else #F(n - 1) fi ; eval E[F(2)]'
    assert mean(run(f"scheck {query} --nsims 30")) == 1


def test_completed_is_an_error_where_it_cannot_be_told(run):
    query = 'scheck eval E[s.rval("completed")] --nsims 5'
    guarded = "strategy sample Y := uniform(0.0, 1.0) in ((match G s.t. Y > {}) ; dim)"
    assert mean(run(TOSSES, "init lit", guarded.format("0.99"), query)) == 0
    with pytest.raises(MaudlinError, match="cannot tell whether a run is `completed` in `lit`"):
        run(guarded.format("2.0"), query)


@pytest.mark.parametrize(
    "strategy",
    ["choice(1 : (flip | break), 1 : idle)", "choice(1 : all)", "one(flip | choice(1 : break))"],
)
def test_only_step_by_name_settles_a_free_choice(run, strategy):
    run(SWITCH, f"strategy {strategy}")
    with pytest.raises(MaudlinError, match="leaves a choice free in `up`"):
        run("scheck O bad")
    assert run("scheck O bad --assign step").facts()["method"] == "step"


@pytest.mark.parametrize(
    ("strategy", "method", "value"),
    [
        ("off", "uniform", 1 / 2),
        ("flip | break", "uniform", 1 / 2),
        ("one(choice(1 : flip, 3 : break))", "step", 3 / 4),
    ],
)
def test_the_default_method_is_named(run, strategy, method, value):
    result = run(SWITCH, f"strategy {strategy}", "scheck O bad")
    assert result.meets(value)
    assert result.facts()["method"] == method
    assert method in result.remarks()


def test_metadata_has_no_default(run):
    with pytest.raises(MaudlinError, match="ctmc-metadata"):
        run("load channel", "init transfer(1, 1)", "scheck <> ok")


def test_pmaude_completes_where_no_tick_changes_the_state(run):
    run(DRAWS, "assign pmaude", "prop over := match ended", "prop away := match moved")
    assert mean(run("init still", f"scheck {STEPS}")) == 0
    assert mean(run("init ending", f"scheck {STEPS}")) == 1
    assert mean(run("scheck O over")) == 1
    for initial in ("turns", "gambles"):
        assert mean(run(f"init {initial}", 'scheck eval E[s.rval("completed")]')) == 0
        assert mean(run("scheck <> away --nsims 40")) == 1


def test_pmaude_needs_only_the_operators_that_the_query_uses(run):
    run(TOSSES, "init go", "assign pmaude")
    assert run("scheck heads").meets(0.5)
    for query, operator in (("O heads", "tick"), ('eval E[s.rval("time")]', "getTime")):
        with pytest.raises(MaudlinError, match=f"needs `op {operator} : Game"):
            run(f"scheck {query}")


@pytest.mark.parametrize("method", ["uniform", "step"])
def test_a_model_in_which_no_rule_fires_says_so(run, method):
    run(SWITCH, f"assign {method}")
    assert not any("no rule" in one.message for one in run("scheck O bad").warnings)
    assert any("no rule" in one.message for one in run("init broken", "scheck O bad").warnings)


@pytest.mark.parametrize(
    ("strategy", "options", "last"),
    [
        ("lossy", "--seed 3 --assign strategy-fast", "sending(6, 2, 2)"),
        ("attempt", "--seed 4 --assign step", "sending(7, 2, 2)"),
    ],
)
def test_a_seed_keeps_the_run_that_a_saved_session_names(run, strategy, options, last):
    """These are the states that version 0.1 reached."""
    run("load channel", "init transfer(30, 2)", f"strategy {strategy}", f"simulate 25 {options}")
    assert run("eval %t").text == last
