"""The method `step` with a strategy."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

from maude import _maude

from maudlin.engine.models.maude.loading import diagnostics
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term, capture_warnings
from maudlin.engine.models.maude.simulation.lookahead import (
    free_choice_state,
    may_finish,
    never_changes,
)
from maudlin.engine.models.maude.simulation.random_calls import require_fresh_draws
from maudlin.engine.models.maude.simulation.term_walker import TermWalker
from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.interpreter.garbage import Collector
from maudlin.engine.models.maude.strategies.program import StrategyProgram
from maudlin.grammar.spans import MaudlinError, Text

T = TypeVar("T")
# Steps beyond these are checked one by one, as a weight that Maude refuses can make a run endless.
UNCHECKED_STEPS = 4096
_PLAIN_NUMBER = re.compile(r"\d+(\.\d+(e[+-]?\d+)?)?")


class StrategyStepWalker(TermWalker):
    """A step is a whole run of the strategy, which Maude makes. Where it fails, the state stays.

    Maude does not draw again when a branch fails. It settles a free choice by its own order,
    which is an error unless the walker is `ordered`.
    """

    def __init__(
        self, model: MaudeModel, initial: Text | None, seed: int, strategy: Text, ordered: bool
    ) -> None:
        super().__init__(model, initial, seed)
        self._program = program = StrategyProgram.of(model, strategy)
        # Maude copies the expression for each step, but not the definitions that it calls.
        copied = [program.root]
        for node in copied:
            copied += node.parts()
        require_fresh_draws(program, set(program.nodes).difference(copied))
        if not may_finish(program):
            raise program.error(
                "this strategy never finishes, so `step` cannot take all of it as one step;"
                f" use `--assign {'strategy' if program.analysis.weighted else 'uniform'}`"
            )
        self._ordered, self._collector = ordered, Collector(model.module)
        self._unchecked_steps = 0
        self.is_deterministic &= not program.analysis.weighted
        # For a number that it cannot use, Maude only warns, and lets the branch fail.
        numbers = (str(number.term) for node in program.nodes for number in node.numbers())
        self._may_warn = not all(map(_PLAIN_NUMBER.fullmatch, numbers))
        # `one` hides from Maude's search the solutions that it passes over.
        self._hides = not ordered and any(isinstance(node, syntax.One) for node in program.nodes)
        self._is_final = lru_cache(maxsize=1024)(partial(never_changes, program))
        self._hidden_choice = lru_cache(maxsize=1024)(partial(free_choice_state, program))

    def start(self, run: int) -> None:
        super().start(run)
        if self.random.has_generator:  # What the strategy can do in a state depends on the seed.
            self._is_final.cache_clear()

    def checked(self, run: Callable[[], T]) -> T:
        """Capturing Maude's warnings at each step is slow, so only a replay of a bad run does."""
        self._unchecked_steps = UNCHECKED_STEPS
        try:
            result, warnings = capture_warnings(run)
            if not warnings:
                return result
        except MaudlinError:
            if self.steps >= UNCHECKED_STEPS:
                raise
        self._unchecked_steps = 0
        return run()

    def _draw(self) -> Term | None:
        if self._hides and (state := self._hidden_choice(self.term)) is not None:
            raise self._free_choice(state)
        if self.steps < self._unchecked_steps or not self._may_warn:
            return self._first_solution()
        solution, warnings = capture_warnings(self._first_solution)
        if warnings:
            reason = diagnostics.on_one_line(diagnostics.without_place(warnings[0])).rstrip(" .")
            raise self._program.error(
                f"in the state {self.describe()}, {reason}; under `step`, "
                "a weight must be a natural number or a float"
            )
        return solution

    def _first_solution(self) -> Term | None:
        self._collector.tick(self.term)
        search = _maude.Term_srewrite(self.term, self._program.expression, True)
        solution = search and _maude.StrategicSearch___next(search)
        if not self._ordered and solution and _maude.StrategicSearch___next(search):
            raise self._free_choice(self.term)
        return solution

    def _free_choice(self, state: Term) -> MaudlinError:
        return self._program.error(
            f"the strategy leaves a choice free in {self.model.brief(state)}; weigh it with"
            " `choice`, or ask for `--assign strategy-fast` to make it at random or for"
            " `--assign step` to take Maude's first solution"
        )

    def _is_completed(self) -> bool | None:
        if self._draws_a_change():
            return False
        return not self._program.analysis.weighted or self._is_final(self.term)
