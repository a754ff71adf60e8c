"""The interpreter beside Maude, and compiled code beside the interpreter, on random strategies."""

import os
import random
import re
from collections import Counter
from itertools import count, takewhile

import maude
import numpy as np
import pytest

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


def random_strategy(source, depth, forms=FORMS, leaves=LEAVES):
    if depth == 0 or source.random() < 0.15:
        return source.choice(leaves)
    parts = [random_strategy(source, depth - 1, forms, leaves) for _ in range(3)]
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


@pytest.mark.parametrize("control", [{}, {"full_matchrew": True}, {"opaque": ["hop", "times"]}])
def test_solutions_are_those_of_srewrite(bench, control):
    soup, solved = bench("STRATEGY-SOUP"), 0
    for initial, strategy in cases(1):
        expected = soup.srewrite(initial, strategy)
        space = soup.space(initial, strategy, purge=False, **control)
        assert solutions(space) == expected, (initial, strategy)
        solved += bool(expected)
    assert solved > ROUNDS / 4


def term_paths(successors, text, steps=5):
    """The sequences of terms along the paths from state 0, up to so many steps."""
    ends, paths = {(0, (text(0),))}, set()
    for _ in range(steps):
        ends = {(t, (*path, text(t))) for state, path in ends for t in successors(state)}
        paths |= {path for _, path in ends}
    return paths


def maudes_paths(soup, initial, strategy):
    graph = maude.StrategyRewriteGraph(
        soup.term(initial), soup.model.parse_strategy(Text(strategy))
    )

    def successors(state):
        return takewhile((0).__le__, (graph.getNextState(state, n) for n in count()))

    return term_paths(successors, lambda state: str(graph.getStateTerm(state)))


def test_paths_are_those_of_maudes_graph(bench):
    """That graph is wrong for many strategies that nest conditions, calls or `matchrew`."""
    soup, source = bench("STRATEGY-SOUP"), random.Random(2)
    forms = ["({}) ; ({})", "({}) | ({})", "(all ; ({})) *", "melt{{{}}}", "both{{{}, {}}}"]
    leaves = [leaf for leaf in LEAVES if not re.match("spin|wind|hop|top.all|times|become", leaf)]
    for _ in range(ROUNDS // 2):
        initial, strategy = source.choice(TERMS), random_strategy(source, 2, forms, leaves)
        space = soup.space(initial, strategy, purge=False)
        ours = term_paths(space.successors, space.explorer.text)
        assert ours == maudes_paths(soup, initial, strategy), (initial, strategy)


def labelled_edges(space):
    space.explore()
    explorer = space.explorer
    return Counter(
        (explorer.text(state), explorer.continuation(state), rule, explorer.text(target))
        for state, targets in enumerate(space.graph().lists())
        for rule, target in zip(explorer.rule_ids(state, targets), targets, strict=True)
    )


@pytest.mark.parametrize("control", [{}, {"full_matchrew": True}, {"opaque": ["hop", "times"]}])
def test_the_compiled_graph_is_the_interpreters(bench, control):
    soup = bench("STRATEGY-SOUP")
    for case in cases(len(str(control)), [*FORMS, "one({})"])[: ROUNDS // 4]:
        interpreted, compiled = (
            soup.space(*case, purge=False, compiled=choice, **control) for choice in (False, True)
        )
        assert labelled_edges(compiled) == labelled_edges(interpreted), case
        assert compiled.size == interpreted.size, case
        states = np.arange(min(compiled.size, 10), dtype=np.int32)
        compiled.explorer.replay([], states.tolist())
        safe = [compiled.explorer.configuration(state)[1].safe for state in states.tolist()]
        assert compiled.explorer.surely_survive(states).tolist() == safe, case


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
    assert space.explorer.text(target) == str(soup.term(initial.replace("c", "d")))


def test_what_is_said_to_survive_does(bench):
    soup, vouched = bench("STRATEGY-SOUP"), 0
    for initial, strategy in cases(3):
        space = soup.space(initial, strategy, purge=False)
        space.explore()
        alive = set(range(space.size))
        while dead := {state for state in alive if alive.isdisjoint(space.successors(state))}:
            alive -= dead
        sure = set(np.flatnonzero(space.explorer.surely_survive(np.arange(space.size))).tolist())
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
    for compiled in (False, True):
        assert solutions(model.space(initial, strategy, compiled=compiled)) == expected
