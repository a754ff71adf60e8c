"""Running what is typed at a prompt."""

from __future__ import annotations

from contextlib import suppress

from maudlin.engine import Session
from maudlin.engine.commands.table import SIGNATURES
from maudlin.grammar.commands import Command
from maudlin.grammar.spans import Text
from maudlin.repl.reporter import Reporter
from maudlin.repl.signals import stopping_on_ctrl_c

PROMPT = "maudlin> "
CONTINUATION = "    ...> "


class Conversation:
    def __init__(self, session: Session, reporter: Reporter) -> None:
        self._session = session
        self._reporter = reporter
        self._entries = 0
        self.over = False

    def enter(self, typed: str) -> None:
        """Each entry is a source of its own, since a later error may point into a `let`."""
        from maudlin.grammar.command_syntax.parser import parse_script

        self._entries += 1
        source = Text(typed, f"<prompt {self._entries}>")
        self._reporter.sources.typed[source.file] = typed
        self.run(parse_script(source, SIGNATURES))

    def run(self, commands: list[Command]) -> None:
        """Ctrl-C or an error stops them, and the conversation goes on."""
        with suppress(KeyboardInterrupt), stopping_on_ctrl_c(self._session):
            for outcome in self._session.run_commands(commands):
                alone = len(commands) == 1 and outcome.command is commands[0]
                self._reporter.outcome(outcome, echo=not alone)
                self.over = outcome.quits


def awaits_more(typed: str) -> bool:
    """Whether a bracket is open. An empty line ends the entry all the same, to see the error."""
    from maudlin.grammar.command_syntax.parser import is_incomplete

    return bool(typed.rpartition("\n")[2].strip()) and is_incomplete(typed)
