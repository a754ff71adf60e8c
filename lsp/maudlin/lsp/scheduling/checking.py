"""Running a document's checks: by themselves within the budget, or on request without it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from maudlin.engine import Session
from maudlin.engine.base.budget import Progress
from maudlin.engine.session.outcome import Outcome
from maudlin.engine.session.worker.supervisor import Limits
from maudlin.grammar.spans import Text
from maudlin.lsp.documents.answers import (
    Conditions,
    Question,
    Remembered,
    repeat_check,
    run_command,
)
from maudlin.lsp.documents.document import Document
from maudlin.lsp.documents.sources import Consulted
from maudlin.lsp.documents.steps import VERDICT, Step
from maudlin.lsp.scheduling.workers import Job, Role

if TYPE_CHECKING:
    from maudlin.lsp.scheduling.project import Project

# A check that has run this long lets others pass it, in other workers…
LONG_SECONDS = 0.25
# …up to this many automatic ones at a time, and one more for a check that was just written.
SIDE_BY_SIDE = 2
# A requested run outlives its command by this long, since typing a comment passes through errors.
GRACE_SECONDS = 5.0


class Run:
    """One step on its way to a verdict."""

    def __init__(self, step: Step, conditions: Conditions, automatic: bool) -> None:
        assert step.question is not None
        self.question = step.question
        self.conditions = conditions
        self.automatic = automatic
        self.job = Job(self._work, Role.CHECKING, step.system)
        self.requested = monotonic()
        self.progress: Progress | None = None  # once it has proved long
        self.on_progress: Callable[[Progress], None] | None = None
        self.abandoned = False
        self.outcome: Outcome | None = None
        self.finished = asyncio.Event()
        self.inputs = list(step.analysis.consulted) if step.analysis else []  # paths
        self.code: Consulted | None = None  # of the inputs, when the user asked for the run
        self.outdated = False  # whether an input has changed in more than its comments
        self.expiry: asyncio.TimerHandle | None = None  # set while no step has its question
        self._repeats = step.last_check if step.uses_last_check else None
        self._prepared = False

    def cancel(self) -> None:
        """Stops it, and keeps what it has to say as the verdict."""
        self.job.stop()

    def abandon(self) -> None:
        self.abandoned = True
        self.job.stop()

    def _work(self, session: Session) -> Remembered:
        # Starting a worker and loading the model are not the check's doing.
        limits = self.conditions.limits._replace(seconds=None)
        ready = run_command(session, self.conditions._replace(limits=limits), self.question, True)
        self._prepared = True
        if self.job.stopped:
            self.abandoned = True
            return ready
        conditions = self.conditions
        if self._repeats is not None:
            check = repeat_check(session, conditions, self._repeats)
            conditions = conditions._replace(context=replace(conditions.context, last_check=check))
            if self.job.stopped:
                self.abandoned = True
                return ready
        return run_command(session, conditions, self.question, dry=False)

    def note(self, progress: Progress) -> bool:
        """Whether the report is one of a long check."""
        if self._prepared and progress.seconds >= LONG_SECONDS and not self.finished.is_set():
            self.progress = progress
            if self.on_progress is not None:
                self.on_progress(progress)
        return self.progress is not None


class Checker:
    def __init__(self, project: Project, document: Document) -> None:
        self._project = project
        self._document = document
        self._runs: dict[Question, Run] = {}
        self._closed = False

    def visible_run(self, step: Step) -> Run | None:
        """The step's run, if the user asked for it or it has proved long."""
        for run in self._runs.values():
            visible = not run.abandoned and (run.progress is not None or not run.automatic)
            if visible and run.question == step.question:
                return run
        return None

    def cancel(self, text: str) -> None:
        for question, run in self._runs.items():
            if question.command.text.text == text:
                run.cancel()

    def close(self) -> None:
        self._closed = True
        for run in self._runs.values():
            run.abandon()

    def abandon_automatic(self) -> None:
        for run in self._runs.values():
            if run.automatic:
                run.abandon()

    def abandon_unwanted(self) -> None:
        """Stops the runs whose answers would belong to no step.

        A change of its files stops an automatic run only. A requested one is marked as outdated.
        """
        sources = self._project.sources
        for question, run in self._runs.items():
            wanted = any(
                step.command == question.command
                and (step.question in (None, question) or step.blocker is not None)
                for step in self._document.steps
            )
            if run.automatic:
                if not wanted or not sources.unchanged(run.conditions.assumed):
                    run.abandon()
                continue
            run.outdated = sources.code(run.inputs) != run.code
            if not wanted and run.expiry is None:
                run.expiry = asyncio.get_running_loop().call_later(GRACE_SECONDS, run.abandon)
            elif wanted and run.expiry is not None:
                run.expiry.cancel()
                run.expiry = None

    def advance(self) -> None:
        """Starts the next automatic check, unless the one before it is likely to end soon."""
        settings = self._project.settings
        running = [run for run in self._runs.values() if run.automatic]
        if self._closed or not settings.auto_check or any(not run.progress for run in running):
            return
        waiting = [step for step in self._document.steps if step.awaits_automatic_run]
        # What was written last is what the user is looking at.
        for step in sorted(waiting, key=lambda step: -step.written):
            if step.question not in self._runs and _may_pass(step, running):
                self._start(step, settings.check_limits, automatic=True)
                return

    async def run_now(self, step: Step) -> Run | None:
        """Starts the step with no limits but its own. None if it is running so already."""
        assert step.question is not None
        while (run := self._runs.get(step.question)) is not None:
            if not run.automatic and not run.abandoned:
                return None
            run.abandon()  # its worker keeps what it explored
            await run.finished.wait()
        return None if self._closed else self._start(step, Limits(), automatic=False)

    def _start(self, step: Step, limits: Limits, automatic: bool) -> Run:
        context = step.context
        if automatic:  # each keeps to one process, unless the script says otherwise
            context = replace(context, settings=(("jobs", Text("1")), *context.settings))
        elif not step.uses_last_check:  # a walk shows the propositions of the last check
            context = replace(context, last_check=step.last_check)
        conditions = self._document.conditions(context, limits, step.excerpt)
        run = Run(step, conditions, automatic)
        run.code = None if automatic else self._project.sources.code(run.inputs)
        run.job.on_progress = lambda progress: self._on_progress(run, progress)
        self._runs[run.question] = run
        self._project.spawn(self._finish(run))
        return run

    def _on_progress(self, run: Run, progress: Progress) -> None:
        was_long = run.progress is not None
        if run.note(progress) and not was_long and not self._closed:
            self.advance()
            if self._project.settings.auto_check and all(r.progress for r in self._runs.values()):
                self._project.pool.keep_ready(self._document, Role.CHECKING)
            self._project.on_change(self._document)

    async def _finish(self, run: Run) -> None:
        document = self._document
        try:
            answer = await self._project.pool.run(document, run.job)
            if answer is not None and not run.abandoned:
                run.outcome = answer.value.outcome
                foreseen = answer.consulted.items() <= run.conditions.assumed.items()
                if run.code is not None and foreseen and run.outcome.error is None:
                    answer = answer._replace(code={**answer.consulted, **run.code})
                document.memory.keep((VERDICT, run.question), answer)
                self._project.is_current(document, answer.consulted)
                for step in document.steps:
                    if step.command.text == run.question.command.text:
                        step.recall_verdict(document.memory)
        finally:
            del self._runs[run.question]
            run.finished.set()
        if not self._closed:
            self._project.on_change(document)
            # Whoever waits for this run to end goes first.
            asyncio.get_running_loop().call_soon(self.advance)


def _may_pass(step: Step, running: list[Run]) -> bool:
    if running and all(step.written > run.requested for run in running):
        return len(running) <= SIDE_BY_SIDE
    # On the same system it had better wait for the states that are being explored.
    return len(running) < SIDE_BY_SIDE and all(run.job.system != step.system for run in running)
