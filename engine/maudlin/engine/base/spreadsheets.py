"""Writing tables as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from maudlin.engine.base.files import write_whole
from maudlin.grammar.command_syntax.methods import parse_number
from maudlin.grammar.spans import Span


def write_csv(
    path: str, header: Sequence[str], rows: Iterable[Sequence[object]], span: Span | None = None
) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (header, *rows))
    write_whole(path, text.getvalue(), span)


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky and parse_number(str(cell)) is None else cell
