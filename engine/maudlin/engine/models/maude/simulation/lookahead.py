"""What a whole run of a strategy may do from a state, which one random run does not show."""

from __future__ import annotations

from typing import Any

import maude

from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.simulation.random_calls import applied_rules
from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.analysis import runs
from maudlin.engine.models.maude.strategies.interpreter.interpreter import Interpreter
from maudlin.engine.models.maude.strategies.interpreter.machine import MachineFrame
from maudlin.engine.models.maude.strategies.interpreter.searches import Searches, SearchOutcome
from maudlin.engine.models.maude.strategies.interpreter.stack import DONE, Frame
from maudlin.engine.models.maude.strategies.interpreter.terms import Subject
from maudlin.engine.models.maude.strategies.markov import MarkovExplorer
from maudlin.engine.models.maude.strategies.program import StrategyProgram
from maudlin.engine.models.maude.terms.parsing import variables_of
from maudlin.grammar.spans import MaudlinError

# The searches here give up after this many states.
MAX_LOOKAHEAD = 1000


def never_changes(program: StrategyProgram, term: Term) -> bool:
    """Whether no draw lets the strategy end in another term."""
    machine = Interpreter(program)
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
        return not any(_may_apply(rule, term) for rule in applied_rules(program))
    return not pending


def free_choice_state(program: StrategyProgram, term: Term) -> Term | None:
    """A state on the way in which the strategy has a choice without weights."""
    explorer, state = MarkovExplorer(Interpreter(program), term), 0
    while state < min(explorer.size(), MAX_LOOKAHEAD):
        if len(explorer.choices(state)) > 1:
            return explorer.term(state)
        state += 1
    return None


def may_finish(program: StrategyProgram) -> bool:
    """False only if every branch recurses for ever."""
    endless = set(program.nodes)

    def ends(node: syntax.StrategyNode) -> bool:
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


class _SingleDraws(Searches):
    """Maude draws once, so a random condition may fail although one of its branches succeeds."""

    def __init__(self, program: StrategyProgram) -> None:
        super().__init__()
        self._random = program.analysis.least(
            lambda node, known: bool(node.numbers()) or not known.isdisjoint(runs(node))
        )

    def attempt(self, subject: Subject, start: Frame, goal: Frame) -> SearchOutcome:
        outcome, frame = super().attempt(subject, start, goal), start
        while (
            frame is not goal and isinstance(frame, MachineFrame) and frame.node not in self._random
        ):
            frame = frame.rest
        return outcome if frame in (goal, DONE) else outcome._replace(fails=True)


def _may_apply(rule: Any, term: Term) -> bool:
    """Whether the rule matches, under the tests that need no value from a strategy."""
    bound = set(variables_of(rule.getLhs().copy()))
    tests = [
        test
        for test in rule.getCondition()
        if isinstance(test, maude.EqualityCondition)
        if all(bound.issuperset(variables_of(x.copy())) for x in (test.getLhs(), test.getRhs()))
    ]
    return next(term.match(rule.getLhs().copy(), tests, maxDepth=maude.UNBOUNDED), None) is not None
