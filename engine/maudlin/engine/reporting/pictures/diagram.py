"""What a picture shows, as plain data that every format is written from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from maudlin.engine.base.layout import printable, wrap
from maudlin.engine.base.results import plain
from maudlin.engine.reporting.evidence.trace import Row, TraceView
from maudlin.grammar.spans import Message

# Whether an edge is off the evidence, on its path, or on the loop of its lasso.
Mark = Literal["", "path", "loop"]
Part = Literal["name", "label", "holds", "note"]
# The colours of lines and of fills.
COLOURS: dict[Mark, tuple[str, str]] = {
    "": ("7c8798", "f6f8fa"),
    "path": ("d9480f", "fff1e6"),
    "loop": ("7b3fc4", "f4edff"),
}
LABEL_LINES = 8


class DiagramNode(NamedTuple):
    """`label` is drawn, and `term` is the whole state. An `unexplored` one lacks successors."""

    name: str
    label: str = ""
    term: str = ""
    holds: tuple[str, ...] = ()
    initial: bool = False
    accepting: bool = False
    unexplored: bool = False
    note: str = ""

    def lines(self) -> list[tuple[Part, str]]:
        """What is written in the node. Short terms get narrow boxes, so that many fit in a row."""
        parts: list[tuple[Part, str, int]] = [
            ("name", self.name, 60),
            ("label", self.label, 28 if len(self.label) <= 80 else 56),
            ("holds", ", ".join(self.holds), 40),
            ("note", self.note, 60),
        ]
        return [(part, line) for part, text, width in parts for line in fitted(text, width)]


class DiagramEdge(NamedTuple):
    """An edge between indices of nodes. `action` is the rule's label. A `gap` is many steps."""

    source: int
    target: int
    label: str = ""
    action: str = ""
    mark: Mark = ""
    gap: bool = False


class DiagramStep(NamedTuple):
    """A row of the evidence, at the indices of its node and of the edge that leads there."""

    row: Row
    node: int
    edge: int | None = None
    heading: str = ""


class Diagram(NamedTuple):
    """If it was cut down to fit, `extent` says what is left, as in "23 of 243 states"."""

    title: str
    nodes: Sequence[DiagramNode]
    edges: Sequence[DiagramEdge]
    propositions: Sequence[str] = ()
    steps: Sequence[DiagramStep] = ()
    notes: Sequence[str] = ()
    sideways: bool = False
    extent: str = ""
    left: str = ""  # which states those are
    trace: TraceView | None = None  # if the `steps` are its rows, one for one

    def cut_to(self, extent: str, about: str) -> Diagram:
        """The diagram with a last note that says what is left of the graph."""
        note = f"Only {extent} are shown: {about}."
        return self._replace(extent=extent, left=about, notes=[*self.notes, note])

    def warnings(self) -> tuple[Message, ...]:
        """The warning that a command gives when it writes a diagram that was cut."""
        return (Message(f"the picture has only {self.extent}: {self.left}"),) if self.extent else ()

    def caption(self) -> list[str]:
        return [note.replace("`", "") for note in self.notes]

    def node_marks(self) -> list[Mark]:
        marks: list[Mark] = [""] * len(self.nodes)
        for step in self.steps:
            marks[step.node] = "path"
        for mark in "path", "loop":
            for edge in self.edges:
                if edge.mark == mark:
                    marks[edge.source] = marks[edge.target] = edge.mark
        return marks


def fitted(text: str, width: int = 60) -> list[str]:
    """The lines of a label in a drawing."""
    written = printable(text).replace("\t", "\\t").split("\n")[:LABEL_LINES]
    lines = (plain(part) for line in written for part in wrap([("", line)], width, LABEL_LINES))
    return [line for line in lines if line.strip()]
