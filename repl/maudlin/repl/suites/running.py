"""Runs a suite's cases. Several workers run at once, each on one system at a time."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from maudlin.engine import MaudlinError, Outcome, Session, Status
from maudlin.engine.base.budget import Progress
from maudlin.engine.commands.context import Context
from maudlin.grammar.commands import Command, OptionUse
from maudlin.grammar.spans import Text
from maudlin.repl.building import command, set_up
from maudlin.repl.suites.cases import SuiteCase

CLASSIFY = "maudlin.repl.suites.worker_queries:classify"
FORGET = "maudlin.repl.suites.worker_queries:forget_spaces"
# The name under which a suite excludes a case from Maudlin altogether.
OWN_NAME = "maudlin"


class SuitePlan(NamedTuple):
    """With `repeats`, each case is timed that often with each of the `backends`."""

    context: Context
    backends: tuple[str, ...] = ()
    logics: frozenset[str] | None = None
    repeats: int | None = None
    cluster: Text | None = None


class CaseResult(NamedTuple):
    """One run of a case. It has no outcome if the case is excluded."""

    case: SuiteCase
    outcome: Outcome | None
    module: str = ""
    logic: str = ""
    backend: str = ""


def run_cases(
    cases: list[SuiteCase], plan: SuitePlan, jobs: int, first: Session
) -> Generator[CaseResult | Progress]:
    """Yields each case's results in order, with progress reports on the next case in between.

    Closing the generator stops the work. `first` is an idle session to begin with.
    """
    groups = [_CaseGroup(list(group)) for _, group in groupby(cases, _system)]
    waiting, spare, stopping = iter(groups), [first], threading.Event()

    def work() -> None:
        session, files = _next_session(spare), None
        try:
            for group in waiting:
                if files not in (None, group.files):  # Maude cannot forget another model's files.
                    session.close()
                files = group.files
                group.run(plan, session, stopping)
        finally:
            session.close()

    threads = [threading.Thread(target=work, daemon=True) for _ in groups[:jobs]]
    try:
        for thread in threads:
            thread.start()
        for group in groups:
            yield from group.reports()
    finally:
        stopping.set()
        for thread in threads:
            while thread.is_alive():
                for group in groups:
                    group.interrupt()
                thread.join(0.05)


def _system(case: SuiteCase) -> tuple[object, ...]:
    files = case.folder, case.preload, case.file
    return files, case.module, case.metamodule, case.initial, case.strategy


class _CaseGroup:
    """Neighbouring cases about one system, which share a session and so its state space."""

    def __init__(self, cases: list[SuiteCase]) -> None:
        self._cases, self.files = cases, _system(cases[0])[0]
        self._reports: queue.SimpleQueue[CaseResult | Progress | Exception | None] = (
            queue.SimpleQueue()
        )
        self._interrupt: Callable[[], None] = lambda: None

    def run(self, plan: SuitePlan, session: Session, stopping: threading.Event) -> None:
        if stopping.is_set():
            return
        try:
            session.on_progress, self._interrupt = self._reports.put, session.interrupt
            for case in self._cases:
                for result in _run_case(session, case, plan):
                    self._reports.put(result)
                    if stopping.is_set():
                        return
        except Exception as error:  # raised again in the thread that reads the reports
            self._reports.put(error)
        finally:
            self._reports.put(None)

    def reports(self) -> Iterator[CaseResult | Progress]:
        """The group's results, and the progress reports that no later report has overtaken."""
        while (report := self._reports.get()) is not None:
            if isinstance(report, Exception):
                raise report
            if isinstance(report, CaseResult) or self._reports.empty():
                yield report

    def interrupt(self) -> None:
        self._interrupt()


def _next_session(spare: list[Session]) -> Session:
    try:
        return spare.pop()
    except IndexError:
        return Session()


def _run_case(session: Session, case: SuiteCase, plan: SuitePlan) -> Iterator[CaseResult]:
    """Runs one case. It yields nothing if `--only-logic` leaves the case out."""
    excluded = {name.text for name in case.exclude}
    backends = [name for name in plan.backends if name not in excluded]
    if OWN_NAME in excluded or (plan.backends and not backends):
        yield CaseResult(case, None)
        return
    session.context, check = plan.context, _check(case, ",".join(backends), plan.cluster)
    *_, last = session.run_commands(_set_up(case), case.folder)
    if last.status is not Status.OK or last.interrupted:
        yield CaseResult(case, last._replace(command=check))
        return
    module = logic = ""
    if plan.logics is not None or plan.repeats:
        try:
            module, logic = session.call(CLASSIFY, case.formula)
        except MaudlinError as error:
            yield CaseResult(case, Outcome(check, error=error.detail))
            return
    if plan.logics is not None and logic not in plan.logics:
        return
    if not plan.repeats:
        yield CaseResult(case, next(session.run_commands([check])), module, logic)
        return
    for backend in backends or [""]:
        for _ in range(plan.repeats):
            session.call(FORGET)
            outcome = next(session.run_commands([_check(case, backend, plan.cluster)]))
            yield CaseResult(case, outcome, module, logic, backend or "builtin")


def _set_up(case: SuiteCase) -> list[Command]:
    path = os.path.join(case.folder, case.file.text)
    preloads = [command("load", _beside(file, os.path.dirname(path))) for file in case.preload]
    return preloads + set_up(
        load=case.file,
        module=case.module,
        metamodule=case.metamodule,
        init=case.initial,
        strategy=case.strategy,
    )


def _beside(preload: Text, model_folder: str) -> Text:
    """The path of a file to preload: beside the model if it is there, or else as written."""
    beside = os.path.join(model_folder, preload.text)
    return replace(preload, text=beside) if os.path.isfile(beside) else preload


def _check(case: SuiteCase, backends: str, cluster: Text | None) -> Command:
    def placed(text: str) -> Text:
        return Text(text, case.span.file, case.span.start)

    written = [
        ("--expect", case.result),
        ("--opaque", case.opaque and replace(case.opaque[0], text=",".join(map(str, case.opaque)))),
        ("--backend", placed(backends)),
        ("--cluster", cluster),
    ]
    options = tuple(OptionUse(placed(name), value) for name, value in written if value)
    return Command(placed(case.title), placed("check"), case.formula, options)
