"""Handles Ctrl-C and the signals that end the program."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

TYPE_CHECKING = False  # importing `typing` would hold up the start of the worker
if TYPE_CHECKING:
    from typing import NoReturn

    from maudlin.engine import Session


class Signalled(SystemExit):
    """Unwinds the program, so that the terminal is restored and the worker ended."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.number = number


def unwind_on_termination() -> None:
    def unwind(number: int, frame: object) -> NoReturn:
        raise Signalled(number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, unwind)


@contextmanager
def stopping_on_ctrl_c(session: Session) -> Iterator[None]:
    """Ctrl-C stops the running command, which still reports; `KeyboardInterrupt` comes after."""
    pressed = False

    def stop(number: int, frame: object) -> None:
        nonlocal pressed
        pressed = True
        session.interrupt()

    previous = signal.getsignal(signal.SIGINT)
    if previous is not signal.SIG_IGN:  # as in a shell script's background job
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed:
        raise KeyboardInterrupt


def exit_by_signal(number: int) -> int:
    """Ends the process by the signal's default action, so that a shell's loop stops too."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    return 128 + number
