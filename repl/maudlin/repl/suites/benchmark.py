"""The CSV file of `maudlin test --benchmark`, with umaudemc's names for its columns."""

from __future__ import annotations

import csv
import io

from maudlin.engine.base.files import write_whole
from maudlin.grammar.spans import Text
from maudlin.repl.suites.running import Trial
from maudlin.repl.terminal import printable

COLUMNS = (
    "filename", "module", "initial", "formula", "strategy", "opaque", "expected", "logic",
    "backend", "result", "states", "time_ms",
)  # fmt: skip


def write(path: Text, trials: list[Trial]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *filter(None, map(_row, trials))])
    write_whole(path.text, text.getvalue(), path.span)


def _row(trial: Trial) -> list[str] | None:
    case, outcome = trial.case, trial.outcome
    if outcome is None:
        return None
    facts = outcome.facts() or {}
    verdict = facts.get("verdict")
    opaque = " ".join(name.text for name in case.opaque)
    described = (case.file, trial.module, case.initial, case.formula, case.strategy, opaque)
    return [
        *(_as_text(str(cell or "")) for cell in described),
        str(case.result or "").title(),
        trial.logic,
        _as_text(trial.backend),
        "error" if outcome.error else "unknown" if verdict is None else str(verdict),
        str(facts.get("states", "")),
        f"{outcome.seconds * 1000:.3f}",
    ]


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula of its own."""
    return ("'" if cell.startswith(("=", "+", "-", "@")) else "") + printable(cell)
