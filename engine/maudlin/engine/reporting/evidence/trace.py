"""Evidence as plain data about terms and rules, which any interface can lay out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from maudlin.engine.base.layout import cut
from maudlin.engine.base.results import Line, plain
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.spans import Message

MOST_PLACES = 50


class Change(NamedTuple):
    """A subterm that a step replaces. One side is empty where elements only come or only go.

    `owner` is the object that it belongs to; `left` and `right` are the text around it.
    """

    before: str
    after: str
    owner: str = ""
    left: str = ""
    right: str = ""

    def line(self) -> Line:
        """Without the owner."""
        core: Line = [("removed", self.before), ("faint", " → "), ("added", self.after)]
        if not self.before or not self.after:
            core = [("added", f"+ {self.after}") if self.after else ("removed", f"- {self.before}")]
        if self.right or self.left.rstrip()[-1:] not in ("", ":"):
            core = [("faint", "‹"), *core, ("faint", "›")]
        return [("", self.left), *core, ("", self.right)]

    def __str__(self) -> str:
        return f"{self.owner}  {plain(self.line())}".lstrip()


class Row(NamedTuple):
    """A state, and the step that leads to it from the state numbered `source`.

    `number` is what the user sees and `goto` takes; `state` is its id in the state space. `values`
    are those of the trace's propositions, or None where one has none.
    """

    number: int
    state: int
    text: str
    values: tuple[bool | None, ...] = ()
    source: int | None = None
    rule: Rule | None = None
    bindings: tuple[tuple[str, str], ...] = ()
    changes: tuple[Change, ...] = ()
    continuation: str | None = None
    state_label: str | None = None
    edge_label: str | None = None


class Fold(NamedTuple):
    """The steps to the states numbered `first` to `last`, which are left out."""

    first: int
    last: int
    rules: tuple[tuple[str, int], ...] = ()  # how often each fires, if that was counted


class Segment(NamedTuple):
    """One path, region or claim. It shows that `formula` holds, or fails, in its first state.

    If it has a `loop`, its last row returns to the state of that number.
    """

    kind: Literal["path", "region", "claim", "choices"]
    rows: tuple[Row | Fold, ...]
    formula: str = ""  # empty if it goes without saying
    holds: bool = False
    depth: int = 0
    loop: int | None = None
    notes: tuple[str, ...] = ()  # sentences that follow it, with code in backquotes
    key_state: Row | None = None  # the state that is worth seeing whole


class TraceView(NamedTuple):
    """`full` asks for whole states, and for nothing to be cut."""

    propositions: tuple[str, ...]
    segments: tuple[Segment, ...]
    full: bool = False

    def rows(self) -> Iterator[Row]:
        return (row for segment in self.segments for row in segment.rows if isinstance(row, Row))

    def places(self) -> list[Message]:
        """The rules in the source, in the order in which they fire."""
        places = []
        for row in self.rows():
            if row.rule is not None and row.rule.span is not None:
                what = cut("; ".join(map(str, row.changes)), 120)
                step = f"{row.source} → {row.number}  {name_of(row.rule)}  {what}"
                places.append(Message(step.rstrip(), row.rule.span))
            if len(places) == MOST_PLACES:
                break
        return places


class Transcript(NamedTuple):
    """Evidence with nothing left out. `rules[i]` leaves `states[i]`.

    A region has `moves` instead: a source, a label and a target, as indices in `states`.
    """

    formula: str
    holds: bool
    states: Sequence[str]
    rules: Sequence[str | None] = ()
    loop: int | None = None
    parts: tuple[tuple[int, Transcript], ...] = ()
    moves: Sequence[tuple[int, str | None, int]] | None = None
    labels: Sequence[str] = ()  # what `--slabel` makes of the states
    continuations: Sequence[str | None] = ()

    def facts(self) -> dict[str, object]:
        steps = [
            {"state": state, "rule": rule}
            for state, rule in zip(self.states, [*self.rules, None], strict=False)
        ]
        for key, texts in ("label", self.labels), ("strategy", self.continuations):
            for step, text in zip(steps, texts, strict=False):
                step[key] = text
        loop = len(steps) if self.loop is None else self.loop
        facts: dict[str, object] = {"prefix": steps[:loop], "cycle": steps[loop:]}
        if self.formula:
            facts |= {"formula": self.formula, "holds": self.holds}
        if self.parts:
            facts["parts"] = [{"position": at, **part.facts()} for at, part in self.parts]
        if self.moves is not None:
            moves = [dict(zip(("source", "rule", "target"), m, strict=True)) for m in self.moves]
            facts["region"] = {"states": list(self.states), "moves": moves}
        return facts


def name_of(rule: Rule) -> str:
    if rule.finished:
        return "(finish)"
    if rule.label is None:
        return f"(line {rule.span.start.line})" if rule.span else "(unlabelled)"
    return f"opaque({rule.label})" if rule.opaque else rule.label
