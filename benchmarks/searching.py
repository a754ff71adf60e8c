"""`search` beside Maude's own."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import partial

from measuring import Row, TimedRun, ratio_text, run, seconds_text, take_turns
from systems import BenchmarkModel, dining, peterson

HEADER = ("Model", "Search", "States", "Solutions", "Maudlin", "Maude", "Ratio", "Again", "Another")
# For each model, a search for deadlocks and one with a pattern and a condition.
GOALS = {
    dining(12): (
        "=>! T:Table",
        "=>* { seat(I:Nat, J:Nat, both) seat(J:Nat, K:Nat, both) S:Items } such that I:Nat > 0",
    ),
    peterson(5): (
        "=>! S:System",
        "=>* S:System such that S:System |= critical(1) and S:System |= critical(2)",
    ),
}
IN_MAUDE = "import maude, sys; maude.init(); maude.load(sys.argv[1]); maude.input(sys.argv[2])"


def _maude(system: BenchmarkModel, goal: str) -> TimedRun:
    command = f"search {system.initial} {goal} .\n"
    return run([sys.executable, "-c", IN_MAUDE, system.file, command], deep_stack=True)


def _searches(system: BenchmarkModel, *goals: str) -> TimedRun:
    """The commands of `script` are templates, so their braces are doubled."""
    return system.script([re.sub("[{}]", r"\g<0>\g<0>", f"search {goal}") for goal in goals])


def search() -> Iterator[Row]:
    for system, goals in GOALS.items():
        for name, goal, other in zip(("deadlocks", "condition"), goals, goals[::-1], strict=True):
            ours, theirs = take_turns(
                partial(_searches, system, goal), partial(_maude, system, goal)
            )
            found = ours.results()[-1]
            states = int(re.findall(r"states: (\d+)", theirs.output)[-1])
            if (found["states"], found["count"]) != (states, theirs.output.count("Solution ")):
                raise RuntimeError(f"the answers differ:\n{ours.output}\n{theirs.output}")
            later = _searches(system, goal, goal, other).results()[1:]
            yield (
                *(str(system), name, f"{states:,}", f"{found['count']:,}"),
                *(seconds_text(ours.seconds), seconds_text(theirs.seconds)),
                ratio_text(theirs.seconds / ours.seconds),
                *(seconds_text(result["seconds"]) for result in later),
            )
