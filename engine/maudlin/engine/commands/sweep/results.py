"""The result of a query that `--for` has repeated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

from maudlin.engine.base.layout import columns
from maudlin.engine.base.results import Expected, Line, Result, Status, count, plain
from maudlin.engine.reporting.pictures.plots import MARKS, Series, terminal_plot
from maudlin.grammar.command_syntax.methods import parse_number
from maudlin.grammar.spans import Message

# A longer table shows this many rows, evenly spread.
SHOWN_ROWS = 40

Cells = dict[str, Any]


class SweepCase(NamedTuple):
    """The parameter's value as it was substituted, and what the query then gave."""

    value: str
    result: Result

    def facts(self) -> dict[str, Any]:
        return self.result.facts() or {}

    def remarks(self) -> str:
        """The result's remarks, after the most probable state if it is a distribution."""
        rows = self.facts().get("distribution", ())
        return ", ".join(
            [f"most likely {row['state']}" for row in rows[:1]] + self.result.remarks()
        )

    def numbers(self) -> Cells:
        """The result's values by name, a distribution's by state, or estimates by query."""
        facts = self.facts()
        if "distribution" in facts:
            return {row["state"]: row["value"] for row in facts["distribution"]}
        if "queries" in facts:
            return {name: estimate["mean"] for name, estimate in self._estimates().items()}
        return {name: facts[name] for name in ("value", "min", "max") if name in facts}

    def intervals(self) -> Cells:
        """The ends of each estimate's interval."""
        return {
            f"{name} {end}".removeprefix("value "): estimate[end]
            for name, estimate in self._estimates().items()
            for end in ("low", "high")
        }

    def _estimates(self) -> dict[str, Any]:
        """The estimates by name. Queries are numbered, since the parameter changes their text."""
        estimates, named = self.facts().get("queries", ()), {}
        places: dict[tuple[object, ...], int] = {}
        for one in estimates:
            at = "".join(f" at {name} = {x:.12g}" for name, x in one["parameters"].items())
            place = (one["file"], one["line"], one["column"])
            number = places.setdefault(place, len(places) + 1)
            named[f"query {number}{at}" if at or len(estimates) > 1 else "value"] = one
        return named


