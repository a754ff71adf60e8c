"""The requests that the server answers, each handed to its feature."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Coroutine
from inspect import isawaitable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from maudlin.grammar.spans import MaudlinError, Position, Text
from maudlin.lsp.documents.document import Document
from maudlin.lsp.documents.positions import covers
from maudlin.lsp.features import actions, completion, definitions, hover, symbols, tokens, verdicts
from maudlin.lsp.features.meanings import meanings
from maudlin.lsp.server import Server

_Handler = Callable[[Server, Document, Any], Any]
_HANDLERS: list[tuple[str, object, _Handler]] = []


def _answers(method: str, options: object = None) -> Callable[[_Handler], _Handler]:
    """Marks the handler of a request about an open document."""

    def mark(handler: _Handler) -> _Handler:
        _HANDLERS.append((method, options, handler))
        return handler

    return mark


def register(server: Server) -> None:
    for method, options, handler in _HANDLERS:
        server.feature(method, options)(_on_document(server, handler))
    server.feature(types.INLAY_HINT_RESOLVE)(_resolve_hint)
    server.command(actions.RUN)(_in_background(server, server.runner.run))
    server.command(actions.CANCEL)(_in_background(server, server.runner.cancel))
    server.command(actions.SHOW_TRACE)(_in_background(server, server.runner.show_trace))


def _on_document(server: Server, handler: _Handler) -> Callable[[Any], Awaitable[Any]]:
    async def answer(params: Any) -> Any:
        document = server.project.documents.get(_uri(params))
        if document is None:
            return None
        server.client.begin_message()
        try:
            result = handler(server, document, params)
            return await result if isawaitable(result) else result
        except MaudlinError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

    return answer


def _uri(params: Any) -> str:
    """pygls renames the keys only of the requests that the protocol defines."""
    uri: str = (getattr(params, "text_document", None) or params.textDocument).uri
    return uri


def _in_background(
    server: Server, work: Callable[[str, int, str], Coroutine[Any, Any, None]]
) -> Callable[[str, int, str], None]:
    """Some clients, such as Eglot, freeze until a command is answered."""

    def start(uri: str, line: int, text: str) -> None:
        server.project.spawn(work(uri, line, text))

    return start


def _cursor(document: Document, params: types.TextDocumentPositionParams) -> Position:
    return document.lines.from_client(params.position)


@_answers("maudlin/inputs")
async def _inputs(server: Server, document: Document, params: Any) -> list[str]:
    """The URIs of the open documents that running this one would read."""
    await server.project.analyser(document).settled.wait()
    read = {os.path.realpath(path) for path in document.watched}
    return [each.uri for each in server.project.documents.values() if each.real_path in read]


@_answers(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(completion.TRIGGERS))
def _complete(server: Server, document: Document, params: Any) -> types.CompletionList:
    return completion.completions(server.client, server.project, document, params)


@_answers(types.TEXT_DOCUMENT_HOVER)
def _hover(server: Server, document: Document, params: Any) -> Awaitable[types.Hover | None]:
    return hover.hover(server.client, server.project, document, _cursor(document, params))


@_answers(types.TEXT_DOCUMENT_DEFINITION)
def _define(server: Server, document: Document, params: Any) -> list[types.Location]:
    found = meanings(server.project.sources, document, _cursor(document, params))
    spans = dict.fromkeys(meaning.span for meaning in found)
    return [location for span in spans if (location := server.client.location(span))]


@_answers(types.TEXT_DOCUMENT_REFERENCES)
def _references(server: Server, document: Document, params: Any) -> list[types.Location]:
    binding = definitions.binding_at(document, _cursor(document, params))
    places = binding.places[not params.context.include_declaration :] if binding else []
    return [types.Location(document.uri, document.lines.range(each.span)) for each in places]


def _renamed(document: Document, params: Any) -> list[Text]:
    binding = definitions.binding_at(document, _cursor(document, params))
    if binding is None:
        raise MaudlinError("only a name that `let` or `prop` defines in this file can be renamed")
    return binding.places


@_answers(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(server: Server, document: Document, params: Any) -> types.Range:
    spans, cursor = [each.span for each in _renamed(document, params)], _cursor(document, params)
    return document.lines.range(next(span for span in spans if covers(span, cursor)))


@_answers(types.TEXT_DOCUMENT_RENAME)
def _rename(server: Server, document: Document, params: Any) -> types.WorkspaceEdit:
    places, name = _renamed(document, params), params.new_name.strip()
    if name != places[0].text:
        definitions.check_new_name(document, name)
    edits = [types.TextEdit(document.lines.range(each.span), name) for each in places]
    return types.WorkspaceEdit(changes={document.uri: edits})


@_answers(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(server: Server, document: Document, params: Any) -> object:
    return symbols.symbols(server.client, document)


@_answers(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, tokens.LEGEND)
def _tokens(server: Server, document: Document, params: Any) -> types.SemanticTokens | None:
    return tokens.tokens(document)


@_answers(types.TEXT_DOCUMENT_INLAY_HINT)
def _hints(server: Server, document: Document, params: Any) -> list[types.InlayHint]:
    return verdicts.hints(server.project, document, params.range)


def _resolve_hint(server: Server, hint: types.InlayHint) -> types.InlayHint:
    return verdicts.with_tooltip(server.client, server.project, hint)


@_answers(types.TEXT_DOCUMENT_CODE_LENS)
def _lenses(server: Server, document: Document, params: Any) -> list[types.CodeLens]:
    return actions.lenses(server.client, server.project, document)


@_answers(types.TEXT_DOCUMENT_CODE_ACTION)
def _actions(server: Server, document: Document, params: Any) -> object:
    return actions.actions(server.client, server.project, document, params)
