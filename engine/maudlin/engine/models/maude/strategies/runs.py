"""Random runs of a strategy, without a graph."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import maude
from maude import _maude

from maudlin.engine.base.budget import Budget
from maudlin.engine.models.maude.loading import diagnostics as complaints
from maudlin.engine.models.maude.runtime import Term, capture_warnings
from maudlin.engine.models.maude.strategies.distributions import RandomSource
from maudlin.engine.models.maude.strategies.interpreter.frames import DONE, Frame
from maudlin.engine.models.maude.strategies.interpreter.garbage import Collector
from maudlin.engine.models.maude.strategies.interpreter.machine import Machine
from maudlin.engine.models.maude.strategies.interpreter.terms import Subject
from maudlin.engine.models.maude.strategies.program import Program
from maudlin.engine.statespace.control import Control
from maudlin.grammar.spans import MaudlinError, Text

if TYPE_CHECKING:
    from maudlin.engine.models.maude.model import MaudeModel

# The interpreter's tables are emptied when they hold this many terms and frames.
KEPT = 50_000
_PLAIN_NUMBER = re.compile(r"\d+(\.\d+(e[+-]?\d+)?)?")


class Position(NamedTuple):
    """Where a run stands. `rule`, an index in `Runner.rules`, led there; None at the start."""

    subject: Subject
    frame: Frame
    rule: int | None = None

    @property
    def term(self) -> Term:
        return self.subject.term

    @property
    def continuation(self) -> str | None:
        return None if self.frame is DONE else self.frame.describe_all()


class Runner:
    """Takes one rewrite at a time, as `strategy-fast` does, in bounded memory.

    The weights are those of the Markov model, as long as the strategy does not fail after a
    rewrite: a branch that fails before one is drawn again. Free choices are uniform. A run depends
    only on its random source.
    """

    def __init__(self, model: MaudeModel, strategy: Text, control: Control = Control()) -> None:  # noqa: B008
        self._program = Program.of(model, strategy, control.opaque)
        self._machine = Machine(self._program, control.full_matchrew)
        self.rules = self._program.rules
        self.budget = Budget()

    def start(self, term: Term) -> Position:
        """The strategy, about to run on a reduced term."""
        return Position(self._machine.terms.intern(term), self._machine.start())

    def forget(self) -> None:
        """Drops the rewrites that it remembers."""
        self._machine.forget()

    def advance(self, position: Position, source: RandomSource) -> Position | None:
        """The position after a random rewrite, or None if the strategy finishes instead.

        `source` is a `random.Random`. Raises a located `MaudlinError` if the strategy fails.
        """
        machine, searches = self._machine, self._machine.searches
        if machine.footprint > KEPT:
            machine.forget()
        searches.random, searches.budget = source, self.budget
        try:
            path = searches.wander(position.subject, position.frame, DONE, committing=True)
        except RecursionError:
            raise machine.too_deep() from None
        if path is None:
            if position.rule is None:
                raise self._program.no_execution()
            raise self._program.error(
                f"the strategy fails in the state {self._program.model.brief(position.term)}, and "
                "a run cannot take back its steps; `--assign strategy` avoids branches that fail"
            )
        moves, frame = path
        return Position(moves[0][1], frame, moves[0][0]) if moves else None


class Stepper:
    """Takes a whole run of the strategy as one step, as `step` does. Maude does the work.

    Maude does not draw again when a branch fails, and resolves free choices in a fixed order.
    Unless `ordered`, such a choice is an error.
    """

    def __init__(self, model: MaudeModel, strategy: Text, ordered: bool = True) -> None:
        self._program, self._ordered = Program.of(model, strategy), ordered
        self._collector = Collector(model.module)
        # If not, a term on which the strategy fails once is a deadlock.
        self.random = self._program.analysis.weighted
        # For a number that it cannot use, Maude only warns, and lets the branch fail.
        self._listens = not all(
            _PLAIN_NUMBER.fullmatch(str(number.term))
            for node in self._program.nodes
            for number in node.numbers()
        )

    @staticmethod
    def seed(seed: int) -> None:
        """Makes the steps that follow repeatable. The seed has up to 32 bits."""
        maude.setRandomSeed(seed)

    def step(self, term: Term) -> Term | None:
        """The first solution, or None if the strategy has failed this time."""
        if not self._listens:
            return self.solve(term)
        solution, warnings = capture_warnings(self.solve, term)
        if warnings:
            reason = complaints.on_one_line(complaints.without_place(warnings[0])).rstrip(" .")
            raise self._program.error(
                f"in the state {self._program.model.brief(term)}, {reason}; under `step`, "
                "a weight must be a natural number or a float"
            )
        return solution

    def solve(self, term: Term) -> Term | None:
        """As `step`, for a caller that overhears Maude's warnings itself."""
        self._collector.tick(term)
        search = _maude.Term_srewrite(term, self._program.expression, True)
        solution = search and _maude.StrategicSearch___next(search)
        if not self._ordered and solution and _maude.StrategicSearch___next(search):
            raise self.free_choice(term)
        return solution

    def free_choice(self, term: Term) -> MaudlinError:
        return self._program.error(
            f"the strategy leaves a choice free in {self._program.model.brief(term)}; weigh it with"
            " `choice`, or ask for `--assign strategy-fast` to make it at random or for"
            " `--assign step` to take Maude's first solution"
        )
