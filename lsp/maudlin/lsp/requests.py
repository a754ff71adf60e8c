"""Routes each request to the feature that answers it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine
from inspect import isawaitable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from maudlin.grammar.spans import MaudlinError
from maudlin.lsp.client import Client
from maudlin.lsp.documents.document import Document
from maudlin.lsp.features import (
    actions,
    completion,
    definitions,
    hover,
    lookup,
    running,
    symbols,
    tokens,
    verdicts,
)

# Takes the request's parameters last.
_Handler = Callable[[Client, Document, Any], Any]
_HANDLERS: dict[str, _Handler] = {
    types.TEXT_DOCUMENT_CODE_ACTION: actions.actions,
    types.TEXT_DOCUMENT_CODE_LENS: actions.lenses,
    types.TEXT_DOCUMENT_COMPLETION: completion.completions,
    types.TEXT_DOCUMENT_DEFINITION: lookup.definition,
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: symbols.symbols,
    types.TEXT_DOCUMENT_HOVER: hover.hover,
    types.TEXT_DOCUMENT_INLAY_HINT: verdicts.hints,
    types.TEXT_DOCUMENT_PREPARE_RENAME: definitions.prepare_rename,
    types.TEXT_DOCUMENT_REFERENCES: definitions.references,
    types.TEXT_DOCUMENT_RENAME: definitions.rename,
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: tokens.tokens,
    "maudlin/inputs": running.inputs,
}
_OPTIONS = {
    types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(completion.TRIGGERS),
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: tokens.LEGEND,
}


def register(client: Client, runner: running.LensCommands) -> None:
    server = client.connection
    for method, handler in _HANDLERS.items():
        server.feature(method, _OPTIONS.get(method))(_on_document(client, handler))
    server.feature(types.INLAY_HINT_RESOLVE)(lambda hint: verdicts.with_tooltip(client, hint))
    server.command(actions.RUN)(_in_background(client, runner.run))
    server.command(actions.CANCEL)(_in_background(client, runner.cancel))
    server.command(actions.SHOW_TRACE)(_in_background(client, runner.show_trace))


def _on_document(client: Client, handler: _Handler) -> Callable[[Any], Awaitable[Any]]:
    async def answer(params: Any) -> Any:
        # pygls renames the keys only of the requests that the protocol defines.
        named = getattr(params, "text_document", None) or params.textDocument
        if (document := client.project.documents.get(named.uri)) is None:
            return None
        client.begin_message()
        try:
            result = handler(client, document, params)
            return await result if isawaitable(result) else result
        except MaudlinError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

    return answer


def _in_background(
    client: Client, work: Callable[..., Coroutine[Any, Any, None]]
) -> Callable[..., None]:
    """A command that is answered at once, since clients such as Eglot freeze until it is."""

    def start(uri: str, line: int, text: str, *more: int) -> None:
        client.project.spawn(work(uri, line, text, *more))

    return start
