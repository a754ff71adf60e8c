"""Deterministic parity automata for path formulas, built on demand."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from maudlin.engine.algorithms.automata.translation import Translation
from maudlin.engine.algorithms.formulas.paths import (
    Path,
    PathRelease,
    PathUntil,
    subpaths,
)
from maudlin.engine.algorithms.formulas.progression import (
    ACCEPTED,
    REJECTED,
    Letter,
    progress,
    residue_of,
)


class ParityMonitor(NamedTuple):
    """An automaton that accepts a run if the highest colour seen infinitely often is even.

    The states `ACCEPTED` and `REJECTED` are final, whatever their colour.
    """

    initial: Hashable
    step: Callable[[Any, Letter], Hashable]
    colour: Callable[[Any], int]


def is_cosafe(path: Path) -> bool:
    """Whether every run that satisfies the formula has a finite prefix that proves it."""
    return not any(isinstance(part, PathRelease) and part.limit is None for part in subpaths(path))


def monitor_of(path: Path) -> ParityMonitor:
    """Safety and co-safety formulas use progression, which unfolds step bounds lazily."""
    safe = not any(isinstance(part, PathUntil) and part.limit is None for part in subpaths(path))
    if safe or is_cosafe(path):
        return ParityMonitor(residue_of(path), progress, lambda _: 0 if safe else 1)
    return _translated(path)


def _translated(path: Path) -> ParityMonitor:
    """Spot's automaton. A state is paired with the colour of the transition that led there."""
    translation = Translation(path)
    automaton = translation.plain(
        translation.translate("deterministic", "complete", "colored", "parity max even")
    )

    def step(state: tuple[int, int], letter: Letter) -> Hashable:
        taken = next(one for one in automaton.transitions[state[0]] if letter(one.guard))
        following = automaton.transitions[taken.target]
        if len(following) == 1 and following[0].target == taken.target:
            return ACCEPTED if following[0].marks.bit_length() % 2 else REJECTED
        return taken.target, taken.marks.bit_length() - 1

    return ParityMonitor((automaton.initial, 0), step, lambda state: state[1])
