"""`fair`, and the assumptions that it leaves for `check`."""

from collections.abc import Iterable

from maudlin.engine.base.results import Result
from maudlin.engine.checking.temporal.fairness.definitions import Fairness, RuleFairness
from maudlin.engine.commands.request import Request
from maudlin.engine.models.formats.listing import composed
from maudlin.grammar.command_syntax import arguments
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError, Text
from maudlin.grammar.spelling import unknown


def fair(request: Request) -> Result:
    written = request.argument
    if isinstance(arguments.parse_fairness(written), arguments.FairnessOff):
        request.update(fairness=())
        return Result()
    if request.context.files:
        resolve_fairness(request, [written])
    request.update(fairness=tuple(dict.fromkeys((*request.context.fairness, written))))
    return Result()


def fairness_in_force(request: Request) -> Fairness:
    try:
        return resolve_fairness(request, request.context.fairness)
    except MaudlinError as error:
        raise MaudlinError(
            f"a fairness assumption does not fit this model: {error}; `fair off` drops them all",
            related=(error.detail,),
        ) from None


def resolve_fairness(request: Request, assumptions: Iterable[Text]) -> Fairness:
    rules: list[RuleFairness] = []
    formulas: list[Formula] = []
    for written in assumptions:
        match arguments.parse_fairness(written if request.model.is_maude else composed(written)):
            case arguments.FairRules(strong, named):
                rules += [_resolve_rule(request, rule, strong) for rule in named]
            case arguments.FormulaFairness(text):
                formulas.append(request.formula(text))
    return Fairness(tuple(dict.fromkeys(rules)), tuple(formulas))


def _resolve_rule(request: Request, named: arguments.FairRule, strong: bool) -> RuleFairness:
    every_rule = request.model.vocabulary().rules
    rules = [rule for rule in every_rule if rule.label == named.label.text]
    if not rules:
        raise unknown("rule", named.label, (rule.label for rule in every_rule if rule.label))
    for variable in named.variables:
        for rule in rules:
            if variable.text not in rule.variables:
                error = unknown("variable", variable, rule.variables).detail
                known = ", ".join(rule.variables) or "none"
                which = "the rule" if len(rules) == 1 else "one of the rules"
                raise MaudlinError(
                    f"{which} `{rule.label}` has no variable `{variable}`; it has {known}",
                    error.span,
                    error.suggestions,
                )
    return RuleFairness(named.label.text, tuple(v.text for v in named.variables), strong)
