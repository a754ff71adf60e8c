"""Turns a checker's evidence, which is about state numbers, into a story.

Only what will be shown is described, so a long trace costs no more than a short one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np

from maudlin.engine.base.results import count
from maudlin.engine.checking.temporal.evidence.kinds import Claim, Evidence, Region, Trace, rule_of
from maudlin.engine.reporting.evidence.outline import Section, is_idle, sections, visits
from maudlin.engine.reporting.evidence.rows import Manner, Teller
from maudlin.engine.reporting.evidence.story import Chapter, Fold, Row, Story, name_of
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.printing import show
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

# A trace of more steps than this is folded, down to so many at each end and where the loop starts.
UNFOLDED, AT_ENDS, AT_LOOP = 30, 6, 3
NESTED_UNFOLDED, NESTED_AT_ENDS = 10, 3
# It also keeps the first and last few steps that change a proposition, if it is not too long.
TURNS, LONGEST_SCANNED = 3, 100_000
LONGEST_COUNTED = 2000
REGION_STEPS = 10
# Not even `--full` tells more steps of one trace.
MOST_ROWS = 100_000


def narrate(
    evidence: Evidence,
    space: StateSpace,
    atoms: Sequence[Formula],
    manner: Manner = Manner(),  # noqa: B008
    asked: Formula | None = None,
    start: int = 0,
) -> Story:
    """`atoms` become the columns, the formula `asked` goes without saying, and the first state is
    numbered `start`.
    """
    teller = Teller(space, atoms, manner)
    chapters = []
    for section in sections(evidence, space, start):
        chapter, formula = _chapter(teller, section), section.evidence.formula
        evident = asked is None or formula in (asked, f.ForAll(asked))
        if section.depth or not evident:
            chapter = chapter._replace(formula=show(formula), holds=section.evidence.holds)
        chapters.append(chapter._replace(depth=section.depth))
    return Story(tuple(map(show, teller.atoms)), tuple(chapters), manner.full)


def _chapter(teller: Teller, section: Section) -> Chapter:
    match evidence := section.evidence:
        case Trace():
            return _path(teller, section, evidence)
        case Region():
            return _region(teller, section, evidence)
        case Claim(formula, holds, state):
            if not section.depth:
                note = f"It {'holds' if holds else 'fails'} in this initial state."
            elif isinstance(formula, f.ForAll | f.Exists) and holds == isinstance(
                formula, f.ForAll
            ):
                which = "every" if holds else "no"
                note = f"{which} run from there satisfies `{show(formula.operand)}`"
            else:
                note = "the run that shows it is too long to find"
            return Chapter("claim", (teller.state(section.start, state),), notes=(note,))


def _path(teller: Teller, section: Section, trace: Trace) -> Chapter:
    length, number = section.length, section.number
    loop = trace.loop if trace.loop is not None and _goes_round(teller.space, trace) else None
    rows: list[Row | Fold] = [teller.state(section.start, trace.states[0])]
    for previous, position in pairwise([*_shown(teller, section, trace, loop), length + 1]):
        if position > previous + 1:
            counted = _rules_fired(teller.space, trace, range(previous, position - 1))
            rows.append(Fold(number(previous + 1), number(position - 1), counted))
        if position <= length or loop is not None:
            arrival = number(position if position <= length else loop or 0)
            step = trace.states[position - 1], trace.choices[position - 1]
            rows.append(teller.step(number(position - 1), arrival, *step))
    notes = []
    if loop is not None:
        steps = length + 1 - loop
        circle = f"The loop of {count(steps, 'step')} returns to state {number(loop):,}"
        notes.append(f"{circle} and repeats for ever.")
    elif (rest := teller.rest(number(length), trace.states[length])) is not None:
        notes.append(rest)
    elif length < len(trace.choices):
        notes.append(f"The strategy finishes in state {number(length):,}.")
    if trace.shortest and length > 1:
        notes.append("No shorter run shows it.")
    if trace.omitted:
        notes.append(f"The evidence for {count(trace.omitted, 'more case')} is left out.")
    key = length if loop is None else loop
    return Chapter(
        "path",
        tuple(rows),
        loop=None if loop is None else number(loop),
        notes=tuple(notes),
        landmark=teller.state(number(key), trace.states[key]) if key else None,
    )


def _goes_round(space: StateSpace, trace: Trace) -> bool:
    """Whether the lasso's cycle does more than repeat a deadlock or the end of a strategy."""
    assert trace.loop is not None
    steps = zip(trace.states[trace.loop :], trace.choices[trace.loop :], strict=True)
    return not all(is_idle(space, *step) for step in steps)


