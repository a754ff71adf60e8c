"""What `scheck` estimates, against closed forms and `pcheck`."""

import random
from math import exp
from pathlib import Path

import pytest

from maudlin.engine import Status
from maudlin.grammar.spans import MaudlinError

MODEL = Path(__file__).parent / "chance.maude"
CHANCE = f'load "{MODEL}"\nmodule CHANCE\ninit at(0)\nassign uniform'
AFTER = "After(n, o) = if n == 0 then s.rval(o) else #After(n - 1, o) fi ; "


def means(result):
    return [estimate.mean for estimate in result.estimates]


def covers(result, *values):
    pairs = zip(result.estimates, values, strict=True)
    return all(estimate.low - 1e-9 <= value <= estimate.high + 1e-9 for estimate, value in pairs)


@pytest.mark.parametrize(
    "method",
    [
        "uniform",
        "metadata",
        "uaction(a=3)",
        "uaction(b.p=0.2)",
        "term(number(R) + 1)",
        "ctmc-metadata",
    ],
)
def test_agrees_with_pcheck_under_each_method(run, method):
    run(CHANCE, f"assign {method}")
    for formula in ("<> (p /\\ q)", "~ only U <= 2 (p /\\ q)", "[] [1, 2] ~ p", "<> [1, 3] only"):
        assert covers(run(f"scheck {formula}"), run(f"pcheck {formula}").facts()["value"])


@pytest.mark.parametrize("method", ["strategy", "strategy-full", "strategy-fast", "uniform"])
def test_agrees_with_pcheck_under_a_strategy(run, method):
    run(CHANCE, "strategy biased !")
    exact = run(f"pcheck <> <= 3 only --assign {method.partition('-')[0]}").facts()["value"]
    assert covers(run(f"scheck <> <= 3 only --assign {method} --nsims 2000"), exact)


def random_formula(source, depth):
    if not depth:
        return source.choice(["p", "q", "~ p", "deadlock", "enabled(b)"])
    shape = source.choice(
        ["O {}", "<> {}", "[] {}", "{} U {}", "{} R {}", "{} /\\ {}", "{} \\/ {}", "~ {}",
         "<> <= 2 {}", "{} W [1, 3] {}", "[] <> {}", "<> [] {}", "{} <-> {}"]
    )  # fmt: skip
    return shape.format(*(f"({random_formula(source, source.randrange(depth))})" for _ in "ab"))


def test_random_formulas_agree_with_pcheck(run):
    pytest.importorskip("spot")
    run(CHANCE, "assign metadata")
    source = random.Random(5)
    for formula in (random_formula(source, 4) for _ in range(60)):
        exact = run(f"pcheck {formula}").facts()["value"]
        assert covers(run(f"scheck {formula} --nsims 2000"), exact), formula


@pytest.mark.parametrize("probability", ["1/2", "1/100"])
def test_coverage_over_seeds(model, session, probability):
    model(f"""mod COIN is including INT . sort Coin . op c : Nat -> Coin .
        rl c(2) => c(1) [metadata "{probability}"] .
        rl [miss] : c(2) => c(0) [metadata "{"1/2" if probability == "1/2" else "99/100"}"] .
        endm""")
    session.execute("init c(2)\nassign metadata\nset jobs 1\nprop hit := match c(1)")
    hits = [
        session.execute(f"scheck O hit --seed {seed} --delta 0.03").estimates[0]
        for seed in range(100)
    ]
    exact = 0.5 if probability == "1/2" else 0.01
    assert sum(one.low <= exact <= one.high for one in hits) >= 95
    assert all(0 < one.radius <= 0.03 for one in hits)


def test_arithmetic(run):
    cases = {
        "1 + 2 * 3": 7, "10 - 2 - 3": 5, "-7 % 3": 2, "1 || 0 && 0": 1, "2 && 3": 3, "!0 + true": 2,
        "(1 < 2) + (2 <= 2)": 2, "7 / 2": 3.5, "0 && 1 / 0": 0, "if 0 then 1 / 0 else 4 fi + 1": 5,
    }  # fmt: skip
    result = run(CHANCE, "scheck " + "".join(f"eval E[ {case} ] ; " for case in cases))
    assert means(result) == list(cases.values())
    assert all(estimate.exact for estimate in result.estimates)


def test_steps_completed_and_time(run):
    queries = 'eval E[After(5, "steps")]; eval E[After(5, "completed")]; eval E[s.rval("time")];'
    assert means(run(CHANCE, "init at(3)", f"scheck {AFTER}{queries} --nsims 50")) == [5, 1, 0]
    result = run("init at(0)", f'scheck {AFTER} eval E[After(1, "time")]; --assign metadata')
    assert covers(result, 1 / 4)
    assert result.estimates[0].deviation == pytest.approx(1 / 4, rel=0.02)
    late = 'Late() = if s.rval("time") > 1e6 then 1 else #Late() fi ; eval E[Late()]'
    assert means(run("init at(3)", f"scheck {late}")) == [1]


