"""A trace as a message sequence chart in SVG. Each arrow runs from a sending to its receipt."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from maudlin.engine.base.layout import cells, cut, printable, wrap_words
from maudlin.engine.base.results import count, plain
from maudlin.engine.reporting.evidence.chart import lifelines, object_notes
from maudlin.engine.reporting.evidence.trace import (
    ENVIRONMENT,
    Envelope,
    Fold,
    Row,
    Segment,
    TraceView,
    rule_text,
)
from maudlin.engine.reporting.pictures.diagram import COLOURS

FONT = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
# In pixels: the font's size, the width of a character, and the height of a line.
SIZE, CHARACTER, LINE = 12, 7.25, 17
MARGIN, SLANT = 14, 44
LONGEST_LABEL, LONGEST_NAME, LONGEST_NOTE, MOST_NOTES = 48, 28, 64, 6
INK, FAINT, ACCENT, LOST = "#1f2937", "#5b6472", "#0b6e99", "#c22b2b"
GREY, PANEL, LOOP = f"#{COLOURS[''][0]}", f"#{COLOURS[''][1]}", f"#{COLOURS['loop'][0]}"
# It keeps a label readable where another message's arrow crosses it.
HALO = 'stroke="#ffffff" stroke-width="3" stroke-linejoin="round" paint-order="stroke"'


def sequence_chart(trace: TraceView, title: str | None = None) -> str:
    """Without a `title` it is part of a page, which has the changes and the notes beside it."""
    return _Drawing(trace, title).svg()


class _Drawing:
    def __init__(self, trace: TraceView, title: str | None) -> None:
        self._trace, self._title = trace, title
        rows = [row for row in trace.rows() if row.exchange is not None]
        exchanges = [row.exchange for row in rows if row.exchange]
        self._delivered = {one.serial for step in exchanges for one in step.received}
        labels = [self._label(one) for step in exchanges for one in step.received + step.sent]
        names = lifelines(trace)
        widest_name = _width([cut(name, LONGEST_NAME) for name in names]) + 20
        gap = max(_width(labels) + SLANT + 16, widest_name + 12)
        self._rule_x = MARGIN + 8 + _width([f"{row.number} " for row in rows])
        first = self._rule_x + _width([_rule(row) for row in rows]) + max(widest_name / 2, 24)
        self._x = {name: first + n * gap for n, name in enumerate(names)}
        # A message to itself, or one that never arrives, is written to the right of its sender.
        beyond = any(
            one.sender == names[-1]
            and (one.receiver == one.sender or one.serial not in self._delivered)
            for step in exchanges
            for one in step.received + step.sent
        )
        self._right = self._x[names[-1]] + (gap if beyond else widest_name / 2 + MARGIN)
        self._width = self._right
        self._y: float = MARGIN
        self._sent_at: dict[int, float] = {}
        self._values: dict[str, bool | None] = {}  # of the propositions, in the row above
        # Layers, from the back.
        self._bands, self._lines, self._marks = list[str](), list[str](), list[str]()

    def svg(self) -> str:
        if self._title is not None:
            self._paragraph(self._title, INK, 'font-weight="bold"')
            self._y += 8
        heads, index = self._heads(), 0
        for segment in self._trace.segments:
            if segment.kind == "path":
                self._segment(segment, index)
            index += sum(isinstance(row, Row) for row in segment.rows)
        width, height = round(self._width), round(self._y + MARGIN)
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="{SIZE}">',
                '<rect class="paper" width="100%" height="100%" fill="#ffffff"/>',
                *(*self._bands, *self._lines, *self._marks, heads),
                "</svg>\n",
            ]
        )

    def _heads(self) -> str:
        # On a page they stay in view, and this hides what scrolls under them.
        parts = [f'<rect class="paper" width="100%" height="{MARGIN + 26}" fill="none"/>']
        for name, x in self._x.items():
            shown = cut(name, LONGEST_NAME)
            width, top = _width([shown]) + 20, self._y
            parts.append(
                f'<rect class="head" x="{x - width / 2:g}" y="{top:g}" width="{width:g}" '
                f'height="26" rx="5" fill="{PANEL}" stroke="{GREY}"/>'
            )
            parts.append(_text(x, top + 17, shown, INK, 'text-anchor="middle"', name))
        self._y += 26
        return f'<g id="heads">{"".join(parts)}</g>'

    def _segment(self, segment: Segment, index: int) -> None:
        if segment.depth:
            verb = "holds" if segment.holds else "fails"
            self._paragraph(f"In state {segment.rows[0][0]}, {segment.formula} {verb}:", INK)
        born: dict[str, float] = {}
        loop_top = None
        for row in segment.rows:
            if isinstance(row, Fold):
                steps = count(row.last - row.first + 1, "step")
                self._marks.append(_text(self._rule_x, self._y + LINE, f"⋮ {steps}", FAINT))
                self._y += LINE + 8
                continue
            assert row.exchange is not None
            top = self._y
            y = self._step(row, index)
            index += 1
            present = [ENVIRONMENT, *row.exchange.objects]
            for name in present + [one.sender for one in row.exchange.received]:
                born.setdefault(name, y if name in row.exchange.created else top)
            for name in row.exchange.deleted:
                self._lifeline(name, born.pop(name), y)
            if row.number == segment.loop and loop_top is None:
                loop_top = self._y = self._y + 4
                self._marks.append(_text(MARGIN + 2, loop_top + 14, "loop", LOOP))
                self._y += LINE
        for name, top in born.items():
            self._lifeline(name, top, self._y + 8)
        if loop_top is not None:
            self._lines.append(
                f'<rect class="loop" x="{MARGIN / 2:g}" y="{loop_top:g}" rx="5" fill="none" '
                f'width="{self._right - MARGIN:g}" height="{self._y - loop_top:g}" '
                f'stroke="{LOOP}"/>'
            )
        self._y += 12
        if self._title is not None:
            self._paragraph(" ".join(segment.notes).replace("`", ""), FAINT)

    def _step(self, row: Row, index: int) -> float:
        """Draws the row, and returns the height at which its objects act."""
        exchange, top = row.exchange, self._y
        assert exchange is not None
        y = top + LINE * max(1, len(exchange.received)) + 4
        self._marks.append(_text(MARGIN + 2, y + 4, str(row.number), FAINT))
        self._marks.append(_text(self._rule_x, y + 4, _rule(row), ACCENT))
        bottom = y
        if row.source is not None:
            for n, envelope in enumerate(reversed(exchange.received)):
                self._arrow(envelope, y - n * LINE)
            self._action(row, y)
            for envelope in exchange.sent:
                self._sent_at[envelope.serial] = y
                if envelope.serial not in self._delivered:
                    self._stub(envelope, y, bottom := bottom + LINE)
        for n, (note, colour) in enumerate(self._notes(row)):
            self._marks.append(_text(self._right, y + 4 + n * LINE, note, colour))
            self._width = max(self._width, self._right + _width([note]) + MARGIN)
            bottom = max(bottom, y + n * LINE)
        self._y = bottom + 12
        self._bands.append(
            f'<rect class="band" data-step="{index}" y="{top:g}" width="100%" '
            f'height="{self._y - top:g}" fill="{PANEL if index % 2 else "none"}"/>'
        )
        return y

    def _action(self, row: Row, y: float) -> None:
        exchange = row.exchange
        assert exchange is not None
        if (xs := sorted(self._x[name] for name in exchange.actors))[1:]:
            self._lines.append(_path(f"M{xs[0]:g} {y + 2:g}H{xs[-1]:g}m0 3H{xs[0]:g}", ACCENT))
        for name in exchange.actors:
            x = self._x[name]
            if exchange.ends_at(name):
                cross = f"M{x - 5:g} {y - 5:g}l10 10m0 -10l-10 10"
                self._marks.append(_path(cross, LOST, 'stroke-width="2"'))
            else:
                self._marks.append(f'<circle cx="{x:g}" cy="{y:g}" r="4.5" fill="{ACCENT}"/>')

    def _arrow(self, envelope: Envelope, y: float) -> None:
        """It slants down from where it was sent, and ends level, under its label."""
        start, end, label = (
            self._x[envelope.sender],
            self._x[envelope.receiver],
            self._label(envelope),
        )
        side = -1 if start < end else 1  # of the receiver, from which it arrives
        bend = end + side * (_width([label]) + 20)
        sent = self._sent_at.get(envelope.serial, y if start != end else y - LINE)
        if start == end:
            way = f"M{start:g} {sent:g}L{end + 14:g} {sent + 6:g}V{y:g}"
        else:
            way = f"M{start:g} {sent:g}L{bend:g} {y:g}"
        self._lines.append(_path(f"{way}H{end + side * 6:g}", INK))
        head = f"M{end + side * 5:g} {y:g}l{side * 8} -3.5v7z"
        self._marks.append(f'<path d="{head}" fill="{INK}"/>')
        style = HALO + ' text-anchor="end"' * (side < 0)
        self._marks.append(_text(end + side * 18, y - 5, label, INK, style, envelope.text))

    def _stub(self, envelope: Envelope, sent: float, y: float) -> None:
        x = self._x[envelope.sender]
        way = f"M{x:g} {sent:g}L{x + 16:g} {y:g}h12"
        self._lines.append(_path(way, GREY, 'stroke-dasharray="3 2"'))
        self._marks.append(_path(f"M{x + 25:g} {y - 3:g}l5 3l-5 3", GREY))
        self._marks.append(_text(x + 35, y + 4, self._label(envelope), FAINT, HALO, envelope.text))

    def _lifeline(self, name: str, top: float, bottom: float) -> None:
        if name in self._x:
            dashes = 'stroke-dasharray="2 4"' * (name == ENVIRONMENT)
            self._lines.append(_path(f"M{self._x[name]:g} {top:g}V{bottom:g}", GREY, dashes))

    def _notes(self, row: Row) -> list[tuple[str, str]]:
        if self._title is None:
            return []
        notes = [plain(line) for line in object_notes(row)]
        if not self._trace.full:
            notes = [cut(note, LONGEST_NOTE) for note in notes]
            notes[MOST_NOTES:] = ["…"] * (len(notes) > MOST_NOTES)
        values = dict(zip(self._trace.propositions, row.values, strict=True))
        turned = [
            (cut(f"{'⊨' if value else '⊭'} {name}", LONGEST_NOTE), ACCENT)
            for name, value in values.items()
            if value is not None and value != self._values.get(name, False)
        ]
        self._values = values
        return [*((note, FAINT) for note in notes), *turned]

    def _label(self, envelope: Envelope) -> str:
        return envelope.text if self._trace.full else cut(envelope.text, LONGEST_LABEL)

    def _paragraph(self, text: str, colour: str, more: str = "") -> None:
        for line in wrap_words(text, max(60, int(self._right / CHARACTER) - 4)):
            self._marks.append(_text(MARGIN, self._y + SIZE, line, colour, more))
            self._width = max(self._width, _width([line]) + 2 * MARGIN)
            self._y += LINE


def _rule(row: Row) -> str:
    return cut(rule_text(row), LONGEST_NAME)


def _width(texts: Sequence[str]) -> float:
    return CHARACTER * max(map(cells, texts), default=0)


def _path(way: str, colour: str, more: str = "") -> str:
    return f'<path d="{way}" fill="none" stroke="{colour}" {more}/>'


def _text(x: float, y: float, text: str, colour: str, more: str = "", whole: str = "") -> str:
    """The `whole` text, if that was cut, is its tooltip."""
    tooltip = f"<title>{escape(printable(whole))}</title>" if whole not in ("", text) else ""
    place = f'x="{x:g}" y="{y:g}" fill="{colour}" xml:space="preserve"'
    return f"<text {place} {more}>{escape(printable(text))}{tooltip}</text>"
