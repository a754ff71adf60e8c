"""Rules in formulas, parameters, quantifiers and fairness, as commands give them."""

import pytest

from maudlin.grammar.spans import MaudlinError

# Both instances of `blink` and the rule `rest` lead to one state, with different weights.
LAMPS = """
smod LAMPS is
  protecting SET{Nat} .
  sort Room .
  op room : Set{Nat} -> Room [ctor] .
  ops dark gone : -> Room [ctor] .
  op last : -> Nat .
  var I : Nat .
  var S : Set{Nat} .
  eq last = 3 .
  rl [blink] : room((I, S)) => dark [metadata "I"] .
  rl [rest] : room(S) => dark [metadata "4"] .
  rl [leave] : room(S) => gone [metadata "2"] .
endsm
"""


@pytest.fixture
def run(shared_session):
    """Runs commands from a fresh context, and gives the last result."""

    def run(*commands):
        for command in commands:
            result = shared_session.execute(command)
        return result

    shared_session.execute("reset")
    return run


@pytest.fixture
def dining(run):
    run("load dining.maude", "init table(3)")
    return run


@pytest.fixture
def lamps(run, tmp_path):
    (tmp_path / "lamps.maude").write_text(LAMPS)
    run(f'load "{tmp_path}/lamps.maude"', "init room((1, 3))")
    return run


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("forall I, J in 0..2 . E <> (waits(I) /\\ waits(J))", True),
        ("forall I in 0..1 . forall J in I + 1 .. 2 . [] ~ (eats(I) /\\ eats(J))", True),
        ("forall I in 0..1 . forall J in I .. 2 . [] ~ (eats(I) /\\ eats(J))", False),
        ("forall I in 1..0 . False", True),
        ("exists I in 1..0 . True", False),
        ("exists I in 7, 1 + 1 . E <> eats(I)", True),
        ("forall I in 0..0 . (exists I in 7 . E <> eats(I)) \\/ E <> eats(I)", True),
        ("forall R in first-left, first-right . < R > fired(R)", True),
        ("forall I in 0..2 . [] (fired(release[I <- I]) -> ~ eats(I))", True),
        ("exists p in deadlock, eats(7) . E <> p", True),
        ("E <> (deadlock /\\ fired(first-left) /\\ [.] False /\\ A O ~ fired(.))", True),
        ("[] { amatch seat(0, 1, H:Hand) }", True),
        ("soon(2, eats(0) \\/ False)", True),
        ("soon(1, eats(0))", False),
        ("soon(0, later)", False),
        ("[] (free(0) <-> ~ taken)", True),
    ],
)
def test_verdicts(dining, formula, holds):
    dining("let later := True", "let soon(N, p) := E <> <= N (p /\\ later)", "let later := False")
    dining("prop free(K:Nat) := amatch fork(K)", "let taken := ~ free(0 + 0)")
    assert dining(f"check {formula}").holds is holds


@pytest.mark.parametrize(
    ("command", "message", "marked"),
    [
        ("check fired(relase)", "unknown rule label", "relase"),
        ("check fired(release[K <- 1])", "has no variable `K`", "K"),
        ("check fired(release[I <- both])", "has sort Hand, not Nat", "both"),
        ("check enabled(release[I])", "a variable and its value", "I"),
        ("check forall I in 0..both . eats(I)", "whole numbers", "both"),
        ("check forall I in 0..99999999 . eats(I)", "limit", "0..99999999"),
        ("check forall I in 0..2 eats(I)", "a quantifier is written", "forall I in 0..2 eats(I)"),
        ("check forall I in 0..2 . eat(I)", "unknown proposition", "eat"),
        ("check free(both)", "has sort Hand, not Nat", "both"),
        ("check free(1, 2)", "do not fit `free(K:Nat)`", "free(1, 2)"),
        ("check free", "takes arguments", "free"),
        ("let bad(I) := [] eat(I)", "unknown proposition", "eat"),
        ("let bad(I:Nta) := eats(I)", "unknown sort", "Nta"),
        ("prop bad(K:Nat) := amatch frok(K)", "not declared", "frok"),
        ("fair weak (release | relase)", "unknown rule", "relase"),
        ("fair weak all[K]", "unknown rule variable", "K"),
        ("fair off release", "not among the assumptions", "release"),
        ("check True --fair weak relase", "unknown rule", "relase"),
    ],
)
def test_errors(dining, command, message, marked):
    dining("prop free(K:Nat) := amatch fork(K)")
    with pytest.raises(MaudlinError) as caught:
        dining(command)
    _, start, end = caught.value.detail.span
    assert message in str(caught.value)
    assert command[start.column - 1 : end.column - 1] == marked


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("O fired(blink[I <- last]) --assign metadata", 3 / 10),
        ("O fired(blink[I <- 3]) --assign metadata --explorer compiled", 3 / 10),
        ("O fired(blink rest) --assign metadata", 8 / 10),
        ("O fired(rest) --assign uniform", 1 / 6),
        ("O fired(blink[I <- 1]) --assign uaction(blink=2)", 1 / 4),
        ("O (deadlock /\\ fired(.) /\\ O (deadlock /\\ ~ fired(.))) --assign metadata", 1),
        ("<> <= 1 fired(leave) --assign ctmc-metadata", 0.2 * (1 - 2.718281828459045**-10)),
    ],
)
def test_probabilities(lamps, query, value):
    pytest.importorskip("stormpy")
    assert lamps(f"pcheck {query}").facts()["value"] == pytest.approx(value)


