"""The CSV file of `maudlin test --benchmark`, with umaudemc's names for its columns."""

from __future__ import annotations

from maudlin.engine.base.spreadsheets import write_csv
from maudlin.grammar.spans import Text
from maudlin.repl.suites.running import CaseResult

COLUMNS = (
    "filename", "module", "initial", "formula", "strategy", "opaque", "expected", "logic",
    "backend", "result", "states", "time_ms",
)  # fmt: skip


def write(path: Text, results: list[CaseResult]) -> None:
    write_csv(path.text, COLUMNS, filter(None, map(_row, results)), path.span)


def _row(result: CaseResult) -> list[str] | None:
    case, outcome = result.case, result.outcome
    if outcome is None:
        return None
    facts = outcome.facts() or {}
    verdict = facts.get("verdict")
    opaque = " ".join(name.text for name in case.opaque)
    described = (case.file, result.module, case.initial, case.formula, case.strategy, opaque)
    return [
        *(str(cell or "") for cell in described),
        str(case.result or "").title(),
        result.logic,
        result.backend,
        "error" if outcome.error else "unknown" if verdict is None else str(verdict),
        str(facts.get("states", "")),
        f"{outcome.seconds * 1000:.3f}",
    ]
