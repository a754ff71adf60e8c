"""How long an editor waits for the language server, over real stdio.

The script has 200 checks, a quarter of which fail, and an endless check runs all the while.
Each time runs from sending the edit to having the answer.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import EXAMPLES, Json

URI = (EXAMPLES / "unsaved.maudlin").as_uri()
# Infinite, and slow to explore, so that it keeps a core busy without filling the memory.
ENDLESS = """sload model-checker
mod ENDLESS is
  including MODEL-CHECKER . protecting NAT .
  subsort Nat < State .
  var N : Nat .
  op work : Nat -> Nat .
  eq work(s N) = work(N) .
  eq work(0) = 1 .
  rl N => N + work(5000) .
endm
"""
CHECKS = 200
ROUNDS = 60
KEYSTROKE_SECONDS = 0.1
PATIENCE_SECONDS = 600
FORMULAS = (
    "[] ~ (eats({0}) /\\ eats({1}) /\\ waits({2}))",
    "A [] (eats({0}) -> E <> ~ eats({1}) \\/ waits({2}))",
    "E <> (eats({0}) \\/ waits({1}) \\/ eats({2}))",
    "[] <> (eats({0}) \\/ eats({1}) \\/ eats({2}))",
)
SCRIPT = "\n".join(
    [
        "load endless.maude\nmodule ENDLESS\ninit 0\ncheck A [] E <> deadlock",
        "load dining.maude\ninit table(3)",
        *(f"check {FORMULAS[n % 4].format(n % 3, (n + 1) % 3, n + 3)}" for n in range(CHECKS)),
        "",
    ]
)
LAST_LINE = SCRIPT.count("\n")


class MinimalClient:
    """A minimal LSP client, so that the time measured is the server's."""

    def __init__(self) -> None:
        program = Path(sys.executable).with_name("maudlin-lsp")
        self.server = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.version = self.requests = 0
        self.hints_changed = False

    def send(self, **message: Any) -> None:
        assert self.server.stdin is not None
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self, wanted: Callable[[Json], bool]) -> Json:
        assert self.server.stdout is not None
        while True:
            if not (header := self.server.stdout.readline()):
                raise RuntimeError("the server ended, or took too long")
            length = int(header.split(b":")[1])
            while self.server.stdout.readline().strip():
                pass
            message: Json = json.loads(self.server.stdout.read(length))
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=None)
                self.hints_changed |= message["method"] == "workspace/inlayHint/refresh"
            if wanted(message):
                return message

    def ask(self, method: str, **params: Any) -> Any:
        self.requests += 1
        self.send(id=self.requests, method=method, params={"textDocument": {"uri": URI}, **params})
        return self.receive(lambda message: message.get("id") == self.requests)["result"]

    def type(self, last_line: str) -> float:
        time.sleep(KEYSTROKE_SECONDS)
        self.labels(0, 0)  # reads what has piled up meanwhile
        return self.replace(SCRIPT + last_line)

    def replace(self, text: str) -> float:
        """Returns when the edit was sent."""
        self.version += 1
        started = time.perf_counter()
        document = {"uri": URI, "version": self.version}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.send(method="textDocument/didChange", params=params)
        return started

    def labels(self, first: int, last: int) -> list[str]:
        lines = {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 999}}
        return [hint["label"] for hint in self.ask("textDocument/inlayHint", range=lines)]

    def await_verdicts(self, first: int, last: int) -> None:
        """As an editor does, it asks for hints again only when told that they have changed."""
        while True:
            self.hints_changed = False
            if sum(label[0] in "✓✗" for label in self.labels(first, last)) > last - first:
                return
            if not self.hints_changed:
                self.receive(lambda _: self.hints_changed)

    def await_error(self) -> None:
        def has_error(message: Json) -> bool:
            params = message.get("params") or {}
            return params.get("version") == self.version and any(
                each["range"]["start"]["line"] == LAST_LINE for each in params["diagnostics"]
            )

        self.receive(has_error)


def measure() -> dict[str, float]:
    """Seconds, each the 95th percentile but for the time from opening to the 200th verdict."""
    editor = MinimalClient()
    watchdog = threading.Timer(PATIENCE_SECONDS, editor.server.kill)
    watchdog.start()
    try:
        return _measure(editor)
    finally:
        watchdog.cancel()
        editor.server.kill()
        editor.server.communicate()


def _measure(editor: MinimalClient) -> dict[str, float]:
    refreshes = {"refreshSupport": True}
    editor.ask(
        "initialize",
        capabilities={"workspace": {"inlayHint": refreshes, "codeLens": refreshes}},
        initializationOptions={"timeBudget": 0},
    )
    model = {"uri": (EXAMPLES / "endless.maude").as_uri(), "languageId": "maude", "version": 0}
    editor.send(method="textDocument/didOpen", params={"textDocument": {**model, "text": ENDLESS}})
    opened = time.perf_counter()
    item = {"uri": URI, "languageId": "maudlin", "version": 0, "text": SCRIPT}
    editor.send(method="textDocument/didOpen", params={"textDocument": item})
    editor.await_verdicts(LAST_LINE - CHECKS, LAST_LINE - 1)
    found = {"open_to_all_verdicts": time.perf_counter() - opened}

    def complete(typed: str) -> None:
        position = {"line": LAST_LINE, "character": len(typed)}
        assert editor.ask("textDocument/completion", position=position)["items"]

    waits: dict[str, tuple[str, Callable[[str], None]]] = {
        "completion": ("check [] (eats({}) -> <> wa", complete),
        "syntax_diagnostic": ("check [] (eats({}) ->", lambda _: editor.await_error()),
        "term_diagnostic": ("check [] eats({}, 0)", lambda _: editor.await_error()),
        "new_verdict": (
            "check [] ~ (eats(0) /\\ eats({}))",
            lambda _: editor.await_verdicts(LAST_LINE, LAST_LINE),
        ),
    }
    for name, (line, wait) in waits.items():
        times = []
        for number in range(ROUNDS):
            started = editor.type(line.format(number))
            wait(line.format(number))
            times.append(time.perf_counter() - started)
        found[f"{name}_p95"] = statistics.quantiles(times, n=20)[-1]
    if editor.labels(3, 3) != ["… running"]:
        raise RuntimeError("the endless check stopped before the measurements did")
    return found
