"""Lays a trace out as a table: a row for each step, a column for each proposition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from maudlin.engine.base.layout import cells, cut, length, padded, paragraph, wrap
from maudlin.engine.base.results import Line, Style, count
from maudlin.engine.reporting.evidence.chart import TextChart
from maudlin.engine.reporting.evidence.trace import Change, Fold, Row, Segment, TraceView, rule_text

NARROWEST = 40
# How many lines a state, one change, and all the changes of a step may fill.
STATE_LINES, CHANGE_LINES, STEP_LINES = 4, 3, 6
MARKS: dict[bool | None, tuple[Style, str]] = {
    True: ("strong", "● "),
    False: ("faint", "· "),
    None: ("faint", "? "),
}


def table(trace: TraceView, width: int) -> list[Line]:
    return [_trimmed(line) for line in _TraceTable(trace, max(width, NARROWEST)).lines()]


class _TraceTable:
    def __init__(self, trace: TraceView, width: int) -> None:
        self._trace, self._width = trace, width
        rows = list(trace.rows())
        steps = [row for row in rows if row.rule is not None]
        self._digits = len(str(max((row.number for row in rows), default=0)))
        regions = any(segment.kind == "region" for segment in trace.segments)
        self._number_width = 2 * self._digits + 3 if regions else self._digits
        columns = len(trace.propositions)
        self._indent = 3 + self._number_width + 2 + 2 * columns + bool(columns)
        room = self._room = max(width - self._indent, NARROWEST // 2)
        # A rule's name that is wider than its column gets a line to itself.
        names = (cells(rule_text(row)) + 2 for row in steps if rule_text(row))
        self._rule_width = max((size for size in names if size <= room // 3), default=0)
        bindings = max((cells(_bindings(row)) + 2 for row in steps if _bindings(row)), default=0)
        change_widths = [length(_joined(_grouped(row.changes))) for row in steps]
        changes = max(change_widths, default=0)
        spare = room - self._rule_width - changes
        self._binding_width = (
            0 if trace.full or room < NARROWEST else min(bindings, max(spare, room // 5))
        )
        # Whole states get a column if they all fit, unless each change is the whole state already.
        longest = max((cells(row.text) for row in steps), default=0)
        partial = any(
            [change.after for change in row.changes] != [row.text] for row in steps if row.changes
        )
        labelled = any(row.state_label is not None for row in rows)
        fits = self._binding_width + 3 + longest <= spare and not labelled and not trace.full
        self._change_width = changes + 3 if fits and partial else 0
        # They replace the changes if they are shorter, and fit where the changes do not.
        shorter = sum(cells(row.text) for row in steps) < sum(change_widths)
        self._states_only = (
            shorter and longest <= room - self._rule_width - self._binding_width < changes
        )
        self._states_only &= not trace.full
        self._states_shown = trace.full or labelled or self._states_only or fits or not partial
        self._chart = TextChart(trace, room) if trace.chart else None

    def lines(self) -> Iterator[Line]:
        if self._trace.segments[0].formula:
            yield from self._prose(_title(self._trace.segments[:1]))
        for column, name in enumerate(self._trace.propositions):
            stems = " " * (5 + self._number_width) + "│ " * column + "╭ "
            yield [("faint", stems), ("strong", cut(name, max(10, self._width - len(stems))))]
        for _, group in groupby(self._trace.segments, _claim_key):
            yield from self._segment(list(group))

    def _segment(self, alike: Sequence[Segment]) -> Iterator[Line]:
        segment = alike[0]
        if segment.depth or (segment.kind == "choices" and segment.rows):
            yield []
        if segment.depth:
            yield from self._prose(_title(alike))
        if segment.kind == "choices" and segment.rows:
            yield [("faint", "   Next, `step N`:")]
        if segment.kind == "claim" and segment.depth:
            return
        for row, (first, margin) in zip(segment.rows, _margins(segment), strict=True):
            if isinstance(row, Fold):
                yield self._fold(row, first)
            elif self._chart and row.exchange and row.source is None:
                stems = " " * (5 + self._number_width) + "│ " * len(row.values) * (
                    not segment.depth
                )
                for line in self._chart.heading(row):
                    yield [("faint", padded(stems, self._indent)), *line]
                yield from self._row(row, segment, first, margin)
            elif row.source is not None or not segment.depth:
                yield from self._row(row, segment, first, margin)
        if segment.notes:
            yield from self._prose(" ".join(segment.notes))
        if (key_state := segment.key_state) is not None and (self._chart or not self._states_shown):
            name = f"   State {key_state.number:,}: "
            text = wrap([("term", key_state.text)], self._width - len(name), STATE_LINES)
            for n, line in enumerate(text):
                yield [("faint", " " * len(name) if n else name), *line]

    def _prose(self, text: str) -> list[Line]:
        return paragraph(text, self._width, None if self._trace.full else STATE_LINES)

    def _fold(self, fold: Fold, margin: str) -> Line:
        start = "⋮".rjust(self._number_width).ljust(self._indent - 3)
        steps = count(fold.last - fold.first + 1, "step")
        hint = f"  (show trace {fold.first}..{fold.last})"
        hint *= fold.listable and len(steps + hint) <= self._room
        rules = ", ".join(f"{name} ×{times:,}" for name, times in fold.rules)
        about = cut(f"{steps}: {rules}" if rules else steps, self._room - len(hint))
        return [("unsure", margin), ("faint", start + about + hint)]

    def _row(self, row: Row, segment: Segment, first: str, margin: str) -> Iterator[Line]:
        number = str(row.number)
        if segment.kind == "region" and row.source is not None:
            number = f"{row.source} → {number:>{self._digits}}"
        number = number.rjust(self._number_width) + (") " if segment.kind == "choices" else "  ")
        style: Style = "faint"
        if segment.kind == "choices":
            style = "strong"
        elif row.number == segment.loop:
            style = "unsure"
        head: Line = [("unsure", first), (style, number)]
        head += [MARKS[value] for value in row.values]
        head.append(("", " " * (self._indent - length(head))))
        for line in self._chart.body(row) if self._chart and row.exchange else self._body(row):
            yield [*head, *line]
            head = [("unsure", margin), ("", " " * (self._indent - 3))]

    def _body(self, row: Row) -> Iterator[Line]:
        full, room = self._trace.full, self._room
        state: Line = [("term", row.text if row.state_label is None else row.state_label)]
        if row.source is None:
            yield from wrap(state, room, None if full else STATE_LINES)
        else:
            yield from self._step(row, state)
        if full and row.source is not None:
            for name, value in row.bindings if row.edge_label is None else ():
                yield from _indented(wrap([("faint", f"{name} = {value}")], room - 2))
            if row.state_label is None:
                yield from _indented(wrap(state, room - 2))
        if row.continuation is not None:
            strategy: Line = [("faint", "@ "), ("code", row.continuation)]
            yield from _indented(wrap(strategy, room - 2, None if full else 2))

    def _step(self, row: Row, state: Line) -> Iterator[Line]:
        rule, start = rule_text(row), self._rule_width + self._binding_width
        bindings = _fitted(row, self._binding_width - 2)
        head: Line = [
            ("rule", padded(rule, self._rule_width)),
            ("faint", padded(bindings, self._binding_width)),
        ]
        if rule and cells(rule) + 2 > self._rule_width:
            alone: Line = [("rule", rule), ("faint", f"  {_fitted(row, self._room // 2)}")]
            yield from wrap(alone[:1] if self._trace.full else alone, self._room)
            start = max(start, 2)
            head = [("", " " * start)]
        room = self._room - start
        lines = self._change_lines(row, room) if row.state_label is None else wrap(state, room)
        if self._states_only and row.state_label is None:
            lines = [_highlighted(row)]
        elif self._change_width:
            gap = " " * (self._change_width - length(lines[0]))
            lines[0] += [("", gap), ("faint", row.text)]
        for line in lines:
            yield [*head, *line]
            head = [("", " " * start)]

    def _change_lines(self, row: Row, room: int) -> list[Line]:
        groups, full = _grouped(row.changes), self._trace.full
        if length(together := _joined(groups)) <= room:
            return [together]
        lines = []
        for owner, changes in groups:
            if length(line := _joined([(owner, changes)])) <= room:
                lines.append(line)
                continue
            lead: Line = [("strong", cut(owner, room // 2) + "  ")] if owner else []
            for change in changes:
                for line in _wrapped_change(
                    change, room - length(lead), None if full else CHANGE_LINES
                ):
                    lines.append([*lead, *line])
                    lead = [("", " " * length(lead))]
        if len(lines) > STEP_LINES and not full:
            lines[STEP_LINES - 1 :] = [[("faint", cut("… and more, which --full shows", room))]]
        return lines


def _margins(segment: Segment) -> list[tuple[str, str]]:
    """For each row, the part of the loop's bracket before its first line and before its others."""
    numbers = [row[0] for row in segment.rows]
    steps = 0 if segment.loop is None else len(numbers) - 1 - numbers.index(segment.loop)
    loop = [(" ╭ ", " │ "), *[(" │ ", " │ ")] * (steps - 2), (" ╰ ", "   ")]
    loop = loop if steps > 1 else [(" ↺ ", "   ")] * steps
    return [("   ", "   ")] * (len(numbers) - steps) + loop


