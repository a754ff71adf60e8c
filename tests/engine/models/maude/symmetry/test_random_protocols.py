"""Symmetric and nearly symmetric models get the same answers with the reduction as without.

`MAUDLIN_SYMMETRY_SEEDS=100..200` tries other models.
"""

import os

import pytest

from support.random_modules.protocols import protocol

FIRST, LAST = map(int, os.environ.get("MAUDLIN_SYMMETRY_SEEDS", "1..4").split(".."))


def test_answers_are_those_of_the_whole_model(session, model):
    reduced = set()
    for seed in range(FIRST, LAST + 1):
        text, initial, commands = protocol(seed)
        model(text, f"protocol{seed}.maude")
        session.execute(f"init {initial}")
        for command in commands:
            merged = session.execute(f"{command} --symmetry")
            expected = session.execute(f"{command} --explorer maude").facts()
            where = f"seed {seed}: {command}"
            assert not [x for x in merged.warnings if "a bug" in x.message], where
            for key in {"verdict", "value", "min", "max"} & expected.keys():
                assert float(merged.facts()[key]) == pytest.approx(float(expected[key]), 1e-5), (
                    where
                )
            if merged.symmetry and merged.facts()["states"] < expected["states"]:
                reduced.add((seed, command))
        session.execute("reset")
    assert len(reduced) > LAST - FIRST
