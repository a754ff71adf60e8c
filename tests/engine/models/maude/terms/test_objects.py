"""Object patterns in `prop`, compared with the same patterns in the rules of an `omod`."""

from maudlin.grammar.spans import Text

BANK = """omod BANK is
  pr NAT .
  class Account | bal : Nat, owner : Nat .
  class Saving | rate : Nat .
  class Vault | holds : Configuration .
  class Box{{Odd}} | bal : Nat .
  subclass Saving < Account .
  op o : Nat -> Oid .
  op found : -> Msg .
  op top : Configuration -> Msg .
  op size : Object -> Nat .
  vars I J N : Nat . var C : Configuration . var A : AttributeSet .
  eq size(< o(I) : Account | bal : N, owner : J >) = N + J .
  {rules}
endom"""
STATES = [
    "< o(1) : Account | bal : 0, owner : 1 >",
    "< o(1) : Saving | bal : 2, owner : 1, rate : 3 >",
    "< o(1) : Account | bal : 2, owner : 5 > < o(2) : Saving | bal : 2, owner : 0, rate : 1 >",
    "< o(3) : Vault | holds : (< o(1) : Saving | bal : 2, owner : 1, rate : 3 > found) >",
    "< o(4) : Box{Odd} | bal : 2 >",
]
PATTERNS = [
    ("< o(1) : Account | >", "true"),
    ("< o(I) : Account | none >", "I > 1"),
    ("< o(I) : Account | bal : s N >", "true"),
    ("< o(I) : Saving | bal : 2 >", "true"),
    ("< o(I) : X:Account | owner : 1 >", "true"),
    ("< o(I) : Account | owner : 1, A >", "true"),
    ("< o(I) : Box{Odd} | >", "true"),
    ("< o(I) : Account | bal : N > < o(J) : Account | bal : N >", "true"),
    ("< o(I) : Vault | holds : (< o(J) : Account | bal : 2 > C) >", "true"),
    ("< o(I) : Account | bal : N >", "size(< o(I) : Account | >) = 3"),
    ("< o(I) : Account | >", "J := size(< o(I) : Account | bal : 0 >) /\\ J : NzNat"),
]


def test_patterns_match_where_rules_do(maude_files):
    rules = (
        f"crl [amatch{n}] : {pattern} => found if {condition} ."
        f" crl [match{n}] : top({pattern}) => found if {condition} ."
        for n, (pattern, condition) in enumerate(PATTERNS)
    )
    assert maude_files.load(BANK.format(rules=" ".join(rules))) == []
    model = maude_files.model()
    states = [model.initial_term(Text(state)) for state in STATES]
    tops = [model.initial_term(Text(f"top({state})")) for state in STATES]
    for n, (pattern, condition) in enumerate(PATTERNS):
        for test, subjects in (("amatch", states), ("match", tops)):
            expected = [next(each.apply(f"{test}{n}"), None) is not None for each in subjects]
            assert test == "match" or set(expected) == {True, False}, pattern
            assert truths(model, f"{test} {pattern} s.t. {condition}", states) == expected, pattern


def test_patterns_that_maude_would_leave_incomplete(maude_files):
    maude_files.load(BANK.format(rules=""))
    model = maude_files.model()
    states = [model.initial_term(Text(state)) for state in STATES]
    for body, expected in [
        ("match C s.t. < o(2) : Account | bal : 2 > D:Configuration := C", [2]),
        ("amatch < o(I) : X:Account | > s.t. X:Account == Saving", [1, 2, 3]),
        ("xmatch < o(1) : Account | > < o(I) : Account | >", [2]),
        ("amatch < o(I) : Account | B:Attribute > s.t. B:Attribute == (rate : 1)", [2]),
    ]:
        assert truths(model, body, states) == [n in expected for n in range(len(states))], body


def truths(model, body, states):
    return model.evaluate(model.defined_proposition("p", Text(body)), states)
