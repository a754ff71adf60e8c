"""A client of the real language server. Places are given by their text, with `‸` for a cursor."""

import asyncio
import json
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic

import psutil
from lsprotocol import converters, types
from pygls.uris import to_fs_path
from pytest_lsp import make_test_lsp_client

from support.paths import EXAMPLES, MAUDLIN_LSP

PATIENCE = 60
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
EVERYTHING = types.Range(types.Position(0, 0), types.Position(1_000_000, 0))
CAPABLE = {
    "workspace": {"inlayHint": {"refreshSupport": True}, "codeLens": {"refreshSupport": True}},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "textDocument": {
        "publishDiagnostics": {"relatedInformation": True},
        "completion": {"completionItem": {"snippetSupport": True}},
        "hover": {"contentFormat": ["markdown"]},
        "inlayHint": {"dynamicRegistration": False},
        "rename": {"prepareSupport": True},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
}


async def eventually(probe):
    """The first true value of `probe`, which may be a coroutine function."""
    deadline = monotonic() + PATIENCE
    while True:
        value = probe()
        value = await value if asyncio.iscoroutine(value) else value
        if value:
            return value
        assert monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.02)


@asynccontextmanager
async def editor_in(folder, capabilities=CAPABLE, encoding=None, **settings):
    """An editor in a folder that holds the example models."""
    for model in EXAMPLES.glob("*.maude"):
        shutil.copy(model, folder)
    editor = Editor(folder, encoding or "utf-16")
    declared = {
        **capabilities,
        **({"general": {"positionEncodings": [encoding]}} if encoding else {}),
    }
    await editor.client.start_io(MAUDLIN_LSP)
    try:
        await editor.client.initialize_session(
            types.InitializeParams(
                converters.get_converter().structure(declared, types.ClientCapabilities),
                root_uri=folder.as_uri(),
                initialization_options=settings,
            )
        )
        yield editor
    finally:
        if editor.process.returncode is None:
            await editor.client.shutdown_session()
        await editor.client.stop()
    assert [m.message for m in editor.client.messages if m.type == types.MessageType.Error] == []


class Editor:
    def __init__(self, folder, encoding):
        self.folder = folder
        self.encoding = encoding
        self.client = make_test_lsp_client()
        self.refreshes = 0
        self.traces = []
        self.outdated = []

        @self.client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def count(_):
            self.refreshes += 1

        self.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
        self.client.feature("maudlin/trace")(lambda trace: self.traces.append(trace))
        self.client.feature("maudlin/traceOutdated")(lambda it: self.outdated.append(it.outdated))

    @property
    def process(self):
        return self.client._server

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.is_running()]

    def open(self, name, text=None):
        """With no text, the file's. Otherwise the document is unsaved."""
        path = self.folder / name
        return Buffer(self, path.as_uri(), path.read_text("utf-8") if text is None else text)

    def configure(self, **settings):
        params = types.DidChangeConfigurationParams({"maudlin": settings})
        self.client.workspace_did_change_configuration(params)

    def text_at(self, location):
        """The saved text that a location covers."""
        text = Path(to_fs_path(location.uri)).read_text("utf-8")
        return covered(text, location.range, self.encoding)


def covered(text, where, encoding):
    return text[offset_of(text, where.start, encoding) : offset_of(text, where.end, encoding)]


def offset_of(text, position, encoding):
    codec, unit = CODECS[encoding]
    starts = [0, *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))]
    rest = text[starts[position.line] :].encode(codec)
    return starts[position.line] + len(rest[: position.character * unit].decode(codec))


