"""From an assignment method to the weights that it gives."""

from __future__ import annotations

from maudlin.engine.checking.probability.weights.by_label import ByLabel, Uniform
from maudlin.engine.checking.probability.weights.weights import Weights
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.workspace import Workspace
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.command_syntax.methods import Method
from maudlin.grammar.spans import MaudlinError
from maudlin.grammar.spelling import unknown

# A space keeps the weights, and all that was computed from them, of this many methods.
KEPT_METHODS = 3


def weights_for(
    workspace: Workspace, context: Context, method: Method, control: Control
) -> Weights:
    """The weights of the context's system. Nothing is explored yet."""
    model = workspace.model(context)
    validate_use(method, model, context)
    if method.source == "strategy":
        from maudlin.engine.checking.probability.weights.by_strategy import (
            ByStrategy,
            weighted_space,
        )

        space = weighted_space(workspace, context, control)
        return _kept(space, method) or _keep(ByStrategy(space, method))
    space = workspace.space(context, control)
    return _kept(space, method) or _keep(_local(model, space, method))


def validate_use(method: Method, model: Model, context: Context) -> None:
    """Raises what keeps the method from giving the context's system its weights."""
    validate(method, model)
    if method.simulation_only:
        raise MaudlinError(f"`{method.name}` is for simulation only; use `scheck`")
    if method.source == "strategy" and context.strategy is None:
        raise MaudlinError(f"`{method.name}` needs a strategy; set one with `strategy EXPRESSION`")


def validate(method: Method, model: Model) -> None:
    """Raises the errors that need no initial state."""
    if not model.is_maude and method.source not in ("uniform", "uaction"):
        raise MaudlinError(f"`{method.name}` needs a Maude model")
    if method.shares:
        vocabulary = model.vocabulary()
        labels = {rule.label for rule in vocabulary.rules if rule.label}
        labels |= {strategy.name for strategy in vocabulary.strategies}
        for share in method.shares:
            if share.label.text not in labels:
                raise unknown("rule label", share.label, labels)


def _local(model: Model, space: StateSpace, method: Method) -> Weights:
    if method.source == "uniform" and method.kind != "mdp":
        return Uniform(space, method)
    if method.source in ("uniform", "uaction"):
        return ByLabel(space, method)
    from maudlin.engine.checking.probability.weights.by_metadata import ByMetadata
    from maudlin.engine.checking.probability.weights.by_term import ByTerm
    from maudlin.engine.models.maude.model import MaudeModel

    assert isinstance(model, MaudeModel)
    return (ByMetadata if method.source == "metadata" else ByTerm)(model, space, method)


def _kept(space: StateSpace, method: Method) -> Weights | None:
    kept: dict[Method, Weights] = space.derived.setdefault(Weights, {})
    return _keep(kept.pop(method)) if method in kept else None


def _keep(weights: Weights) -> Weights:
    kept = weights.space.derived[Weights]
    kept[weights.method] = weights
    if len(kept) > KEPT_METHODS:
        del kept[next(iter(kept))]
    return weights
