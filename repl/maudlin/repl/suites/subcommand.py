"""The subcommand `maudlin test`. The code that runs suites is imported only when one is run."""

from __future__ import annotations

from maudlin.engine import Session
from maudlin.repl.arguments import Arguments
from maudlin.repl.reporter import Reporter
from maudlin.repl.subcommand import Subcommand
from maudlin.repl.suites.options import CHECK_OPTIONS, LISTED


def _run(session: Session, reporter: Reporter, arguments: Arguments) -> None:
    from maudlin.repl.suites.reporting import run_suites

    run_suites(session, reporter, arguments)


TEST = Subcommand(
    "test",
    "SUITE…",
    "Run suites of cases written in YAML or JSON, as for umaudemc.",
    _run,
    LISTED,
    "Limits apply to each case.",
    CHECK_OPTIONS,
)
