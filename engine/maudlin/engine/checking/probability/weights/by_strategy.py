"""The method `strategy`, whose weights come from the strategy itself."""

from __future__ import annotations

from fractions import Fraction

from maudlin.engine.checking.probability.weights.weights import Move, Weights
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.workspace import Workspace
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.strategies.markov import MarkovExplorer, markov_space
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method, within_limits
from maudlin.grammar.spans import MaudlinError


def weighted_space(workspace: Workspace, context: Context, control: Control) -> StateSpace:
    model = workspace.model(context)
    assert isinstance(model, MaudeModel)
    assert context.strategy is not None
    if context.initial is None:
        raise MaudlinError("there is no initial state; set one with `init TERM`")
    return markov_space(
        model,
        context.initial,
        context.strategy,
        control,
        lambda key, make: workspace.cached_space(context, key, make),
    )


class ByStrategy(Weights):
    """A free choice is named after the rules that it may apply."""

    def __init__(self, space: StateSpace, method: Method) -> None:
        super().__init__(space, method)
        self.free = True

    def moves(self, state: int) -> list[Move]:
        explorer, amounts = self.space.explorer, self.amounts
        assert isinstance(explorer, MarkovExplorer)
        self.space.successors(state)
        choices = explorer.choices(state)
        if len(choices) > 1 and self.method.kind == "ctmc":
            raise MaudlinError(
                f"in the state `{explorer.text(state)}` the strategy has a choice without weights, "
                "so it gives no CTMC; give it weights with `choice`"
            )
        moves = []
        for n, choice in enumerate(choices):
            name = None
            if len(choices) > 1:
                rules = [explorer.rules[rule] for rule, _, _ in choice]
                names = (
                    rule.label or ("finish" if rule.finished else "unlabelled") for rule in rules
                )
                name = " or ".join(dict.fromkeys(names))
            label = self.label((n, name), name)
            for _, target, weight in choice:
                moves.append(
                    (label, target, amounts.get(weight) or self._new(Fraction(weight), state))
                )
        return moves

    def _new(self, weight: Fraction, state: int) -> int:
        if not within_limits(weight):
            raise MaudlinError(
                f"in the state `{self.space.explorer.text(state)}` the strategy has a weight "
                "outside the limits of 1e-300 and 1e300"
            )
        return self.amount(weight)
