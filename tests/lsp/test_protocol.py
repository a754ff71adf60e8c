"""The server's life as the specification describes it, spoken in raw messages."""

import json
import subprocess
import sys

import pytest

from maudlin.lsp.protocol import path_of
from support.editor import Buffer
from support.paths import MAUDLIN_LSP

INITIALIZE = {"processId": None, "rootUri": None, "capabilities": {}}
HOVER = {"textDocument": {"uri": "untitled:a"}, "position": {"line": 0, "character": 1}}
OPEN = {"textDocument": {"uri": "untitled:a", "languageId": "maudlin", "version": 1, "text": "sat"}}


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    return subprocess.Popen([MAUDLIN_LSP, *arguments], **pipes)


def send(server, method, params=None, **request):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **request}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def ask(server, method, params=None):
    """The error's code, or else the result. No other message may come first."""
    send(server, method, params, id=7)
    headers = dict(line.split(b": ") for line in iter(server.stdout.readline, b"\r\n"))
    answer = json.loads(server.stdout.read(int(headers[b"Content-Length"])))
    assert answer["id"] == 7
    return answer["error"]["code"] if "error" in answer else answer["result"]


def test_every_request_gets_the_answer_that_its_time_calls_for():
    with start("--stdio") as server:
        send(server, "textDocument/didOpen", OPEN)
        assert ask(server, "textDocument/hover", HOVER) == -32002
        assert ask(server, "shutdown") == -32002
        assert "capabilities" in ask(server, "initialize", INITIALIZE)
        assert ask(server, "initialize", INITIALIZE) == -32600
        assert ask(server, "textDocument/hover", HOVER) is None  # the early opening was dropped
        assert ask(server, "textDocument/hover", {"textDocument": {}}) == -32602
        assert ask(server, "maudlin/nothing", {}) == -32601
        assert ask(server, "shutdown") is None
        assert ask(server, "textDocument/hover", HOVER) == -32600
        assert ask(server, "shutdown") == -32600
        send(server, "exit")
        assert server.wait(60) == 0


def test_the_server_ends_with_the_clients_process():
    waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with (
        subprocess.Popen(waiting, stdin=subprocess.PIPE) as client,
        start(f"--clientProcessId={client.pid}") as server,
    ):
        assert "capabilities" in ask(server, "initialize", INITIALIZE)
        client.communicate()
        assert server.wait(60) == 1


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///a/b%20%23c.maude", "/a/b #c.maude"),
        ("file:/a/b", "/a/b"),
        ("FILE://LocalHost/a/b", "/a/b"),
        ("file:///a/caf%E9", "/a/caf\udce9"),
        ("file://elsewhere/a/b", None),
        ("untitled:/a/b", None),
    ],
)
def test_the_path_of_a_uri(uri, path):
    assert path_of(uri) == path


async def test_a_document_named_with_localhost(editor):
    uri = (editor.folder / "a.maudlin").as_uri().replace("file://", "file://localhost")
    await Buffer(editor, uri, "load counter\ninit 0 of 1\ncheck <> full").verdicts("✓ holds")
