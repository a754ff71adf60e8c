"""`pcheck` as users meet it: hard models, infinite ones, explanations, output and refusals."""

from fractions import Fraction
from math import comb, exp

import pytest

from maudlin.engine import Session
from maudlin.engine.base.results import Status, plain
from maudlin.grammar.spans import MaudlinError
from support.markov import PRELUDE, module
from support.paths import EXAMPLES

pytest.importorskip("stormpy")

# Haddad and Monmege: two arms of N coin tosses, where any tail leads back to the start.
ARMS = """
  op start : Nat -> Node . ops left right : Nat Nat -> Node .
  rl [go] : start(J) => left(J, J) [metadata "7"] .
  rl [go] : start(J) => right(J, J) [metadata "3"] .
  rl [go] : left(s I, J) => left(I, J) .    rl [go] : left(s I, J) => start(J) .
  rl [go] : right(s I, J) => right(I, J) .  rl [go] : right(s I, J) => start(J) .
  eq left(0, J) |= p = true .
  eq worth(left(0, J)) = 1 .  eq worth(N:Node) = 0 [owise] .
"""
SECOND_COIN = (
    'rl [alt] : start(J) => left(J, J) [metadata "9"] . rl [alt] : start(J) => right(J, J) .'
)


@pytest.fixture(scope="module")
def channel():
    with Session(EXAMPLES) as session:
        session.execute("load channel\ninit transfer(3, 2)\nassign metadata")
        yield session


def shown(result):
    return [plain(line).strip() for line in (result.headline(), *result.details(100))]


def test_the_haddad_monmege_model_does_not_stall(session, model):
    model(PRELUDE + module("ARMS", ARMS) + module("CHOICE", ARMS + SECOND_COIN))
    session.execute("set timeout 60\nmodule ARMS\nassign metadata")
    for length in (20, 300, 1100):
        session.execute(f"init start({length})")
        assert session.execute("pcheck <> p").meets(Fraction(7, 10))
        assert session.execute("pcheck <> deadlock --steps").meets(Fraction(3 * 2**length - 2))
        assert session.execute("pcheck P >= 0.7 <> p").holds
    assert session.execute("init start(300)\npcheck @steady --reward worth(S)").meets(0.7)
    session.execute("module CHOICE\nassign mdp-metadata")
    for length in (12, 100):
        session.execute(f"init start({length})")
        assert shown(session.execute("pcheck <> p")) == ["0.7 to 0.9"]
        assert shown(session.execute("pcheck @steady --reward worth(S)")) == ["0.7 to 0.9"]


def test_tiny_probabilities_keep_their_digits(session):
    session.execute("load channel\ninit transfer(1, 40)\nassign metadata")
    assert shown(session.execute("pcheck [] ~ ok")) == ["1e-40"]
    assert not session.execute("pcheck P >= 1 <> ok").holds
    assert session.execute(f"pcheck P >= 0.{'9' * 40} <> ok").holds
    assert not session.execute(f"pcheck P > 0.{'9' * 40} <> ok").holds
    session.execute("init transfer(1, 400)")
    assert shown(session.execute("pcheck [] ~ ok")) == ["1e-400"]
    assert session.execute("pcheck P > 0 <> <= 400 (over /\\ ~ ok)").holds
    assert shown(session.execute("pcheck <> <= 1 (over /\\ ~ ok) --assign ctmc-metadata")) == [
        "< 1e-270"
    ]


def test_an_exact_answer_may_have_more_digits_than_python_prints(session):
    session.execute("load channel\ninit transfer(1000, 5)\nassign metadata")
    result = session.execute("pcheck <> ok --exact")
    assert result.meets(Fraction(99999, 100000) ** 1000)
    assert result.facts()["exact"].endswith("/1" + "0" * 5000)


def test_step_bounded_questions_end_on_an_infinite_model(session):
    session.execute("load counter\nmodule UNBOUNDED\ninit 0 of 0\nset max-states 5000")
    assert session.execute("pcheck <> <= 20 at(12)").meets(
        Fraction(sum(comb(20, heads) for heads in range(12, 21)), 2**20)
    )
    assert session.execute("pcheck <> <= 2 at(1) /\\ [] <= 3 ~ at(2)").meets(Fraction(2, 8))
    assert session.execute("pcheck O P >= 0.5 O (at(2) /\\ ~ deadlock)").meets(Fraction(1, 2))
    assert session.execute("pcheck @transient(30)").support == 31
    assert session.execute("pcheck <> at(12)").status is Status.UNKNOWN


