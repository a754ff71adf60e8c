"""Where evidence and pictures go, and in which format."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from maudlin.engine.base.files import is_stream, write_whole
from maudlin.engine.base.results import Result, plain
from maudlin.engine.commands.request import Request
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.grammar.spans import MaudlinError, Text

FILE_WIDTH = 160
# What each extension means. All but the first two are drawn.
FORMATS = {
    ".txt": "text", ".json": "json", ".dot": "dot", ".gv": "dot", ".html": "html", ".htm": "html",
    ".svg": "svg", ".png": "png", ".pdf": "pdf", ".tex": "tikz", ".tikz": "tikz",
}  # fmt: skip


class Output(NamedTuple):
    """Where and how the user wants evidence."""

    options: TraceOptions
    format: str
    path: str | None = None
    written: Text | None = None

    def write(self, content: str | bytes) -> None:
        assert self.path is not None
        write_whole(self.path, content, self.written.span if self.written else None)


def destination(
    request: Request, written: Text, format: str | None, extensions: Mapping[str, str] = FORMATS
) -> tuple[str, str]:
    """The path that `-o` names, and the format: the one given, or else that of its extension."""
    path = request.path(written)
    format = format or extensions.get(os.path.splitext(path)[1].lower())
    if (format := format or ("text" if is_stream(path) else None)) is None:
        raise MaudlinError(
            f"expected a name that ends in {', '.join(extensions)}, or else --format", written.span
        )
    return path, format


def as_file(result: Result, format: str) -> str:
    """The content of a file in the format `text` or `json`."""
    if format == "json":
        import json

        return json.dumps(result.facts()) + "\n"
    lines = filter(None, [result.headline(), *result.details(FILE_WIDTH)])
    return "".join(plain(line) + "\n" for line in lines)
