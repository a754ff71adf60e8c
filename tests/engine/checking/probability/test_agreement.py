"""An answer is the same from `pcheck` and `scheck`, and whatever was asked before."""

import csv
from pathlib import Path

import pytest

from maudlin.engine import Session, Status
from maudlin.engine.base.results import plain
from maudlin.grammar.spans import MaudlinError
from support.markov import PRELUDE

pytest.importorskip("stormpy")

# From 0, half of the runs stop in 1, whose one rule has no weight. The others go on to 4.
FORK = """
smod FORK is
  including NODES . including STRATEGY-MODEL-CHECKER . protecting CONVERSION .
  sort Reading . subsorts Bool Float < Reading .
  op reading : Node -> Reading .
  var I : Nat .
  eq reading(n(I)) = 100.0 * float(I) .
  eq worth(n(0)) = 1 . eq worth(n(1)) = 2 . eq worth(n(2)) = 4 .
  rl [a] : n(0) => n(1) [metadata "3"] . rl [a] : n(0) => n(1) [metadata "2"] .
  rl [b] : n(0) => n(2) [metadata "5"] .
  rl [a] : n(1) => n(9) [metadata "0"] .
  rl [a] : n(2) => n(3) . rl [b] : n(2) => n(2) [metadata "3"] .
  rl [a] : n(3) => n(4) . rl [b] : n(3) => n(3) .
  crl [c] : n(I) => n(2 * I + 1) if I >= 100 /\\ I < 1000000 .
  crl [c] : n(I) => n(2 * I) if I >= 100 /\\ I < 1000000 .
endsm
"""


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fork")
    (folder / "fork.maude").write_text(PRELUDE + FORK)
    with Session(folder) as session:
        session.execute("load fork\ninit n(0)\nassign metadata\nset seed 1\nset jobs 1")
        session.execute("set alpha 0.0001")
        yield session, session.context


@pytest.fixture
def run(loaded):
    session, session.context = loaded
    return session.execute


@pytest.mark.parametrize(
    ("setup", "formula", "value"),
    [
        ("", "O deadlock", 0.5),
        ("", "<> deadlock", 1),
        ("strategy b", "O deadlock", 1),
        ("strategy b", "O enabled(~ b)", 0),
        ("strategy b\nassign strategy", "~ deadlock /\\ O deadlock", 1),
    ],
)
def test_deadlocks_and_enabled_rules(run, setup, formula, value):
    assert run(f"{setup}\npcheck {formula}").meets(value)
    assert run(f"scheck {formula}").meets(value)


def test_a_choice_before_the_first_rewrite_is_not_exact(run):
    run("strategy choice(1 : idle, 3 : a)\nassign strategy-fast")
    result = run('scheck eval E[ s.rval("completed") ] ;')
    assert result.meets(0.25)
    assert not result.estimates[0].exact


def test_a_float_that_shares_its_kind_with_truth_values_is_no_probability(run):
    result = run('scheck F() = s.rval("reading(S)") ; eval E[ #F() ] ; --timeout 20')
    assert (result.meets(150), result.runs < 100_000) == (True, True)


def test_a_bounded_question_ignores_what_lies_beyond_it(run):
    run("pcheck <> at(4)")
    assert run("pcheck @transient(1) --reward worth(S)").meets(3)
    assert run("pcheck <> <= 1 at(4) --reward worth(S)").meets(1)
    run("strategy b ; a ; (a | b)\nassign strategy")
    assert run("pcheck <> at(4)").kind == "mdp"
    assert run("pcheck @transient(1)").facts()["distribution"] == [{"state": "n(2)", "value": 1}]
    assert run("pcheck O at(2)").facts()["value"] == 1


def test_fairness_is_never_dropped_where_it_matters(run):
    run("init n(2)\nfair weak a")
    assert run("check A <> at(3)").status is Status.OK
    for command in (
        "pcheck A <> at(3)",
        "pcheck <> E [] at(2)",
        "pcheck <> at(3) --assign mdp-uniform",
        "strategy a | b\npcheck <> at(3) --assign strategy",
    ):
        with pytest.raises(MaudlinError, match="fair off"):
            run(command)
    for command in ("strategy off\npcheck <> at(3)", "scheck <> at(3)"):
        result = run(command)
        assert (result.meets(1), "`fair`" in result.warnings[0].message) == (True, True)


