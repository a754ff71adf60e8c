"""The `red modelCheck(…)` commands of Maude files, compared with what Maude itself answers."""

import json
import re
import subprocess
import sys

import pytest

from maudlin.engine.session.embedded_commands import find_commands, run_maude_file

PAIRS = """
load model-checker
smod PAIRS is
  including STRATEGY-MODEL-CHECKER . including MODEL-CHECKER .
  sorts Pair Letter . subsort Pair < State .
  ops a b : -> Letter [ctor] .
  op <_,_> : Letter Letter -> Pair [ctor] .
  op is : Pair -> Prop .
  eq P:Pair |= is(P:Pair) = true .
  rl [go] : a => b .
  strats both whole @ Pair .
  sd both := matchrew < X:Letter, Y:Letter > by X:Letter using go, Y:Letter using go .
  sd whole := both .
endsm
red modelCheck(< a, a >, <> is(< b, b >)) .
reduce modelCheck(< a, a >, *** any order
                  [] ~ is(< a, b >)) .
red modelCheck(< a, a >, [] ~ is(< a, b >), 'both) .
red modelCheck(< a, a >, [] ~ is(< a, b >), 'whole, 'both) .
red modelCheck(< a, a >, [] ~ is(< a, b >), 'both, nil, false) .
red modelCheck(< a, a >, [] ~ is(< a, b >), 'both, nil, true) .
*** red modelCheck(< a, a >, False) .
"""


def module(name, lit):
    return f"""
mod {name} is
  including MODEL-CHECKER .
  op s : -> State . op lit : -> Prop .
  eq s |= lit = {lit} .
endm
"""


CHECK = "red modelCheck(s, lit) .\n"
START = "load model-checker\n"
TWO = START + module("ON", "true") + module("OFF", "false")
COMMANDS = [
    *(f"show {what} ON ." for what in ("module", "mod", "all", "desugared", "sorts", "op", "vars")),
    *(f"show {what} ON ." for what in ("mbs", "eqs", "rules", "strats", "sds", "components")),
    "show summary ON .", "show profile ON.", "do clear memo ON .", "parse in ON : s .",
    "frew [1, 2] in ON : s .", "search [, 2] in ON : s =>1 s .", "xmatch [1] in ON : s <=? s .",
    "irredundant unify in ON : s =? s .", "filtered variant unify in ON : s =? s .",
    "get irredundant variants [1] in ON : s .", "variant match in ON : s <=? s .",
    "{fold} vu-narrow {filter} [1] in ON : s =>1 s .", "srew in ON : s using idle .",
    "show modules .", "show module .", "show view Nat .", "do clear memo .", "trace select ON .",
    "cd .", "view V from TRIV to ON is sort Elt to State . endv", "Maude> select ON .",
]  # fmt: skip
FILES = {
    "strategies": PAIRS,
    "selection": START + module("ON", "true") + CHECK + module("OFF", "false") + CHECK
    + "red in ON : modelCheck(s, lit) .\n" + CHECK + "select OFF .\n" + CHECK,
    "redefinition": START + module("M", "true") + CHECK + module("M", "false") + CHECK,
    "quantifiers": PAIRS.partition("red ")[0].replace("MODEL-CHECKER .\n", "MODEL-CHECKER+ .\n")
    + "".join(f"red modelCheck+(< a, a >, {quantifier} (<> is(< a, b >))) .\n"
              for quantifier in ("E", "A", "~ E", "~ A")),
    "loads": "load on\n" + CHECK + "load off\n" + CHECK,
    "commands": TWO + "".join(f"select OFF .\n{command}\n{CHECK}" for command in COMMANDS),
    "commands in a loaded file": "load two\n" + CHECK + "red in OFF : s .\nsload two\n" + CHECK,
}  # fmt: skip


def verdicts(session, path):
    outcomes = list(run_maude_file(session, str(path), checks_only=True))
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    return [outcome.facts()["verdict"] for outcome in outcomes]


@pytest.mark.parametrize("name", FILES)
def test_verdicts_are_maudes(session, tmp_path, name):
    (tmp_path / "on.maude").write_text(START + module("M", "true"))
    (tmp_path / "off.maude").write_text(module("M", "false"))
    (tmp_path / "two.maude").write_text(TWO + "show sorts ON .\n")
    (path := tmp_path / "model.maude").write_text(FILES[name])
    code = f"import maude; maude.init(); maude.load({str(path)!r})"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    results = re.findall(r"^result (?!State)\S+ (\w+)", output, re.M)
    expected = [word in ("true", "witness") for word in results]
    assert set(expected) == {True, False}
    assert verdicts(session, path) == expected


def test_commands_and_modules_after_eof(session, tmp_path):
    text = START + module("M", "true") + "eof\n" + CHECK + module("M", "false") + CHECK
    (path := tmp_path / "model.maude").write_text(text)
    assert verdicts(session, path) == [True, False]


