"""What someone who knows Maude gets wrong at first is answered with what to do next."""

import pytest

from support.paths import EXAMPLES

ABP = (EXAMPLES / "abp.maude").read_text(encoding="utf-8")


def last(session, script):
    return list(session.run(script))[-1]


def edited(old, new):
    assert old in ABP
    return ABP.replace(old, new)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("check '[] ~ skipped'", "quotes are for the shell"),
        ("check '[] (done -> ~ skipped)'", "quotes are for the shell"),
        ('pcheck "<> done"', "quotes are for the shell"),
        ("init 'start(2)'", "quotes are for the shell"),
        ("strategy 'send ; lose'", "quotes are for the shell"),
        ("check abp.maude 'start(2)' done", "`load FILE`"),
        ("check start(2) |= [] done", "`init TERM`"),
        ("scheck <> done -a 0.1", "short options"),
        ("fair send", "`fair weak send`"),
        ("load abp.maudlin", "`run abp.maudlin`"),
        ("load channel.quatex", "`scheck channel.quatex`"),
        ("eq a = b .", "in a module"),
        ("erew start(2) .", "`rewrite`"),
        ("[] done", "`help`"),
    ],
)
def test_a_habit_gets_advice(session, command, advice):
    script = f"load abp\ninit start(2)\nassign metadata\n{command}"
    assert advice in last(session, script).error.message


@pytest.mark.parametrize("word", ["q", "exit", "q ."])
def test_the_usual_ways_to_leave(session, word):
    assert last(session, word).quits


def test_help_on_a_command_of_maude(session):
    lines = last(session, "help erew").result.details(100)
    assert any("`frewrite`" in text for line in lines for _, text in line)


def test_a_verdict_may_be_expected_as_it_is_printed(session):
    assert last(session, "sat a --expect holds").expected is True
    assert last(session, "sat a --expect fails").expected is False


@pytest.mark.parametrize(
    ("old", "new", "advice", "line"),
    [
        ("flip(odd) = even .", "flip(odd) = even", "a period is missing", 22),
        ("flip(even) = odd .", "flip(even) = odd", "a period is missing", 21),
        ("Receiver System .", "Receiver System", "a period is missing", 8),
        ("subsort System < State .", "", "`subsort SORT < State .`", 36),
        ("done = N == 0", "done = N", "wrong sort", 36),
    ],
)
def test_a_slip_in_the_model_is_named(session, model, old, new, advice, line):
    model(edited(old, new))
    error = last(session, "init start(2)\ncheck <> done").error
    assert advice in error.message and error.span.start.line == line


@pytest.mark.parametrize(
    ("added", "warned"), [("", True), ("eq Y:System |= P:Prop = false [owise] .", False)]
)
def test_a_proposition_with_no_equation(session, model, added, warned):
    model(edited("  ops done skipped :", f"  {added} ops done skipped stuck :"))
    warnings = last(session, "init start(2)\ncheck [] ~ stuck").result.warnings
    assert ["no equation" in warning.message for warning in warnings] == [True] * warned


def test_eval_knows_the_variables_of_the_module(session, model):
    model("mod M is pr NAT . var N : Nat . rl 1 => 2 . endm")
    values = [last(session, f"init 1\neval {name} + 4").result.text for name in ("N", "S", "%t")]
    assert values == ["5"] * 3


def test_advice_names_whole_rules_when_they_suffice(session, model):
    model(
        "mod M is pr NAT . sort S . op f : Nat Nat -> S . op a : -> S . vars M N : Nat ."
        " rl [stop] : f(M, N) => a . rl [flip] : f(M, N) => f(M, sd(N, 1)) ."
        " crl [flip] : f(M, 0) => a if N := 7 . crl [flip] : f(M, 1) => a if N := 7 . endm"
    )
    script = "init f(0, 0)\nprop end := match a\ncheck <> end"
    assert last(session, script).result.advice == "fair weak stop"


def test_a_graph_does_not_wait_for_a_check_that_an_edit_made_endless(session, model):
    text = "mod M is pr NAT . op c : Nat -> Nat . rl c(N:Nat) => c({}) . endm"
    path = model(text.format("0"))
    last(session, "init c(1)\nprop zero := match c(0)\ncheck [] ~ zero")
    path.write_text(text.format("s N:Nat"), encoding="utf-8")
    assert last(session, "show graph --timeout 30").result.diagram.nodes
