"""JUnit XML, as continuous-integration services read it."""

from __future__ import annotations

from typing import NamedTuple

from maudlin.engine import Outcome, Status
from maudlin.engine.base.files import write_whole
from maudlin.engine.base.layout import printable
from maudlin.engine.base.results import plain
from maudlin.engine.commands import values
from maudlin.engine.commands.spec import Option
from maudlin.grammar.commands import Slot
from maudlin.grammar.spans import Message, Text
from maudlin.repl.messages import place_of, short_path
from maudlin.repl.terminal import UNBOUNDED_WIDTH

JUNIT: Option[Text | None] = Option(
    "junit", "Also write the results as JUnit XML.", values.verbatim, None, Slot.PATH, "FILE"
)
# An unknown verdict is an error there, since it does not exit with 0 either.
_ELEMENTS = {Status.FAILED: "failure", Status.ERROR: "error", Status.UNKNOWN: "error"}


class TestCase(NamedTuple):
    """A `status` of None means that it was skipped."""

    suite: str
    name: str
    status: Status | None
    message: str = ""
    details: str = ""
    seconds: float = 0.0
    file: str = ""
    line: int = 0


def from_error(suite: str, name: str, error: Message) -> TestCase:
    return TestCase(suite, name, Status.ERROR, error.message, place_of(error.span) + error.message)


def from_outcome(suite: str, name: str, outcome: Outcome) -> TestCase:
    if outcome.error is not None:
        case = from_error(suite, name, outcome.error)
    else:
        lines = outcome.result.details(UNBOUNDED_WIDTH) if outcome.status is not Status.OK else []
        case = TestCase(suite, name, None, plain(outcome.summary()), "\n".join(map(plain, lines)))
    text = outcome.command.text
    return case._replace(
        status=outcome.status,
        seconds=outcome.seconds,
        file=short_path(text.file),
        line=text.start.line,
    )


def write(path: Text, cases: list[TestCase]) -> None:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    suites: dict[str, list[TestCase]] = {}
    for case in cases:
        suites.setdefault(case.suite, []).append(case)
    root = Element("testsuites", {"name": "maudlin", **_totals(cases)})
    for name, members in suites.items():
        suite = SubElement(root, "testsuite", {"name": printable(name), **_totals(members)})
        for case in members:
            names = {"classname": name, "name": case.name, "time": f"{case.seconds:.3f}"}
            place = {"file": case.file, "line": str(case.line)} if case.file else {}
            element = SubElement(
                suite, "testcase", {key: printable(text) for key, text in (names | place).items()}
            )
            if tag := _tag(case):
                reason = SubElement(element, tag, message=printable(case.message))
                reason.text = printable(case.details)
    indent(root)
    write_whole(path.text, tostring(root, "utf-8", xml_declaration=True) + b"\n", path.span)


def _tag(case: TestCase) -> str | None:
    return "skipped" if case.status is None else _ELEMENTS.get(case.status)


def _totals(cases: list[TestCase]) -> dict[str, str]:
    tags = [_tag(case) for case in cases]
    return {
        "tests": str(len(tags)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": str(tags.count("skipped")),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
