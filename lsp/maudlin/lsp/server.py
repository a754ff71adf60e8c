"""The server's life cycle: initialisation, settings, and the opening and editing of documents."""

from __future__ import annotations

import logging
import os
from importlib.metadata import version

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from maudlin.grammar.spans import MaudlinError
from maudlin.lsp.client import Client
from maudlin.lsp.documents.document import Document
from maudlin.lsp.features.running import LensCommands
from maudlin.lsp.protocol import Protocol, path_of
from maudlin.lsp.publishing import Publisher
from maudlin.lsp.requests import register
from maudlin.lsp.scheduling.project import Project

logger = logging.getLogger(__name__)
_STARTING_DIRECTORY = os.getcwd()


class Server(LanguageServer):
    def __init__(self) -> None:
        # Incremental changes corrupt pygls' copy of a text that holds a form feed or U+2028.
        sync = types.TextDocumentSyncKind.Full
        super().__init__("maudlin", version("maudlin"), sync, protocol_cls=Protocol)
        self.project = Project(lambda document: self.publisher.note(document), self.report)
        self.client = Client(self, self.project)
        self.runner = LensCommands(self.client)
        self.publisher: Publisher = Publisher(self.client, self.runner)
        self.was_shut_down = False
        self.client_process: int | None = None  # its id, from the command line or `initialize`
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
        register(self.client, self.runner)

    def report(self, error: BaseException) -> None:
        if isinstance(error, MaudlinError):
            self.client.tell(f"Maudlin: {error}", types.MessageType.Warning)
        else:
            logger.error("internal error", exc_info=error)
            self.client.tell(f"Maudlin: internal error ({error!r})", types.MessageType.Error)

    def configure(self, given: object) -> None:
        settings, errors = self.project.settings.updated(given)
        for error in errors:
            self.client.tell(error, types.MessageType.Warning)
        self.project.configure(settings)


def _initialize(server: Server, params: types.InitializeParams) -> None:
    options = params.initialization_options
    server.client.has_trace_panel = isinstance(options, dict) and options.get("tracePanel") is True
    server.client_process = params.process_id or server.client_process
    server.configure(options)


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
    item, workspace, project = params.text_document, server.workspace, server.project
    root = path_of(workspace.root_uri or next(iter(workspace.folders), "")) or _STARTING_DIRECTORY
    document = Document(item.uri, item.language_id, root, server.client.encoding, project.sources)
    project.open(document, item.text, item.version)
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
