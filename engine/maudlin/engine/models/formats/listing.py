"""The states and transitions that a file lists, in any of the formats, and its errors."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from unicodedata import normalize

from maudlin.grammar.brackets import STRING
from maudlin.grammar.spans import Locator, Message, Span, Text
from maudlin.grammar.spelling import similar

# Reading stops at this many faults, and no more states without a successor are named.
MOST_PROBLEMS = 100
# Suggestions and completion draw on this many names.
OFFERED_NAMES = 10_000
# The action of the loop in which an exported strategy has ended.
FINISH = "(finish)"
_COMMENT = re.compile(r"(?:#|//)[^\n]*")


class Listing:
    """What a reader has found. States and actions count from 0 in the order of their first mention.

    A place is an offset in the text, or `None` to have `find` look for the name when it is needed.
    """

    def __init__(self, source: Text, marking: str) -> None:
        self.source = source
        self.marking = marking  # how the format marks an initial state
        self.states: dict[str, int] = {}
        self.initial: list[int] = []
        self.transitions = array("i")  # a source, an action and a target for each
        self.actions: dict[str, int] = {}  # the empty name is for transitions without one
        self.holders: dict[str, list[int]] = {}  # of each proposition
        self.names_hold = False  # whether a state's name is a proposition too
        self.has_probabilities = False  # whether the edges' labels show some, which are not read
        self.faults: list[Message] = []  # each of which makes the file unusable
        self.find: Callable[[str], int] = lambda name: 0
        self._labels: dict[int, tuple[str, ...]] = {}  # of the declared states
        self._state_places: list[int | None] = []
        self._action_places: dict[str, int | None] = {}
        self._proposition_places: dict[str, int | None] = {}

    def state(self, name: str, place: int | None) -> int:
        """The number of a state that is mentioned here."""
        number = self.states.get(name)
        if number is None:
            number = self.states[name] = len(self.states)
            self._state_places.append(place)
        return number

    def declare(self, name: str, place: int | None, labels: tuple[str, ...]) -> int:
        """`labels` are propositions that have been mentioned."""
        number = self.state(name, place)
        if number not in self._labels:
            self._labels[number], self._state_places[number] = labels, place
            for label in labels:
                self.holders[label].append(number)
        elif set(labels) != set(self._labels[number]):
            first = Message("it is first declared here", self.state_span(name))
            problem = f"`{name}` is declared twice, with different propositions"
            self.faults.append(Message(problem, self._span(name, place), related=(first,)))
        return number

    def proposition(self, name: str, place: int | None) -> None:
        if name not in self.holders:
            self.holders[name], self._proposition_places[name] = [], place

    def action(self, name: str, place: int | None) -> int:
        """The number of an action that is mentioned here."""
        self._action_places.setdefault(name, place)
        return self.actions.setdefault(name, len(self.actions))

    def fault(self, message: str, start: int, end: int) -> None:
        self.faults.append(Message(message, self._locator.span(start, end)))

    @property
    def has_too_many_faults(self) -> bool:
        return len(self.faults) >= MOST_PROBLEMS

    def finish(self) -> Listing:
        """Adds a fault for each undeclared state, and for each name that is not UTF-8."""
        if "\ufffd" in self.source.text:
            for names, span in (
                (self.states, self.state_span),
                (self.actions, self.action_span),
                (self.holders, self.proposition_span),
            ):
                for name in [name for name in names if "\ufffd" in name][:MOST_PROBLEMS]:
                    problem = f"`{name}` is not UTF-8, as the file must be"
                    self.faults.append(Message(problem, span(name)))
        if len(self._labels) < len(self.states) and not self.has_too_many_faults:
            states = list(self.states)
            declared = [states[number] for number in list(self._labels)[:OFFERED_NAMES]]
            missing = [name for name, number in self.states.items() if number not in self._labels]
            for n, name in enumerate(missing[:MOST_PROBLEMS]):
                near = similar(name, declared) if n < 3 else ()
                problem = f"the state `{name}` is not declared"
                self.faults.append(Message(problem, self.state_span(name), near))
        self.faults.sort(key=lambda fault: fault.span or ())
        return self

    def problems(self) -> list[Message]:
        """Everything that `validate` reports."""
        if self.has_too_many_faults or (self.faults and not self.states):
            return self.faults
        found = [*self.faults, *(() if self.initial else (self.no_initial_state(),))]
        found += [
            Message(f"the state `{name}` has no successor", self.state_span(name))
            for name in self.dead_ends[:MOST_PROBLEMS]
        ]
        return sorted(found, key=lambda problem: problem.span or ())

    def no_initial_state(self) -> Message:
        first = self.state_span(next(iter(self.states))) if self.states else self._span("", 0)
        return Message(f"no state is initial; {self.marking}", first)

    @cached_property
    def dead_ends(self) -> list[str]:
        """The declared states that no transition leaves."""
        stuck = self._labels.keys() - set(self.transitions[::3])
        return [name for name, number in self.states.items() if number in stuck] if stuck else []

    def state_span(self, name: str) -> Span:
        return self._span(name, self._state_places[self.states[name]])

    def action_span(self, name: str) -> Span:
        return self._span(name, self._action_places[name])

    def proposition_span(self, name: str) -> Span:
        if name not in self.holders:
            return self.state_span(name)
        return self._span(name, self._proposition_places[name])

    def _span(self, name: str, place: int | None) -> Span:
        start = self.find(name) if place is None else place
        return self._locator.span(start, start + len(name))

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self.source)


def without_comments(text: str) -> str:
    """Spaces take the place of what follows `#` or `//` on a line, so that offsets stay true."""
    if "#" not in text and "//" not in text:
        return text
    return _COMMENT.sub(lambda comment: " " * len(comment[0]), text)


def composed(text: Text) -> Text:
    """The text in Unicode's form NFC, in which a letter with an accent has one spelling."""
    return replace(text, text=normalize("NFC", text.text))


def squeezed(name: str) -> str:
    """The name without spaces around brackets and commas, except in its strings."""
    return re.sub(rf"({STRING})|\s*+([(),])\s*|\s+", lambda m: m[1] or m[2] or " ", name.strip())


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
