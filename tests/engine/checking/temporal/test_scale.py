"""Infinite, wide and deep models: early answers, short evidence, and work that stays linear."""

import gc
import subprocess
import sys
import weakref
from fractions import Fraction
from pathlib import Path
from random import Random

import networkx
import pytest

from maudlin.engine.algorithms.graphs import games, search
from maudlin.engine.base.budget import Budget, Interrupted
from maudlin.engine.checking.temporal.decide import decide
from maudlin.engine.checking.temporal.exploration import breadth_first_search
from maudlin.engine.checking.temporal.fairness.definitions import Fairness, RuleFairness
from maudlin.engine.checking.temporal.stopwatch import Stage
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from support.naive import assert_is_path
from support.systems import P, Q, System, formula, ring


def limited(system, states=30_000):
    space = system.space()
    space.budget = Budget(max_states=states)
    return space


# An infinite binary tree, numbered as a heap. `q` is deep down its leftmost branch, and loops.
TREE = System(
    lambda n: [("stay", n)] if n == 2**300 else [("left", 2 * n), ("right", 2 * n + 1)],
    lambda n: {"q"} if n == 2**300 else {"p"} if 4 <= n < 8 else {"r"} if n == 45 else set(),
    [1],
)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("O O p", True),
        ("<> p", True),
        ("A (~ r U p)", True),
        ("[] <= 4 ~ r", True),
        ("[] <= 5 ~ r", False),
        ("[] ~ r", False),
        ("E <> r", True),
        ("mu X . (r \\/ <.> X)", True),
        ("mu X . (p \\/ [.] X)", True),
        ("nu X . (~ r /\\ [.] X)", False),
        ("[] ~ q", False),
        ("[] <> ~ q", False),
        ("<> [] ~ q \\/ [] <> r", False),
        ("A [] E <> ~ q", False),
        ("E (<> p /\\ <> [] q)", True),
        ("mu X . [.] X", False),
    ],
)
def test_an_infinite_model_is_answered_early(text, holds):
    assert decide(formula(text), limited(TREE)).holds == holds


@pytest.mark.parametrize("text", ["[] ~ (p /\\ q)", "A [] E O True", "nu X . ([.] X /\\ <.> True)"])
def test_what_the_explored_part_leaves_open_is_interrupted(text):
    with pytest.raises(Interrupted):
        decide(formula(text), limited(TREE, 3000))


def test_a_model_that_is_slow_to_explore_is_evaluated_sooner(monkeypatch):
    space = TREE.space()
    monkeypatch.setattr(space.explorer, "state_cost", lambda: 100_000)
    assert decide(formula("O O p"), space).holds
    assert space.size < 50


def test_states_that_nothing_leads_to_do_not_count():
    system = System([[("a", 0)], []], ["p", ""], starts=(0, 1))
    system.initial = [0]
    assert decide(formula("[] p"), StateSpace(system)).holds


def test_the_states_before_the_limit_still_count():
    assert not decide(formula("[] ~ r"), limited(TREE, 50)).holds


def test_an_unfair_loop_is_no_early_answer():
    system = System(lambda n: [("stay", n), ("up", n + 1)], lambda n: {"p"} if n == 5 else set())
    assert not decide(formula("<> p"), limited(system)).holds
    assert decide(formula("<> p"), limited(system), Fairness((RuleFairness("up"),))).holds


def test_a_path_found_by_a_depth_first_search_is_made_the_shortest():
    def moves(state):
        x, y, z = state
        return [("x", (x + 1, y, z)), ("y", (x, y + 1, z)), ("z", (x, y, z + 1))]

    system = System(moves, lambda s: {"p"} if s[0] == 100 or s[1:] == (9, 9) else (), [(0, 0, 0)])
    trace = decide(formula("[] ~ p"), limited(system)).evidence
    assert (len(trace.choices), trace.shortest) == (18, True)


def test_the_shortest_violation_may_pass_the_nearest_premise_by():
    moves = [[(None, 1), (None, 5)], *([(None, n + 1)] for n in range(1, 4)), [], [(None, 6)], []]
    labels = [(), "p", (), (), "q", (), "pq"]
    space = System(moves, labels).space()
    trace = decide(formula("[] (p -> [] ~ q)"), space).evidence
    assert [space.explorer.names[state] for state in trace.states] == [0, 5, 6]


def test_nested_evidence_says_where_each_part_starts():
    system = System([[(None, 1)], [(None, 2)], [(None, 2)]], [(), "p", ()])
    trace = decide(formula("A [] (p -> A <> q)"), system.space()).evidence
    ((position, inner),) = trace.parts
    assert (trace.states, position) == ([0, 1], 1)
    assert (inner.formula, inner.holds) == (f.ForAll(f.Eventually(Q)), False)
    assert (inner.states, inner.loop) == ([1, 2], 1)


def test_nesting_that_would_explode_is_bounded():
    nested = P
    for _ in range(6):
        nested = f.Exists(f.Always(f.Exists(f.Eventually(nested))))

    def count(trace):
        return 1 + sum(count(part.evidence) for part in trace.parts)

    trace = decide(nested, ring(50).space()).evidence
    assert count(trace) <= 25 and trace.omitted


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("[] <> p", True),
        ("<> [] ~ p", False),
        ("A [] E <> q", True),
        ("E ([] <> p /\\ [] <> q)", True),
        ("nu X . mu Y . ((p /\\ <.> X) \\/ <.> Y)", True),
        ("mu X . nu Y . mu Z . ((p /\\ [.] X) \\/ (q /\\ <.> Y) \\/ (~ p /\\ [.] Z))", False),
        ("[] (q -> <> <= 9999 p)", True),
        ("[] (q -> <> < 9999 p)", False),
        ("<> [9999, 9999] p", True),
        ("<> [1000000000, 1000000000] q", True),
    ],
)
def test_one_long_cycle_takes_few_passes(text, holds, monkeypatch):
    space, passes = ring(10_000).space(), []
    space.explore()
    original = search.Search.__init__
    monkeypatch.setattr(search.Search, "__init__", lambda *a: passes.append(original(*a)))
    assert decide(formula(text), space).holds == holds
    assert len(passes) < 30


