"""Verdicts against other checkers: pyModelChecking for CTL, and Maude's own for LTL."""

import json
import subprocess
import sys
from random import Random

import pytest

from maudlin.engine import Session
from maudlin.engine.base.results import Status
from maudlin.engine.checking.temporal.decide import decide
from maudlin.grammar import formulas as f
from support import systems
from support.naive import Naive


def test_ctl_agrees_with_pymodelchecking():
    peer = pytest.importorskip("pyModelChecking")
    ctl = pytest.importorskip("pyModelChecking.CTL")
    kinds = {
        f.Not: ctl.Not,
        f.And: ctl.And,
        f.Or: ctl.Or,
        f.Implies: ctl.Imply,
        f.ForAll: ctl.A,
        f.Exists: ctl.E,
        f.Next: ctl.X,
        f.Eventually: ctl.F,
        f.Always: ctl.G,
        f.Until: ctl.U,
        f.Release: ctl.R,
    }

    def translated(formula):
        match formula:
            case f.Proposition(name):
                return ctl.AtomicProposition(name)
            case f.Iff(p, q):
                return translated(f.And(f.Implies(p, q), f.Implies(q, p)))
            case f.Xor(p, q):
                return translated(f.Not(f.Iff(p, q)))
        return kinds[type(formula)](*map(translated, f.children(formula)))

    for case in range(200):
        random = Random(case)
        system = systems.random_system(random, states=25)
        formula = systems.random_ctl(random, builtins=False, derived=False)
        naive = Naive(system)
        kripke = peer.Kripke(
            R=[(s, t) for s in naive.states for t in naive.successors(s)],
            L={s: set(system.labels(s)) for s in naive.states},
        )
        expected = 0 in ctl.modelcheck(kripke, translated(formula))
        assert decide(formula, system.space()).holds == expected, case


SYMBOLS = {
    f.Not: "~",
    f.Next: "O",
    f.Eventually: "<>",
    f.Always: "[]",
    f.And: "/\\",
    f.Or: "\\/",
    f.Implies: "->",
    f.Iff: "<->",
    f.Until: "U",
    f.Release: "R",
    f.WeakUntil: "W",
    f.LeadsTo: "|->",
    f.AlwaysImplies: "=>",
    f.AlwaysIff: "<=>",
}
MAUDE = """
import json, sys, maude
maude.init(advise=False)
maude.load(sys.argv[1])
verdicts = []
for name, formula in json.load(sys.stdin):
    module = maude.getModule(name)
    term = module.parseTerm(f"modelCheck(st(0), {formula})")
    term.reduce()
    verdicts.append(str(term) == "true")
print(json.dumps(verdicts))
"""


def in_maude(formula):
    match formula:
        case f.Proposition(name):
            return name
        case f.Xor(p, q):
            return in_maude(f.Not(f.Iff(p, q)))
        case f.StrongRelease(p, q):
            return in_maude(f.Until(q, f.And(p, q)))
        case f.Unary(p):
            return f"({SYMBOLS[type(formula)]} {in_maude(p)})"
    return f"({in_maude(formula.left)} {SYMBOLS[type(formula)]} {in_maude(formula.right)})"


def module(name, system):
    lines = [
        f"mod {name} is including MODEL-CHECKER . protecting NAT .",
        "op st : Nat -> State [ctor] . ops p q r : -> Prop [ctor] .",
    ]
    for state in system.reachable():
        lines += [f"rl st({state}) => st({move[1]}) ." for move in system.moves(state)]
        lines += [f"eq st({state}) |= {name} = true ." for name in sorted(system.labels(state))]
    return "\n".join([*lines, "endm\n"])


def test_ltl_agrees_with_maude(tmp_path):
    random, path = Random(0), tmp_path / "random.maude"
    modules = [module(f"M{n}", systems.random_system(random, states=12)) for n in range(12)]
    path.write_text("sload model-checker\n" + "".join(modules))
    cases = [
        (f"M{n}", in_maude(systems.random_ltl(random, builtins=False)))
        for n in range(len(modules))
        for _ in range(15)
    ]
    answers = subprocess.run(
        [sys.executable, "-c", MAUDE, path],
        input=json.dumps(cases),
        capture_output=True,
        text=True,
        check=True,
    )
    verdicts = json.loads(answers.stdout)
    assert 30 < sum(verdicts) < 150
    with Session(tmp_path) as session:
        session.execute("load random.maude")
        for (name, formula), holds in zip(cases, verdicts, strict=True):
            result = session.execute(f"module {name}\ninit st(0)\ncheck {formula}")
            assert result.status == (Status.OK if holds else Status.FAILED), (name, formula)
