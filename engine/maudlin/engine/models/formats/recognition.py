"""Which format a file is in."""

from __future__ import annotations

import os
import re

from maudlin.engine.base.files import Files

_BY_EXTENSION = {".dot": "dot", ".gv": "dot", ".kripke": "kripke"}
_BY_START = re.compile(
    r"(?:\s|(?:#|//)[^\n]*|/\*(?s:.*?)\*/)*+(?:"
    r"(?P<minicheck>(?i:states|transitions)\s*:)"
    r"|(?P<dot>(?i:(?:strict\s+)?(?:di)?graph)\b)"
    r"|(?P<kripke>\w+\s*=))"
)
_HEADING_OR_NOTHING = re.compile(r"^[ \t]*(?:States|Transitions):[ \t]*$|\A\s*\Z", re.MULTILINE)


def format_of(files: Files, path: str) -> str | None:
    """The module of this package that reads the file, or None if it is for Maude."""
    if not os.path.isabs(path):  # a typed module
        return None
    extension = os.path.splitext(path)[1].lower()
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    if extension == ".maude" or not files.exists(path):
        return None
    text = files.read(path)
    if start := _BY_START.match(text):
        return start.lastgroup
    return "minicheck" if extension == ".txt" and _HEADING_OR_NOTHING.search(text) else None
