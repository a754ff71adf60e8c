"""`assign`, and the method and weights that other commands work with."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from maudlin.engine.base.results import Result
from maudlin.engine.commands.pcheck.specs import ASSIGN
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.spec import Option
from maudlin.engine.models.formats.listing import composed
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.command_syntax.methods import (
    Method,
    MethodFile,
    parse_method,
    parse_method_file,
)
from maudlin.grammar.spans import MaudlinError, Message, Text

if TYPE_CHECKING:
    from maudlin.engine.checking.probability.weights.weights import Weights
    from maudlin.engine.models.maude.model import MaudeModel


def assign(request: Request) -> Result:
    from maudlin.engine.checking.probability.weights.assignment import validate
    from maudlin.engine.commands.sweep.sweep import has_parameter

    written = request.argument
    if written.text == "default":
        request.update(method=None)
        return Result()
    if written.text.startswith("@"):  # Later commands may run in another directory.
        written = Text(f'@"{request.path(written.slice(1))}"', written.file, written.start)
    if not has_parameter(written):
        method = read_method(request, written)
        if request.context.files:
            validate(method, request.model)
    request.update(method=written)
    return Result()


def method_of(request: Request, option: Option[Text | None] = ASSIGN) -> Method | None:
    """What the option or else `assign` chose; None leaves the default to the command."""
    written = request.option(option)
    if written is None:
        written = request.context.method
    return None if written is None or written.text == "default" else read_method(request, written)


def method_for(request: Request, option: Option[Text | None] = ASSIGN) -> Method:
    """The method that was chosen or else the default, which never ignores the model's own."""
    if (method := method_of(request, option)) is not None:
        return method
    if _has_weighted_strategy(request):
        return Method("strategy")
    if (weighted := _weighted_rule(request)) is not None:
        rule, metadata = weighted
        raise MaudlinError(
            f"{f'the rule `{rule.label}`' if rule.label else 'a rule'} has the metadata "
            f'"{metadata}", which may be a weight or a rate; choose `assign metadata` for weights, '
            "`assign ctmc-metadata` for rates, or `assign uniform` to ignore them",
            request.command.name.span,
            related=(Message("this rule", rule.span),) if rule.span else (),
        )
    return Method("uniform")


def own_method(request: Request) -> Method | None:
    """The method that follows the probabilities in the strategy, or else in the rules, if any."""
    if _has_weighted_strategy(request):
        return Method("strategy")
    return Method("metadata") if _weighted_rule(request) else None


def _has_weighted_strategy(request: Request) -> bool:
    if request.context.strategy is None or not request.model.is_maude:
        return False
    from maudlin.engine.models.maude.strategies.program import Program

    return Program.of(cast("MaudeModel", request.model), request.context.strategy).analysis.weighted


def _weighted_rule(request: Request) -> tuple[Rule, str] | None:
    if not request.model.is_maude:
        return None
    from maudlin.engine.checking.probability.weights.by_metadata import weighted_rule

    return weighted_rule(cast("MaudeModel", request.model))


def read_method(request: Request, written: Text) -> Method:
    method = parse_method(written)
    if isinstance(method, MethodFile):
        path = request.path(method.path)
        method = parse_method_file(Text(request.workspace.files.read(path, method.path.span), path))
    if method.shares and request.context.files and not request.model.is_maude:
        shares = (share._replace(label=composed(share.label)) for share in method.shares)
        return method._replace(shares=tuple(shares))
    return method


def weights_of(request: Request, method: Method) -> Weights:
    """The weights of the command's system; its state space is their `space`."""
    from maudlin.engine.checking.probability.weights.assignment import weights_for

    control = request.control(labelled=True)
    if control.merge != "no" and request.context.strategy and method.source != "strategy":
        warning = Message(
            "with `--merge-states`, probabilities are those of the merged graph, "
            "which may differ from those of the strategy's executions"
        )
        request.warnings += [warning] * (warning not in request.warnings)
    return weights_for(request.workspace, request.scope, method, control)
