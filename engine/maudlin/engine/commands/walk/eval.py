"""`eval`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from maudlin.engine.algorithms.formulas.fragments import Logic, logic_of
from maudlin.engine.checking.temporal.state_tests import state_test
from maudlin.engine.commands.request import Job, Request
from maudlin.engine.commands.show.outputs import term_reader
from maudlin.engine.commands.walk.current_state import route_of, validate_start, walk_of
from maudlin.engine.reporting.evidence.inspection import EvalResult
from maudlin.engine.reporting.evidence.routes import Route
from maudlin.engine.reporting.evidence.rows import atoms_of
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.trees import ReducedTerm, TermTree
from maudlin.engine.statespace.views.firing import Firing, with_rule_atoms
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.printing import show
from maudlin.grammar.spans import MaudlinError


def evaluate(request: Request) -> Job:
    reader = _reader(request)
    return lambda: reader(route_of(request, walk_of(request)))


def _reader(request: Request) -> Callable[[Route], EvalResult]:
    """The argument is a formula if it can be, and otherwise a term."""
    validate_start(request)
    try:
        formula = request.formula(request.argument)
    except MaudlinError as as_formula:
        if (read_term := term_reader(request)) is None:
            raise
        try:
            return partial(_of_term, read_term(request.argument))
        except MaudlinError as as_term:
            # The user more likely meant the reading that has a suggestion, or that gets further.
            raise max(as_term, as_formula, key=_plausibility) from None
    return partial(_of_formula, formula, request.model)


def _plausibility(error: MaudlinError) -> tuple[object, ...]:
    _, span, suggestions, _ = error.detail
    return bool(suggestions), span.start if span else ()


def _of_formula(formula: f.Formula, model: Model, route: Route) -> EvalResult:
    space, state = with_rule_atoms(route.space, [formula], model), route.states[-1]
    if isinstance(view := space.explorer, Firing):
        state = space.explorer.initial[route.space.explorer.initial.index(route.states[0])]
        for taken in route.choices:
            state = space.successors(state)[[choice for choice, _ in view.row(state)].index(taken)]

    def truth(part: f.Formula) -> bool:
        return state_test(space, part)(state)

    settled = logic_of(formula) is Logic.PROPOSITIONAL
    return EvalResult(
        text=str(truth(formula)).lower() if settled else None,
        position=len(route.choices),
        atoms=tuple((show(atom), truth(atom)) for atom in atoms_of([formula])),
    )


def _of_term(function: Callable[[TermTree], ReducedTerm], route: Route) -> EvalResult:
    text, sort, number = function(route.space.explorer.tree(route.states[-1]))
    return EvalResult(text=text, position=len(route.choices), sort=sort, number=number)
