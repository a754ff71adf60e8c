"""The method `strategy-fast`."""

from __future__ import annotations

from random import Random

from maudlin.engine.algorithms.randomness import run_key
from maudlin.engine.base.budget import Budget
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.simulation.random_calls import require_fresh_draws
from maudlin.engine.models.maude.simulation.term_walker import TermWalker
from maudlin.engine.models.maude.strategies.interpreter.interpreter import Interpreter
from maudlin.engine.models.maude.strategies.interpreter.stack import DONE
from maudlin.engine.models.maude.strategies.program import StrategyProgram
from maudlin.engine.statespace.control import Control
from maudlin.grammar.spans import Text

# The interpreter's tables are emptied when they hold this many terms and frames.
KEPT = 50_000


class FastStrategyWalker(TermWalker):
    """A step is one rewrite under the strategy, and is never taken back. Memory stays bounded.

    The weights are those of the strategy's Markov model, as long as the strategy does not fail
    after a rewrite: a branch that fails before one is drawn again. Free choices are uniform.
    """

    random_start = True  # A `choice` may finish the strategy before its first rewrite.

    def __init__(
        self, model: MaudeModel, initial: Text | None, seed: int,
        strategy: Text, control: Control, budget: Budget,
    ) -> None:  # fmt: skip
        super().__init__(model, initial, seed)
        self._program = StrategyProgram.of(model, strategy, control.opaque)
        require_fresh_draws(self._program, self._program.nodes)
        self.rules, self.is_deterministic = self._program.rules, False
        self.machine = Interpreter(self._program, control.full_matchrew)
        self.machine.searches.random = self._source = Random()
        self.machine.searches.budget = budget

    def start(self, run: int) -> None:
        super().start(run)
        if self.random.has_generator:  # The rewrites that it remembers were made with another seed.
            self.machine.forget()
        # A saved session names only the seed of `simulate`, which makes run 0.
        self._source.seed(run_key(self.seed, run) if run else self.seed)
        self._subject, self._frame = self.machine.terms.intern(self.term), self.machine.start()

    def _draw(self) -> Term | None:
        machine = self.machine
        if machine.footprint > KEPT:
            machine.forget()
        try:
            path = machine.searches.random_path(self._subject, self._frame, DONE, committing=True)
        except RecursionError:
            raise machine.too_deep() from None
        if path is None:
            if not self.steps:
                raise self._program.no_execution()
            raise self._program.error(
                f"the strategy fails in the state {self.describe()}, and a run cannot take back its"
                " steps; `--assign strategy` avoids branches that fail"
            )
        moves, self._frame = path
        if not moves:
            return None
        self.rule, self._subject = moves[0][:2]
        return self._subject.term
