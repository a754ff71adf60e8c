"""Slow work on many states, divided into batches so that it can be stopped or use more cores."""

from __future__ import annotations

import mmap
import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from maudlin.engine.algorithms.graphs.graph import Ids
from maudlin.engine.base.budget import POLL_SECONDS, Budget
from maudlin.engine.statespace.explorer import Explorer
from maudlin.grammar.formulas import Proposition

UNKNOWN = -1
# A batch doubles until it takes about this long.
BATCH_SECONDS = 0.002
FIRST_BATCH = 16
# A child process is forked for each stretch of work this long, which repays the fork.
CHILD_SECONDS = 0.04
MAX_CHILDREN = 3
# Maude's garbage collector writes to every page, so a child can end up with a copy of them all.
MAX_FORKED_KILOBYTES = 2 << 20

_unreaped: list[int] = []
os.register_at_fork(after_in_child=_unreaped.clear)


def timed_batches(states: Ids, budget: Budget) -> Iterator[Ids]:
    """Consecutive parts of the states, each short enough that an interruption loses little."""
    start, size = 0, FIRST_BATCH
    while start < len(states):
        budget.tick()
        began = monotonic()
        yield states[start : start + size]
        start += size
        if monotonic() - began < POLL_SECONDS / 4:
            size *= 2


def evaluate_into(
    truth: NDArray[np.int8], explorer: Explorer, proposition: Proposition, states: Ids
) -> None:
    """Sets `truth[states]`. What is set before an interruption or an error is valid.

    Child processes work backwards from the last state. This process never waits for them: it
    evaluates whatever they have not, so it meets the same first error as it would alone.
    """
    start, size, shared = 0, FIRST_BATCH, None
    with ExitStack() as stack:
        while start < len(states):
            explorer.budget.tick()
            stop, began = start + size, monotonic()
            batch = states[start:stop]
            if shared is not None and (shared[start:stop] != UNKNOWN).all():
                truth[batch] = shared[start:stop]
            else:
                truth[batch] = explorer.holds(proposition, batch)
            start, seconds = stop, monotonic() - began
            if shared is None and seconds < BATCH_SECONDS:
                size *= 2
            elif shared is None and explorer.evaluates_in_forks:
                stretches = int(seconds * (len(states) - start) / size / CHILD_SECONDS)
                if (count := min(stretches - 1, _spare_cores(), MAX_CHILDREN)) > 0:
                    starts = range(start, len(states), size)[::-1]
                    children = _children(explorer, proposition, states, starts, count)
                    shared = stack.enter_context(children)


def _spare_cores() -> int:
    if sys.platform != "linux":
        return 0
    fits = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < MAX_FORKED_KILOBYTES
    return len(os.sched_getaffinity(0)) - 1 if fits else 0


@contextmanager
def _children(
    explorer: Explorer, proposition: Proposition, states: Ids, starts: range, count: int
) -> Iterator[NDArray[np.int8]]:
    """Yields the array in which `count` processes put the truth of the batches at `starts`."""
    shared = np.frombuffer(mmap.mmap(-1, len(states)), dtype=np.int8)
    shared[:] = UNKNOWN
    _unreaped[:] = [pid for pid in _unreaped if os.waitpid(pid, os.WNOHANG)[0] == 0]
    children = []
    try:
        for child in range(count):
            try:
                pid = os.fork()
            except OSError:
                break
            if pid == 0:
                try:
                    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
                    for start in starts[child::count]:
                        batch = slice(start, start - starts.step)
                        shared[batch] = explorer.holds(proposition, states[batch])
                finally:
                    os._exit(0)
            children.append(pid)
        yield shared
    finally:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        # Their memory takes a while to release, so they are collected next time.
        _unreaped.extend(children)
