"""The reward queries of `scheck`."""

from __future__ import annotations

from fractions import Fraction
from math import inf
from typing import TYPE_CHECKING, cast

from maudlin.engine.checking.probability.questions import MarkovQuestion
from maudlin.engine.checking.probability.rewards import RewardPart
from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.checking.simulation.queries.formula_monitor import compile_formula, state_node
from maudlin.engine.checking.simulation.queries.reward_sums import compile_reward
from maudlin.engine.commands.pcheck.rewards import reward_for
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.scheck.specs import WARM_UP
from maudlin.engine.statespace.explorer import Quantity
from maudlin.engine.statespace.rule_rewards import RuleReward
from maudlin.engine.statespace.runs import Observable
from maudlin.grammar.command_syntax.methods import Method, NamedQuery
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

if TYPE_CHECKING:
    from maudlin.engine.models.maude.model import MaudeModel


def reward_query(
    request: Request, subject: Formula | NamedQuery, method: Method
) -> ir.CompiledQuery:
    question = MarkovQuestion(subject, reward_for(request, subject, method))
    continuous, budget = method.kind == "ctmc", request.workspace.budget
    if not question.rewarded:
        raise MaudlinError("a simulation gives the mean of a reward here; add `--reward TERM`")
    question.validate(continuous)
    for formula in question.formulas:  # This refuses what one run cannot tell.
        compile_formula(formula, continuous, budget)
    if subject == NamedQuery("steady"):
        if (warm_up := request.option(WARM_UP)) is None:
            unit = "units of time" if continuous else "steps"
            raise MaudlinError(
                f"a simulation cannot tell when the long run begins; `--warm-up N` skips N {unit},"
                " and takes the mean of the next N"
            )
        subject = NamedQuery("steady", Fraction(warm_up))
    parts = [_node(request, part) for part in question.reward]
    return compile_reward(subject, parts, continuous, budget)


def _node(request: Request, part: RewardPart) -> ir.Node:
    if isinstance(part, RuleReward):
        negative = part.terms or min(part.constants.values()) < 0
        return ir.Observe(Observable(part, (-inf if negative else 0.0, inf)))
    if isinstance(part, Quantity):
        from maudlin.engine.models.maude.simulation.observations import term_observable

        model = cast("MaudeModel", request.model)
        return ir.Observe(term_observable(model, request.context.initial, part.text))
    return state_node(part)
