"""The progress line of a long command."""

from __future__ import annotations

import os

from maudlin.engine.base.budget import Progress
from maudlin.engine.base.results import count
from maudlin.repl.terminal import ERASE_LINE, Stream

REDRAW_SECONDS = 0.1
# Where a line cannot be redrawn, as in a log, there is a new one this often.
LOG_SECONDS = 10.0


class ProgressLine:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._drawn = False
        self._first: Progress | None = None
        self._last_seconds = 0.0

    def show(self, progress: Progress) -> None:
        if progress.seconds < self._last_seconds:
            self.clear()
        if self._first is None or not self._first.states:
            self._first = progress
        pause = REDRAW_SECONDS if self._stream.is_screen else LOG_SECONDS
        if progress.seconds - self._last_seconds < pause:
            return
        self._last_seconds = progress.seconds
        text = describe(progress, self._first)
        if not self._stream.is_screen:
            self._stream.write([[("faint", text)]])
        elif self._in_foreground():
            fitted = self._stream.shown(f"{text} · Ctrl-C stops")[: self._stream.width - 1]
            self._stream.write_raw(ERASE_LINE + self._stream.render([("faint", fitted)]))
            self._drawn = True

    def clear(self) -> None:
        """Erases the line. Call it before writing anything else."""
        if self._drawn:
            self._stream.write_raw(ERASE_LINE)
        self._drawn, self._first, self._last_seconds = False, None, 0.0

    def _in_foreground(self) -> bool:
        try:
            return os.tcgetpgrp(self._stream.file.fileno()) == os.getpgrp()
        except OSError:  # not the controlling terminal, so no shell's prompt is in the way
            return True


def describe(progress: Progress, first: Progress) -> str:
    """The line's text. The rate counts from the `first` report, to leave out reused states."""
    parts = [count(progress.states, "state")] if progress.states else []
    grown, elapsed = progress.states - first.states, progress.seconds - first.seconds
    if grown > 0 and elapsed > 0:
        parts.append(f"{grown / elapsed:,.0f}/s")
    if progress.note:
        parts.append(" ".join(progress.note.split()))
    measures = [f"{progress.memory / 2**20:,.0f} MB", f"{progress.seconds:.1f} s"]
    return " · ".join((parts or ["working"]) + measures)
