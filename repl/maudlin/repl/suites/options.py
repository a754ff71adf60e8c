"""The options of `maudlin test`."""

from __future__ import annotations

import re

from maudlin.engine.commands import values
from maudlin.engine.commands.options import FORCE, flag
from maudlin.engine.commands.spec import Option
from maudlin.engine.commands.sweep.specs import CLUSTER
from maudlin.engine.commands.table import COMMANDS
from maudlin.grammar.commands import Slot
from maudlin.grammar.spans import MaudlinError, Text
from maudlin.repl.junit import JUNIT
from maudlin.repl.subcommand import SHELL_FORMAT

# The name of each logic, by umaudemc's spellings and Maudlin's, in lower case.
LOGICS = {
    "proplogic": "propLogic", "ltl": "LTL", "ctl": "CTL", "ctl*": "CTL*", "mucalc": "Mucalc",
    "mu": "Mucalc", "mu-calculus": "Mucalc", "μ-calculus": "Mucalc",
}  # fmt: skip


def _pattern(value: Text) -> re.Pattern[str]:
    try:
        return re.compile(value.text)
    except re.error as error:
        raise MaudlinError(f"this is no regular expression: {error.msg}", value.span) from None


def _logics(value: Text) -> frozenset[str]:
    names = values.names(value)
    for name in names or [value]:
        if name.text.casefold() not in LOGICS:
            raise values.expected("propLogic, LTL, CTL, CTL* or Mucalc", name)
    return frozenset(LOGICS[name.text.casefold()] for name in names)


ONLY_FILE: Option[re.Pattern[str] | None] = Option(
    "only-file", "Run the cases whose file's name matches.", _pattern, None, placeholder="REGEX"
)
ONLY_LOGIC: Option[frozenset[str] | None] = Option(
    "only-logic", "Run the cases in these logics: propLogic, LTL, CTL, CTL*, Mucalc.", _logics,
    None, placeholder="LIST",
)  # fmt: skip
FROM: Option[Text | None] = Option(
    "from", "Start at this file, and at this case of it, counting from 0.", values.verbatim, None,
    placeholder="FILE[:N]",
)  # fmt: skip
FATAL_ERRORS = flag("fatal-errors", "Stop at the first case that does not pass.")
BENCHMARK = flag("benchmark", "Time each case alone, with nothing explored before, and write CSV.")
REPEATS: Option[int] = Option(
    "repeats", "Time each case this many times.", values.positive, 1, placeholder="N"
)
CSV: Option[Text | None] = Option(
    "output", "Where --benchmark writes; test.csv by default.", values.verbatim, None, Slot.PATH,
    "FILE", aliases=("-o",),
)  # fmt: skip
JOBS: Option[int | None] = Option(
    "jobs", "Check this many systems at once; by default one for each core, or 8 on a cluster.",
    values.positive, None, placeholder="N", shell_aliases=("-j",),
)  # fmt: skip
_LISTED = ("timeout", "max-states", "max-memory", "backend", "purge-fails", "merge-states")
CHECK_OPTIONS = tuple(option for option in COMMANDS["check"].options if option.settable)
# What `--help` shows. The other options of `check` are accepted too.
LISTED = (
    ONLY_FILE, ONLY_LOGIC, FROM, FATAL_ERRORS, JOBS, CLUSTER, BENCHMARK, REPEATS, CSV, JUNIT, FORCE,
    SHELL_FORMAT, *(option for option in CHECK_OPTIONS if option.name in _LISTED),
)  # fmt: skip
