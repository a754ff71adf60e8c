"""What is certain about the order in which Maude tries the matches of a multiset pattern.

Maude has two matchers. The greedy one gives an element to each variable, those of lower sorts
first, and the rest to the last. It serves where no variable of the pattern occurs anywhere else in
the pattern or in a condition. The full one tries the ways to divide the elements by size. Which one
serves is not always plain from the equation, and then no order is promised here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from maudlin.engine.models.maude.compiled.planning import sorts
from maudlin.engine.models.maude.compiled.planning.plans import DivisionPlan
from maudlin.engine.models.maude.compiled.planning.program import ModuleIndex
from maudlin.engine.models.maude.compiled.reading.values import (
    FunctionSymbol,
    FunctionTerm,
    Sentence,
    Sort,
    Term,
    TermVariable,
    subterms,
    variables_of,
)
from maudlin.engine.models.maude.compiled.runtime.matching import Greed
from maudlin.engine.models.maude.compiled.runtime.records import Theory


class MatchOrder:
    """The patterns that its methods take are all the arguments of one multiset pattern."""

    def __init__(self, program: ModuleIndex, equation: Sentence | None) -> None:
        self._program, self._equation = program, equation

    @cached_property
    def _occurrences(self) -> Counter[Term]:
        """How often each variable is in the equation's pattern."""
        assert self._equation is not None
        return Counter(x for x in subterms(self._equation.pattern) if isinstance(x, TermVariable))

    @cached_property
    def _conditional(self) -> set[TermVariable]:
        assert self._equation is not None
        parts = (part for each in self._equation.conditions for part in vars(each).values())
        return {x for part in parts if not isinstance(part, Sort) for x in variables_of(part)}

    @cached_property
    def _bound_first(self) -> set[Term]:
        """The variables that have only free operators above them."""
        assert self._equation is not None
        return set(_free_variables(self._equation.pattern))

    def is_ordered(self, pattern: Term, operator: FunctionSymbol, patterns: Sequence[Term]) -> bool:
        """Whether Maude tries a pattern of one element on each element in turn."""
        if self._equation is None or not isinstance(pattern, TermVariable):
            return True
        return patterns.count(pattern) == 1 and all(
            isinstance(other, TermVariable)
            and other.sort.includes(pattern.sort.number)
            and patterns.count(other) == 1
            for other in patterns
            if not self._program.is_single(other, operator)
        )

    def first_served(self, operator: FunctionSymbol, patterns: Sequence[Term]) -> Term | None:
        """The variable that takes one element, if the patterns are two that Maude treats apart."""
        variables = [
            x for x in patterns if isinstance(x, TermVariable) and self._is_plain(x, operator)
        ]
        if len(variables) != 2 or len(patterns) != 2 or self._conditional.intersection(variables):
            return None
        needy = (x for x in reversed(variables) if not self._program.may_be_identity(x, operator))
        return next(needy, None)

    def divide(
        self,
        division: DivisionPlan,
        variable: Term,
        operator: FunctionSymbol,
        patterns: Sequence[Term],
        extension: bool,
    ) -> tuple[DivisionPlan, bool]:
        """The division with what Maude prefers, and whether its choices are in Maude's order."""
        program = self._program
        shares = [pattern for pattern in patterns if not program.is_single(pattern, operator)]
        variables = [
            x for x in shares if isinstance(x, TermVariable) and self._is_plain(x, operator)
        ]
        if self._equation is None or len(set(variables)) < len(shares):
            return division, False
        if len(variables) + extension != 2 or len(patterns) == 1:
            return division, False
        if self._conditional.intersection(variables):
            return division._replace(lone_element_first=len(patterns) == 2), not extension
        common = -1
        for other in variables:
            common &= program.element_sorts(other, operator)
        if self._is_greedy([x for x in patterns if x not in variables], common):
            (last,) = {*variables} - {variable} or variables
            least = 1 if extension or program.may_be_identity(last, operator) else 2
            greed = Greed.ALL if extension else Greed.FIRST
            division = division._replace(greed=greed, greedy_count=least, greedy_sorts=common)
        return division, False

    def _is_plain(self, variable: TermVariable, operator: FunctionSymbol) -> bool:
        """Whether it occurs once, and takes any number of elements that each have its sort."""
        return (
            self._equation is not None
            and self._occurrences[variable] == 1
            and self._program.element_sorts(variable, operator) != -1
            and sorts.includes_unions(operator, variable.sort)
        )

    def _is_greedy(self, singles: Sequence[Term], common: int) -> bool:
        """Whether the greedy matcher serves, and cannot fail where the full one would succeed.

        `common` has the sorts of the elements that every other variable may take.
        """
        searched = [x for x in singles if not self._bound_first.issuperset(variables_of(x))]
        if len(searched) != 1:
            return not searched
        (pattern,) = searched
        if isinstance(pattern, TermVariable):
            declared = pattern.sort.subsorts
        else:
            declared = sum({1 << result.number for *_, result in pattern.operator.declarations})
        return not declared & ~common and all(map(self._needs_no_search, subterms(pattern)))

    def _needs_no_search(self, part: Term) -> bool:
        if isinstance(part, TermVariable):
            is_linear = self._occurrences[part] == 1 and part not in self._conditional
            return is_linear or part in self._bound_first
        return part.operator.theory not in (Theory.BINARY, Theory.LIST, Theory.MULTISET)


def _free_variables(pattern: Term) -> Iterator[TermVariable]:
    if isinstance(pattern, TermVariable):
        yield pattern
    elif isinstance(pattern, FunctionTerm) and pattern.operator.theory == Theory.FREE:
        for argument in pattern.arguments:
            yield from _free_variables(argument)
