"""The connection between a session and its worker."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from maudlin.engine.checking.logic.definitions import Definition, shared_prefix
from maudlin.engine.commands.context import Context
from maudlin.engine.session.worker.messages import WorkerTask


class Channel:
    """Sends pickled messages. A context omits the definitions that the last task already sent.

    A script of many `let`s would otherwise send them all again with every command.
    """

    def __init__(self, descriptor: int) -> None:
        self._connection = Connection(descriptor)
        self.poll: Callable[[float], bool] = self._connection.poll
        self._known: tuple[Definition, ...] = ()

    def send(self, message: object) -> None:
        pickler = pickle.Pickler(data := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {Context: self._shortened}
        pickler.dump(message)
        self._connection.send_bytes(data.getvalue())
        self._note(message)

    def receive(self) -> Any:
        unpickler = _Unpickler(io.BytesIO(self._connection.recv_bytes()))
        unpickler.known = self._known
        self._note(message := unpickler.load())
        return message

    def _note(self, message: object) -> None:
        if isinstance(message, WorkerTask):
            self._known = message.context.definitions

    def _shortened(self, context: Context) -> tuple[Any, ...]:
        own = context.definitions
        shared = shared_prefix(self._known, own)
        return _restored, (shared, {**vars(context), "definitions": own[shared:]})


def _restored(shared: int, fields: dict[str, Any], known: tuple[Definition, ...] = ()) -> Context:
    return Context(**{**fields, "definitions": known[:shared] + fields["definitions"]})


class _Unpickler(pickle.Unpickler):
    known: tuple[Definition, ...] = ()

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(found, known=self.known) if found is _restored else found