def test_a_chain_of_loops_takes_few_attractors(monkeypatch):
    """Zielonka's algorithm alone would peel it one loop at a time."""

    def moves(n):
        return [] if n == 2000 else [("up", n + 1)] + [("idle", n)] * (n % 2)

    space, calls = System(moves, lambda n: "" if n % 2 else "p").space(), []
    space.explore()
    original = games.Game._attract
    monkeypatch.setattr(games.Game, "_attract", lambda *a: calls.append(1) or original(*a))
    assert not decide(formula("nu X . mu Y . ((p /\\ <.> X) \\/ <.> Y)"), space).holds
    assert len(calls) < 30


@pytest.mark.parametrize(("size", "holds"), [(301, False), (302, True)])
def test_large_bounds_inside_ltl(size, holds):
    quiet = f.Eventually(f.Always(f.Not(P), f.Bound(high=Fraction(300))))
    assert decide(quiet, ring(size).space()).holds == holds


def test_a_conjunction_asks_only_where_it_must():
    space = ring(500).space()
    space.explore()
    assert decide(formula("[] ~ (p /\\ q)"), space).holds
    assert space.explorer.evaluations == 501


def test_a_lasso_in_a_large_explored_model_is_near():
    def moves(n):
        return [("a", (2 * n) % 5003), ("b", (3 * n + 1) % 5003), ("c", (n + 1) % 5003)]

    space = System(moves, lambda n: "" if n % 3 else "p", [1]).space()
    space.explore()
    for text in "[] <> p", "<> [] ~ p":
        trace = decide(formula(text), space).evidence
        assert_is_path(trace, space)
        assert trace.loop is not None and len(trace.states) < 30


def scattered(size):
    return System(lambda n: [(None, (k * n + k) % size) for k in (1, 2, 3)], lambda n: "pq"[n % 2])


def test_a_wide_model_is_explored_in_batches(monkeypatch):
    space, single = scattered(20_011).space(), []
    monkeypatch.setattr("maudlin.engine.checking.temporal.decide.EVEN_SHARE", 50)
    original = space.successors
    monkeypatch.setattr(space, "successors", lambda s: single.append(s) or original(s))
    assert decide(formula("[] (p \\/ q)"), space).holds
    assert len(single) < space.size / 20


def test_no_snapshot_is_kept_while_the_space_grows(monkeypatch):
    """The space would have to copy its edges. The collector is off, so no cycle may hold one."""
    space, snapshots = scattered(3001).space(), weakref.WeakSet()
    graph, successors = space.graph, space.explorer.successors

    def checked_successors(state):
        assert all(one.expanded.sum() == space.expansions for one in snapshots)
        return successors(state)

    monkeypatch.setattr(space, "graph", lambda: snapshots.add(graph()) or graph())
    monkeypatch.setattr(space.explorer, "successors", checked_successors)
    gc.disable()
    try:
        text = "[] (p -> <> q \\/ [] p) /\\ A [] E <> q /\\ (nu X . [.] X)"
        assert decide(formula(text), space).holds
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("text", "nodes"), [("[] (p \\/ q)", 0), ("[] (O p \\/ O q \\/ O O r)", 1009)]
)
def test_a_safety_formula_stores_no_edge_of_a_product(text, nodes):
    decision = decide(formula(text), scattered(1009).space())
    product = {stage.name: stage for stage in decision.stages}.get("product", Stage("product"))
    assert decision.holds and product.edges == 0 and (product.states >= 1009) == bool(nodes)


@pytest.mark.parametrize("seed", range(10))
def test_breadth_first_search_knows_its_depth_among_other_searches(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(breadth_first_search, "NARROW", random.choice((0, 5, 64)))
    system = scattered(701)
    rows = {n: [target for _, target in system.moves(n)] for n in range(701)}
    distance = networkx.shortest_path_length(networkx.DiGraph(rows), 0)
    space = system.space()
    search = breadth_first_search.BreadthFirstSearch(space)
    while not space.complete:
        names = space.explorer.names
        unexpanded = set(rows) - {n for s, n in enumerate(names) if space.is_expanded(s)}
        assert 0 <= search.depth <= min(distance[n] for n in unexpanded)
        depth = search.depth
        search.advance(10**6, depth + 1)
        assert search.depth > depth
        for _ in range(random.randrange(20)):
            space.successors(space.size - 1 - random.randrange(min(3, space.size)))
        search.advance(random.randrange(40))


def run_python(program):
    path = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[3])!r})\n"
    done = subprocess.run([sys.executable, "-c", path + program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_small_models_load_no_heavy_library_and_ctl_needs_no_spot():
    output = run_python(r"""
sys.modules["spot"] = None
from support.systems import formula, ring
from maudlin.engine.checking.temporal.decide import decide
from maudlin.engine.algorithms.automata.translation import SpotMissing
for text in "A [] E <> p", "p |-> q", "nu X . mu Y . ((p /\\ <.> X) \\/ <.> Y)":
    assert decide(formula(text), ring(1000).space()).holds
try:
    decide(formula("[] <> p -> [] <> q"), ring(3).space())
except SpotMissing as error:
    print(error, {"llvmlite", "scipy"} & set(sys.modules))
""")
    assert "Python 3.11 to 3.13" in output and output.endswith("set()")