class Buffer:
    def __init__(self, editor, uri, text, language=""):
        self.editor, self.client = editor, editor.client
        self.uri, self.text, self.version = uri, text, 1
        self.id = types.TextDocumentIdentifier(uri)
        item = types.TextDocumentItem(uri, language, 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    def set(self, text):
        self.text, self.version = text, self.version + 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self.version, self.uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def replace(self, old, new):
        assert old in self.text
        self.set(self.text.replace(old, new, 1))

    def apply(self, edits):
        text, encoding = self.text, self.editor.encoding
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            start, end = (
                offset_of(text, at, encoding) for at in (edit.range.start, edit.range.end)
            )
            text = text[:start] + edit.new_text + text[end:]
        self.set(text)

    def at(self, marked):
        offset = self.text.index(marked.replace("‸", "")) + max(marked.find("‸"), 0)
        lines = re.split(r"\r\n|\r|\n", self.text[:offset])
        codec, unit = CODECS[self.editor.encoding]
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // unit)

    def covered(self, where):
        return covered(self.text, where, self.editor.encoding)

    async def hints(self):
        params = types.InlayHintParams(self.id, EVERYTHING)
        return await self.client.text_document_inlay_hint_async(params)

    async def labels(self):
        return [hint.label for hint in await self.hints()]

    async def verdicts(self, *starts):
        """Waits until the hints start with these, and returns them."""

        async def probe():
            self.seen = await self.labels()
            fit = len(self.seen) == len(starts) and all(map(str.startswith, self.seen, starts))
            return [self.seen] if fit else None

        try:
            return (await eventually(probe))[0]
        except AssertionError:
            raise AssertionError(f"{self.seen} {await self.diagnostics()}") from None

    async def diagnostics(self):
        await self.hints()  # an answer comes after all that the server had to say of the last edit
        return list(self.client.diagnostics.get(self.uri, ()))

    async def problems(self, number):
        """Waits until there are that many diagnostics, and returns them."""

        async def probe():
            return len(found := await self.diagnostics()) == number and found

        return await eventually(probe)

    async def underlined(self, *texts):
        """Waits until exactly these pieces of text have diagnostics, and returns those."""

        async def probe():
            found = sorted(await self.diagnostics(), key=lambda each: each.range.start)
            return [found] if [self.covered(each.range) for each in found] == [*texts] else None

        try:
            return (await eventually(probe))[0]
        except AssertionError:
            found = [(self.covered(each.range), each.message) for each in await self.diagnostics()]
            raise AssertionError(json.dumps(found, indent=1, ensure_ascii=False)) from None

    async def completions(self, marked):
        params = types.CompletionParams(self.id, self.at(marked))
        found = await self.client.text_document_completion_async(params)
        return {item.label: item for item in found.items}

    async def hover(self, marked):
        params = types.HoverParams(self.id, self.at(marked))
        found = await self.client.text_document_hover_async(params)
        return found.contents.value if found else ""

    async def definitions(self, marked):
        params = types.DefinitionParams(self.id, self.at(marked))
        return list(await self.client.text_document_definition_async(params) or ())

    async def rename(self, marked, name):
        params = types.RenameParams(self.id, self.at(marked), name)
        self.apply((await self.client.text_document_rename_async(params)).changes[self.uri])

    async def actions(self, marked):
        where = types.Range(self.at(marked), self.at(marked))
        params = types.CodeActionParams(self.id, where, types.CodeActionContext([]))
        found = await self.client.text_document_code_action_async(params)
        return {action.title: action for action in found}

    async def lenses(self, marked):
        found = await self.client.text_document_code_lens_async(types.CodeLensParams(self.id))
        line = self.at(marked).line
        return {lens.command.title: lens.command for lens in found if lens.range.start.line == line}

    async def click(self, marked, title):
        async def probe():
            return (await self.lenses(marked)).get(title)

        await self.execute(await eventually(probe))

    async def execute(self, command):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        await self.client.workspace_execute_command_async(params)

    async def symbols(self):
        params = types.DocumentSymbolParams(self.id)
        return await self.client.text_document_document_symbol_async(params)

    async def tokens(self):
        """The text of each semantic token."""
        params = types.SemanticTokensParams(self.id)
        data = (await self.client.text_document_semantic_tokens_full_async(params)).data
        line, column, found = 0, 0, []
        for down, across, length in zip(data[::5], data[1::5], data[2::5], strict=True):
            line, column = line + down, across + (0 if down else column)
            ends = types.Position(line, column), types.Position(line, column + length)
            found.append(self.covered(types.Range(*ends)))
        return found
