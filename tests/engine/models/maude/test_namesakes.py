"""Rules, variables and values that are written alike are not confused."""

from fractions import Fraction

import pytest

from maudlin.grammar.spans import MaudlinError
from support.paths import ROOT

MODEL = """
sload model-checker
smod BASE is
  including STRATEGY-MODEL-CHECKER .
  protecting NAT .
  op start : Nat NzNat -> State [ctor] .
  ops left right : Nat -> State [ctor] .
  op went-left : -> Prop [ctor] .
  eq left(N:Nat) |= went-left = true .
  rl [copy] : left(N:Nat) => right(N:Nat) .
endsm

smod MIXED is
  including BASE .
  var N : NzNat .
  rl [one] : start(N:Nat, N) => left(0) [metadata "N"] .
  crl [two] : start(N:Nat, N) => right(0) if left(N) => right(N) [metadata "N:Nat"] .
endsm

smod VAGUE is
  including BASE .
  rl [one] : start(N:Nat, N:NzNat) => left(0) [metadata "N"] .
endsm

smod CYCLE is
  including BASE .
  rl [spin] : start(N:Nat, N:NzNat) => start(N:Nat, N:NzNat) .
  crl [spin] : start(M:Nat, N:NzNat) => left(N:Nat) if N:Nat := s M:Nat .
endsm

*** Two different values are both printed as `a b`.
mod ALIKE is
  including MODEL-CHECKER .
  sort Name .
  ops a b : -> Name [ctor] .
  op a_ : Name -> Name [ctor] .
  op _b : Name -> Name [ctor] .
  op pair : Name Name -> State [ctor] .
  op done : -> State [ctor] .
  op over : -> Prop [ctor] .
  eq done |= over = true .
  op init : -> State .
  eq init = pair(a_(b), _b(a)) .
  vars X Y : Name .
  rl [go] : pair(X, Y) => pair(X, Y) .
  rl [go] : pair(Y, X) => done .
endm

omod OBJECTS is
  including MODEL-CHECKER .
  class Cell | on : Bool .
  op c : -> Oid [ctor] .
  op two : Configuration Configuration -> State [ctor] .
  op gone : -> State [ctor] .
  op over : -> Prop [ctor] .
  eq gone |= over = true .
  eq two(< c : Cell | on : true >, C:Configuration) = two(none, none) .
  eq two(C:Configuration, < c : Cell | on : true >) = two(none, none) .
  rl [flip] : < O:Oid : Cell | on : false > => < O:Oid : Cell | on : true > .
  crl [quit] : two(C:Configuration, D:Configuration) => gone if C:Configuration =/= none .
endom
"""


@pytest.fixture
def loaded(session, model):
    model(MODEL)
    return session


def probability(session, query):
    pytest.importorskip("stormpy")
    return session.execute(f"pcheck {query} --assign metadata --exact").figures[0].value


def test_a_bare_name_in_metadata_is_the_variable_that_the_rule_writes_bare(loaded):
    loaded.execute("module MIXED\ninit start(1, 9)")
    for strategy in ("off", "one | two{copy}"):
        loaded.execute(f"strategy {strategy}")
        assert probability(loaded, "O went-left") == Fraction(9, 10)
    loaded.execute("module VAGUE\ninit start(1, 9)")
    with pytest.raises(MaudlinError, match="`N`, which may be `N:Nat` or `N:NzNat`"):
        probability(loaded, "O went-left")


def test_fairness_and_walks_name_each_variable(loaded):
    loaded.execute("module CYCLE\ninit start(1, 9)")
    for strategy in ("off", "spin !"):
        loaded.execute(f"strategy {strategy}")
        for variable, holds in (("N:Nat", True), ("N:NzNat", False)):
            result = loaded.execute(f"fair off\nfair weak spin[{variable}]\ncheck <> went-left")
            assert result.meets(holds)
    with pytest.raises(MaudlinError, match="no variable `N`; it has N:Nat, N:NzNat"):
        loaded.execute("fair weak spin[N]")
    loaded.execute("strategy off\nstep spin[N:Nat <- 2, N:NzNat <- 9]")
    assert loaded.execute("check went-left --here").meets(True)


def test_fairness_compares_values_and_not_their_text(loaded):
    loaded.execute("module ALIKE\ninit init\nfair weak go[X]")
    assert loaded.execute("check <> over").meets(True)


def test_a_strategy_keeps_its_variables_apart_inside_one(loaded):
    loaded.execute("module MIXED\ninit start(1, 9)")
    for pattern in ("start(N:Nat, N)", "start(N, N:Nat)"):
        test = f"test(one(match {pattern} | fail))"
        rewriting = f"matchrew S:State s.t. {pattern} := S:State by S:State using ({test} ; one)"
        assert loaded.execute(f"strategy {rewriting}\ncheck < one > went-left").meets(True)


def test_matches_of_an_object_rule_all_count_under_a_strategy(loaded):
    loaded.execute("module OBJECTS\ninit two(< c : Cell | on : false >, < c : Cell | on : false >)")
    for strategy in ("off", "flip | quit"):
        loaded.execute(f"strategy {strategy}")
        assert probability(loaded, "O over") == Fraction(1, 3)


def test_instances_of_a_parameterised_rule_are_rules_of_their_own(session):
    session.execute(f"load {ROOT}/tests/cases/faults/probability/instantiated-twice.maude")
    session.execute("init race(ready(1), won(3.0))")
    (unused,) = session.execute("show coverage").unused
    assert "E:Float" in unused.text
    session.execute("init race(ready(1), ready(3.0))")
    for strategy in ("off", "win", "all"):
        session.execute(f"strategy {strategy}")
        assert probability(session, "O first") == Fraction(1, 4)
