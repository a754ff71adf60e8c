"""Runs under a strategy that are made step by step, without its state space."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from random import Random
from typing import Any, TypeVar

import maude

from maudlin.engine.base.budget import Budget
from maudlin.engine.checking.simulation.randomness import run_key
from maudlin.engine.checking.simulation.rewriting import TermWalker
from maudlin.engine.models.maude import chance
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term, capture_warnings
from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.analysis import runs
from maudlin.engine.models.maude.strategies.interpreter.frames import DONE, Frame
from maudlin.engine.models.maude.strategies.interpreter.machine import Machine
from maudlin.engine.models.maude.strategies.interpreter.searches import Outcome, Searches
from maudlin.engine.models.maude.strategies.interpreter.terms import Subject
from maudlin.engine.models.maude.strategies.markov import MarkovExplorer
from maudlin.engine.models.maude.strategies.program import Program
from maudlin.engine.models.maude.strategies.runs import Position, Runner, Stepper
from maudlin.engine.models.maude.terms import parsing as terms
from maudlin.engine.statespace.control import Control
from maudlin.grammar.spans import MaudlinError, Text

T = TypeVar("T")
# A run that is longer may be so because its weights are refused at every step.
QUICK_STEPS = 4096
# A look at all that the strategy may do in one step gives up after this many states.
MAX_LOOKAHEAD = 1000


class StrategyStepWalker(TermWalker):
    """`step` with a strategy: one whole run of it. Where it fails, the state stays.

    If not `ordered`, Maude's order may not settle a free choice.
    """

    def __init__(
        self, model: MaudeModel, initial: Text | None, seed: int, strategy: Text, ordered: bool
    ) -> None:
        super().__init__(model, initial, seed)
        self._program, self.stepper = Program.of(model, strategy), Stepper(model, strategy, ordered)
        # Maude copies the expression for each step, but not the definitions that it calls.
        copied = [self._program.root]
        for node in copied:
            copied += node.parts()
        chance.require_fresh_draws(self._program, set(self._program.nodes).difference(copied))
        if not _may_finish(self._program):
            raise self._program.error(
                "this strategy never finishes, so `step` cannot take all of it as one step;"
                f" use `--assign {'strategy' if self.stepper.random else 'uniform'}`"
            )
        self._quick_steps = 0
        # `one` hides from Maude's search the solutions that it passes over.
        self._picks = not ordered and any(isinstance(n, syntax.One) for n in self._program.nodes)
        self._never_changes = lru_cache(maxsize=1024)(self._finds_no_change)
        self._require_no_choice = lru_cache(maxsize=1024)(self._refuse_free_choices)

    def start(self, run: int) -> None:
        super().start(run)
        if self.chance.has_random:  # What the strategy can do in a state depends on the seed.
            self._never_changes.cache_clear()

    def watch(self, run: Callable[[], T]) -> T:
        """Listening for Maude's complaints at each step is slow, so that is left to a replay."""
        self._quick_steps = QUICK_STEPS
        try:
            result, complaints = capture_warnings(run)
            if not complaints:
                return result
        except MaudlinError:
            if self.steps >= QUICK_STEPS:
                raise
        self._quick_steps = 0
        return run()

    def _draw(self) -> Term | None:
        if self._picks:
            self._require_no_choice(self.term)
        if self.steps < self._quick_steps:
            return self.stepper.solve(self.term)
        return self.stepper.step(self.term)

    def _is_final(self, following: Term | None) -> bool:
        if following is not None and not following.equal(self.term):
            return False
        return not self.stepper.random or self._never_changes(self.term)

    def _finds_no_change(self, term: Term) -> bool:
        """Whether no draw lets the strategy end in another term."""
        program, machine = self._program, Machine(self._program)
        machine.searches = _SingleDraws(program)
        first = machine.terms.intern(term)
        pending = [(first, machine.start())]
        seen = set(pending)
        try:
            while pending and len(seen) <= MAX_LOOKAHEAD:
                for (rule, result, frame, _), _ in machine.moves(*pending.pop()):
                    if rule == program.finished:
                        if result is not first:
                            return False
                    elif (result, frame) not in seen:
                        seen.add((result, frame))
                        pending.append((result, frame))
        except MaudlinError:  # A continuous `sample` has no list of branches.
            return not any(_may_apply(rule, term) for rule in chance.applied_rules(program))
        return not pending

    def _refuse_free_choices(self, term: Term) -> None:
        explorer, state = MarkovExplorer(Machine(self._program), term), 0
        while state < min(explorer.size(), MAX_LOOKAHEAD):
            if len(explorer.choices(state)) > 1:
                raise self.stepper.free_choice(explorer.term(state))
            state += 1


class _SingleDraws(Searches):
    """Maude draws once, so a random condition may fail although one of its branches succeeds."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self._random = program.analysis.least(
            lambda node, known: bool(node.numbers()) or not known.isdisjoint(runs(node))
        )

    def attempt(self, subject: Subject, start: Frame, goal: Frame) -> Outcome:
        outcome, frame = super().attempt(subject, start, goal), start
        while frame not in (goal, DONE) and frame.node not in self._random:
            frame = frame.rest
        return outcome if frame in (goal, DONE) else outcome._replace(fails=True)


def _may_apply(rule: Any, term: Term) -> bool:
    """Whether the rule matches, under the tests that need no value from a strategy."""
    bound = set(terms.variables_of(rule.getLhs().copy()))
    tests = [
        test
        for test in rule.getCondition()
        if isinstance(test, maude.EqualityCondition)
        if all(
            bound.issuperset(terms.variables_of(x.copy())) for x in (test.getLhs(), test.getRhs())
        )
    ]
    return next(term.match(rule.getLhs().copy(), tests, maxDepth=maude.UNBOUNDED), None) is not None


class FastStrategyWalker(TermWalker):
    """`strategy-fast`: one rewrite under the strategy, never taken back."""

    def __init__(
        self, model: MaudeModel, initial: Text | None, seed: int,
        strategy: Text, control: Control, budget: Budget,
    ) -> None:  # fmt: skip
        super().__init__(model, initial, seed)
        self._runner = Runner(model, strategy, control)
        self._runner.budget = budget
        program = Program.of(model, strategy)
        chance.require_fresh_draws(program, program.nodes)
        self._source = Random()
        self.random_start = True  # A `choice` may finish the strategy before its first rewrite.

    def start(self, run: int) -> None:
        super().start(run)
        if self.chance.has_random:  # The rewrites that it remembers were made with another seed.
            self._runner.forget()
        self._source.seed(run_key(self.seed, run))
        self._position: Position | None = self._runner.start(self.term)

    def _draw(self) -> Term | None:
        if self._position is not None:
            self._position = self._runner.advance(self._position, self._source)
        return None if self._position is None else self._position.term

    def _is_final(self, following: Term | None) -> bool:
        return following is None


def _may_finish(program: Program) -> bool:
    """False only if every branch recurses for ever."""
    endless = set(program.nodes)

    def ends(node: syntax.Node) -> bool:
        match node:
            case syntax.Sequence() | syntax.Matchrew():
                return endless.isdisjoint(node.parts())
            case syntax.Conditional():
                return node.negative not in endless or endless.isdisjoint(node.parts()[:2])
            case syntax.Union() | syntax.Choice() | syntax.Call() | syntax.Sample():
                return not runs(node) or not endless.issuperset(runs(node))
        return True

    while ending := set(filter(ends, endless)):
        endless -= ending
    return program.root not in endless
