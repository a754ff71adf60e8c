"""The compiled explorer finds Maude's graph. MAUDLIN_SEEDS=FIRST..LAST tries other modules."""

import os

import pytest

from maudlin.engine.models.maude.compiled.reading.values import Disagreement, Unsupported
from support.differential import compare_graphs
from support.paths import CASES, EXAMPLES
from support.random_modules import choices, random_module

FIRST, LAST = map(int, os.environ.get("MAUDLIN_SEEDS", "0..19").split(".."))
# Maude's states in such modules are not normal forms, and so only Maude explores them.
DECLINED = ("has left the identity of", "leaves an argument unreduced")


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
@pytest.mark.parametrize("generate", [random_module, choices.random_module], ids=["any", "choices"])
def test_random_modules(maude_files, generate, seed):
    module = generate(seed)
    maude_files.load(module.text)
    try:
        compare_graphs(maude_files.model(), module.initial, module.propositions, limit=100)
    except Unsupported as reason:
        assert not isinstance(reason, Disagreement)
        assert any(cause in str(reason) for cause in DECLINED)


@pytest.mark.parametrize(
    ("file", "initial", "atoms", "tests"),
    [
        (
            "dining",
            "table(6)",
            ["someone-eats(6)", "waits(2)"],
            ["amatch seat(I, J, both) fork(N:Nat)"],
        ),
        ("peterson", "start(3)", ["critical(1)"], ["amatch < proc(I) : Process | level : 2 >"]),
        ("commit", "start(2)", ["mixed", "done(1)"], ["xmatch yes(I) no(J) s.t. I < J"]),
        ("raft", "cluster(3, 1)", ["leads(1)"], ["match request(I, J, T) C"]),
        ("abp", "start(4)", [], []),
        ("tandem", "start(12)", ["blocked"], []),
    ],
)
def test_whole_graphs_of_the_examples(maude_files, file, initial, atoms, tests):
    maude_files.load(EXAMPLES / f"{file}.maude")
    compare_graphs(maude_files.model(), initial, atoms, threads=3, tests=tests)


@pytest.mark.parametrize(
    ("module", "initial", "count"),
    [("PICK", "{ 1 2 3 | 0 }", 10427), ("OVERLAP", "at(0, 0)", 35973)],
)
def test_equations_that_are_not_confluent(maude_files, module, initial, count):
    maude_files.load(CASES / "order.maude")
    explorer = compare_graphs(maude_files.model(module), initial)
    assert explorer.size() == count and not explorer.machine.delegated


INTEGERS = [
    0,
    1,
    -1,
    2,
    7,
    -7,
    63,
    64,
    4095,
    4096,
    2**31,
    -(2**32),
    2**62 - 1,
    2**62,
    -(2**62),
    10**30,
]
FLOATS = ["0.0", "1.0", "-1.5", "0.1", "1.0e308", "5.0e-324", "Infinity", "-Infinity", "3.0"]
STRINGS = ['""', '"a"', '"ab"', '"abab"', '"\\351"', '"a\\n\\"\\\\"', '"é"', '"12"']
RATIONALS = ["1/2", "-3/4", "2", "0", "-6", "5/3", f"{2**61}/3"]
BUILT_INS = {
    "Int": (
        INTEGERS,
        "X + Y|X - Y|X * Y|X quo Y|X rem Y|gcd(X, Y)|lcm(X, Y)|min(X, Y)|max(X, Y)|sd(X, Y)|X & Y"
        "|X xor Y|X < Y|X <= Y|X > Y|X >= Y|X divides Y|- X|abs(X)|~ X|s X|float(X)|char(X)"
        "|X ^ (Y rem 70)|X << (Y rem 70)|X >> (Y rem 70)|X / Y|X + Y + X|string(X, 10)",
    ),
    "Rat": (RATIONALS, "X + Y|X - Y|X * Y|X / Y|X < Y|floor(X)|min(X, Y)|float(X)|X rem Y"),
    "Float": (
        FLOATS,
        "X + Y|X - Y|X * Y|X / Y|X rem Y|X ^ Y|min(X, Y)|max(X, Y)|X < Y|X >= Y|- X|abs(X)|floor(X)"
        "|ceiling(X)|sqrt(X)|exp(X)|log(X)|sin(X)|cos(X)|string(X)",
    ),
    "String": (
        STRINGS,
        "X + Y|X < Y|X >= Y|length(X)|ascii(X)|substr(X, length(Y), 2)|substr(X, 1, length(Y))"
        "|find(X, Y, 1)|find(X, Y, 0)|rfind(X, Y, 1)|rfind(X, Y, 9)|upperCase(X)|rat(X, 10)",
    ),
}


@pytest.mark.parametrize("sort", BUILT_INS)
def test_built_ins_on_all_pairs_of_awkward_values(maude_files, sort):
    """The values also lie in a multiset, whose order must be Maude's."""
    values, terms = BUILT_INS[sort]
    rules = "".join(f"  rl pair(X, Y) => out({term}) .\n" for term in terms.split("|"))
    results = "".join(
        f"  op out : [{kind}] -> State .\n" for kind in ("Rat", "Float", "String", "Bool")
    )
    maude_files.load(
        f"mod BUILT-INS is\n  protecting CONVERSION .\n  sorts Bag State .\n  vars X Y : {sort} .\n"
        f"  subsort {sort} < Bag .\n  op _;_ : Bag Bag -> Bag [assoc comm] .\n"
        f"  op bag : Bag -> State .\n  op pair : {sort} {sort} -> State .\n{results}{rules}"
        "  rl bag(X ; Y ; B:Bag) => pair(X, Y) .\n  rl bag(X ; B:Bag) => pair(X, X) .\nendm\n"
    )
    explorer = compare_graphs(maude_files.model(), f"bag({' ; '.join(map(str, values))})")
    assert explorer.size() > len(values) ** 2


def test_a_list_without_variables_is_rewritten_only_where_it_first_occurs(maude_files):
    maude_files.load(
        "mod FIRST is\n  sort S .\n  ops a b c : -> S .\n  op __ : S S -> S [assoc] .\n"
        "  rl a b => c .\nendm\n"
    )
    assert compare_graphs(maude_files.model(), "a b a b a b").size() == 4
