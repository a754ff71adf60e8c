"""Bugs in models too large to finish: random runs, `--random`, and short counterexamples."""

from random import Random

import networkx
import pytest

from maudlin.engine import MaudlinError, Session
from maudlin.engine.base.budget import Budget, Interrupted
from maudlin.engine.checking.temporal import decide as deciding
from maudlin.engine.checking.temporal.decide import decide
from maudlin.engine.checking.temporal.exploration import shortening
from maudlin.engine.checking.temporal.exploration.random_runs import RandomRuns
from maudlin.engine.checking.temporal.fairness.definitions import NO_FAIRNESS
from maudlin.engine.commands.check import random_search
from maudlin.engine.statespace.frontier import FrontierHistory
from maudlin.grammar import formulas as f
from support.naive import assert_is_path
from support.paths import EXAMPLES
from support.systems import System, formula


def counters(is_bad, names="abcdef"):
    """Each rule adds one to its own counter, for ever."""

    def moves(state):
        return [(x, (*state[:i], state[i] + 1, *state[i + 1 :])) for i, x in enumerate(names)]

    return System(moves, lambda state: "p" * is_bad(*state), [(0,) * len(names)])


def test_runs_that_favour_some_rules_find_what_no_search_does(monkeypatch):
    """A breadth-first search would need half a million states."""
    monkeypatch.setattr(shortening, "SHORTENING_FACTOR", 0)

    def is_bad(a, b, c, d, e, g):
        return c >= 12 and d >= 12 and a + b + e + g < 3

    space = counters(is_bad).space()
    space.budget = Budget(max_states=250_000)
    trace = decide(formula("[] ~ p"), space).evidence
    assert_is_path(trace, space)
    assert (len(trace.choices), trace.shortest) == (24, False)


def test_runs_keep_to_paths_that_could_settle_the_formula():
    space = counters(lambda a, b: a == 2, "ab").space()
    RandomRuns(space, f.ForAll(formula("<> p"))).advance(50_000)
    assert max(a for a, _ in space.explorer.names) == 2
    assert max(b for _, b in space.explorer.names) > 30


@pytest.mark.parametrize("seed", range(8))
def test_a_path_is_called_the_shortest_only_if_it_is(seed, monkeypatch):
    random, size = Random(seed), 3001
    monkeypatch.setattr(deciding, "EVEN_SHARE", 100)
    monkeypatch.setattr(shortening, "SHORTENING", 0)
    monkeypatch.setattr(shortening, "SHORTENING_FACTOR", seed % 2)
    rows = {n: random.sample(range(size), 2) for n in range(size)}
    distance = networkx.shortest_path_length(networkx.DiGraph(rows), 0)
    bad = set(random.sample([n for n in distance if distance[n] > 10], 30))
    system = System(lambda n: list(zip("ab", rows[n], strict=True)), lambda n: "p" * (n in bad))
    least = min(map(distance.get, bad))
    usual = decide(formula("[] ~ p"), system.space()).evidence
    assert not usual.shortest or len(usual.choices) == least
    best = decide(formula("[] ~ p"), system.space(), shortest=True).evidence
    assert (len(best.choices), best.shortest) == (least, True)


def random_check(space, text, jobs=1):
    search = random_search.RandomSearch(formula(text), space, NO_FAIRNESS, seed=0)
    decision = decide(formula(text), space, rounds=search.rounds(lambda: search.local_pool(jobs)))
    return decision, search.runs


def test_later_batches_leave_no_state_behind(monkeypatch):
    monkeypatch.setattr(random_search, "BATCH_BYTES", 100_000)
    space = counters(lambda *_: False).space()
    space.budget = Budget(max_states=8000)
    with pytest.raises(Interrupted):
        random_check(space, "[] ~ p")
    assert space.size < 2000 and "proves nothing" in space.budget.outlook


def test_a_late_batch_gives_the_same_answer_with_any_number_of_processes(monkeypatch):
    monkeypatch.setattr(random_search, "BATCH_BYTES", 100_000)
    system = counters(lambda *state: sum(state) == 150)
    (one, runs), (two, again) = (random_check(system.space(), "[] ~ p", jobs) for jobs in (1, 2))
    assert (one.holds, len(one.evidence.choices)) == (False, 150)
    assert (one.evidence, runs) == (two.evidence, again)


@pytest.mark.parametrize(
    ("frontier", "words"),
    [
        (lambda n: 3 * n, "still growing"),
        (lambda n: 12_000 - n, "shrinking"),
        (lambda n: 1, "stays"),
    ],
)
def test_the_outlook_follows_the_frontier(frontier, words):
    history = FrontierHistory()
    outlooks = [history.record(n, n + frontier(n)) for n in range(2000, 10_000, 100)]
    assert not outlooks[0] and words in outlooks[-1]


@pytest.fixture(scope="module")
def raft():
    with Session(EXAMPLES) as session:
        session.execute("load raft")
        yield session


def rules_of(outcome):
    return [step["rule"] for step in outcome.facts()["evidence"]["prefix"][:-1]]


def test_the_steps_that_do_not_matter_are_dropped(raft):
    """Two candidates need two votes each. Timeouts take them to term 2, and voters to term 1."""
    outcome = raft.execute("init cluster(5, 2)\ncheck [] ~ two-leaders --random --format json")
    rules = rules_of(outcome)
    assert [rules.count(rule) for rule in ("vote", "count", "win", "lose")] == [4, 4, 2, 0]
    assert len(rules) <= 15 and outcome.facts()["seed"] == 0


@pytest.mark.parametrize(
    ("options", "problem"),
    [("--seed 3", "is for `check --random`"), ("--random --bound 3", "cannot be combined")],
)
def test_options_that_would_do_nothing_are_refused(raft, options, problem):
    with pytest.raises(MaudlinError, match=problem):
        raft.execute(f"init cluster(3, 1)\ncheck [] ~ two-leaders {options}")