@dataclass(frozen=True, kw_only=True)
class SweepResult(Result):
    """The results for all values. If it was stopped, it has fewer `cases` than were `asked`."""

    parameter: str
    cases: tuple[SweepCase, ...]
    asked: int

    @property
    def status(self) -> Status:
        return max(case.result.status for case in self.cases)

    @property
    def first_failure(self) -> SweepCase | None:
        return next((case for case in self.cases if case.result.status is Status.FAILED), None)

    def headline(self) -> Line:
        first, last = self.cases[0], self.cases[-1]
        if (failure := self.first_failure) is not None:
            failures = sum(case.result.status is Status.FAILED for case in self.cases)
            others = f" and {count(failures - 1, 'other value')}" * (failures > 1)
            return [("bad", f"✗ fails for {self.parameter} = {failure.value}{others}")]
        if self.status is Status.UNKNOWN:
            unknown = next(case for case in self.cases if case.result.status is Status.UNKNOWN)
            return [("unsure", f"? unknown for {self.parameter} = {unknown.value}")]
        if not first.numbers():
            return [("good", f"✓ holds for each {self.parameter}")]
        ends = dict.fromkeys(plain(case.result.headline()) for case in (first, last))
        return [("strong", " … ".join(ends))]

    def remarks(self) -> list[str]:
        done = f"{len(self.cases):,} of " * (len(self.cases) < self.asked)
        return [f"{done}{count(self.asked, 'value')} of {self.parameter}"]

    def details(self, width: int) -> list[Line]:
        last = len(self.cases) - 1
        places = dict.fromkeys(round(n * last / (SHOWN_ROWS - 1)) for n in range(SHOWN_ROWS))
        shown = [self.cases[place] for place in places]
        rows = [
            (f"{self.parameter} = {case.value}", plain(case.result.headline()), case.remarks())
            for case in shown
        ]
        lines = columns(rows, ("", "strong", "faint"), "  ")
        for line, case in zip(lines, shown, strict=True):
            line[2] = (case.result.headline()[0][0], line[2][1])
        # Several estimates do not fit in a row, and go below it.
        for n, case in reversed(list(enumerate(shown, 1))):
            if "queries" in case.facts():
                lines[n:n] = [[("", "  "), *line] for line in case.result.details(0)]
        if len(shown) <= last:
            hidden = count(len(self.cases) - len(shown), "row")
            lines.append([("faint", f"  {hidden} left out; `-o FILE.csv` writes them all")])
        if plot := terminal_plot(self.series(), self.parameter, width):
            lines += [[], *plot]
        if (failure := self.first_failure) and (evidence := failure.result.details(width)):
            lines += [[("strong", f"with {self.parameter} = {failure.value}")], *evidence]
        return lines

    def places(self) -> list[Message]:
        return self.first_failure.result.places() if self.first_failure else []

    def facts(self) -> dict[str, object]:
        each = [{"at": case.value, **case.facts()} for case in self.cases]
        states = max(facts.get("states", 0) for facts in each)
        facts: dict[str, object] = {"parameter": self.parameter, "results": each, "states": states}
        if methods := dict.fromkeys(facts["method"] for facts in each if "method" in facts):
            facts["method"] = ", ".join(methods)
        if any("verdict" in facts for facts in each):
            facts["verdict"] = None if self.status is Status.UNKNOWN else self.status is Status.OK
        return facts

    def meets(self, expected: Expected) -> bool:
        """`false` needs one value that fails. Any other expectation must hold for every value."""
        met = (case.result.meets(expected) for case in self.cases)
        return any(met) if expected is False else all(met)

    def series(self) -> list[Series]:
        """A curve for each of the results' numbers, or for the largest few."""
        names, rows = self._columns(SweepCase.numbers)
        curves = [
            self._curve(name, [row[n] if isinstance(row[n], float) else nan for row in rows])
            for n, name in enumerate(names)
        ]
        if len(curves) > len(MARKS):
            curves.sort(key=lambda curve: -max((y for _, y in curve.points()), default=0))
        return curves[: len(MARKS)]

    def verdicts(self) -> Series:
        """1 where the formula holds, and 0 where it fails."""
        heights = {Status.OK: 1.0, Status.FAILED: 0.0}
        return self._curve("holds", [heights.get(case.result.status, nan) for case in self.cases])

    def table(self) -> tuple[list[str], list[list[object]]]:
        """A header, and a row for each case."""
        parts = [
            self._columns(cells) for cells in (SweepCase.numbers, SweepCase.intervals, _outcome)
        ]
        return [self.parameter, *(name for names, _ in parts for name in names)], [
            [case.value, *(cell for _, rows in parts for cell in rows[n])]
            for n, case in enumerate(self.cases)
        ]

    def _curve(self, name: str, heights: list[float]) -> Series:
        """A curve over the parameter or, if that is not a number, over its place in the list."""
        values = [parse_number(case.value) for case in self.cases]
        places = [n + 1.0 if None in values else float(v or 0) for n, v in enumerate(values)]
        x, y = zip(*sorted(zip(places, heights, strict=True)), strict=True)
        return Series(name, x, y)

    def _columns(self, cells: Callable[[SweepCase], Cells]) -> tuple[list[str], list[list[Any]]]:
        each = [cells(case) for case in self.cases]
        names = list(dict.fromkeys(name for row in each for name in row))
        rows = []
        for case, row in zip(self.cases, each, strict=True):
            # A state that a distribution lacks has probability 0. A chain's value is both optima.
            absent = 0.0 if cells is SweepCase.numbers and "distribution" in case.facts() else None
            row = dict.fromkeys(("min", "max") if "value" in row else (), row.get("value")) | row
            rows.append([row.get(name, absent) for name in names])
        return names, rows


def _outcome(case: SweepCase) -> Cells:
    facts, words = case.facts(), {True: "true", False: "false", None: "unknown"}
    verdict = {"verdict": words[facts["verdict"]]} if "verdict" in facts else {}
    return verdict | ({"states": facts["states"]} if "states" in facts else {})
