"""The description of a subcommand, and the options that all subcommands take."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from maudlin.engine import Session
from maudlin.engine.commands.options import choice, flag
from maudlin.engine.commands.spec import Option
from maudlin.repl.arguments import Arguments
from maudlin.repl.reporter import Reporter

HELP = flag("help", "Show this help.", "-h")
VERSION = flag("version", "Show the version, and which components are installed.")
VERBOSE = flag("verbose", "Say more.", "-v")
NO_ADVISE = flag("no-advise", "Accepted for umaudemc's sake; Maude's advisories are never shown.")
SHELL_FORMAT = replace(
    choice("format", "How results are written.", "text", "json"), shell_aliases=("-f",)
)
GLOBAL_OPTIONS = (VERBOSE, NO_ADVISE, VERSION, HELP)


class Subcommand(NamedTuple):
    """`run` leaves the exit status in the reporter. `--help` omits the `unlisted` options."""

    name: str
    usage: str
    summary: str
    run: Callable[[Session, Reporter, Arguments], None]
    options: tuple[Option[Any], ...] = ()
    description: str = ""
    unlisted: tuple[Option[Any], ...] = ()
