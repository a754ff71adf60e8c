"""`maudlin test`: choosing the cases, and saying how they went."""

from __future__ import annotations

import os
import re
from contextlib import closing
from dataclasses import replace

from maudlin.engine import MaudlinError, Session, Status
from maudlin.engine.base.budget import Progress
from maudlin.engine.base.results import Line, Style, duration
from maudlin.engine.commands import values
from maudlin.engine.commands.options import FORCE
from maudlin.grammar.spans import Message, Text
from maudlin.repl import junit
from maudlin.repl.arguments import Arguments
from maudlin.repl.excerpts import short_path
from maudlin.repl.paths import ensure_writable
from maudlin.repl.reporter import Reporter, tally
from maudlin.repl.scripts import starting_context
from maudlin.repl.suites import benchmark
from maudlin.repl.suites import subcommand as options
from maudlin.repl.suites.cases import Case, read_suite
from maudlin.repl.suites.running import Plan, Trial, run_cases

MAX_DEFAULT_JOBS = 4
_MARKS: dict[Status, tuple[Style, str]] = {
    Status.OK: ("good", "✓"),
    Status.FAILED: ("bad", "✗"),
    Status.UNKNOWN: ("unsure", "?"),
    Status.ERROR: ("bad", "!"),
}


def run_suites(session: Session, reporter: Reporter, arguments: Arguments) -> None:
    if not arguments.words:
        raise MaudlinError("SUITE is missing: maudlin test SUITE…")
    plan, report = _plan(arguments), arguments.value(junit.JUNIT)
    table = (arguments.value(options.CSV) or Text("test.csv")) if plan.repeats else None
    for written in report, table:
        ensure_writable(written, arguments.value(FORCE))
    cases = _chosen([case for path in arguments.words for case in read_suite(path.text)], arguments)
    jobs = 1 if plan.repeats else min(os.cpu_count() or 1, MAX_DEFAULT_JOBS)
    printer, trials = _Printer(reporter), []
    try:
        with closing(run_cases(cases, plan, arguments.value(options.JOBS) or jobs, session)) as run:
            for trial in run:
                if isinstance(trial, Progress):
                    reporter.progress.show(trial)
                    continue
                trials.append(trial)
                printer.show(trial)
                if reporter.worst is not Status.OK and arguments.value(options.FATAL_ERRORS):
                    break
    finally:
        if report and trials:
            junit.write(report, [_test_case(trial) for trial in trials])
        if table and trials:
            benchmark.write(table, trials)
    if not trials:
        raise MaudlinError("no case was chosen, so nothing was checked")
    if not reporter.json:
        statuses = [trial.outcome.status if trial.outcome else None for trial in trials]
        saved: Line = [("faint", f"; the times are in {table}")] if table else []
        reporter.terminal.out.write([[], [*tally(statuses), *saved]])


def _plan(arguments: Arguments) -> Plan:
    timed = arguments.value(options.BENCHMARK)
    for option in (options.REPEATS, options.CSV):
        if not timed and (written := arguments.written(option)) is not None:
            raise MaudlinError(f"`--{option.name}` is for use with `--benchmark`", written.span)
    context = starting_context(arguments)
    settings = dict(context.settings)
    backends = tuple(name.text for name in values.names(settings.pop("backend", Text(""))))
    return Plan(
        replace(context, settings=tuple(settings.items())),
        backends,
        arguments.value(options.ONLY_LOGIC),
        arguments.value(options.REPEATS) if timed else None,
    )


def _chosen(cases: list[Case], arguments: Arguments) -> list[Case]:
    def names(case: Case) -> tuple[str, str]:
        return case.file.text, os.path.basename(case.file.text)

    if (start := arguments.value(options.FROM)) is not None:
        name, index = re.split(r":(?=[0-9]{1,9}\Z)|\Z", start.text, maxsplit=1)
        places = [n for n, case in enumerate(cases) if name in names(case)][int(index or 0) :]
        if not places:
            raise MaudlinError("the suite has no such case", start.span)
        cases = cases[places[0] :]
    if (pattern := arguments.value(options.ONLY_FILE)) is not None:
        cases = [case for case in cases if any(map(pattern.fullmatch, names(case)))]
    return cases


class _Printer:
    """A line for each case, below its file's name. Only a case that does not pass says more."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._file: Text | None = None
        self._said: set[Message] = set()

    def show(self, trial: Trial) -> None:
        reporter, out, case, outcome = self._reporter, self._reporter.terminal.out, *trial[:2]
        reporter.progress.clear()
        reporter.worst = max(reporter.worst, outcome.status if outcome else Status.OK)
        if reporter.json:
            if outcome is not None:
                fields = ("initial", "formula", "strategy", "module")
                about = {key: text.text for key in fields if (text := getattr(case, key))}
                reporter.write_json({**(outcome.facts() or {}), "model": case.file.text, **about})
            return
        if case.file != self._file:
            self._file = case.file
            out.write([[("strong", case.file.text)]])
        if outcome is None:
            out.write([[("faint", f"  - {case.title} (excluded)")]])
            return
        remarks = ", ".join(filter(None, (trial.backend, duration(outcome.seconds))))
        if case.result is None and outcome.status in (Status.OK, Status.FAILED):
            remarks = f"no `result` given, {remarks}"
        mark = _MARKS[outcome.status]
        out.write([[("", "  "), mark, ("", f" {case.title}"), ("faint", f" ({remarks})")]])
        if outcome.error is not None:
            if outcome.error not in self._said:  # a broken file is reported once, not for each case
                self._said.add(outcome.error)
                reporter.error(outcome.error)
        elif outcome.status is not Status.OK or reporter.verbose:
            place = f"{short_path(case.span.file)}:{case.span.start.line}: "
            lines = [[("faint", place), *outcome.summary()], *outcome.result.details(out.width - 4)]
            out.write([("", "    "), *line] for line in lines)
            for warning in outcome.result.warnings:
                reporter.warning(warning)


def _test_case(trial: Trial) -> junit.TestCase:
    case = trial.case
    name = f"line {case.span.start.line}: {case.title}" + (trial.backend and f" ({trial.backend})")
    if trial.outcome is None:
        return junit.TestCase(case.file.text, name, None, "excluded")
    return junit.from_outcome(case.file.text, name, trial.outcome)
