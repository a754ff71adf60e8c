"""The result of a check: its verdict and its evidence."""

from __future__ import annotations

from typing import NamedTuple

from maudlin.engine.checking.temporal.evidence.kinds import Evidence
from maudlin.engine.checking.temporal.stopwatch import Stage


class Decision(NamedTuple):
    """`evidence` is a counterexample or a witness, if a part of the model can show the verdict."""

    holds: bool
    evidence: Evidence | None = None
    stages: tuple[Stage, ...] = ()
    backends: tuple[str, ...] = ()  # who decided, unless it was the built-in checker by default
    random_runs: tuple[int, int] | None = None  # how many `--random` made, and their seed
