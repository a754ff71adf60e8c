"""The interpreter beside Maude's own `srewrite` and strategy graph, on random strategies."""

import os
import random

import pytest

from maudlin.engine.models.maude.strategies.native_limits import native_graph_is_right
from maudlin.engine.models.maude.strategies.program import StrategyProgram
from maudlin.grammar.spans import Text

ROUNDS = int(os.environ.get("MAUDLIN_ROUNDS", 250))
TERMS = ["a", "b", "a b", "a a c", "< a, b >", "box(a) b", "ice(a) a", "< box(b), a >"]
LEAVES = [
    *[
        "ab",
        "ac",
        "ba",
        "bc",
        "cd",
        "twin",
        "stay",
        "next",
        "join",
        "swap",
        "all",
        "idle",
        "fail",
        "spin",
        "wind",
        "hop",
    ],
    *("top(all)", "top(next)", "top(join)", "times(2)", "become(c)", "become(d)", "become(3)"),
    *("set[Y <- a]", "set[X <- b, Y <- d]", "set", "melt", "match a", "xmatch a b", "amatch c"),
    "match X S s.t. X =/= a",
]
FORMS = [
    *["({}) ; ({})", "({}) | ({})"] * 3,
    *("({}) *", "({}) +", "({}) !", "({}) ? ({}) : ({})", "({}) or-else ({})"),
    *("try({})", "not({})", "test({})", "melt{{{}}}", "both{{{}, {}}}"),
    "matchrew < S:Soup, T:Soup > by S:Soup using ({}), T:Soup using ({})",
    "matchrew U by U using ({})",
    "xmatchrew X Y by X using ({})",
    "amatchrew X s.t. X =/= d by X using (({}) ; try(set[Y <- X]))",
    "amatchrew box(U) s.t. X := U by U using ({})",
]


def random_strategy(source, depth, forms=FORMS):
    if depth == 0 or source.random() < 0.15:
        return source.choice(LEAVES)
    parts = [random_strategy(source, depth - 1, forms) for _ in range(3)]
    return source.choice(forms).format(*parts)


def cases(seed, forms=FORMS):
    source = random.Random(seed)
    return [(source.choice(TERMS), random_strategy(source, 3, forms)) for _ in range(ROUNDS)]


def solutions(space):
    space.explore()
    explorer = space.explorer
    return {
        explorer.text(state)
        for state in range(space.size)
        for rule in explorer.rule_ids(state, space.successors(state))
        if explorer.rules[rule].finished
    }


def assert_same_traces(left, right, case):
    """Both are merged, so they have the same traces if they are bisimilar."""
    pairs, seen = [(0, 0)], set()
    for pair in pairs:
        if pair not in seen:
            seen.add(pair)
            ours, theirs = (
                {space.explorer.text(target): target for target in space.successors(state)}
                for space, state in zip((left, right), pair, strict=True)
            )
            assert ours.keys() == theirs.keys(), case
            pairs += [(ours[text], theirs[text]) for text in ours]


@pytest.mark.parametrize("control", [{}, {"full_matchrew": True}, {"opaque": ["hop", "times"]}])
def test_solutions_are_those_of_srewrite(bench, control):
    soup, solved = bench("STRATEGY-SOUP"), 0
    for initial, strategy in cases(1):
        expected = soup.srewrite(initial, strategy)
        for labelled in (False, True):
            space = soup.space(initial, strategy, purge=False, labelled=labelled, **control)
            assert solutions(space) == expected, (initial, strategy, labelled)
        solved += bool(expected)
    assert solved > ROUNDS / 4


@pytest.mark.parametrize("control", [{}, {"full_matchrew": True}, {"opaque": ["hop", "spin"]}])
def test_traces_are_those_of_maudes_graph(bench, control):
    soup, compared = bench("STRATEGY-SOUP"), 0
    for initial, strategy in cases(2, [*FORMS, "one({})"]):
        # The second branch makes sure of an execution.
        strategy = f"({strategy}) | set[Y <- d] | match ice(S)"
        opaque = [Text(name) for name in control.get("opaque", [])]
        analysis = StrategyProgram.of(soup.model, Text(strategy), opaque).analysis
        if native_graph_is_right(analysis, "full_matchrew" in control):
            native, interpreted = (
                soup.space(initial, strategy, merge="state", labelled=labelled, **control)
                for labelled in (False, True)
            )
            assert_same_traces(native, interpreted, (initial, strategy))
            compared += 1
    assert compared > ROUNDS / 5


def test_opaque_calls_with_arguments_have_the_solutions_of_srewrite(bench, tmp_path):
    drawn = cases(4, [*FORMS, "one({})", "one(times(2)) ; ({})", "({}) ; one(become(3))"])
    lines = [
        f"strats run{i} part{i} @ Soup . sd part{i} := {strategy} .\n"
        f"sd run{i} := times(0) ; ({strategy} | one(part{i}) ; try(join)) ."
        for i, (_, strategy) in enumerate(drawn)
    ]
    (path := tmp_path / "runs.maude").write_text(
        "smod STRATEGY-RUNS is protecting STRATEGY-SOUP .\n"
        "vars S T U : Soup . vars X Y : Letter .\n" + "\n".join(lines) + "\nendsm\n"
    )
    soup, interpreted = bench("STRATEGY-RUNS", path), 0
    for i, (initial, strategy) in enumerate(drawn):
        name = f"run{i}"
        space = soup.space(initial, name, purge=False, opaque=[name])
        found = {space.explorer.text(state) for state in space.successors(0)}
        assert found == soup.srewrite(initial, name), (initial, strategy)
        interpreted += bool(
            StrategyProgram.of(soup.model, Text(name), [Text(name)]).analysis.slow_opaque_calls
        )
    assert interpreted > ROUNDS / 2


def test_an_opaque_call_does_not_try_every_order(bench):
    """The rewrites have 11! orders, but pass through only 2,048 terms."""
    soup = bench("STRATEGY-SOUP")
    initial = " ".join("box(" * depth + "c" + ")" * depth for depth in range(1, 12))
    space = soup.space(initial, "times(11)", opaque=["times"])
    (target,) = space.successors(0)
    assert space.explorer.term(target) == soup.term(initial.replace("c", "d"))


def test_what_is_said_to_survive_does(bench):
    soup, vouched = bench("STRATEGY-SOUP"), 0
    for initial, strategy in cases(3):
        space = soup.space(initial, strategy, purge=False, labelled=True)
        space.explore()
        alive = set(range(space.size))
        while dead := {state for state in alive if alive.isdisjoint(space.successors(state))}:
            alive -= dead
        sure = set(filter(space.explorer.surely_survives, range(space.size)))
        assert sure <= alive, (initial, strategy)
        if StrategyProgram.of(soup.model, Text(strategy)).analysis.never_fails:
            assert len(alive) == space.size, (initial, strategy)
            vouched += 1
    assert vouched > ROUNDS / 20


@pytest.mark.parametrize(
    ("module", "initial", "strategy"),
    [
        ("STRATEGY-INSTANCE", "a a", "twice"),
        (
            "STRATEGY-MEMBERS",
            "cell(0), cell(1), cell(2)",
            "(amatchrew C by C using grow) ; clear *",
        ),
        ("STRATEGY-MEMBERS", "cell(0), cell(2), cell(2)", "(xmatchrew E, C by C using grow +) !"),
    ],
)
def test_other_modules(bench, module, initial, strategy):
    model = bench(module)
    expected = model.srewrite(initial, strategy)
    assert expected
    assert solutions(model.space(initial, strategy, labelled=True)) == expected
