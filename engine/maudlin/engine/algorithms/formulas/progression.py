"""Formula progression: what remains to be shown of a path formula after each state of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache

from maudlin.engine.algorithms.formulas.expansion import expansion, implies, strongest
from maudlin.engine.algorithms.formulas.paths import Now, Path
from maudlin.grammar.formulas import Formula

# What remains to be shown, as a disjunction of conjunctions.
Residue = frozenset[frozenset[Path]]
ACCEPTED: Residue = frozenset([frozenset()])
REJECTED: Residue = frozenset()
# The truth of state formulas in the state being read.
Letter = Callable[[Formula], bool]


def residue_of(*obligations: Path) -> Residue:
    """The residue that asks for all of these formulas."""
    return frozenset([frozenset(obligations)])


def progress(residue: Residue, letter: Letter) -> Residue:
    """What remains to be shown from the next state on, given what holds in this one."""

    @cache
    def rest(path: Path) -> Residue:
        if isinstance(path, Now):
            return ACCEPTED if letter(path.formula) else REJECTED
        return _any(_all([*map(rest, now), residue_of(*later)]) for now, later in expansion(path))

    return _any(_all(map(rest, obligations)) for obligations in residue)


def _any(residues: Iterable[Residue]) -> Residue:
    """The disjunction, without the conjunctions that imply another."""
    options = {obligations for residue in residues for obligations in residue}
    return frozenset(
        option
        for option in options
        if not any(other is not option and _entails(option, other) for other in options)
    )


def _all(residues: Iterable[Residue]) -> Residue:
    joint = ACCEPTED
    for residue in residues:
        joint = _any(residue_of(*strongest(a | b)) for a in joint for b in residue)
    return joint


def _entails(obligations: frozenset[Path], others: frozenset[Path]) -> bool:
    return all(any(implies(one, other) for one in obligations) for other in others)
