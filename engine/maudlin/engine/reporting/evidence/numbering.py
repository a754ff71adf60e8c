"""Numbers the states of nested evidence for the user, and finds the path to a numbered state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from maudlin.engine.checking.temporal.evidence.kinds import (
    STUTTER,
    Evidence,
    Region,
    Trace,
)
from maudlin.engine.reporting.evidence.steps import is_idle
from maudlin.engine.statespace.space import StateSpace


class Section(NamedTuple):
    """One piece of evidence. It starts in the state at `position` of its `parent`.

    That state has the number `start`. Its other states are numbered from `base` + 1 to `base` +
    `length`, which leaves out those of a trace that only repeat its end.
    """

    evidence: Evidence
    start: int
    base: int
    length: int
    parent: Section | None = None
    position: int = 0

    @property
    def depth(self) -> int:
        return 0 if self.parent is None else self.parent.depth + 1

    def number(self, position: int) -> int:
        position = min(position, self.length)
        return self.base + position if position else self.start


class Visit(NamedTuple):
    """A move of a region. `source` and `target` count states in the order of their first visit."""

    source: int
    target: int
    move: int


def sections(evidence: Evidence, space: StateSpace, start: int = 0) -> list[Section]:
    """The pieces of the evidence in reading order. No two states get the same number."""
    found: list[Section] = []

    def add(evidence: Evidence, parent: Section | None, position: int) -> None:
        length = 0
        if isinstance(evidence, Region):
            evidence = _as_trace(evidence) or evidence
            length = len(evidence.states) - 1
        if isinstance(evidence, Trace):
            length = _active_length(evidence, space)
        base = found[-1].base + found[-1].length if found else start
        first = start if parent is None else parent.number(position)
        found.append(section := Section(evidence, first, base, length, parent, position))
        for part in evidence.parts if isinstance(evidence, Trace) else ():
            add(part.evidence, section, part.position)

    add(evidence, None, 0)
    return found


def _active_length(trace: Trace, space: StateSpace) -> int:
    """How many steps come before those that only repeat the end."""
    steps = len(trace.choices)
    while steps and trace.choices[steps - 1] == STUTTER:
        steps -= 1
    while steps and is_idle(space, trace.states[steps - 1], trace.choices[steps - 1]):
        steps -= 1
    at_rest = trace.loop is None or steps <= trace.loop
    return steps if at_rest else len(trace.states) - 1


def _as_trace(region: Region) -> Trace | None:
    """The region as a path or a lasso, or None if it branches."""
    if len(region.sources) > len(region.states):
        return None
    sources = np.asarray(region.sources, dtype=np.int32)
    leaving = np.full(np.max(region.states) + 1, -1)
    leaving[sources] = np.arange(len(sources))
    if np.count_nonzero(leaving >= 0) < len(sources):
        return None
    # Each state has at most one move, so the path takes all the moves in turn.
    states, choices, moves = [region.states[0]], [], leaving.data
    for _ in range(len(sources)):
        choices.append(region.choices[move := moves[states[-1]]])
        states.append(region.targets[move])
    loop = states.index(states.pop()) if len(states) > len(region.states) else None
    return Trace(region.formula, region.holds, states, choices, loop)


def visits(region: Region) -> Iterator[Visit]:
    """The moves, breadth first."""
    sources = np.asarray(region.sources)
    order = np.argsort(sources, kind="stable")
    ends = np.cumsum(np.bincount(sources.astype(np.int64), minlength=np.max(region.states) + 1))
    states = [region.states[0]]
    numbers = {states[0]: 0}
    for source, state in enumerate(states):
        for move in order[ends[state - 1] if state else 0 : ends[state]].tolist():
            target = numbers.setdefault(region.targets[move], len(states))
            if target == len(states):
                states.append(region.targets[move])
            yield Visit(source, target, move)


def route_to(outline: Sequence[Section], number: int) -> tuple[list[int], list[int]]:
    """The states and choices from the start of the trace to the state that has this number."""
    section = next(one for one in outline if number <= one.base + one.length)
    return _route(section, number - section.base)


def _route(section: Section, position: int) -> tuple[list[int], list[int]]:
    evidence, position = section.evidence, min(position, section.length)
    if isinstance(evidence, Trace):
        states, choices = list(evidence.states[: position + 1]), list(evidence.choices[:position])
    elif isinstance(evidence, Region):
        states, choices = _route_in_region(evidence, position)
    else:
        states, choices = [evidence.state], []
    if section.parent is None:
        return states, choices
    earlier, taken = _route(section.parent, section.position)
    return earlier + states[1:], taken + choices


def _route_in_region(region: Region, position: int) -> tuple[list[int], list[int]]:
    arrivals: dict[int, Visit] = {}
    for visit in islice(visits(region), None if position else 0):
        arrivals.setdefault(visit.target, visit)
        if visit.target == position:
            break
    moves = []
    while position:
        moves.append(arrivals[position].move)
        position = arrivals[position].source
    moves.reverse()
    states = [region.states[0], *(region.targets[move] for move in moves)]
    return states, [region.choices[move] for move in moves]
