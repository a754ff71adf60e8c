"""Converts between the engine's positions, offsets in a text, and the client's positions."""

from __future__ import annotations

import re

from lsprotocol import types

from maudlin.grammar.spans import Locator, Position, Span, Text

# For each of the protocol's encodings: Python's codec, and the bytes in a code unit.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_SURROGATE = re.compile("[\ud800-\udfff]")


def normalised(text: str) -> str:
    """The text as the engine would read it from a file, with every line and column in place."""
    text = _SURROGATE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))
    return " " + text[1:] if text.startswith("\ufeff") else text


class Lines:
    """A normalised text. Positions that lie outside it are moved to its nearest edge."""

    def __init__(self, text: str, encoding: str) -> None:
        self.text = text
        self._lines = text.split("\n")
        self._locator = Locator(Text(text))
        self._codec, self._unit = _CODECS[encoding]

    def units(self, text: str) -> int:
        return len(text) if text.isascii() else len(text.encode(self._codec)) // self._unit

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def position(self, offset: int) -> Position:
        return self._locator.position(offset)

    def offset(self, position: Position) -> int:
        if position.line > len(self._lines):
            return len(self.text)
        column = min(position.column, len(self.line(position.line)) + 1)
        return self._locator.offset(position._replace(column=column))

    def from_client(self, position: types.Position) -> Position:
        if position.line >= len(self._lines):
            return self.position(len(self.text))
        before = self._lines[position.line].encode(self._codec)[: position.character * self._unit]
        return Position(position.line + 1, len(before.decode(self._codec, "ignore")) + 1)

    def to_client(self, position: Position) -> types.Position:
        if position.line > len(self._lines):
            position = self.position(len(self.text))
        before = self.line(position.line)[: position.column - 1]
        return types.Position(max(position.line - 1, 0), self.units(before))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.to_client(span.start), self.to_client(span.end))

    def between(self, start: int, end: int) -> types.Range:
        return self.range(self._locator.span(start, end))
