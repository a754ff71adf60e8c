"""Finds a script's comments, and where each command starts and ends."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from maudlin.grammar.brackets import QUOTED, depth_change
from maudlin.grammar.lark_tables.terminals import terminal

_COMMENT = re.compile(
    rf"{QUOTED}|(?=[*-])(?:(?P<block>{terminal('commands', 'BLOCK_COMMENT')})"
    rf"|(?P<line>{terminal('commands', 'LINE_COMMENT')}))"
)
_PARENTHESIS = re.compile(r"`[()]|[()]")
_NOT_NEWLINE = re.compile(r"[^\n]")


class Comment(NamedTuple):
    """A block comment that is not `closed` runs to the end of the text."""

    start: int
    end: int
    block: bool = False
    closed: bool = True


def find_comments(text: str) -> list[Comment]:
    comments = []
    offset = 0
    while match := _COMMENT.search(text, offset):
        offset = match.end()
        if match.lastgroup == "line":
            comments.append(Comment(*match.span()))
        elif match.lastgroup == "block":
            end = _block_end(text, offset)
            offset = end or len(text)
            comments.append(Comment(match.start(), offset, block=True, closed=end is not None))
    return comments


def _block_end(text: str, offset: int) -> int | None:
    depth = 1
    for match in _PARENTHESIS.finditer(text, offset):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if depth == 0:
            return match.end()
    return None


def blank(text: str, comments: list[Comment]) -> str:
    """The text with spaces for its comments and byte-order mark, so that offsets stay true."""
    parts = []
    offset = 0
    for start, end, _, _ in comments:
        parts += [text[offset:start], _NOT_NEWLINE.sub(" ", text[start:end])]
        offset = end
    code = "".join([*parts, text[offset:]])
    return " " + code[1:] if code.startswith("\ufeff") else code


def extents(text: str, code: str, names: Collection[str]) -> Iterator[tuple[int, int]]:
    """Where each command lies in `code`, which is `text` blanked.

    A line continues a command if it is indented more than the command's first line, with no empty
    line between. It also does if a bracket is open, unless it starts with one of the command
    `names` and closes nothing: then the open bracket is an error of the command above.
    """
    first_words = {name.split()[0] for name in names}
    start = end = margin = depth = offset = 0
    after_gap = True
    for written, line in zip(text.split("\n"), code.split("\n"), strict=True):
        if words := line.strip():
            indent = len(written) - len(written.lstrip())
            change = depth_change(words)
            continues = (indent > margin and not after_gap) or (
                depth > 0 and (change < 0 or words.split(None, 1)[0] not in first_words)
            )
            if not continues:
                if end:
                    yield start, end
                start, margin, depth = offset + len(line) - len(line.lstrip()), indent, 0
            end, depth, after_gap = offset + len(line.rstrip()), depth + change, False
        elif not written.strip():
            after_gap = True
        offset += len(line) + 1
    if end:
        yield start, end