@pytest.mark.parametrize(
    "slip", ["Select ON .", "load absent", "show module NO .", "Mod ON is sort S . endm"]
)
def test_a_check_after_skipped_text_has_no_verdict(session, tmp_path, slip):
    (path := tmp_path / "model.maude").write_text(f"{TWO}{CHECK}{slip}\n{CHECK}")
    before, after = run_maude_file(session, str(path), checks_only=True)
    assert before.facts()["verdict"] is False and after.error


@pytest.mark.parametrize(
    "text", [f"red s\nselect ON .\n{CHECK}", "red in ON: modelCheck(s, lit) ."]
)
def test_a_slip_in_punctuation_keeps_the_module_that_is_named(session, tmp_path, text):
    (path := tmp_path / "model.maude").write_text(TWO + text)
    assert verdicts(session, path) == [True]


def test_a_check_that_is_skipped_is_reported(session, tmp_path):
    (path := tmp_path / "model.maude").write_text(TWO + CHECK + CHECK.replace("red", "Red"))
    (outcome,) = run_maude_file(session, str(path), checks_only=True)
    assert "this `modelCheck` is skipped" in outcome.result.warnings[0].message


def test_a_usual_file_needs_no_overlay():
    assert [each.overlay for each in find_commands(FILES["selection"], "/m.maude").runnable] == [
        None
    ] * 5


def test_run_reports_each_command_at_its_line(maudlin, folder):
    text = START + module("M", "true") + "red modelCheck(s, lot) .\nls ; touch ran\n" + CHECK
    (folder / "m.maude").write_text(text)
    done = maudlin("run", "m.maude", "--format", "json")
    wrong, right = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, wrong["error"]["line"], wrong["error"]["column"]) == (2, 8, 19)
    assert (right["line"], right["verdict"]) == (10, True)
    assert not (folder / "ran").exists()


def test_a_file_with_nothing_to_check_is_no_success(maudlin, folder):
    (folder / "m.maude").write_text(START + module("M", "true"))
    done = maudlin("run", "m")
    assert done.returncode == 2 and "has no `red modelCheck" in done.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("***(\nMaude> " + CHECK + ")", "outside comments"),
        ("(tomod CLOCK is endtom)\n(mc {start} |=u [] safe .)", "Real-Time Maude"),
    ],
)
def test_why_there_is_nothing_to_check(maudlin, folder, text, words):
    (folder / "m.maude").write_text(text)
    assert words in maudlin("run", "m.maude").stderr


def test_no_call_is_passed_over(session, tmp_path):
    commands = "red (modelCheck(s, ~ lit)) == true .\nred modelCheck(s, lit)) .\n" + CHECK
    (path := tmp_path / "model.maude").write_text(START + module("M", "true") + commands)
    inner, malformed, plain = run_maude_file(session, str(path), checks_only=True)
    assert (inner.facts()["verdict"], plain.facts()["verdict"]) == (False, True)
    assert malformed.error.span.start == (9, 23)


def test_full_maude_files_and_instances(maudlin, folder):
    (folder / "m.fm").write_text("""(fth FLAG is pr BOOL . op flag : -> Bool . endfth)
        (mod M{F :: FLAG} is inc MODEL-CHECKER . op s : -> State . op lit : -> Prop .
           eq s |= lit = flag . endm)
        (view On from FLAG to BOOL is op flag to true . endv)
        (view Off from FLAG to BOOL is op flag to false . endv)
        (red in M{On} : modelCheck(s, lit) .)
        (select M{Off} .)
        (red modelCheck(s, lit) .)""")
    lines = maudlin("run", "m.fm", "--format", "json").stdout.splitlines()
    assert [json.loads(line)["verdict"] for line in lines] == [True, False]


def test_files_that_are_loaded_by_hand(maudlin, folder):
    (folder / "base.maude").write_text(module("BASE", "true"))
    (folder / "top.maude").write_text("mod TOP is inc BASE . endm\n" + CHECK * 3)
    said = maudlin("run", "top.maude").stderr
    assert (said.count("load base.maude first"), said.count("for the same reason")) == (1, 2)
    done = maudlin("run", "--load", "base", "top.maude")
    assert done.returncode == 0 and "3 passed" in done.stdout


def test_an_unknown_name_points_to_the_declaration_that_was_dropped(maudlin, folder):
    (folder / "M.MAUDE").write_text(module("M", "true").replace("Prop", "Prop [ctro]") + CHECK)
    assert "M.MAUDE:4:" in maudlin("run", "M.MAUDE").stderr


def test_one_warning_for_all_that_is_never_true(maudlin, folder):
    text = module("M", "false").replace("op lit", "ops lit hot")
    (folder / "m.maude").write_text(text + "red modelCheck(s, [] ~ (lit /\\ O hot)) .")
    assert maudlin("run", "m.maude").stderr.count("are never true") == 1
