"""Equations that take a multiset apart one element at a time, and may do so in any order.

A *fold* is such as `f(X, P S) = t + f(X, S)`: it removes one element that matches `P`, calls
itself on the rest, and combines the result with a term that depends on that element alone, by an
associative and commutative operator. Comparing all its matches would take a step for every subset.
"""

from __future__ import annotations

from maudlin.engine.models.maude.compiled.planning import sorts
from maudlin.engine.models.maude.compiled.planning.program import ModuleIndex
from maudlin.engine.models.maude.compiled.reading import values as v
from maudlin.engine.models.maude.compiled.reading.values import (
    FunctionSymbol,
    FunctionTerm,
    Sentence,
    Term,
    TermVariable,
)
from maudlin.engine.models.maude.compiled.runtime.records import Theory
from maudlin.engine.models.maude.symmetry.flow import operators_of

# The operators of Maude's prelude whose equations choose among matches, and are confluent.
_CONFLUENT = ("_and_", "_xor_", "$card", "$intersect", "$diff", "_subset_")


def is_order_free(program: ModuleIndex, equation: Sentence, operator: FunctionSymbol) -> bool:
    """Whether the result is certain to be the same whichever match Maude takes."""
    if operator.name in _CONFLUENT and _is_as_in_prelude(program, operator):
        return True
    if operator.theory != Theory.FREE or (call := _recursive_call(program, equation)) is None:
        return False
    # No equation that Maude tries first may begin to apply once some elements are gone.
    equations = program.equations(operator)
    return all(
        _recursive_call(program, other) == call or _is_base_case(other, equation)
        for other in equations[: equations.index(equation)]
    )


def _is_as_in_prelude(program: ModuleIndex, operator: FunctionSymbol) -> bool:
    originals = program.reader.equations.originals
    places = (originals[one.number].getLineNumber() for one in program.equations(operator))
    return program.reader.is_predefined(operator) and all(
        place.startswith('"prelude.maude"') for place in places
    )


def _multiset(pattern: Term) -> FunctionTerm | None:
    """The one part of the pattern whose operator has axioms."""
    parts = [part for part in v.subterms(pattern) if isinstance(part, FunctionTerm)]
    found = [part for part in parts if part.operator.theory != Theory.FREE]
    return found[0] if len(found) == 1 and found[0].operator.theory == Theory.MULTISET else None


def _replaced(term: Term, old: Term, new: Term) -> Term:
    if term == old or not isinstance(term, FunctionTerm):
        return new if term == old else term
    return term._replace(arguments=tuple(_replaced(part, old, new) for part in term.arguments))


def _recursive_call(program: ModuleIndex, equation: Sentence) -> Term | None:
    """That of a fold: its pattern without the element."""
    pattern, result, conditions = equation.pattern, equation.result, equation.conditions
    if (multiset := _multiset(pattern)) is None or len(multiset.arguments) != 2 or equation.owise:
        return None
    union = multiset.operator
    rest, element = sorted(multiset.arguments, key=lambda part: program.is_single(part, union))
    if not isinstance(rest, TermVariable) or not program.is_single(element, union):
        return None
    # The variable must take whatever is left of a multiset that has the element.
    declared = [element.sort] if isinstance(element, TermVariable) else [
        declaration[-1] for declaration in element.operator.declarations
    ]  # fmt: skip
    if not (
        program.may_be_identity(rest, union)
        and sorts.includes_parts(union, rest.sort)
        and sorts.includes_unions(union, rest.sort)
        and all(rest.sort.includes(sort.number) for sort in declared)
    ):
        return None
    call = _replaced(pattern, multiset, rest)
    assert isinstance(call, FunctionTerm) and not isinstance(result, v.Sort)
    built = operators_of(*call.arguments) | {union}
    if not all(_is_inert(program, one) for one in built) or not _combines(program, result, call):
        return None
    if not all(isinstance(condition, v.EqualityCondition) for condition in conditions):
        return None
    terms = (pattern, result, *(side for each in conditions for side in vars(each).values()))
    uses = sum(part == rest for term in terms for part in v.subterms(term))
    return call if uses == 2 else None


def _is_inert(program: ModuleIndex, operator: FunctionSymbol) -> bool:
    is_plain = program.is_constructor(operator) or bool(program.absorbed_sorts(operator))
    return is_plain and not program.has_memberships(operator)


def _combines(program: ModuleIndex, result: Term, call: Term) -> bool:
    """Whether the result is the call, in a context that commutes with its other instances."""
    if result == call or not isinstance(result, FunctionTerm) or call not in result.arguments:
        return result == call
    operator = result.operator
    if operator.hook[:1] in (("SuccSymbol",), ("ACU_NumberOpSymbol",)):
        return _is_as_in_prelude(program, operator)
    if operator.name in ("_and_", "_or_") and _is_as_in_prelude(program, operator):
        return True
    return operator.theory == Theory.MULTISET and _is_inert(program, operator)


def _is_base_case(other: Sentence, fold: Sentence) -> bool:
    """Whether it is the fold's own pattern with an empty multiset."""
    multiset = _multiset(fold.pattern)
    assert multiset is not None and multiset.operator.identity is not None
    return other.pattern == _replaced(fold.pattern, multiset, multiset.operator.identity)
