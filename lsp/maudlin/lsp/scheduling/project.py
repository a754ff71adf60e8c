"""The open documents, and what keeps their answers up to date. Nothing here speaks the protocol."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from maudlin.lsp.documents.document import Document
from maudlin.lsp.documents.sources import Consulted, Sources
from maudlin.lsp.scheduling.analysis import Analyser
from maudlin.lsp.scheduling.checking import Checker
from maudlin.lsp.scheduling.settings import Settings
from maudlin.lsp.scheduling.workers import Pool

# Seconds without a keystroke before workers are asked. A changed model needs new workers.
SCRIPT_PAUSE = 0.06
MODEL_PAUSE = 0.3
# Clients differ in what files they can watch, and the files that matter are few.
POLL_SECONDS = 0.5


class _Crew(NamedTuple):
    analyser: Analyser
    checker: Checker


class Project:
    """`on_change` hears of each document of which something new is known."""

    def __init__(
        self, on_change: Callable[[Document], None], on_error: Callable[[BaseException], None]
    ) -> None:
        self.on_change = on_change
        self.on_error = on_error
        self.documents: dict[str, Document] = {}
        self.sources = Sources()
        self.pool = Pool(Settings())
        self._crews: dict[Document, _Crew] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._polling: asyncio.Task[None] | None = None

    @property
    def settings(self) -> Settings:
        return self.pool.settings

    def analyser(self, document: Document) -> Analyser:
        return self._crews[document].analyser

    def checker(self, document: Document) -> Checker:
        return self._crews[document].checker

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) is not None:
            self.on_error(error)

    def configure(self, settings: Settings) -> None:
        if settings == self.settings:
            return
        self.pool.settings = settings
        self.pool.trim()
        for document, crew in self._crews.items():
            crew.checker.abandon_automatic()
            document.memory.forget_limited()
            self._revisit(document, 0)

    def open(self, document: Document, text: str, version: int) -> None:
        self.close(document.uri)
        checker = Checker(self, document)

        def on_step() -> None:
            checker.abandon_unwanted()
            checker.advance()
            self.on_change(document)

        self.documents[document.uri] = document
        self._crews[document] = _Crew(Analyser(self, document, on_step), checker)
        self._polling = self._polling or self.spawn(self._poll())
        document.edit(text, version)
        self._refresh(document, 0)

    def edit(self, document: Document, text: str, version: int) -> None:
        document.edit(text, version)
        self._refresh(document, SCRIPT_PAUSE)

    def close(self, uri: str) -> None:
        document = self.documents.pop(uri, None)
        if document is None:
            return
        for member in self._crews.pop(document):
            member.close()
        self.pool.dismiss(document)
        self.sources.texts = {
            other.real_path: other.text for other in self.documents.values() if other.real_path
        }
        self._refresh()

    def is_current(self, document: Document, consulted: Consulted) -> bool:
        """Whether an answer is about the files as they are. From now on they are watched."""
        document.watched.update(consulted)
        if not self.sources.unchanged(consulted):
            self._refresh()
        return self.sources.unchanged(consulted)

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._refresh()

    def _refresh(self, edited: Document | None = None, pause: float = 0) -> None:
        """Revisits the edited document, and those whose files have changed."""
        changed = self.sources.refresh({path for each in self._crews for path in each.watched})
        for document in self._crews:
            affected = not changed.isdisjoint(document.watched)
            document.memory.generation += affected
            if affected or document is edited:
                self._revisit(document, MODEL_PAUSE if affected and pause else pause)

    def _revisit(self, document: Document, pause: float) -> None:
        analyser, checker = self._crews[document]
        document.survey()
        checker.abandon_unwanted()
        analyser.schedule(pause)
        self.on_change(document)
