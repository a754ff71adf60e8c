"""The server's life: initialisation, settings, and documents as they open, change and close."""

from __future__ import annotations

import logging
import os
from importlib.metadata import version

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from maudlin.grammar.spans import MaudlinError
from maudlin.lsp.client import Client
from maudlin.lsp.documents.document import Document
from maudlin.lsp.features.running import Runner
from maudlin.lsp.protocol import Protocol, path_of
from maudlin.lsp.publishing import Publisher
from maudlin.lsp.scheduling.project import Project

logger = logging.getLogger(__name__)


class Server(LanguageServer):
    client: Client

    def __init__(self) -> None:
        # Incremental changes corrupt pygls' copy of a text that holds a form feed or U+2028.
        sync = types.TextDocumentSyncKind.Full
        super().__init__("maudlin", version("maudlin"), sync, protocol_cls=Protocol)
        self.publisher = Publisher(self)
        self.project = Project(self.publisher.note, self.complain)
        self.runner = Runner(self)
        self.was_shut_down = False
        self.client_process: int | None = None  # its id, from the command line or `initialize`
        self._root = os.getcwd()
        for method, handler in (
            (types.INITIALIZE, _initialize),
            (types.INITIALIZED, _ask_for_settings),
            (types.SHUTDOWN, _shut_down),
            (types.WORKSPACE_DID_CHANGE_CONFIGURATION, _change_settings),
            (types.TEXT_DOCUMENT_DID_OPEN, _open),
            (types.TEXT_DOCUMENT_DID_CHANGE, _change),
            (types.TEXT_DOCUMENT_DID_CLOSE, _close),
        ):
            self.feature(method)(handler)

    def tell(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, text))

    def complain(self, error: BaseException) -> None:
        if isinstance(error, MaudlinError):
            self.tell(f"Maudlin: {error}", types.MessageType.Warning)
        else:
            logger.error("internal error", exc_info=error)
            self.tell(f"Maudlin: internal error ({error!r})", types.MessageType.Error)

    def configure(self, given: object) -> None:
        settings, complaints = self.project.settings.updated(given)
        for complaint in complaints:
            self.tell(complaint, types.MessageType.Warning)
        self.project.configure(settings)

    def open(self, item: types.TextDocumentItem) -> None:
        folder = self.workspace.root_uri or next(iter(self.workspace.folders), "")
        root = path_of(folder) or self._root
        sources = self.project.sources
        document = Document(item.uri, item.language_id, root, self.client.encoding, sources)
        self.project.open(document, item.text, item.version)


def _initialize(server: Server, params: types.InitializeParams) -> None:
    encoding = types.PositionEncodingKind(server.workspace.position_encoding).value
    server.client = Client(params, encoding, server.project)
    server.client_process = params.process_id or server.client_process
    server.configure(params.initialization_options)


async def _ask_for_settings(server: Server, _: object) -> None:
    if server.client.can("workspace.configuration"):
        params = types.ConfigurationParams([types.ConfigurationItem(section="maudlin")])
        found = await server.workspace_configuration_async(params)
        server.configure(found and found[0])


def _change_settings(server: Server, params: types.DidChangeConfigurationParams) -> None:
    if params.settings:
        server.configure(params.settings)
    else:
        server.project.spawn(_ask_for_settings(server, None))


def _shut_down(server: Server, _: None) -> None:
    server.was_shut_down = True
    for uri in list(server.project.documents):
        server.project.close(uri)


def _open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    server.open(params.text_document)
    server.publisher.flush()


def _change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if (document := server.project.documents.get(uri)) is not None and params.content_changes:
        text = params.content_changes[-1].text
        server.project.edit(document, text, params.text_document.version)
        server.publisher.flush()


def _close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.project.close(params.text_document.uri)
    server.publisher.withdraw(params.text_document.uri)
    server.runner.review_trace()
