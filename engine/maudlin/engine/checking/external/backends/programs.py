"""Running a checker that is a program of its own."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from time import monotonic

from maudlin.engine.base.budget import POLL_SECONDS, Budget
from maudlin.engine.checking.external.backends.task import Inapplicable
from maudlin.grammar.spans import MaudlinError


def require_programs(*programs: str) -> None:
    if missing := [program for program in programs if shutil.which(program) is None]:
        raise Inapplicable(f"needs the program `{missing[0]}`, which is not on the PATH")


def output_of(
    name: str,
    command: Sequence[str],
    folder: str,
    budget: Budget,
    seconds: float = inf,
    also: int = 0,
) -> str:
    """What the program prints. It ends with the budget, or in `TimeoutError` after `seconds`.

    Its exit status must be 0, or else `also`.
    """
    deadline = monotonic() + seconds
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": folder},  # a compiler that is killed leaves files there
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            while True:
                try:
                    output: str = process.communicate(timeout=POLL_SECONDS)[0]
                    break
                except subprocess.TimeoutExpired:
                    budget.tick()
                    if monotonic() > deadline:
                        raise TimeoutError from None
        finally:
            if process.poll() is None:
                _kill_tree(process.pid)
    if process.returncode not in (0, also):
        raise failure(name, output or f"exit status {process.returncode}")
    return output


def _kill_tree(pid: int) -> None:
    """Kills a process and its descendants, such as the `cc1` that `gcc` starts.

    They stay in the worker's process group so that they end with it, and so have none to signal.
    """
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.suspend()  # so that it starts no more
        for child in process.children():
            _kill_tree(child.pid)
        process.kill()


def failure(name: str, output: str) -> MaudlinError:
    return MaudlinError(f"{name} gave no verdict: {' '.join(output.split())[:500]}")
