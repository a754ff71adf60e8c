"""Finding each command's context and errors, in a worker that no check ever occupies."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Hashable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

from maudlin.engine import Session
from maudlin.engine.commands.context import Context
from maudlin.engine.statespace.vocabulary import Vocabulary
from maudlin.grammar.commands import Command
from maudlin.grammar.spans import Message, Text
from maudlin.lsp.documents.answers import Conditions, Remembered, inquire, run_command
from maudlin.lsp.documents.contexts import Walk, whole_question
from maudlin.lsp.documents.document import Document, Language
from maudlin.lsp.documents.steps import ANALYSIS, Step
from maudlin.lsp.documents.worker_queries import MODEL_REPORT, VOCABULARY, ModelReport
from maudlin.lsp.scheduling.workers import Job, Role

if TYPE_CHECKING:
    from maudlin.lsp.scheduling.project import Project

# How long to wait before trying again when a file changes while it is being read.
RETRY_SECONDS = 0.5


class _Outdated(Exception):
    """The document or one of its files has changed, so the pass starts again."""


class Analyser:
    """Goes down its document after each change, and asks a worker what memory cannot tell."""

    def __init__(self, project: Project, document: Document, on_step: Callable[[], None]) -> None:
        self.settled = asyncio.Event()
        self._project = project
        self._document = document
        self._on_step = on_step
        self._due = asyncio.Event()
        self._quiet_at = 0.0
        self._asking: tuple[Job[Remembered], Conditions, Command | None] | None = None
        self._task = project.spawn(self._serve())

    def schedule(self, delay: float) -> None:
        """Starts a pass once there has been no change for `delay`, and stops work made useless."""
        self._quiet_at = max(self._quiet_at, monotonic() + delay)
        self.settled.clear()
        self._due.set()
        if self._asking is not None:
            job, conditions, command = self._asking
            gone = command and all(step.command != command for step in self._document.steps)
            if gone or not self._project.sources.unchanged(conditions.assumed):
                job.stop()

    def close(self) -> None:
        self._task.cancel()
        self.settled.set()
        if self._asking is not None:
            self._asking[0].stop()

    async def inquire(self, context: Context, function: str, *arguments: object) -> Any:
        """A function of `inside`, for a request. Its error comes back as a `Message`."""
        conditions = self._conditions(context)
        job = Job(lambda session: inquire(session, conditions, function, *arguments), Role.ANALYSIS)
        try:
            answer = await self._project.pool.run(self._document, job)
        finally:
            job.stop()
        return answer and answer.value

    async def _serve(self) -> None:
        while True:
            await self._due.wait()
            while (delay := self._quiet_at - monotonic()) > 0:
                await asyncio.sleep(delay)
            self._due.clear()
            try:
                await self._pass()
            except _Outdated:
                continue
            except Exception as error:  # the next edit deserves a try, whatever this one met
                self._project.on_error(error)
            self.settled.set()

    async def _pass(self) -> None:
        document, watched, selections = self._document, set[str](), set[Hashable]()
        if document.language is Language.QUATEX:
            return
        if document.language is Language.MODEL and document.real_path is not None:
            watched.update(await self._report())
        walk = Walk(document.memory)
        for step in document.steps:
            walk.enter(step)
            if step.question is not None and step.analysis is None:
                await self._analyse(step)
                walk.enter(step)
                self._on_step()
            walk.leave(step)
            if step.after.files and step.after.selection not in selections:
                selections.add(step.after.selection)
                await self._learn_vocabulary(step.after)
        found = [each for s in document.steps for each in (s.analysis, s.verdict) if each]
        document.watched = watched.union(*(placed.consulted for placed in found))
        document.memory.trim(placed.finding for placed in found)
        if not any(step.blocker for step in document.steps):
            for unused in document.vocabularies.keys() - selections:
                del document.vocabularies[unused]
        self._on_step()

    async def _analyse(self, step: Step) -> None:
        conditions = self._conditions(step.context, step.excerpt)
        question, whole = step.question, whole_question(step)
        assert question is not None

        def keep(answer: Remembered) -> None:
            key = question if answer.value.outcome.error is None else whole
            finding = answer.value._replace(question=key)
            self._document.memory.keep((ANALYSIS, key), answer._replace(value=finding))

        work = partial(run_command, conditions=conditions, question=whole, dry=step.analysed_dry)
        await self._ask(work, conditions, step.command, keep)

    async def _report(self) -> list[str]:
        """Returns the files that the report depends on."""
        document = self._document
        document.watched.add(document.path)
        answer = await self._remembered(Context(files=(Text(document.path),)), MODEL_REPORT)
        failed = isinstance(answer.value, Message)
        document.report = ModelReport((answer.value,)) if failed else answer.value
        document.report_text = document.text
        self._on_step()
        return list(answer.consulted)

    async def _learn_vocabulary(self, context: Context) -> None:
        bare = Context(context.files, context.module, context.metamodule)
        found = (await self._remembered(bare, VOCABULARY)).value
        known = self._document.vocabularies
        if isinstance(found, Vocabulary) and (found.module or context.selection not in known):
            known[context.selection] = found

    async def _remembered(self, context: Context, function: str) -> Remembered:
        memory, key = self._document.memory, (function, context)
        if (answer := memory.recall(key)) is not None:
            return answer
        conditions = self._conditions(context)
        work = partial(inquire, conditions=conditions, function=function)
        return await self._ask(work, conditions, None, partial(memory.keep, key))

    async def _ask(
        self,
        work: Callable[[Session], Remembered],
        conditions: Conditions,
        command: Command | None,
        keep: Callable[[Remembered], None],
    ) -> Remembered:
        job = Job(work, Role.ANALYSIS)
        self._asking = job, conditions, command
        try:
            answer = await self._project.pool.run(self._document, job)
        finally:
            self._asking = None
        if answer is None or job.stopped:
            raise _Outdated
        keep(answer)
        if not self._project.is_current(self._document, answer.consulted):
            self.schedule(0 if self._due.is_set() else RETRY_SECONDS)
        if self._due.is_set():
            raise _Outdated
        return answer

    def _conditions(self, context: Context, excerpt: str | None = None) -> Conditions:
        limits = self._project.settings.analysis_limits
        return self._document.conditions(context, limits, excerpt)
