"""What the analysers and check schedulers of all documents share."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any

from maudlin.lsp.documents.document import Document
from maudlin.lsp.documents.sources import Fingerprints, SourceFiles
from maudlin.lsp.scheduling.settings import Settings
from maudlin.lsp.scheduling.workers import WorkerPool


class Services(ABC):
    """The files, the workers and the background tasks.

    `on_change` is called with each document of which something new is known.
    """

    def __init__(
        self, on_change: Callable[[Document], None], on_error: Callable[[BaseException], None]
    ) -> None:
        self.on_change = on_change
        self.on_error = on_error
        self.sources = SourceFiles()
        self.pool = WorkerPool(Settings())
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def settings(self) -> Settings:
        return self.pool.settings

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts a background task, whose exception goes to `on_error`."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)
        return task

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) is not None:
            self.on_error(error)

    def is_current(self, document: Document, consulted: Fingerprints) -> bool:
        """Whether an answer is about the files as they are. From now on they are watched."""
        document.watched.update(consulted)
        if not self.sources.unchanged(consulted):
            self._refresh()
        return self.sources.unchanged(consulted)

    @abstractmethod
    def _refresh(self) -> None:
        """Looks at the watched files again, and updates the documents that depend on them."""
