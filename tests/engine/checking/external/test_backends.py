"""The other checkers, against the naive semantics."""

import shutil
from importlib import import_module
from random import Random

import pytest

from maudlin.engine.algorithms.formulas.fragments import Logic, logic_of
from maudlin.engine.checking.external.backends import by_spot
from maudlin.engine.checking.external.backends.task import BackendTask
from maudlin.engine.checking.temporal.decision import Decision
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.dispatch import dispatch
from maudlin.engine.commands.table import SIGNATURES
from maudlin.engine.commands.workspace import Workspace
from maudlin.grammar import formulas as f
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.spans import MaudlinError, Text
from support import systems
from support.naive import Naive, replay
from support.paths import EXAMPLES

needs_spin = pytest.mark.skipif(not shutil.which("spin"), reason="Spin is not installed")
needs_nusmv = pytest.mark.skipif(not shutil.which("NuSMV"), reason="NuSMV is not installed")


def random_formula(random, backend):
    if backend == "pymc" or (backend == "nusmv" and random.random() < 0.5):
        return systems.random_ctl(random, derived=False)
    formula = systems.random_ltl(random, 2)
    if backend == "spin" and any(isinstance(part, f.Next) for part in f.subformulas(formula)):
        return random_formula(random, backend)
    return formula


@pytest.mark.parametrize(
    ("backend", "cases"),
    [
        ("spot", 150),
        ("pymc", 150),
        ("maude", 10),
        pytest.param("spin", 8, marks=needs_spin),
        pytest.param("nusmv", 40, marks=needs_nusmv),
    ],
)
def test_verdicts_and_counterexamples(backend, cases):
    if backend == "pymc":
        pytest.importorskip("pyModelChecking")
    decide, verdicts = (
        import_module(f"maudlin.engine.checking.external.backends.by_{backend}").decide,
        set(),
    )
    for case in range(cases):
        random = Random(case)
        system = systems.random_system(random, starts=1 + case % 2)
        formula, space, naive = random_formula(random, backend), system.space(), Naive(system)
        decision = decide(BackendTask(formula, space))
        verdicts.add(decision.holds)
        assert decision.holds == naive.holds(formula), case
        if decision.evidence or not (
            decision.holds or logic_of(formula) is Logic.CTL or backend == "pymc"
        ):
            replay(decision.evidence, space, naive)
    assert verdicts == {True, False}


def test_maude_checks_the_module_itself_and_so_an_infinite_one(session, model):
    model("""sload model-checker
      mod M is including MODEL-CHECKER . protecting NAT .
        op n : Nat -> State . ops zero stuck : -> Prop . op what : -> Bool . var N : Nat .
        rl n(N) => n(0) . rl n(N) => n(s N) .
        eq n(0) |= zero = true . eq n(0) |= stuck = false . eq n(1) |= stuck = what .
      endm""")
    session.execute("init n(0)\nset backend maude")
    assert not session.execute("check <> ~ zero").holds
    assert session.execute("check zero \\/ [] zero").holds
    with pytest.raises(MaudlinError, match="what"):
        session.execute("check O ~ stuck")


def test_maude_has_room_for_a_deep_search(session, model):
    model("""sload model-checker
      mod M is including MODEL-CHECKER . protecting NAT .
        op n : Nat -> State . op ok : -> Prop . var N : Nat .
        crl n(N) => n(s N) if N < 300000 . eq n(N) |= ok = true .
      endm""")
    assert session.execute("init n(0)\ncheck [] <> ok --backend maude").holds


@needs_spin
def test_the_first_that_applies_answers_and_all_compares(session):
    pytest.importorskip("pyModelChecking")
    session.execute("load dining\ninit table(3)")
    installed = {"nusmv": "NuSMV", "ltsmin": "etf2lts-seq"}
    others = tuple(name for name, program in installed.items() if shutil.which(program))
    for options, used in [
        ("O ~ eats(0) --backend pymc,spin,spot,maude", ("spot",)),
        ("A <> eats(0) --backends maude, pymc", ("pymc",)),
        ("[] ~ (eats(0) /\\ eats(1)) --backend all", ("builtin", "maude", "spot", "spin", *others)),
        ("<> <= 2 eats(0) --backend all", ("builtin",)),
        (
            "<> eats(0) --backend all\nfair weak first-left\ncheck <> eats(0) --backend all",
            ("builtin",),
        ),
    ]:
        assert session.execute(f"check {options}").backends == used


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("check A F G hot --backend nusmv", "`nusmv` checks LTL and CTL only"),
        ("pcheck @steady --backend prism", "`prism` gives no distributions"),
        ("pcheck F hot --quantile 0.5 --backend prism", "takes no --given or --quantile"),
        ("pcheck F hot --explain --backend prism", "`prism` takes no --explain"),
        ("check hot --backend prism", "not for `check`"),
        ("check hot --backend storm", "not for `check`"),
        ("pcheck F hot --backend spot", "not for `pcheck`"),
        ("check hot --backend spott", "expected one of"),
        ("check EF hot --backend spot", "`spot` checks LTL only"),
        ("check F hot --bound 3 --backend spot", "--bound"),
    ],
)
def test_refusals(session, command, words):
    with pytest.raises(MaudlinError, match=words):
        session.execute(f"load oven.dot\n{command}")


def test_a_default_for_one_command_leaves_the_other_alone(session):
    script = (
        "load oven.dot\nset backend spot\npcheck F hot --expect 1\npcheck F hot --backend storm"
    )
    assert not any(outcome.status for outcome in session.run(script))


def test_a_disagreement_is_an_error(monkeypatch):
    monkeypatch.setattr(by_spot, "decide", lambda task: Decision(False))
    workspace, context = Workspace(), Context(files=(Text(str(EXAMPLES / "oven.dot")),))
    (command,) = parse_script(Text("check X closed --backend all"), SIGNATURES)
    with pytest.raises(MaudlinError, match=r"holds for builtin, maude.* and fails for spot"):
        dispatch(workspace, context, command, str(EXAMPLES), dry=False)
