"""A trace as plain data about terms and rules, which any interface can lay out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from maudlin.engine.base.layout import cut
from maudlin.engine.base.results import Line, plain
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.spans import Message

MOST_PLACES = 50
# The lifeline of the steps in which no object takes part, and of the messages of the first state.
ENVIRONMENT = "(environment)"


class Change(NamedTuple):
    """A subterm that a step replaces. One side is empty where elements are only added or removed.

    `owner` is the object that it belongs to; `left` and `right` are the text around it.
    """

    before: str
    after: str
    owner: str = ""
    left: str = ""
    right: str = ""

    def line(self) -> Line:
        """The change as styled text, without its owner."""
        core: Line = [("removed", self.before), ("faint", " → "), ("added", self.after)]
        if not self.before or not self.after:
            core = [("added", f"+ {self.after}") if self.after else ("removed", f"- {self.before}")]
        if self.right or self.left.rstrip()[-1:] not in ("", ":"):
            core = [("faint", "‹"), *core, ("faint", "›")]
        return [("", self.left), *core, ("", self.right)]

    def __str__(self) -> str:
        return f"{self.owner}  {plain(self.line())}".lstrip()


class Envelope(NamedTuple):
    """One copy of a message. `sent` numbers the step that sent it, unless the run began with it."""

    serial: int
    text: str
    sender: str
    sent: int | None
    receiver: str = ""  # known once it is received


class Exchange(NamedTuple):
    """The names of the objects that take part in a step, and the messages that come and go."""

    objects: tuple[str, ...] = ()
    received: tuple[Envelope, ...] = ()
    sent: tuple[Envelope, ...] = ()
    created: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()

    @property
    def actors(self) -> tuple[str, ...]:
        """The lifelines on which the step happens."""
        return self.objects or (ENVIRONMENT,) * bool(self.received or self.sent)

    def ends_at(self, name: str) -> bool:
        """Whether the step deletes this object or, for the environment, loses messages."""
        return name in self.deleted or (name == ENVIRONMENT and not self.sent)


class Row(NamedTuple):
    """A state, and the step that leads to it from the state numbered `source`.

    `number` is what the user sees and `goto` takes; `state` is its id in the state space, and
    `origin` that of the source. `values` are those of the trace's propositions, or None where one
    has none.
    """

    number: int
    state: int
    text: str
    values: tuple[bool | None, ...] = ()
    source: int | None = None
    origin: int | None = None
    rule: Rule | None = None
    bindings: tuple[tuple[str, str], ...] = ()
    changes: tuple[Change, ...] = ()
    continuation: str | None = None
    state_label: str | None = None
    edge_label: str | None = None
    exchange: Exchange | None = None  # in a segment's first row, it has all the objects


class Fold(NamedTuple):
    """The steps to the states numbered `first` to `last`, which are left out."""

    first: int
    last: int
    rules: tuple[tuple[str, int], ...] = ()  # how often each fires, if that was counted
    listable: bool = True  # whether `show trace` can list them


class Segment(NamedTuple):
    """One path, region or claim. It shows that `formula` holds, or fails, in its first state.

    If it has a `loop`, its last row returns to the state of that number.
    """

    kind: Literal["path", "region", "claim", "choices"]
    rows: tuple[Row | Fold, ...]
    formula: str = ""  # empty for the formula that was checked
    holds: bool = False
    depth: int = 0
    loop: int | None = None
    notes: tuple[str, ...] = ()  # sentences that follow it, with code in backquotes
    key_state: Row | None = None  # shown whole: where the loop begins, or the path ends


class TraceView(NamedTuple):
    """Evidence as the user sees it. With `full`, states are shown whole and nothing is cut."""

    propositions: tuple[str, ...]
    segments: tuple[Segment, ...]
    full: bool = False
    chart: bool = False  # whether paths are laid out as message sequence charts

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


def rule_text(row: Row) -> str:
    if row.edge_label is not None:
        return row.edge_label
    # A plain transition system may have no actions, and then there is nothing to name.
    return "" if row.rule is None or row.rule == Rule(None) else name_of(row.rule)


def name_of(rule: Rule) -> str:
    if rule.finished:
        return "(finish)"
    if rule.label is None:
        return f"(line {rule.span.start.line})" if rule.span else "(unlabelled)"
    return f"opaque({rule.label})" if rule.opaque else rule.label