def test_observations(run):
    run(CHANCE, "init at(5)", "prop big := number(C) > 4")
    terms = ["C |= p", "S |= only", "p", "big", "number(S) / 2", "float(number(C))", "- 3"]
    result = run("scheck " + "".join(f'eval E[ s.rval("{term}") ] ; ' for term in terms))
    assert means(result) == [1, 0, 1, 1, 2.5, 5, -3]


def test_parameters_constants_and_format_strings(run):
    run(CHANCE, "init at(4)")
    result = run("scheck eval parametric(E[ x + $a * $b ], x, 0, 0.1, 0.3) -D a=2 -D b=1/2")
    assert [one.parameters for one in result.estimates] == [(("x", x),) for x in (0, 0.1, 0.2, 0.3)]
    assert means(result) == [1, 1.1, 1.2, 1.3]
    sweep = 'eval parametric(E[ After(1, f"number(C) == {n:g}") ], n, 4, 1, 6)'
    assert means(run(f"scheck {AFTER}{sweep}")) == [0, 1, 0]


def test_discarding_conditions_the_mean(run):
    query = 'F() = if s.rval("steps") < 2 then #F() else if s.rval("q") then s.rval("number(C)") '
    result = run(CHANCE, f"scheck {query} else discard fi fi; eval E[F()] with delta = 0.1")
    (estimate,) = result.estimates
    assert covers(result, 3)
    assert estimate.radius <= 0.1
    assert estimate.discarded / result.runs == pytest.approx(0.5, abs=0.03)
    nothing = run("scheck F() = discard; eval E[#F()] --nsims 100")
    assert (nothing.status, nothing.facts()["queries"][0]["mean"]) == (Status.UNKNOWN, None)


def test_step_with_a_continuous_distribution(run):
    run(CHANCE, "init real(0.0)")
    query = 'eval E[After(3, "value(C)")]; eval E[After(3, "time")]; --nsims 2000'
    for method, strategy in (("step", "drift"), ("strategy-fast", "drift ; drift ; drift")):
        result = run(f"strategy {strategy}", f"scheck {AFTER}{query} --assign {method}")
        assert covers(result, 1.5, 3)
        assert result.estimates[0].deviation == pytest.approx(0.75**0.5, rel=0.1)


def test_step_stops_where_a_random_strategy_is_stuck(run):
    run("load channel", "init transfer(2, 1)", "strategy attempt")
    assert covers(run("scheck <> ok --nsims 1000"), 0.81)


def test_runs_are_independent_under_random_counter(run, tmp_path):
    run(CHANCE, "module DIE", "init face(0)")
    queries = 'eval E[After(1, "number(S)")]; eval E[After(2, "number(S)")];'
    dump = tmp_path / "rolls.txt"
    assert covers(
        run(f'scheck {AFTER}{queries} --assign step --nsims 1000 --dump "{dump}"'), 3.5, 3.5
    )
    rolls = dump.read_text().splitlines()
    assert (len(rolls), len(set(rolls))) == (1000, 36)


def test_pmaude(run):
    run("load queue", "init idle", "assign pmaude", "set nsims 1500")
    assert covers(run("scheck queue.quatex -D jobs=2"), 4)
    early = 'F() = s.rval("time") < 1 && s.rval(0) == 1; eval E[#F()]'
    assert covers(run(f"scheck {early}"), 1 - exp(-1))


@pytest.mark.parametrize(
    ("bound", "holds"),
    [(">= 0.4", True), ("> 0.6", False), ("< 0.6", True), ("[0.4, 0.6]", True), (">= 0.5", None),
     ("> 0", True), (">= 1", False)],
)  # fmt: skip
def test_bounds_get_verdicts(run, bound, holds):
    assert run(CHANCE, f"scheck P {bound} O p").facts()["verdict"] is holds


def test_runs_can_start_where_the_walk_stands(run):
    run(CHANCE, "init at(4)", "step 1")
    assert means(run('scheck eval E[s.rval("number(C)")] --here')) == [5]


@pytest.mark.parametrize("setup", ["assign metadata", "module DIE\ninit face(0)\nassign step"])
def test_simulate_shows_the_first_run_of_scheck(run, setup):
    run(CHANCE, setup)
    for seed in range(8):
        first = run(f'scheck {AFTER} eval E[After(3, "number(S)")] --nsims 1 --seed {seed}')
        assert means(first) == [int(run(f"simulate 3 --seed {seed}", "eval number(%t)").text)]