def _wrapped_change(change: Change, room: int, most: int | None) -> list[Line]:
    """A change on as many lines as it needs. If it must be cut, both sides keep a share."""
    if most is not None and change.before and change.after:
        share = (most - 1) * room // 2 + room // 4
        change = change._replace(before=cut(change.before, share), after=cut(change.after, share))
    return wrap(change.line(), room, most and most + 1)


def _highlighted(row: Row) -> Line:
    """The state, with what is new in it marked where that can be found."""
    line: Line = []
    rest = row.text
    for change in row.changes:
        if change.after and rest.count(change.after) == 1:
            kept, new, rest = rest.partition(change.after)
            line += [("term", kept), ("added", new)]
    return [*line, ("term", rest)]


def _grouped(changes: Sequence[Change]) -> list[tuple[str, list[Change]]]:
    return [(owner, list(group)) for owner, group in groupby(changes, lambda one: one.owner)]


def _joined(groups: Sequence[tuple[str, Sequence[Change]]]) -> Line:
    line: Line = []
    for owner, changes in groups:
        for n, change in enumerate(changes):
            line.append(("faint", ", " if n and owner else ";  " if line else ""))
            line += [("strong", f"{owner}  ")] if owner and not n else []
            line += change.line()
    return line or [("faint", "no change")]


