"""Tells models from scripts by their names, and checks the paths of reports."""

import os

from maudlin.engine.base.overwriting import require_replaceable
from maudlin.grammar.spans import MaudlinError, Text


def _has_kind(path: str, extension: str) -> bool:
    """Whether the path has the extension, or names a file once the extension is added."""
    return path.endswith(extension) or (
        not os.path.isfile(path) and os.path.isfile(path + extension)
    )


def is_maude_file(path: str) -> bool:
    return _has_kind(path, ".maude") or path.lower().endswith((".maude", ".fm", ".obj", ".rtmaude"))


def is_script(path: str) -> bool:
    return _has_kind(path, ".maudlin")


def ensure_writable(report: Text | None, force: bool) -> None:
    """Raises, before any work is done, if writing the report would fail or replace a source."""
    if report is None:
        return
    if not force and report.text.endswith((".maude", ".maudlin", ".yaml", ".yml", ".json")):
        raise MaudlinError("this is a source file's name; give one for the report", report.span)
    require_replaceable(report.text, report.span, force)
