"""Random runs under the methods that have no state space, kept as a line of states."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from maudlin.engine.base.budget import Budget
from maudlin.engine.commands.context import Context
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.states import TermExplorer
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.statewise import StatewiseExplorer
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.spans import MaudlinError


class Recorded(TermExplorer, StatewiseExplorer):
    """State `n` is the term after `n` steps. What follows the last one is not known."""

    def __init__(self, model: MaudeModel, first: Term, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.model = model
        self._terms = [first]
        self._causes: list[int] = []

    def add(self, term: Term, rule: int) -> None:
        self._terms.append(term)
        self._causes.append(rule)

    def size(self) -> int:
        return len(self._terms)

    def successors(self, state: int) -> list[int]:
        if state == len(self._causes):
            raise MaudlinError("the run ends here, and only `simulate` draws steps of its method")
        return [state + 1]

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        return [self._causes[state]]

    def term(self, state: int) -> Term:
        return self._terms[state]


def record(
    model: Model, context: Context, control: Control, method: str, steps: int, seed: int,
    budget: Budget,
) -> Recorded:  # fmt: skip
    """A run of `strategy-fast`, `step` or `pmaude`, which is shorter if it comes to rest."""
    from maudlin.engine.checking.simulation.observations import COMPLETED
    from maudlin.engine.checking.simulation.rewriting import stepping_walker
    from maudlin.engine.models.maude.strategies.runs import Runner

    assert isinstance(model, MaudeModel)
    initial, strategy = context.initial, context.strategy
    if method == "strategy-fast":
        if strategy is None:
            raise MaudlinError("`strategy-fast` needs a strategy; set one with `strategy EXPR`")
        runner, source = Runner(model, strategy, control), Random(seed)
        runner.budget = budget
        position = runner.start(model.initial_term(initial))
        run = Recorded(model, position.term, runner.rules)
        while run.size() <= steps and (following := runner.advance(position, source)):
            budget.tick()
            position = following
            run.add(position.term, position.rule or 0)
        return run
    walker = stepping_walker(model, method, initial, strategy, seed)
    walker.require_steps()
    with walker.running():
        walker.start(0)
        run = Recorded(model, walker.term, [Rule("tick" if method == "pmaude" else "step")])
        while run.size() <= steps and not walker.observe(COMPLETED):
            budget.tick()
            walker.advance()
            run.add(walker.term, 0)
    return run
