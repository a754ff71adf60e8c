"""Turns evidence through merged states into a real execution of the strategy.

In `(a ; c) | (b ; d)`, if `a` and `b` reach the same term, the merged graph has a path `a`, `d`.
Its terms are those of an execution, but only `b`, `d` is one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Evidence, Part, Region, Trace
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.merging import Merged
from maudlin.engine.statespace.views.view import View

# For each member that a step may reach: the member that it left, and its choice.
Predecessors = dict[int, tuple[int, int]]


class _Execution(NamedTuple):
    states: Sequence[int]
    choices: Sequence[int]
    loop: int | None
    start: int | None = None  # the member that it leaves from, if that matters


def as_execution(evidence: Evidence, space: StateSpace) -> Evidence:
    """The same states, with rules that can follow one another. The space is merged by terms."""
    return _as_execution(evidence, space)[0]


def _as_execution(evidence: Evidence, space: StateSpace) -> tuple[Evidence, int | None]:
    """Also gives the member that it starts from. A path ends in the one its last part needs."""
    if isinstance(evidence, Region):
        return _region(evidence, space)
    if not isinstance(evidence, Trace):
        return evidence, None
    parts, end = [], None
    for position, part in evidence.parts:
        part, start = _as_execution(part, space)
        parts.append(Part(position, part))
        if position == len(evidence.choices) and start is not None:
            end = start
    run = _execution(space, _Execution(evidence.states, evidence.choices, evidence.loop), end)
    trace = evidence._replace(states=run.states, choices=run.choices, parts=tuple(parts))
    return trace, run.start


def _region(region: Region, space: StateSpace) -> tuple[Evidence, int | None]:
    """A region that never branches is shown as a run, so it must be an execution too."""
    moves = dict(zip(region.sources, zip(region.choices, region.targets, strict=True), strict=True))
    if len(moves) < len(region.sources):
        return region, None
    positions, choices, state = dict[int, int](), list[int](), region.states[0]
    while state not in positions and state in moves:
        positions[state] = len(choices)
        choice, state = moves[state]
        choices.append(choice)
    loop = positions.get(state)
    states = [*positions, state] if loop is None else [*positions]
    run = _execution(space, _Execution(states, choices, loop))
    if len(run.states) > len(states):
        return Trace(region.formula, region.holds, run.states, run.choices, loop), run.start
    choices = [run.choices[positions[source]] for source in region.sources]
    return region._replace(choices=choices), run.start


def _execution(space: StateSpace, run: _Execution, end: int | None = None) -> _Execution:
    """Chooses a member of each merged state. A cycle is repeated until its members repeat."""
    (states, choices, loop, _), (merged, origin) = run, _merged(space)
    if STUTTER in choices[-1:] or all(len(merged.members[origin[s]]) == 1 for s in states):
        return run

    def layers(start: Sequence[int], positions: range) -> list[Predecessors]:
        found: list[Predecessors] = []
        for at in positions:
            space.budget.tick()
            found.append({})
            for member, choice, reached in merged.steps_like(origin[states[at]], choices[at]):
                if member in (found[-2] if len(found) > 1 else start):
                    found[-1].setdefault(reached, (member, choice))
        return found

    def back(found: list[Predecessors], member: int) -> tuple[int, list[int]]:
        taken = []
        for layer in reversed(found):
            member, choice = layer[member]
            taken.append(choice)
        return member, taken[::-1]

    # Every member of a state is reached from some member of the state before it.
    lead = layers(merged.members[origin[states[0]]], range(len(choices) if loop is None else loop))
    if loop is None:
        start, taken = back(lead, merged.members[origin[states[-1]]][0] if end is None else end)
        return _Execution(states, taken, None, start)
    members = merged.members[origin[states[loop]]]
    cycle, member = layers(members, range(loop, len(states))), members[0]
    rounds: dict[int, list[int]] = {}  # by the member in which each ends, the last round first
    while member not in rounds:
        last = member
        member, rounds[last] = back(cycle, last)
    repeated = list(rounds.values())[list(rounds).index(member) :][::-1]
    start, taken = back(lead, member)
    taken += [choice for one in repeated for choice in one]
    return _Execution([*states[:loop], *list(states[loop:]) * len(repeated)], taken, loop, start)


def _merged(space: StateSpace) -> tuple[Merged, Sequence[int]]:
    """The merged view and each state's number there. A view of it has its edges, in its order."""
    explorer = space.explorer
    if isinstance(explorer, Merged):
        return explorer, range(space.size)
    assert isinstance(explorer, View) and isinstance(explorer.base.explorer, Merged)
    return explorer.base.explorer, explorer.origins
