"""What was typed in earlier sessions, in a file that only its owner can read."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from prompt_toolkit.history import FileHistory

REMEMBERED = 5000


class PrivateHistory(FileHistory):
    """A history that ignores failures to read or write its file."""

    def __init__(self) -> None:
        state = os.environ.get("XDG_STATE_HOME", "")
        if not os.path.isabs(state):
            state = os.path.expanduser("~/.local/state")
        self._folder = os.path.join(state, "maudlin")
        super().__init__(os.path.join(self._folder, "history"))

    def load_history_strings(self) -> Iterable[str]:
        try:
            return list(islice(super().load_history_strings(), REMEMBERED))
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            os.makedirs(self._folder, 0o700, exist_ok=True)
            os.close(os.open(self.filename, os.O_CREAT | os.O_WRONLY, 0o600))
            super().store_string(string)
