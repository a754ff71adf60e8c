"""A state space gives the same graph however its states are divided into batches."""

from random import Random

import numpy as np
import pytest

from maudlin.engine.base.budget import Budget, Interrupted
from maudlin.engine.statespace import statewise, storage
from support.systems import System


def scattered(size, labels=3):
    def moves(state):
        random = Random(state)
        degree = random.choice([0, 1, 2, 5]) if state else 20
        return [(f"r{random.randrange(labels)}", random.randrange(size)) for _ in range(degree)]

    return System(moves, lambda state: "")


def lists(offsets, values):
    return [row.tolist() for row in np.split(values, offsets[1:-1])]


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_batches_and_single_states(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(storage, "FEWEST_MERGED", random.choice([1, 50, 10**6]))
    monkeypatch.setattr(statewise, "PIECE_EDGES", 20)
    system = scattered(600)
    space, rows, snapshots = system.space(), {}, []
    while not space.complete:
        states = random.choices(range(space.size), k=random.choice([1, 3, 40]))
        for state in states:
            rows.setdefault(state, system.successors(state))
        batch = np.array(states, dtype=np.int32)
        assert list(space.rows(batch).lists()) == [rows[state] for state in states]
        assert space.successors(states[0]) == rows[states[0]]
        if random.random() < 0.3:
            rules = [rule for state in states for rule in system.rule_ids(state, rows[state])]
            labels = [space.explorer.rules[rule].label for rule in space.rules_of(batch)]
            assert labels == [system.rules[rule].label for rule in rules]
        if random.random() < 0.2:
            expected = [rows.get(state, []) for state in range(space.size)]
            snapshots = [*snapshots[-(seed % 3) :][: seed % 3], (space.graph(), expected)]
            assert np.flatnonzero(space.graph().expanded).tolist() == sorted(rows)
            assert all(lists(old.offsets, old.targets) == then for old, then in snapshots)
            snapshots = snapshots if seed % 3 else []
    assert [space.explorer.rules[rule].label for rule in space.rule_ids()] == [
        label for name in system.names for label, _ in system.moves(name)
    ]
    assert space.rule_ids().itemsize == 2


@pytest.mark.parametrize("limit", [0, 30, 200, 555])
def test_the_state_limit_stops_a_batch_where_it_stops_single_states(limit):
    batched, single = scattered(2000).space(), scattered(2000).space()
    batched.budget = single.budget = Budget(max_states=limit)
    with pytest.raises(Interrupted):
        batched.explore()
    with pytest.raises(Interrupted):
        for state in range(2000):
            single.successors(state)
    assert batched.graph().expanded.tolist() == single.graph().expanded.tolist()
    assert batched.graph().targets.tolist() == single.graph().targets.tolist()


def test_rows_before_an_error_are_kept():
    space = System(lambda n: [("a", t) for t in range(1 if 1 / (n - 30) and n else 50)], {}).space()
    with pytest.raises(ZeroDivisionError):
        space.explore()
    assert space.graph().expanded.tolist() == [True] * 30 + [False] * 20


def test_more_rules_than_sixteen_bits_can_number():
    space = System([[("a", 1)], [(f"r{n}", 0) for n in range(66_000)]], {}).space()
    space.explore(1)
    assert space.rule_ids().tolist() == [1]
    space.explore()
    assert space.rule_ids().tolist() == list(range(1, 66_002))
