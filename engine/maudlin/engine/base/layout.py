"""Fitting text into lines, columns and a width."""

import os
from collections.abc import Sequence

from maudlin.engine.base.results import Line, Style, plain
from maudlin.grammar.spans import Span

# Where a line may break, best first, and how much of the mark stays on the line above.
Breaks = tuple[tuple[str, int], ...]
PROSE = ((" ", 0),)
TERM = ((" → ", 0), ("> <", 1), (" < ", 0), ("} ", 1), ("] ", 1), (") ", 1), (", ", 1), (" ", 0))


def one_line(text: str) -> str:
    """Its lines side by side. Spaces within a line stay, since they may be in a string."""
    return " ".join(filter(None, (line.strip() for line in text.split("\n"))))


def short_place(span: Span | None) -> str:
    """As in `dining.maude:12`."""
    return f"{os.path.basename(span.file)}:{span.start.line}" if span else ""


def columns(rows: Sequence[Sequence[str]], styles: Sequence[Style], indent: str = "") -> list[Line]:
    """Aligns the cells of the rows, each column in its style."""
    widths = [max((len(row[n]) for row in rows), default=0) for n in range(len(styles))]
    lines = []
    for row in rows:
        last = max((n for n, cell in enumerate(row) if cell), default=0)
        line: Line = [("", indent)] if indent else []
        line += [(styles[n], row[n].ljust(widths[n] + 2)) for n in range(last) if widths[n]]
        lines.append([*line, (styles[last], row[last])])
    return lines


def length(line: Line) -> int:
    return sum(len(text) for _, text in line)


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(0, width - 1)] + "…"


def sentence(text: str) -> Line:
    """Words with code in backquotes."""
    pieces = text.split("`")
    return [("code", f"`{piece}`") if n % 2 else ("", piece) for n, piece in enumerate(pieces)]


def paragraph(text: str, width: int, most: int | None = None) -> list[Line]:
    """Indented words."""
    lines = wrap(sentence(text), max(width - 3, 20), most, PROSE)
    return [[("", "   "), *line] for line in lines]


def wrap(line: Line, width: int, most: int | None = None, breaks: Breaks = TERM) -> list[Line]:
    """At most `most` lines, of which the last then ends in an ellipsis."""
    text, start = plain(line), 0
    lines: list[Line] = []
    while len(text) - start > width:
        if len(lines) + 1 == most:
            return [*lines, [*_slice(line, start, start + width - 1), ("faint", "…")]]
        end = _break(text, start, width, breaks)
        lines.append(_slice(line, start, end))
        start = end + (text[end] == " ")
    return [*lines, _slice(line, start, len(text))]


def _break(text: str, start: int, width: int, breaks: Breaks) -> int:
    for mark, kept in breaks:
        found = text.rfind(mark, start + width // 3, start + width + len(mark) - kept)
        if found > start:
            return found + kept
    return start + width


def _slice(line: Line, start: int, end: int) -> Line:
    pieces: Line = []
    for style, text in line:
        if piece := text[max(0, start) : max(0, end)]:
            pieces.append((style, piece))
        start, end = start - len(text), end - len(text)
    return pieces
