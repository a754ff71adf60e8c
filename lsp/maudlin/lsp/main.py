"""`maudlin-lsp`: the language server, on standard input and output."""

from __future__ import annotations

import argparse
import gc
import logging
import os
import sys
import threading
import time
from importlib.metadata import version
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from maudlin.lsp.server import Server

# Maude's terms, and so formulas and QuaTEx expressions, may nest deeply.
RECURSION_LIMIT = 10_000
WATCH_SECONDS = 0.5


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="maudlin-lsp",
        description="Maudlin's language server. An editor starts it and talks to it on stdio.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('maudlin')}")
    parser.add_argument("--stdio", action="store_true", help="the default, and the only transport")
    parser.add_argument(
        "--clientProcessId", type=int, metavar="PID", help="end when this process has ended"
    )
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.ERROR, format="maudlin-lsp: %(message)s")
    sys.setrecursionlimit(RECURSION_LIMIT)

    from maudlin.lsp.server import Server

    server = Server()
    server.client_process = arguments.clientProcessId
    threading.Thread(target=_watch_client, args=(server,), daemon=True).start()
    gc.freeze()  # keeps the protocol's many types out of the collections during typing
    # A script's `-o /dev/stdout` goes to the log, and not into the protocol.
    protocol = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        server.start_io(stdout=protocol)
    except Exception:
        logging.exception("internal error")
    _exit(server)


def _watch_client(server: Server) -> None:
    """Exits when the client's process ends. From a container it may never be visible at all."""
    from psutil import pid_exists

    seen = None
    while seen is None or pid_exists(seen):
        if server.client_process is not None and pid_exists(server.client_process):
            seen = server.client_process
        time.sleep(WATCH_SECONDS)
    _exit(server)


def _exit(server: Server) -> NoReturn:
    server.runner.close()
    # Threads may be waiting for workers, which end by themselves when this process does.
    sys.stderr.flush()
    os._exit(0 if server.was_shut_down else 1)
