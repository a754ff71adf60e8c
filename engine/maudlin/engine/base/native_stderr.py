"""Capturing what a native library writes to standard error, or to another descriptor."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from typing import TypeVar

T = TypeVar("T")


@cache
def _scratch(process: int, descriptor: int) -> int:
    """A nameless file. A forked process needs its own, since it would share the offset."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("stderr")
    from tempfile import TemporaryFile

    with TemporaryFile() as file:
        return os.dup(file.fileno())


def capture_stderr(call: Callable[..., T], *arguments: object) -> tuple[T, str]:
    """The result of a call, and what it wrote meanwhile."""
    return capture_output(2, call, *arguments)


def capture_output(descriptor: int, call: Callable[..., T], *arguments: object) -> tuple[T, str]:
    scratch, saved = _scratch(os.getpid(), descriptor), os.dup(descriptor)
    os.dup2(scratch, descriptor)
    try:
        result = call(*arguments)
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
        size = os.lseek(scratch, 0, os.SEEK_CUR)
        os.lseek(scratch, 0, os.SEEK_SET)
    if not size:
        return result, ""
    written = os.read(scratch, size).decode(errors="replace")
    os.lseek(scratch, 0, os.SEEK_SET)
    return result, written
