"""Maudlin alone, on inputs that grow tenfold and on the largest one."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import Row, maudlin, ratio_text, seconds_text
from systems import CTL, LIVENESS, LTL, MU, dining

HEADER = ("Job", "Input", "Time", "Ten times the input", "Growth")
LARGEST_HEADER = ("dining `table(13)`, in one session", "States", "Time")
CTL_STAR = r"A [] ({p} -> E (<> ~ {q} \/ [] <> {r}))"
IN_A_CYCLE = {
    "LTL": r"[] (at(0) -> O <> (full /\ O at(0)))",
    "CTL": "A [] E <> at(0)",
    "CTL\\*": r"A [] E ([] <> full /\ <> at(0))",
    "μ-calculus, alternating": r"nu X . mu Y . ((full /\ <.> X) \/ <.> Y)",
}


def _growth(job: str, smaller: str, small: float, large: float) -> Row:
    return job, smaller, seconds_text(small), seconds_text(large), ratio_text(large / small)


def _seconds_to_hold(*words: str) -> float:
    timed = maudlin("check", *words)
    assert timed.results()[-1]["verdict"] is True, timed.output
    return timed.seconds


def tenfold() -> Iterator[Row]:
    for logic, formula in IN_A_CYCLE.items():
        times = [
            _seconds_to_hold("counter.maude", f"0 of {n - 1}", formula) for n in (10**5, 10**6)
        ]
        yield _growth(logic, "a cycle of 100,000 states", *times)
    with tempfile.TemporaryDirectory() as folder:
        for name, write in (("model.kripke", _kripke), ("model.txt", _minicheck)):
            path, times = Path(folder, name), []
            for transitions in (10**5, 10**6):
                path.write_text(write(_random_cycle(transitions // 4)))
                times.append(_seconds_to_hold(str(path), "AG EF p"))
            kind = "`.kripke`" if write is _kripke else "MiniCheck"
            yield _growth(f"Load and check, {kind}", "100,000 transitions", *times)


def _random_cycle(states: int) -> list[list[int]]:
    """Four successors for each state, one of which is the next."""
    pick = random.Random(0).randrange
    return [[(s + 1) % states, *(pick(states) for _ in range(3))] for s in range(states)]


def _kripke(rows: list[list[int]]) -> str:
    lines = ["init = {s0}"]
    for state, targets in enumerate(rows):
        lines.append(f"s{state} = {{ {'p' if state % 7 == 0 else 'q'} }}")
        lines += [f"s{state} => s{target}" for target in targets]
    return "\n".join(lines)


def _minicheck(rows: list[list[int]]) -> str:
    states = [f"{'-' if s else '->'} s{s}: {'p' if s % 7 == 0 else 'q'}" for s in range(len(rows))]
    moves = [f"- s{s} -> go -> s{target}" for s, targets in enumerate(rows) for target in targets]
    return "\n".join(["States:", *states, "Transitions:", *moves])


def largest() -> Iterator[Row]:
    formulas = {"LTL": LTL, "CTL": CTL, "CTL\\*": CTL_STAR, "μ-calculus": MU}
    formulas["LTL with an automaton"] = LIVENESS
    session = dining(13).script([f"check {formula}" for formula in formulas.values()])
    for logic, answer in zip(formulas, session.results(), strict=True):
        assert answer["verdict"] is True, answer
        yield logic, f"{answer['states']:,}", seconds_text(answer["seconds"])
    yield "Peak memory", "", f"{session.peak_bytes / 1e9:.1f} GB"
