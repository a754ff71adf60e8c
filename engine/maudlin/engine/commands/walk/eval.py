"""`eval`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from maudlin.engine.algorithms.formulas.fragments import Logic, logic_of
from maudlin.engine.checking.temporal.state_tests import state_test
from maudlin.engine.commands.request import Job, Request
from maudlin.engine.commands.show.labels import example_state
from maudlin.engine.commands.walk.current_state import route_of, walk_of
from maudlin.engine.reporting.evidence.inspection import EvalResult
from maudlin.engine.reporting.evidence.labels import state_function
from maudlin.engine.reporting.evidence.routes import Route
from maudlin.engine.reporting.evidence.rows import atoms_of
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.printing import show
from maudlin.grammar.spans import MaudlinError


def evaluate(request: Request) -> Job:
    reader = _reader(request)
    return lambda: reader(route_of(request, walk_of(request)))


def _reader(request: Request) -> Callable[[Route], EvalResult]:
    """The argument is a formula if it can be, and otherwise a term."""
    example = example_state(request)
    try:
        formula = request.formula(request.argument)
    except MaudlinError as as_formula:
        if not request.model.is_maude:
            raise
        try:
            return _of_term(request, example)
        except MaudlinError as as_term:
            # The reading that has advice, or else that gets further, is the one that was meant.
            raise max(as_term, as_formula, key=_promise) from None
    return lambda route: _of_formula(formula, route)


def _promise(error: MaudlinError) -> tuple[object, ...]:
    _, span, suggestions, _ = error.detail
    return bool(suggestions), span.start if span else ()


def _of_formula(formula: f.Formula, route: Route) -> EvalResult:
    def truth(part: f.Formula) -> bool:
        return state_test(route.space, part)(route.states[-1])

    settled = logic_of(formula) is Logic.PROPOSITIONAL
    return EvalResult(
        text=str(truth(formula)).lower() if settled else None,
        position=len(route.choices),
        atoms=tuple((show(atom), truth(atom)) for atom in atoms_of([formula])),
    )


def _of_term(request: Request, example: Any) -> Callable[[Route], EvalResult]:
    from maudlin.engine.models.maude.terms.numbers import number

    function = state_function(request.argument, request.model, example)

    def read(route: Route) -> EvalResult:
        value = function(route.space.explorer.term(route.states[-1]))
        return EvalResult(
            text=str(value),
            position=len(route.choices),
            sort=str(value.getSort()),
            number=number(value),
        )

    return read
