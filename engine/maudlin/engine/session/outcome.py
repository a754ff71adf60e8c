"""The outcome of a command: its result or error, compared with its `--expect`."""

from __future__ import annotations

from typing import Literal, NamedTuple

from maudlin.engine.base.results import (
    Line,
    Result,
    Status,
    Unknown,
    duration,
    permutations,
)
from maudlin.engine.commands.options import EXPECT, Expectation, ExpectedPart, given
from maudlin.engine.session.worker.messages import INTERNAL_ERROR
from maudlin.grammar.brackets import split_at
from maudlin.grammar.commands import Command
from maudlin.grammar.spans import Message


def _meets(result: Result, expected: ExpectedPart | Literal["error"]) -> bool:
    if result.status is not Status.UNKNOWN:
        return not isinstance(expected, str) and result.meets(expected)
    exhausted = all(isinstance(part, Unknown) and part.exhausted for _, part in result.parts())
    return expected == "unknown" or (expected == "exhausted" and exhausted)


class Outcome(NamedTuple):
    """With an `error`, the result is empty."""

    command: Command
    result: Result = Result()
    error: Message | None = None
    seconds: float = 0.0
    expected: Expectation | None = None
    format: str = "text"
    interrupted: bool = False
    is_test: bool = True  # whether its status counts towards that of the program

    @property
    def status(self) -> Status:
        if self.error is not None:
            wanted = self.expected == "error" and not self.error.message.startswith(INTERNAL_ERROR)
            return Status.OK if wanted else Status.ERROR
        if self.expected is None:
            return self.result.status
        if isinstance(self.expected, list):
            met = self._missed_part(self.expected) is None
        else:
            met = _meets(self.result, self.expected)
        if met:
            return Status.OK
        return Status.UNKNOWN if self.result.status is Status.UNKNOWN else Status.FAILED

    @property
    def ends_script(self) -> bool:
        """Whether a script must not go on after this."""
        return self.interrupted or self.status is Status.ERROR or self.quits

    @property
    def quits(self) -> bool:
        return self.command.name.text == "quit" and self.error is None

    @property
    def missed(self) -> Message | None:
        """A message, if the result is not the expected one."""
        if self.expected is None or self.status in (Status.OK, Status.ERROR):
            return None
        written = given(self.command, EXPECT)[-1]
        if isinstance(self.expected, list) and (part := self._missed_part(self.expected)):
            return part
        return Message(f"expected {written}", written.span)

    def _missed_part(self, each: list[ExpectedPart]) -> Message | None:
        written, parts = given(self.command, EXPECT)[-1], self.result.parts()
        if len(parts) != len(each):
            return Message(f"expected {len(each)} values, not {len(parts)}", written.span)
        for (name, part), expected, item in zip(parts, each, split_at(",", written), strict=False):
            if not _meets(part, expected):
                return Message(f"expected {item} for {name}", item.span)
        return None

    def summary(self) -> Line:
        """The headline with its remarks and the time, and how it compares with `--expect`."""
        line = list(self.result.headline())
        if line and (remarks := self.result.remarks()):
            if self.result.symmetry:
                remarks = [*remarks, f"up to {permutations(self.result.symmetry)}"]
            line.append(("faint", f" ({', '.join([*remarks, duration(self.seconds)])})"))
        if (missed := self.missed) is not None:
            line.append(("bad", f", but {missed.message}" if line else f"✗ {missed.message}"))
        elif line and self.expected is not None:
            line.append(("good", ", as expected"))
        return line

    def facts(self) -> dict[str, object] | None:
        """The command's line of `--format json`, if it has one."""
        facts = self.result.facts()
        if self.error is not None:
            facts = {"error": message_facts(self.error)}
        elif facts is None and self.missed is None:
            return None
        return {
            "command": self.command.name.text,
            "file": self.command.text.file,
            "line": self.command.text.start.line,
            "seconds": round(self.seconds, 6),
            **(facts or {}),
            **({"explorer": self.result.explorer} if self.result.explorer else {}),
            **({"symmetry": [*map(list, self.result.symmetry)]} if self.result.symmetry else {}),
            "status": self.status.name.lower(),
            "warnings": [message_facts(warning) for warning in self.result.warnings],
        }


def may_be_consequence(error: Message, command: Command) -> bool:
    """Whether the error is about the whole command, and so may be due to an earlier failure."""
    return error.span == command.subject and not error.suggestions and not command.errors


def message_facts(message: Message) -> dict[str, object]:
    span = message.span
    facts: dict[str, object] = {
        "message": message.message,
        "file": span.file if span else None,
        "line": span.start.line if span else None,
        "column": span.start.column if span else None,
    }
    if message.suggestions:
        facts["suggestions"] = list(message.suggestions)
    if message.related:
        facts["related"] = [message_facts(related) for related in message.related]
    return facts
