"""The text of `--help`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from maudlin.engine.base.layout import wrap_words
from maudlin.engine.base.results import Line
from maudlin.engine.commands.spec import Option
from maudlin.grammar.commands import Slot
from maudlin.repl.subcommand import GLOBAL_OPTIONS, Subcommand

MAX_WIDTH = 100
MAX_NAME_WIDTH = 30
EXIT_STATUS = (
    "Exit status: 0 when everything held or met its --expect, 1 when something did not, "
    "2 on an error, 3 when the worst result is unknown."
)


def overview(prompt: Subcommand, subcommands: Sequence[Subcommand], width: int) -> list[Line]:
    width = min(width, MAX_WIDTH)
    lines = _paragraph(
        "Check temporal, probabilistic and statistical properties of Maude models.", width
    )
    for subcommand in (prompt, *subcommands):
        lines += [
            [("", "  "), *_synopsis(subcommand)],
            *_paragraph(subcommand.summary, width, 6)[:-1],
        ]
    return [
        *lines,
        [],
        *_options((*prompt.options, *GLOBAL_OPTIONS), width),
        *_paragraph("`maudlin COMMAND --help` lists a command's options.", width),
        *_paragraph(EXIT_STATUS, width)[:-1],
    ]


def explanation(subcommand: Subcommand, width: int) -> list[Line]:
    width = min(width, MAX_WIDTH)
    return [
        [("", "Usage: "), *_synopsis(subcommand), ("", " [OPTIONS]")],
        [],
        *_paragraph(f"{subcommand.summary} {subcommand.description}", width),
        *_options((*subcommand.options, *GLOBAL_OPTIONS), width),
        *_paragraph(EXIT_STATUS, width)[:-1],
    ]


def _synopsis(subcommand: Subcommand) -> Line:
    return [("strong", f"maudlin {subcommand.name}".rstrip()), ("", f" {subcommand.usage}")]


def _paragraph(text: str, width: int, indent: int = 0) -> list[Line]:
    """The wrapped text, and an empty line after it."""
    lines: list[Line] = [[("", " " * indent + line)] for line in wrap_words(text, width - indent)]
    return [*lines, []]


def _options(options: Sequence[Option[Any]], width: int) -> list[Line]:
    listed: dict[str, tuple[str, str]] = {}
    for option in options:
        listed.setdefault(option.name, (_spelling(option), _summary(option)))
    margin = 4 + max(len(name) for name, _ in listed.values() if len(name) <= MAX_NAME_WIDTH)
    lines: list[Line] = [[("", "Options:")]]
    for name, summary in listed.values():
        text = _paragraph(summary, width, margin)[:-1]
        if len(name) > MAX_NAME_WIDTH or not text:
            lines += [[("strong", f"  {name}")], *text]
        else:
            lines += [[("strong", f"  {name}"), ("", text[0][0][1][len(name) + 2 :])], *text[1:]]
    return [*lines, []]


def _spelling(option: Option[Any]) -> str:
    names = ", ".join(sorted((*option.spellings, *option.shell_aliases), key=len))
    if option.slot is Slot.NOTHING:
        return names
    return f"{names} {option.usage or 'VALUE'}"


def _summary(option: Option[Any]) -> str:
    has_default = type(option.default) in (str, int, float) and option.default not in (
        "",
        "default",
    )
    return option.summary + (f" Default: {option.default}." if has_default else "")
