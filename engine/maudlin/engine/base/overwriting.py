"""Which existing files an output may replace. Every writer asks here before it starts its work."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Callable, Iterable

from maudlin.engine.base.files import is_stream, require_writable
from maudlin.grammar.spans import MaudlinError, Span

# Files of these kinds are results, and no input of Maudlin or of another checker.
RESULT_EXTENSIONS = (".csv", ".hoa", ".htm", ".html", ".pdf", ".png", ".svg", ".xml")
# How the outputs without a checksum begin. No model, method, query, script or suite begins so.
_OUTPUT_STARTS = (
    r"\s*\Z",
    r"\ufffdPNG|%PDF-|HOA: |<\?xml |<!doctype html>",
    r'\{"(?:command|verdict|evidence|states)": |\{"jani-version": 1, "name": "Model", ',
    r"[✓✗] (?:holds|fails)|graph of \S+\n|Büchi automaton of |product of ",  # listings
    r"   `| +╭ |[ ╭↺]{3} *\d+  ",  # traces
    r" {5,}\S.*\n +\d+ +[│┆]",  # sequence charts
    r"filename,module,initial,",  # `maudlin test --benchmark`
    r"(?:(?:[-+.e\d ]|nan|inf)++(?:\n|\w{0,2}\Z))++\Z",  # `--dump`
)
_START_BYTES = 4096
_CHECKSUM_NOTE = "Written by Maudlin; checksum"
_CHECKSUM_LINE = rf"(?<=\n)\S+ {_CHECKSUM_NOTE} ([0-9a-f]{{8}})\r?\n".encode()


def with_checksum(document: str, comment: str) -> str:
    """The document with its checksum as its second line, after the language's `comment` sign.

    This tells an export from a model that somebody has written, or has edited since.
    """
    checksum = zlib.crc32(document.encode(errors="replace"))
    return document.replace("\n", f"\n{comment} {_CHECKSUM_NOTE} {checksum:08x}\n", 1)


def is_output(path: str) -> bool:
    """Whether the file is a result, or an export that is still as Maudlin wrote it."""
    if path.lower().endswith(RESULT_EXTENSIONS):
        return True
    with open(path, "rb") as file:
        start = file.read(_START_BYTES)
        if (line := re.search(_CHECKSUM_LINE, start)) is None:
            return bool(re.match("|".join(_OUTPUT_STARTS), start.decode(errors="replace")))
        document = start.replace(line[0], b"", 1) + file.read()
    return zlib.crc32(document.replace(b"\r\n", b"\n")) == int(line[1], 16)


def require_replaceable(
    path: str,
    span: Span | None,
    force: bool,
    in_use: Iterable[str] = (),
    is_own: Callable[[str], bool] = is_output,
) -> None:
    """Raises unless the path can be written and, without `force`, no work would be lost."""
    require_writable(path, span)
    if force or is_stream(path) or not os.path.exists(path):
        return
    target = os.path.realpath(path)
    try:
        if target in map(os.path.realpath, in_use):
            problem = "is an input of this session"
        elif not is_own(target):
            problem = "was not written by Maudlin, or has been edited since"
        else:
            return
    except OSError as error:
        problem = f"exists and cannot be read ({error.strerror})"
    advice = "choose another name, or add `--force` to replace it"
    raise MaudlinError(f"{os.path.basename(path)} {problem}; {advice}", span)