def test_simulation_and_strategies(lamps):
    def covers(query, value):
        (found,) = lamps(f"scheck {query} --seed 1 --alpha 0.001 --delta 0.05").facts()["queries"]
        return found["low"] <= value <= found["high"]

    assert covers("O fired(blink[I <- 3]) --assign metadata", 0.3)
    assert covers('F() = s.rval("fired(rest)"); G() = #F(); eval E[G()]; --assign metadata', 0.4)
    lamps("strategy choice(1 : blink[I <- 1], 3 : leave)")
    assert covers("<> fired(blink[I <- 1])", 0.25)
    assert lamps("check O (fired(leave) \\/ fired(blink[I <- 1]))").holds
    assert lamps("check enabled(blink[I <- 1]) /\\ ~ enabled(blink[I <- 3])").holds
    assert lamps("check E O fired(blink) /\\ ~ E <> fired(rest)").holds
    lamps("strategy blink *")
    assert lamps("check <> [] ~ fired(blink) --kleene-iteration").holds


def test_a_walk_knows_its_last_rule(lamps):
    assert not lamps("check [] (fired(leave) -> O fired(leave))").holds
    assert lamps("goto 1", "eval fired(leave) /\\ ~ fired(rest)").text == "true"


def test_fairness_can_be_narrowed_and_dropped(run, shared_session):
    def served(options=""):
        return run(f"check trying(1) |-> critical(1) {options}").holds

    run("load peterson.maude", "init start(2)")
    assert served("--fair weak all[I] ~ request")
    assert served("--fair weak (announce | yield | pass)[I] --fair weak enter[I] leave[I]")
    assert not served()
    run("fair weak all[I]", "fair [] <> True")
    assert served()
    assert not served("--fair off")
    run("fair off [] <>  True", "fair off announce")
    assert list(map(str, shared_session.context.fairness)) == ["weak all[I] ~ announce"]
    assert not served()
    assert "dropped" in run("load dining.maude").warnings[0].message
    assert shared_session.context.fairness == ()


def test_fairness_given_before_the_model_stays_for_it(run):
    run("fair weak all[I]", "load dining.maude", "load peterson.maude", "init start(2)")
    assert run("check trying(1) |-> critical(1)").holds


def test_advice_names_the_process(run):
    run("load commit.maude", "init start(2)")
    for _ in range(12):
        if (verdict := run("check <> done(1)")).holds:
            break
        assert "[P]" not in verdict.advice
        run(verdict.advice)
    assert verdict.holds


def test_one_warning_for_many_users_of_a_name(dining):
    dining("let p := eats(0)", *(f"let user{n} := p" for n in range(20)))
    (warning,) = dining("let p := eats(1)").warnings
    assert "and 16 others keep the earlier `p`" in warning.message


# Instances that give one term, in a model that can go on from there.
SWITCH = LAMPS.replace("endsm", "rl [on] : dark => room(0) . rl [off] : dark => gone . endsm")
SPLIT = "blink[I <- 1] ; on | blink[I <- 2] ; off"


@pytest.mark.parametrize(
    ("strategy", "atom", "value"),
    [
        ("choice(1 : blink[I <- 1], 3 : blink[I <- 2])", "blink[I <- 1]", 1 / 4),
        ("choice(1 : blink[I <- 1], 2 : blink, 1 : leave)", "blink[I <- 1]", 1 / 2),
        ("choice(1 : (blink | rest), 1 : leave)", "rest", 1 / 4),
        ("blink", "blink[I <- 2]", 1 / 2),
    ],
)
def test_a_strategy_weighs_each_rewrite_to_one_state(run, strategy, atom, value):
    run(SWITCH, "init room((1, 2))", f"strategy {strategy}", "assign strategy")
    assert run(f"pcheck X fired({atom})").facts()["value"] == pytest.approx(value)


@pytest.mark.parametrize("option", ["", "--explorer compiled", "--here"])
def test_merging_keeps_apart_what_follows_each_instance(run, option):
    run(SWITCH, "init room((1, 2))", f"strategy {SPLIT}", "step 1", "back")
    for formula, verdict in [
        ("A [] (fired(blink[I <- 1]) -> A X fired(on))", True),
        ("[] (fired(blink[I <- 2]) -> ~ enabled(on))", True),
        ("A [] (fired(blink[I <- 2]) -> E X fired(on))", False),
    ]:
        assert run(f"check {formula} {option}").facts()["verdict"] is verdict
    assert run("goto 1").facts()["state"] == "dark"
