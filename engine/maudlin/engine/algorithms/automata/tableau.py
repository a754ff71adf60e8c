"""The tableau construction, which builds an automaton for a path formula on demand."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from maudlin.engine.algorithms.automata.automaton import Automaton, Transition
from maudlin.engine.algorithms.formulas.expansion import expansion, in_last_state, strongest
from maudlin.engine.algorithms.formulas.paths import (
    FALSE,
    TRUE,
    Now,
    Path,
    PathUntil,
    conjunction,
    subpaths,
)
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

MOST_TRANSITIONS = 30_000


class _Branch(NamedTuple):
    """A way to meet some obligations: what must hold now, and from the next state on."""

    guards: tuple[Formula, ...] = ()
    later: tuple[Path, ...] = ()
    postponed: int = 0


class Tableau:
    """The tableau of Gerth, Peled, Vardi and Wolper, whose states are sets of obligations.

    It is not minimised, but needs no library, counts steps lazily and can read finite traces.
    With a `width`, only that many transitions of each state are kept.
    """

    INITIAL, SINK = 1, 0

    def __init__(self, path: Path, width: int | None = None) -> None:
        endless = (p for p in subpaths(path) if isinstance(p, PathUntil) and p.limit is None)
        self._bits: dict[Path, int] = {p: 1 << i for i, p in enumerate(dict.fromkeys(endless))}
        self.sets = len(self._bits)
        self._width = width
        self._obligations: list[tuple[Path, ...]] = [(), (path,)]
        self._numbers = {frozenset(paths): n for n, paths in enumerate(self._obligations)}
        self._transitions: dict[int, list[Transition]] = {}

    def transitions(self, state: int) -> list[Transition]:
        """Those that fulfil an eventuality come before those that put it off."""
        if state not in self._transitions:
            branches = islice(self._branches(self._obligations[state]), self._width)
            self._transitions[state] = list(dict.fromkeys(map(self._transition, branches)))
        return self._transitions[state]

    def at_end(self, state: int) -> Formula:
        """What must hold in the last state of a finite trace, when the tableau reads it there."""
        return conjunction([in_last_state(path) for path in self._obligations[state]])

    def automaton(self) -> Automaton:
        rows: list[list[Transition]] = []
        count = 0
        while len(rows) < len(self._obligations):
            rows.append(self.transitions(len(rows)))
            count += len(rows[-1])
            if count > MOST_TRANSITIONS:
                raise MaudlinError(
                    "the automaton for these step bounds is too large; lower them, or put `A` or "
                    "`E` right before each bounded operator"
                )
        return Automaton(rows, self.INITIAL, self.sets, self.SINK)

    def _transition(self, branch: _Branch) -> Transition:
        later = strongest(branch.later)
        target = self._numbers.setdefault(frozenset(later), len(self._obligations))
        if target == len(self._obligations):
            self._obligations.append(later)
        marks = ((1 << self.sets) - 1) & ~branch.postponed
        return Transition(conjunction(branch.guards), target, marks)

    def _branches(self, obligations: tuple[Path, ...]) -> Iterator[_Branch]:
        pending = [(obligations, frozenset[Path](), _Branch())]
        while pending:
            remaining, met, branch = pending.pop()
            if not remaining:
                yield branch
            elif (path := remaining[0]) in met or path == TRUE:
                pending.append((remaining[1:], met, branch))
            elif isinstance(path, Now):
                if path != FALSE:
                    guarded = branch._replace(guards=(*branch.guards, path.formula))
                    pending.append((remaining[1:], met | {path}, guarded))
            else:
                for now, later in reversed(expansion(path)):
                    postponed = branch.postponed | (self._bits.get(path, 0) if later else 0)
                    chosen = _Branch(branch.guards, branch.later + later, postponed)
                    pending.append((now + remaining[1:], met | {path}, chosen))
