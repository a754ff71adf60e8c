"""The prompt for a terminal that cannot move its cursor, such as Emacs's comint."""

from __future__ import annotations

import os
import select
import sys

from maudlin.repl.prompt.entries import CONTINUATION, PROMPT, awaits_more
from maudlin.repl.terminal import Stream

# Lines that come this close together were sent or pasted as one.
TOGETHER_SECONDS = 0.01


class LineReader:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pending = b""
        self._ended = False

    def read(self) -> str:
        """One entry. Raises `EOFError` at Ctrl-D and `KeyboardInterrupt` at Ctrl-C."""
        try:
            self._stream.write_raw(PROMPT)
            typed = self._line()
            while True:
                if not self._indented_line_waits():
                    if not awaits_more(typed) or self._ended:
                        return typed
                    self._stream.write_raw(CONTINUATION)
                typed += "\n" + self._line()
        except (EOFError, KeyboardInterrupt):
            self._pending = b""
            self._stream.write_raw("\n")
            raise

    def _line(self) -> str:
        while b"\n" not in self._pending and not self._ended:
            self._receive()
        if not self._pending:
            raise EOFError
        line, _, self._pending = self._pending.partition(b"\n")
        return line.decode(sys.stdin.encoding, "replace").removesuffix("\r")

    def _indented_line_waits(self) -> bool:
        waiting = not self._pending and not self._ended
        if waiting and select.select([sys.stdin], [], [], TOGETHER_SECONDS)[0]:
            self._receive()
        return self._pending.startswith((b" ", b"\t"))

    def _receive(self) -> None:
        data = os.read(sys.stdin.fileno(), 1 << 16)
        self._pending += data
        self._ended = not data
