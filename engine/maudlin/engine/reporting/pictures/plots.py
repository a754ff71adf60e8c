"""Plots of values against a parameter, in the terminal and as images."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import pairwise
from math import isfinite
from typing import NamedTuple

from maudlin.engine.base.files import is_stream, replacing
from maudlin.engine.base.results import Line, Style
from maudlin.grammar.spans import MaudlinError, Span

IMAGE_FORMATS = ("png", "svg", "pdf")
HEIGHT = 10
MAX_WIDTH = 60
# Each series has its own mark, so that they differ without colour too.
MARKS: tuple[tuple[Style, str], ...] = (("good", "●"), ("rule", "○"), ("unsure", "◆"), ("bad", "◇"))


class Series(NamedTuple):
    """Points in the order of `x`. `low` and `high`, if given, bound a confidence band."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()

    def points(self) -> list[tuple[float, float]]:
        return [(x, y) for x, y in zip(self.x, self.y, strict=True) if isfinite(y)]


def terminal_plot(series: Sequence[Series], parameter: str, width: int) -> list[Line]:
    """A plot in characters. It is empty with fewer than two finite points, or with no room."""
    points = [point for one in series for point in one.points()]
    if len({x for x, _ in points}) < 2:
        return []
    xs, ys = zip(*points, strict=True)
    left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)
    rows = HEIGHT if top > bottom else 1
    labels = dict(zip((0, rows - 1), _labels(top, bottom), strict=True))
    margin = max(map(len, labels.values()))
    columns = min(MAX_WIDTH, width - margin - len(parameter) - 4)
    if columns < HEIGHT:
        return []

    def cell(x: float, y: float) -> tuple[int, int]:
        row = (top - y) / (top - bottom) * (rows - 1) if top > bottom else 0
        return round(row), round((x - left) / (right - left) * (columns - 1))

    grid: list[Line] = [[("", " ")] * columns for _ in range(rows)]
    cells = [[cell(*point) for point in one.points()] for one in series]
    for (row, column), (next_row, next_column) in (pair for one in cells for pair in pairwise(one)):
        for between in range(column + 1, next_column):
            rise = (next_row - row) * (between - column) / (next_column - column)
            grid[round(row + rise)][between] = ("faint", "·")
    for n, one in enumerate(cells):
        for row, column in one:
            grid[row][column] = MARKS[n % len(MARKS)]

    lines: list[Line] = []
    for row, drawn in enumerate(grid):
        while drawn and drawn[-1][1] == " ":
            drawn.pop()
        axis = f"{labels[row]:>{margin}} ┤" if row in labels else f"{'':>{margin}} │"
        lines.append([("faint", axis), *drawn])
    first, last = _labels(left, right)
    lines.append([("faint", f"{'':>{margin}} └{'─' * columns} {parameter}")])
    lines.append([("faint", f"{'':>{margin}}  {first} {last:>{max(0, columns - len(first) - 1)}}")])
    if len(series) > 1:
        lines.append([("", " " * margin)])
        for n, named in enumerate(series):
            lines[-1] += [("", "  "), MARKS[n % len(MARKS)], ("", f" {named.name}")]
    return lines


def _labels(one: float, other: float) -> tuple[str, str]:
    """The ends of an axis, with the digits that it takes to tell them apart."""
    digits = next((n for n in range(4, 17) if f"{one:.{n}g}" != f"{other:.{n}g}"), 4)
    return f"{one:.{digits}g}", f"{other:.{digits}g}"


def image_format(path: str) -> str | None:
    """The format that the path's extension names, if it is one of `IMAGE_FORMATS`."""
    extension = os.path.splitext(path)[1][1:].lower()
    return extension if extension in IMAGE_FORMATS else None


def require_image_or_table(path: str, span: Span) -> None:
    if not (image_format(path) or path.lower().endswith(".csv") or is_stream(path)):
        endings = ", .".join(IMAGE_FORMATS)
        raise MaudlinError(f"expected a name that ends in .{endings} or .csv", span)


def write_image(
    path: str, series: Sequence[Series], parameter: str, title: str = "", span: Span | None = None
) -> None:
    """Writes the plot to a path that has an `image_format`. An error is placed at `span`."""
    from warnings import catch_warnings

    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.0), layout="constrained")
    axes = figure.subplots()
    curves = []
    for one in series:
        curves += axes.plot(one.x, one.y, marker="o" if len(one.x) <= 50 else "", markersize=4)
        if len(one.low):
            axes.fill_between(one.x, one.low, one.high, color=curves[-1].get_color(), alpha=0.2)
    if all(float(x).is_integer() for one in series for x in one.x):
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    # Dollar signs in the user's text are not mathematics.
    axes.set_xlabel(parameter, parse_math=False)
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    if len(series) > 1:
        for text in axes.legend(curves, [one.name for one in series]).get_texts():
            text.set_parse_math(False)
    with replacing(path, span) as scratch, catch_warnings(action="ignore"):  # missing glyphs
        figure.savefig(scratch, format=image_format(path), dpi=150)
