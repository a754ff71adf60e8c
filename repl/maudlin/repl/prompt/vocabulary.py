"""The model's names, fetched in the background so that typing never waits for the worker."""

from __future__ import annotations

import threading
from collections.abc import Callable
from time import monotonic

from maudlin.engine import MaudlinError, Session
from maudlin.engine.statespace.vocabulary import Vocabulary

# Only the worker knows every file that a model reads, so it is asked again after this long.
FRESH_SECONDS = 0.5
# A command waits this long for a fetch before it interrupts it.
WAIT_SECONDS = 3.0


class VocabularyCache:
    """It may use the session only between `resume` and `pause`, while the prompt waits."""

    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self.latest = Vocabulary()
        self._session = session
        self._on_change = on_change
        self._on_progress = session.on_progress
        self._selection: object = None
        self._fetched_at = float("-inf")
        self._active = False
        self._busy = threading.Lock()

    def resume(self) -> None:
        self._session.on_progress, self._active = None, True
        selection = self._session.context.selection
        if selection != self._selection:
            self._selection, self.latest, self._fetched_at = selection, Vocabulary(), float("-inf")
            threading.Thread(target=self.current, daemon=True).start()

    def pause(self) -> None:
        self._active = False
        deadline = monotonic() + WAIT_SECONDS
        while True:
            try:
                if self._busy.acquire(timeout=0.05):
                    break
            except KeyboardInterrupt:
                deadline = 0.0
            if monotonic() >= deadline:
                self._session.interrupt()
        self._busy.release()
        self._session.on_progress = self._on_progress

    def current(self) -> Vocabulary:
        """The names in the files as they are now. It may block."""
        with self._busy:
            stale = monotonic() - self._fetched_at > FRESH_SECONDS
            if stale and self._active and self._session.context.files:
                try:
                    self.latest = self._session.vocabulary()
                except MaudlinError:
                    self._selection = None  # the next command reports it; try again after that
                self._fetched_at = monotonic()
                self._on_change()
        return self.latest
