"""Deterministic parity automata for path formulas, built as far as a model's runs lead them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from maudlin.engine.algorithms.automata.translation import Translation
from maudlin.engine.algorithms.formulas.paths import (
    After,
    Both,
    Either,
    Now,
    Path,
    PathRelease,
    PathUntil,
    subpaths,
)
from maudlin.grammar import formulas as f

# What remains to be shown: one of some sets of obligations.
Residue = frozenset[frozenset[Path]]
ACCEPTED: Residue = frozenset([frozenset()])
REJECTED: Residue = frozenset()
# The truth of state formulas in the state being read.
Letter = Callable[[f.Formula], bool]


class Monitor(NamedTuple):
    """A run is accepted if the highest colour that it sees again and again is even.

    The states `ACCEPTED` and `REJECTED` are final, whatever their colour.
    """

    initial: Hashable
    step: Callable[[Any, Letter], Hashable]
    colour: Callable[[Any], int]


def is_cosafe(path: Path) -> bool:
    """Whether every run that satisfies the formula shows so after some steps."""
    return not any(isinstance(part, PathRelease) and part.limit is None for part in subpaths(path))


def monitor_of(path: Path) -> Monitor:
    """By progression where finite prefixes decide the formula, since it counts steps lazily."""
    safe = not any(isinstance(part, PathUntil) and part.limit is None for part in subpaths(path))
    if safe or is_cosafe(path):
        return Monitor(later(path), progress, lambda _: 0 if safe else 1)
    return _translated(path)


def _translated(path: Path) -> Monitor:
    """Its states are Spot's, each with the colour of the transition that led there."""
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

    return Monitor((automaton.initial, 0), step, lambda state: state[1])


def progress(residue: Residue, letter: Letter) -> Residue:
    """What remains to be shown from the next state on, given what holds in this one."""

    @cache
    def rest(path: Path) -> Residue:
        if isinstance(path, Now):
            return ACCEPTED if letter(path.formula) else REJECTED
        if isinstance(path, After):
            following = path.right if path.steps == 1 else replace(path, steps=path.steps - 1)
            return _all([rest(path.left), later(following)])
        left, right = rest(path.left), rest(path.right)
        if isinstance(path, Both | Either):
            return (_all if isinstance(path, Both) else _any)([left, right])
        if path.limit == 0:
            return right
        again = later(path if path.limit is None else replace(path, limit=path.limit - 1))
        if isinstance(path, PathUntil):
            return _any([right, _all([left, again])])
        return _all([right, _any([left, again])])

    return _any(_all(map(rest, duties)) for duties in residue)


def later(path: Path) -> Residue:
    """The formula as the one obligation that is left."""
    return frozenset([frozenset([path])])


def _any(residues: Iterable[Residue]) -> Residue:
    """Drops each set of obligations that asks more than another."""
    options = {duties for residue in residues for duties in residue}
    return frozenset(
        duties
        for duties in options
        if not any(other is not duties and _meets(duties, other) for other in options)
    )


def _all(residues: Iterable[Residue]) -> Residue:
    joint = ACCEPTED
    for residue in residues:
        joint = _any([frozenset(_strongest(a | b) for a in joint for b in residue)])
    return joint


def _strongest(duties: frozenset[Path]) -> frozenset[Path]:
    return frozenset(a for a in duties if not any(b is not a and _implies(b, a) for b in duties))


def _meets(duties: frozenset[Path], others: frozenset[Path]) -> bool:
    return all(any(_implies(duty, other) for duty in duties) for other in others)


def _implies(one: Path, other: Path) -> bool:
    """Whether they are the same but for a limit that makes the first harder to meet."""
    match one, other:
        case (PathUntil(a, b, int(short)), PathUntil(c, d, int(long))) | (
            PathRelease(a, b, int(long)),
            PathRelease(c, d, int(short)),
        ):
            return short <= long and (a, b) == (c, d)
    return one == other
