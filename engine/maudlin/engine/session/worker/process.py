"""Starting and ending a worker process. It imports little, so that a worker can start early."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from functools import cached_property
from time import monotonic, thread_time

from maudlin.engine.base.stack import stack_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maudlin.engine.session.worker.channel import Channel

# The address space kept free for the stack. The worker decides how much of it to use.
STACK_BYTES = 1 << 30
# Imports and exploration allocate many objects and few cycles, so the collector may run seldom.
ENTRY = (
    "import gc, sys; gc.set_threshold(100_000, 20, 100);"
    "from maudlin.engine.session.worker.serve import main; main(*map(int, sys.argv[1:]))"
)
# Finding and measuring the processes that a worker starts takes at most this share of the time.
MEASURING_SHARE = 0.02

# Maude frees and allocates small blocks in bursts, which a larger cache speeds up; the cache is
# bounded, since its blocks are never merged. Huge pages make a large state graph quicker to search.
MALLOC_TUNABLES = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("tcache_count=2000", "tcache_max=512", "hugetlb=1", "top_pad=4194304")
)

_starting = threading.Lock()


class WorkerProcess:
    """A worker in a process group of its own, out of the reach of the terminal's Ctrl-C."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        their_lifeline, lifeline = os.pipe()
        try:
            self._process = _start(theirs.fileno(), their_lifeline)
        finally:
            theirs.close()
            os.close(their_lifeline)
        self.pid = self._process.pid
        self._children_memory, self._next_measurement = 0, 0.0
        self.kill = weakref.finalize(self, _kill, self._process, self._socket, lifeline)

    @cached_property
    def channel(self) -> Channel:
        from maudlin.engine.session.worker.channel import Channel

        return Channel(os.dup(self._socket.fileno()))

    @property
    def exit_code(self) -> int | None:
        """None while it runs, and negative if a signal ended it."""
        return self._process.poll()

    def memory(self) -> int:
        """The resident bytes of the worker, plus the private bytes of its child processes."""
        import psutil

        try:
            worker = psutil.Process(self.pid)
            if (now := monotonic()) >= self._next_measurement:
                self._children_memory, began = 0, thread_time()
                for child in worker.children(recursive=True):
                    with suppress(psutil.Error):
                        self._children_memory += child.memory_full_info().uss
                self._next_measurement = now + min((thread_time() - began) / MEASURING_SHARE, 2)
            return int(worker.memory_info().rss) + self._children_memory
        except psutil.Error:
            return 0

    def forget_children(self) -> None:
        """Stops counting the worker's child processes, which end with their task."""
        self._children_memory, self._next_measurement = 0, 0.0


def _start(*descriptors: int) -> subprocess.Popen[bytes]:
    environment = {"GLIBC_TUNABLES": MALLOC_TUNABLES, **os.environ}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    # Maude would trust $PWD over the real directory.
    environment.pop("PWD", None)
    # A stack gets its room when a program starts, so the limit has to be inherited.
    with _starting, stack_limit(STACK_BYTES):
        # -P keeps Python files in the user's folder from standing in for libraries.
        return subprocess.Popen(
            [sys.executable, "-P", "-c", ENTRY, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            pass_fds=descriptors,
            start_new_session=True,
        )


def _kill(process: subprocess.Popen[bytes], channel: socket.socket, lifeline: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # what it started may have outlived it
    os.close(lifeline)
    channel.close()
    process.wait()