def _bindings(row: Row) -> str:
    shown = row.bindings if row.edge_label is None else ()
    return " ".join(f"{name}={f'({text})' if ' ' in text else text}" for name, text in shown)


def _fitted(row: Row, width: int) -> str:
    """The text of as many whole bindings as fit in the width."""
    for kept in range(len(row.bindings), 0, -1):
        text = _bindings(row._replace(bindings=row.bindings[:kept]))
        if cells(text := text + " …" * (kept < len(row.bindings) and bool(text))) <= width:
            return text
    return ""


def _claim_key(segment: Segment) -> object:
    """Equal for segments that make the same claim about different states, which are joined."""
    return (segment.formula, segment.holds) if segment.kind == "claim" else id(segment)


def _title(alike: Sequence[Segment]) -> str:
    segment = alike[0]
    numbers = dict.fromkeys(str(one.rows[0][0]) for one in alike)
    title = f"`{segment.formula}` {'holds' if segment.holds else 'fails'}"
    if not segment.depth:
        return f"{title}:"
    title = f"In state{'s' * (len(numbers) > 1)} {', '.join(numbers)}, {title}"
    if segment.kind == "claim":
        return f"{title}: {segment.notes[0]}."
    return f"{title}:" if segment.rows[1:] else f"{title} with no step taken."


def _indented(lines: list[Line]) -> list[Line]:
    return [[("", "  "), *line] for line in lines]


def _trimmed(line: Line) -> Line:
    pieces = [piece for piece in line if piece[1]]
    while pieces and pieces[-1][1].isspace():
        pieces.pop()
    return [*pieces[:-1], *((style, text.rstrip()) for style, text in pieces[-1:])]