def _shown(teller: Teller, section: Section, trace: Trace, loop: int | None) -> list[int]:
    """The positions that get a row, in order."""
    manner, length = teller.manner, section.length
    unfolded, ends = (NESTED_UNFOLDED, NESTED_AT_ENDS) if section.depth else (UNFOLDED, AT_ENDS)
    kept = {0, loop or 0}
    if (window := manner.window) is not None:
        first = max(0, window.start - section.base)
        kept.update(range(first, min(window.stop - section.base, first + MOST_ROWS)))
        return sorted(position for position in kept if position <= length)
    if manner.full or manner.unfolded:
        unfolded, ends = MOST_ROWS, MOST_ROWS // 2
    if length <= unfolded:
        return list(range(length + 1))
    kept.update(range(ends + 1), range(length + 1 - ends, length + 1))
    kept.update(range(loop - 1, loop + AT_LOOP + 1) if loop else ())
    kept.update(part.position for part in trace.parts)
    kept.update(_turns(teller, trace))
    kept.update([position + 1 for position in kept if position + 2 in kept])
    return sorted(position for position in kept if position <= length)


def _turns(teller: Teller, trace: Trace) -> list[int]:
    """Some of the positions at which a proposition changes its value."""
    if len(trace.states) > LONGEST_SCANNED:
        return []
    states, turning = np.array(trace.states, dtype=np.int32), np.zeros(len(trace.states) - 1, bool)
    for atom in teller.atoms:
        if isinstance(atom, f.Proposition):
            with suppress(MaudlinError):
                turning |= np.diff(teller.space.holds(atom, states))
    turns: list[int] = (np.flatnonzero(turning) + 1).tolist()
    return turns[:TURNS] + turns[-TURNS:]


def _rules_fired(space: StateSpace, trace: Trace, steps: range) -> tuple[tuple[str, int], ...]:
    if len(steps) > LONGEST_COUNTED:
        return ()
    rules = (rule_of(space, trace.states[step], trace.choices[step]) for step in steps)
    names = (name_of(space.explorer.rules[rule]) for rule in rules if rule is not None)
    return tuple(Counter(names).most_common())


def _region(teller: Teller, section: Section, region: Region) -> Chapter:
    manner, number = teller.manner, section.number
    chosen = visits(region)
    if (window := manner.window) is not None:
        chosen = (visit for visit in chosen if number(visit.source) in window)
    steps = [
        teller.step(number(source), number(target), region.sources[move], region.choices[move])
        for source, target, move in islice(
            chosen, MOST_ROWS if manner.full or manner.unfolded or window else REGION_STEPS
        )
    ]
    rows = teller.state(section.start, region.states[0]), *steps
    size = f"{count(len(region.states), 'state')} and {count(len(region.sources), 'step')}"
    notes = [f"These {size} show it, whatever the rest of the model does."]
    if len(steps) < len(region.sources):
        every = f"show trace {section.start}..{number(section.length)}"
        notes = [f"It takes {size} to show it; `{every}` lists them."]
    notes += islice(_ends(teller, rows), 3)
    return Chapter("region", rows, notes=tuple(notes))


def _ends(teller: Teller, rows: Sequence[Row]) -> Iterator[str]:
    states = {row.number: row.state for row in rows}
    return filter(None, (teller.rest(*numbered) for numbered in states.items()))
