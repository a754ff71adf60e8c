"""Formats errors and warnings, each with an excerpt of its source line."""

from __future__ import annotations

import os
from collections.abc import Callable

from maudlin.engine.base.files import Files
from maudlin.engine.base.layout import PROSE, cells, wrap
from maudlin.engine.base.results import Line, Style
from maudlin.grammar.spans import MaudlinError, Message, Span
from maudlin.grammar.spelling import did_you_mean
from maudlin.repl.terminal import Stream

MAX_RELATED = 8
_INDENT = "    "


def short_path(path: str) -> str:
    """The path, relative to the working directory if it lies below it."""
    try:
        return path.removeprefix(os.path.join(os.getcwd(), ""))
    except OSError:
        return path


def place_of(span: Span | None) -> str:
    """`FILE:LINE:COLUMN: ` as editors read it."""
    return f"{short_path(span.file)}:{span.start.line}:{span.start.column}: " if span else ""


class SourceLines:
    """The text behind spans. `typed` holds, by name, the text that is in no file."""

    def __init__(self) -> None:
        self.typed: dict[str, str] = {}
        self._files = Files()

    def line(self, span: Span) -> str | None:
        try:
            text = self.typed[span.file] if span.file in self.typed else self._files.read(span.file)
        except MaudlinError:
            return None
        lines = text.split("\n", span.start.line)
        return lines[span.start.line - 1] if 0 < span.start.line <= len(lines) else None

    def place(self, span: Span | None) -> str:
        """The span's place as a prefix. It is empty for text that the user has just typed."""
        if span is None or (span.file in self.typed and span.file != "<stdin>"):
            return ""
        return place_of(span)


def explain(
    message: Message, kind: str, style: Style, sources: SourceLines, stream: Stream
) -> list[Line]:
    first, *rest = message.message.split("\n")
    head: Line = [("strong", sources.place(message.span)), (style, f"{kind}: "), ("", first)]
    # A program that reads `FILE:LINE:COLUMN: MESSAGE` from a pipe needs it on one line.
    lines = wrap(head, stream.width - 1, breaks=PROSE) if stream.is_screen else [head]
    lines += [[("", f"  {text}")] for text in rest]
    if message.span is not None and (source := sources.line(message.span)):
        lines += _excerpt(source, message.span, style, stream.shown, stream.width)
    if message.suggestions:
        lines.append([("", "  "), ("good", did_you_mean(message.suggestions))])
    for related in message.related[:MAX_RELATED]:
        lines += explain(related, "note", "rule", sources, stream)
    if len(message.related) > MAX_RELATED:
        lines.append([("faint", f"  and {len(message.related) - MAX_RELATED:,} more")])
    return lines


def _excerpt(
    source: str, span: Span, style: Style, shown: Callable[[str], str], width: int
) -> list[Line]:
    """The line, cut to the width around the span, and an underline."""
    start = span.start.column - 1
    end = span.end.column - 1 if span.end.line == span.start.line else len(source)
    before, marked, after = (
        shown(part.replace("\t", " "))
        for part in (source[:start].lstrip(), source[start:end], source[max(start, end) :].rstrip())
    )
    room, dots = max(20, width - len(_INDENT) - 1), shown("…")
    if len(before) + len(marked) + len(after) > room:
        keep = max(room // 3, room - len(marked) - len(after))
        if len(before) > keep:
            before = dots + before[len(dots) - keep :]
        if len(before) + len(marked) + len(after) > room:
            left = room - len(before) - len(dots)
            marked, after = marked[:left], after[: max(0, left - len(marked))] + dots
    return [
        [("", _INDENT + before), ("strong", marked), ("", after)],
        [("", _INDENT + " " * cells(before)), (style, "^" * max(1, cells(marked)))],
    ]