def test_numbers_of_runs(run):
    run(CHANCE, "set alpha 0.05")
    assert run("scheck O p --nsims 77").runs == 77
    assert run("scheck O p --nsims 500- --delta 0.5").runs == 500
    assert run("scheck O p --smethod okamoto --delta 0.1 --block 1").runs == 185
    limited = run("scheck O p --nsims -100")
    assert (limited.runs, limited.estimates[0].precise) == (100, False)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ('scheck F() = if s.rval("only") then 1 else #F() fi; eval E[F()]', "cannot end"),
        ("init at(100)\nscheck <> only --max-steps 500", "limit of 500 steps"),
        ("scheck F() = F(); eval E[F()]", "needs `#`"),
        ('scheck eval E[1 / s.rval("number(C)")]', "divides 1 by zero"),
        ('scheck eval E[s.rval("value(C)")]', "not a number in the state `at(0)`"),
        ('scheck eval E[s.rval("N + M")]', "only one may stand for the state"),
        ("scheck eval E[s.rval(1)]", "only under `--assign pmaude`"),
        (f'init at(3)\nscheck {AFTER} eval E[After(1, "time")]', "infinite after a step"),
        ("scheck eval parametric(E[x], x, 1, 0, 2)", "do not lead from 1 to 2"),
        ("scheck eval parametric(E[x], x, 0, 1e-9, 1)", "limit of 10,000"),
        ("scheck F() = 1", "no query"),
        ("scheck missing.quatex", "no such file"),
        ("scheck <> E O p", "sees only one"),
        ("scheck <> <= 0.5 p", "whole number"),
        ("scheck [] <> <= 1 p --assign ctmc-uniform", "inside another temporal operator"),
        ("scheck O p --assign mdp-uniform", "leaves choices free"),
        ("scheck O p --assign default", "a weight or a rate"),
        ("scheck O p --dump d.txt -j 1", "`-j` is no option here"),
        ("scheck O p --dump -j 1", "`-j` is no option here"),
        ('scheck O p -o "a -b.csv" -d0.1', "`-d0.1` is no option here"),
        ("scheck O p --dump d.txt --max_steps 9", "`--max_steps` is no option here"),
        ("save work.maudlin –force", "`–force` is no option here"),
        ("scheck O p --assign pmaude", "needs `op tick"),
        ("scheck O p --assign strategy-fast", "needs a strategy"),
        ("strategy a | b\nscheck O p --assign strategy", "leaves a choice free"),
        ("assign default\nstrategy forever\nscheck O p", "never finishes"),
        (
            "strategy matchrew C by C using choice(number(C) - 1 : a)\nscheck O p --assign step",
            "weight",
        ),
        (f'scheck {AFTER} eval E[After(1, "number(C)")] --smethod chen', "0 or 1"),
        (f'scheck {AFTER} eval E[After(1, "number(C)")] --smethod hoeffding', "give its width"),
        ("strategy biased\nscheck <> deadlock --assign default", "no `deadlock`"),
        (
            'assign default\nmodule DIE\ninit face(1)\nscheck eval E[s.rval("number(S)")]',
            "the same numbers",
        ),
        ('scheck F() = 1e-200 * s.rval("time"); eval E[#F()]', "limit of 1e-90"),
        ("scheck O p --alpha 1", "between 0 and 1"),
        ("scheck O p -o plot.png", "only a parametric query"),
    ],
)
def test_errors(run, commands, message):
    with pytest.raises(MaudlinError) as error:
        run(CHANCE, commands)
    assert message in str(error.value)


def test_step_warns_where_nothing_is_random(run):
    assert "nothing is random" in run(CHANCE, "scheck O p --assign step").warnings[0].message


def test_a_dump_replaces_only_a_dump(run, tmp_path):
    path = tmp_path / "samples"
    run(CHANCE, *[f'scheck O p --nsims {n} --dump "{path}"' for n in (5, 3)])
    assert len(path.read_text().splitlines()) == 3
    path.write_text("digraph { a -> b }")
    with pytest.raises(MaudlinError, match="--force"):
        run(f'scheck O p --dump "{path}"')
    assert path.read_text() == "digraph { a -> b }"


def test_images_and_tables_are_written(run, tmp_path):
    run("load tandem", "init start(2)", "assign ctmc-metadata", "set nsims 100")
    result = run(f'scheck tandem.multiquatex -o "{tmp_path}/jobs.csv"')
    rows = [row.split(",") for row in (tmp_path / "jobs.csv").read_text().splitlines()[1:]]
    assert [float(row[-6]) for row in rows] == means(result)
    run(f'scheck tandem.multiquatex -o "{tmp_path}/jobs.svg"')
    assert "PolyCollection" in (tmp_path / "jobs.svg").read_text()


def test_a_misspelt_observation_gets_a_suggestion(run):
    with pytest.raises(MaudlinError) as error:
        run(CHANCE, 'scheck eval E[ s.rval("numbr(C)") ] ;')
    assert error.value.detail.suggestions[0] == "number"