def test_a_periodic_chain_has_transient_and_long_run_distributions(session):
    session.execute("load counter\nmodule CYCLE\ninit 0 of 2")
    assert shown(session.execute("pcheck @transient(1000000000000)"))[1].endswith("1 of 2")
    assert shown(session.execute("pcheck @steady --fraction --top 2")) == [
        "3 states in the long run",
        f"1/3  {'█' * 20}  0 of 2",
        f"1/3  {'█' * 20}  1 of 2",
        "… and 1 more, with 0.3333 in all; `--top N` shows N, and `-o FILE.csv` writes them all",
    ]


def test_a_strategy_gives_a_chain_or_a_decision_process(session):
    session.execute("load channel\ninit transfer(1, 2)\nassign strategy")
    session.execute("strategy (choice(3 : deliver, 1 : lose)) !")
    assert shown(session.execute("pcheck <> ok --exact")) == ["15/16"]
    assert session.execute("pcheck <> <= 0.5 over --assign ctmc-strategy").meets(
        1 - exp(-2) * (1 + 0.5)
    )
    session.execute("strategy (lose | attempt) !")
    assert shown(session.execute("pcheck <> ok")) == ["0 to 0.99"]
    with pytest.raises(MaudlinError, match="gives no CTMC"):
        session.execute("pcheck <> ok --assign ctmc-strategy")


def test_a_distribution_adds_up_the_states_of_a_strategy_that_share_a_term(session):
    session.execute("load channel\ninit transfer(2, 2)\nassign strategy")
    session.execute("strategy choice(1 : (deliver ; lose), 3 : (deliver ; deliver))")
    assert shown(session.execute("pcheck @transient(1)"))[0] == "1 state at step 1"


def test_a_question_can_start_where_a_walk_stands(session):
    session.execute("load channel\ninit transfer(3, 2)\nassign metadata\nstep deliver")
    assert shown(session.execute("pcheck <> ok --here")) == ["0.9801"]
    assert shown(session.execute("pcheck <> ok")) == ["0.970299"]


def test_quantifiers_and_probabilities_nest(channel):
    assert channel.execute("pcheck A <> over /\\ E [] ~ ok").holds
    assert not channel.execute("pcheck A <> over /\\ E [] ~ ok --assign uaction(lose=0)").holds
    assert channel.execute("pcheck E <> (P >= 0.99 <> ok /\\ ~ ok)").holds
    assert not channel.execute("pcheck E <> (P > 0.99 <> ok /\\ ~ ok)").holds
    assert channel.execute("pcheck enabled(lose) U deadlock").meets(Fraction(1))


def test_rewards_end_at_a_goal_or_a_deadline(channel):
    assert shown(channel.execute("pcheck <> <= 3 over --steps")) == ["2.99"]
    assert shown(channel.execute("pcheck <> ok --steps")) == ["inf"]
    assert shown(channel.execute("pcheck <> (over /\\ O over) --steps")) == ["4.26711"]
    assert channel.execute("pcheck <> ok --steps --format json").facts()["value"] == "inf"


def test_a_range_names_both_optima_of_an_mdp_and_encloses_any_other_value(channel):
    def met(query):
        return next(channel.run(f"pcheck {query}")).status is Status.OK

    assert met("<> ok --expect 0.9..1")
    assert not met("<> ok --expect 0.98..1")
    assert not met("<> ok --expect 0.9703")
    assert met("<> over --steps --assign mdp-uniform --expect 2..6")
    assert not met("<> over --steps --assign mdp-uniform --expect 1..7")
    assert not met("<> over --steps --assign mdp-uniform --expect 2")