def test_a_parameter_in_definitions(run):
    run("let goal := <> <= $K1 at($K)\nlet missed := ~ goal")
    with pytest.raises(MaudlinError, match="K1"):
        run("pcheck missed --for K in 1, 3")
    run("let goal := <> <= $K at(3)\nlet missed := ~ goal\nprop there := S:Node == n($K)")
    for query, values in (("missed", [1, 7 / 8]), ("O there", [0.5, 0.5])):
        results = run(f"pcheck {query} --for K in 1..2").facts()["results"]
        assert [one["value"] for one in results] == pytest.approx(values)
    with pytest.raises(MaudlinError, match="nowhere"):
        run("let wrong := nowhere")


def test_a_sweep_of_several_estimates_gives_them_all(run, tmp_path):
    queries = 'F() = s.rval("at($K)") ; eval E[ F() ] ; eval E[ #F() ] ;'
    result = run(f'scheck {queries} --for K in 0..1 -o "{tmp_path}/all.csv"')
    assert "holds" not in plain(result.headline())
    assert "verdict" not in result.facts()
    assert sum("E[ #F() ]" in plain(line) for line in result.details(100)) == 2
    first, second = csv.DictReader((tmp_path / "all.csv").read_text().splitlines())
    assert (first["query 1"], first["query 2"], second["query 1"]) == ("1.0", "0.0", "0.0")
    assert float(second["query 2 low"]) < 0.5 < float(second["query 2 high"])


def test_a_sweep_writes_whole_distributions(run, tmp_path):
    run(f'init n(100)\npcheck @transient($K) --for K in 11 -o "{tmp_path}/all.csv"')
    (row,) = csv.DictReader((tmp_path / "all.csv").read_text().splitlines())
    assert [float(p) for state, p in row.items() if state.startswith("n(")] == [2**-11] * 2**11


def test_each_value_has_its_own_dump(run, tmp_path):
    with pytest.raises(MaudlinError, match="overwrite"):
        run(f'scheck O at($K) --for K in 1..2 --dump "{tmp_path}/runs"')
    run(f'scheck O at($K) --for K in 1..2 --nsims 5 --dump "{tmp_path}/runs$K"')
    assert sorted(path.name for path in tmp_path.iterdir()) == ["runs1", "runs2"]


def test_work_that_is_cut_short_writes_nothing(run, tmp_path):
    endless = f'scheck O at($K) --delta 1e-6 --timeout 0.5 -o "{tmp_path}/table.csv"'
    result = run(f'{endless} --for K in 1..2 --dump "{tmp_path}/runs$K"')
    assert (result.status, len(result.cases), len(result.warnings)) == (Status.UNKNOWN, 1, 2)
    assert not list(tmp_path.iterdir())


def test_a_value_stays_whole(run):
    def values(command):
        return [one["value"] for one in run(command).facts()["results"]]

    assert values("scheck eval E[ 1 / $W ] ; --for W in 1/4, 1 + 1") == [4, 0.5]
    assert values("pcheck O $F --for F in at(1) \\/ at(2), at(1)\\/at(2)") == [1, 1]
    assert values("pcheck O at($K * 2) --for K in 1 + 0") == [0.5]
    assert values("pcheck O at(1) --assign $M --for M in uaction(a=3, b=1)") == [0.75]
    assert values("pcheck O at(1) --assign uaction(a.p=$Q) --for Q in 1/4") == [0.25]
    assert values("strategy $S ; b\npcheck O at(1) --for S in a | b") == [0]


def test_a_model_that_draws_its_own_numbers_has_no_default_chain(session):
    session.execute(f'load "{Path(__file__).parents[1] / "simulation" / "chance.maude"}"')
    session.execute("module DIE\ninit face(0)\nprop six := D:Die == face(6)")
    for command in ("pcheck O six", "scheck O six"):
        with pytest.raises(MaudlinError, match="--assign step"):
            session.execute(command)
    assert "`random`" in session.execute("pcheck O six --assign uniform").warnings[0].message
    assert session.execute("scheck O six --assign step --seed 1 --alpha 0.001").meets(1 / 6)
