"""What the files named in the shell are."""

import os

from maudlin.engine.base.overwriting import require_replaceable
from maudlin.grammar.spans import MaudlinError, Text


def _has_kind(path: str, extension: str) -> bool:
    """The extension may be left off."""
    return path.endswith(extension) or (
        not os.path.isfile(path) and os.path.isfile(path + extension)
    )


def is_maude_file(path: str) -> bool:
    return _has_kind(path, ".maude") or path.lower().endswith((".maude", ".fm", ".obj", ".rtmaude"))


def is_script(path: str) -> bool:
    return _has_kind(path, ".maudlin")


def ensure_writable(report: Text | None, force: bool) -> None:
    """Refuses a report's path before the work is done. A slip must not overwrite a source."""
    if report is None:
        return
    if not force and report.text.endswith((".maude", ".maudlin", ".yaml", ".yml", ".json")):
        raise MaudlinError("this is a source file's name; give one for the report", report.span)
    require_replaceable(report.text, report.span, force)