def test_the_most_probable_path_is_explained(channel):
    assert shown(channel.execute("pcheck <> (over /\\ ~ ok) --explain")) == [
        "0.029701",
        "most probable path (probability 0.01)",
        "0  sending(3, 2, 2)",
        "1  lose 0.1  sending(3, 2, 2) → sending(3, 1, 2)",
        "2  lose 0.1  sending(3, 1, 2) → failed",
    ]
    assert shown(channel.execute("pcheck [] <> ok --explain"))[-1].startswith("From here")
    assert shown(channel.execute("pcheck <> (ok /\\ ~ ok) --explain"))[-1].startswith("no path")
    facts = channel.execute("pcheck <> over --steps --assign mdp-uniform --explain").facts()
    assert [step["rule"] for step in facts["min_evidence"]["prefix"]] == ["lose", "lose", None]
    assert len(facts["max_evidence"]["prefix"]) == 7
    long = shown(channel.execute("init transfer(40, 2)\npcheck <> ok --explain"))
    assert [line for line in long if "⋮" in line] == ["⋮  28 steps: deliver ×28"]
    channel.execute("init transfer(3, 2)")


def test_raw_formulas_go_to_storm(channel):
    assert channel.execute('pcheck P=? [ F "ok" ] --raw-formula').meets(Fraction(970299, 10**6))
    assert channel.execute('pcheck P>=0.970299 [F "ok"] --raw-formula').holds
    assert shown(channel.execute('pcheck F "over" --raw-formula --steps --assign mdp-uniform')) == [
        "2 to 6"
    ]
    timed = "--assign ctmc-metadata"
    ours = channel.execute(f"pcheck <> <= 1 ok {timed}").figures[0].value
    assert channel.execute(f'pcheck F<=1 "ok" --raw-formula {timed}').meets(ours)


def test_a_distribution_is_written_as_csv(channel, tmp_path):
    channel.execute(f"pcheck @steady --exact -o {tmp_path}/steady.csv")
    assert (tmp_path / "steady.csv").read_text() == (
        "state,probability\ndelivered,970299/1000000\nfailed,29701/1000000\n"
    )


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("<> <= 1.5 ok", "whole number"),
        ("@transient(1.5)", "whole number"),
        ("@cumulative(3)", "sums a reward"),
        ("@steady --steps", "steps to a goal"),
        ("@stedy", "unknown question"),
        ("[] ok --steps", "until a goal"),
        ("<> ok --reward S", "the reward `S` is not a number in the state"),
        ("<.> ok", "use `check`"),
        ("@steady --explain", "needs a path formula"),
        ("@steady --assign mdp-uniform", "depends on the choices"),
        ("<> ok --assign pmaude", "simulation only"),
        ("<> ok --assign strategy", "needs a strategy"),
        ("<> ok -o table.csv", "writes a distribution"),
        ("<> <= 1000000000000 ok --assign mdp-uniform", "the limit"),
        ("<> <= 1 ok --assign ctmc-metadata --exact", "not a fraction"),
        ("[] <> <= 1 ok --assign ctmc-metadata", "cannot nest"),
        ('!(F<=1 "ok") --raw-formula --assign ctmc-metadata', "not reliable"),
        ("F ok --raw-formula", "Storm cannot check this: Parsing error"),
    ],
)
def test_a_question_with_no_right_answer_is_refused(channel, query, complaint):
    with pytest.raises(MaudlinError, match=complaint):
        channel.execute(f"pcheck {query}")


def test_an_mdp_refuses_a_negative_reward(session, model):
    model(PRELUDE + module("M", "rl [a] : n(0) => n(1) . rl [b] : n(0) => n(2) ."))
    with pytest.raises(MaudlinError, match=r"negative in the state `n\(0\)`"):
        session.execute("init n(0)\npcheck <> deadlock --reward -1 --assign mdp-uniform")


def test_a_timed_probability_on_its_threshold_is_unknown(session, model):
    model(PRELUDE + module("M", "rl n(0) => n(1) . rl n(0) => n(2) ."))
    result = session.execute("init n(0)\npcheck P >= 0.5 <> <= 1000 at(1) --assign ctmc-uniform")
    assert result.status is Status.UNKNOWN


def test_without_storm_pcheck_says_so_and_check_works(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['stormpy'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Session(EXAMPLES) as session:
        assert session.execute("load channel\ninit transfer(1, 1)\ncheck <> over").holds
        with pytest.raises(MaudlinError, match="pip install 'stormpy"):
            session.execute("pcheck <> ok")
