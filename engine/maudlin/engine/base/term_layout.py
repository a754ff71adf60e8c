"""Lays out a long term over several lines, with one element of a list or multiset to a line."""

from __future__ import annotations

from typing import NamedTuple

from maudlin.engine.base.layout import cells, wrap
from maudlin.engine.base.results import Line

INDENT = 2
# Elements no longer than this, such as numbers, fill their lines instead.
SHORT_ELEMENT = 12


class Subterm(NamedTuple):
    """Where a term lies in a text. It `is_list` if its operator is associative."""

    start: int
    end: int
    arguments: tuple[Subterm, ...] = ()
    is_list: bool = False


class PrintedTerm(NamedTuple):
    """A term as Maude prints it. Only a long one has the `outline` of its larger subterms."""

    text: str
    sort: str
    outline: Subterm | None = None

    def lines(self, width: int, label: Line, indent: int) -> list[Line]:
        """The term after its label if it fits there, and otherwise below it."""
        if sum(cells(text) for _, text in label) + 1 + cells(self.text) <= width:
            return [[*label, ("", " "), ("term", self.text)]]
        return [label, *self.block(width, indent)]

    def block(self, width: int, indent: int) -> list[Line]:
        writer = _TermWriter(self.text, width, indent)
        writer.write(self.outline or Subterm(0, len(self.text)), indent)
        return [
            [("", " " * (margin + INDENT * bool(number))), *piece]
            for margin, text in writer.lines
            for number, piece in enumerate(wrap([("term", text.rstrip())], writer.room(margin)))
        ]


class _TermWriter:
    """`lines` are margins with texts. A line is too long only where no subterm begins."""

    def __init__(self, text: str, width: int, margin: int) -> None:
        self._text, self._width = text, width
        self.lines = [(margin, "")]

    def room(self, margin: int) -> int:
        return max(self._width - margin - INDENT, 20)

    def _fits(self, term: Subterm) -> bool:
        margin, line = self.lines[-1]
        length = len(line) + term.end - term.start
        room = self.room(margin)
        return length <= room and cells(line + self._text[term.start : term.end]) <= room

    def _add(self, start: int, end: int) -> None:
        margin, line = self.lines[-1]
        self.lines[-1] = margin, (line + self._text[start:end]).lstrip()

    def write(self, term: Subterm, margin: int) -> None:
        offset = term.start
        if not self._fits(term):
            long = any(each.end - each.start > SHORT_ELEMENT for each in term.arguments)
            above, line = self.lines[-1]
            inner = margin if term.is_list else min(margin + INDENT, self._width // 2)
            if term.is_list and not line.strip(" ([{"):  # Its first element stays on this line.
                inner = min(above + len(line), self._width // 2)
            for argument in term.arguments:
                self._add(offset, argument.start)
                begun = self.lines[-1][1].strip(" ([{")
                if begun and ((term.is_list and long) or not self._fits(argument)):
                    self._break(inner)
                self.write(argument, inner)
                offset = argument.end
        self._add(offset, term.end)

    def _break(self, margin: int) -> None:
        """Starts a line. A parenthesis that only groups what follows moves down with it."""
        above, line = self.lines[-1]
        moved = "(" if line.endswith(" (") else ""
        self.lines[-1] = above, line.removesuffix(moved)
        self.lines.append((margin, moved))
