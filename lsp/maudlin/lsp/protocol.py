"""What the protocol asks of a server and pygls leaves out: error answers, and local file URIs."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol


def path_of(uri: str) -> str | None:
    """The path of a `file:` URI on this machine (RFC 8089). None for any other URI."""
    parts = urlsplit(uri)
    if parts.scheme != "file" or parts.netloc.lower() not in ("", "localhost"):
        return None
    return os.path.abspath(os.fsdecode(unquote_to_bytes(parts.path)))


class Protocol(LanguageServerProtocol):
    """Answers every request, also one that is malformed or comes at the wrong time."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" not in data or "method" not in data:
                raise
            self._refuse(data["id"], types.ErrorCodes.InvalidParams, "invalid parameters")
            return None

    def handle_message(self, message: Any) -> None:
        if message is None:  # refused already
            return
        method = getattr(message, "method", None)
        if method in (None, types.EXIT) or (objection := self._objection(method)) is None:
            super().handle_message(message)
        elif hasattr(message, "id"):  # a notification is dropped
            self._refuse(message.id, *objection)
        # pygls keeps a finished future for each notification, and so for each keystroke.
        for key in [key for key, future in self._request_futures.items() if future.done()]:
            del self._request_futures[key]

    def _objection(self, method: str | None) -> tuple[int, str] | None:
        """The error for a method that is not allowed at this stage of the server's life."""
        initialized = self._workspace is not None
        if self._shutdown:
            return types.ErrorCodes.InvalidRequest, "the server has been shut down"
        if initialized and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "the server is initialized already"
        if not initialized and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "`initialize` must come first"
        return None

    def _refuse(self, request: int | str, code: int, reason: str) -> None:
        self._send_response(request, error=types.ResponseError(code, reason))
