"""The part of a `Session` that `validate` and a Maude file's own checks use."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from maudlin.engine.commands.context import Context
from maudlin.engine.session.outcome import Outcome
from maudlin.grammar.commands import Command


class CommandRunner(Protocol):
    directory: str
    context: Context
    overlays: Mapping[str, str]

    def run_commands(
        self, commands: Iterable[Command], directory: str | None = None, dry: bool = False
    ) -> Iterator[Outcome]: ...

    def call(self, function: str, *arguments: object) -> Any: ...
