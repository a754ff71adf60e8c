"""Plans the matching of a pattern modulo its operators' axioms.

The steps find each match once, as Maude counts them. Tests come as early as they can, and of the
searches, the one that is most constrained comes first.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from maudlin.engine.models.maude.compiled.planning import plans as p
from maudlin.engine.models.maude.compiled.planning import sorts
from maudlin.engine.models.maude.compiled.planning.order import MatchOrder
from maudlin.engine.models.maude.compiled.planning.plans import Chosen, Expression, Offset
from maudlin.engine.models.maude.compiled.planning.program import ModuleIndex
from maudlin.engine.models.maude.compiled.reading.values import (
    FunctionSymbol,
    FunctionTerm,
    Literal,
    Sentence,
    Term,
    TermVariable,
    Unsupported,
    variables_of,
)
from maudlin.engine.models.maude.compiled.runtime.records import Theory

ZERO = Offset(None)
# With extension, Maude matches at least this many of an associative operator's arguments.
LEAST_MATCHED = 2


@dataclass
class Goal:
    """Patterns that are still to be matched under an operator with axioms."""

    operator: FunctionSymbol
    among: p.Elements
    patterns: list[Term]
    written: tuple[Term, ...]  # all of them
    extension: bool = False
    # For a multiset, the places taken so far, and the patterns that took them.
    taken: list[tuple[Offset, Term]] = field(default_factory=list)


class MatchPlanner:
    """Collects the steps and the bindings of one statement."""

    def __init__(self, program: ModuleIndex, equation: Sentence | None = None) -> None:
        """The order of matches matters only for an equation."""
        self.program, self.order = program, MatchOrder(program, equation)
        self.steps: list[p.Step] = []
        self.searches: list[p.SearchOrder] = []
        # The value of each variable, and of each other part of a pattern that has one of its own.
        self.values: dict[Term, Expression] = {}
        # The parts of a subject that the extension leaves: one of a multiset, or two of a list.
        self.unmatched: tuple[Expression, ...] = ()
        self._goals: list[Goal] = []
        self._dependencies: dict[Chosen, frozenset[Chosen]] = {}
        self._earlier: frozenset[Chosen] = frozenset()

    def match(self, pattern: Term, subject: Expression) -> None:
        self._earlier = frozenset(search.choice for search in self.searches)
        self._match(pattern, subject)
        self._solve()

    def match_at_top(self, pattern: Term, operator: FunctionSymbol) -> None:
        """Matches the subject, whose operator is known, with extension if that has one."""
        if operator.theory == Theory.ITERATED:
            raise Unsupported(f"it matches inside the iterated operator {operator}")
        if not operator.associative:
            self.match(pattern, p.SubjectTerm())
            return
        while isinstance(pattern, FunctionTerm) and pattern.operator is not operator:
            pattern = self._collapse(pattern)
        if isinstance(pattern, Literal):
            raise Unsupported("its pattern collapses to a literal")
        patterns = (pattern,) if isinstance(pattern, TermVariable) else pattern.arguments
        among = p.Elements(operator, p.SubjectTerm())
        self._open(Goal(operator, among, list(patterns), patterns, extension=True))
        searches = len(self.searches)
        self._solve()
        if operator.theory == Theory.LIST and not variables_of(pattern):
            # Maude finds only the leftmost occurrence of a list that has no variables.
            self.steps.append(p.Commit(self.searches[searches].choice))

    def _collapse(self, pattern: FunctionTerm) -> Term:
        """The one argument that is left when all the others match the identity."""
        survivors, identity = self.program.survivors(pattern), pattern.operator.identity
        if len(survivors) != 1 or identity is None or not _has_two_sides(pattern.operator):
            raise Unsupported("its pattern collapses into another theory in several ways")
        for other in pattern.arguments:
            if other != survivors[0]:
                self._match(other, p.Data(identity))
        return survivors[0]

    def dependencies(self, *expressions: Expression) -> frozenset[Chosen]:
        """The searches whose choices may change the values."""
        mentioned = (choice for expression in expressions for choice in expression.choices)
        return frozenset().union(*(self._dependencies[choice] for choice in mentioned))

    def search(self, of: Expression, ordered: bool) -> Chosen:
        choice = Chosen(len(self._dependencies))
        self._dependencies[choice] = self.dependencies(of) | {choice}
        self.searches.append(p.SearchOrder(choice, ordered, self.dependencies(of) | self._earlier))
        return choice

    def _match(self, pattern: Term, subject: Expression) -> None:
        """Makes the tests that need no search, and leaves goals for the rest."""
        if isinstance(pattern, TermVariable):
            self._bind(pattern, subject)
            return
        self.values.setdefault(pattern, subject)
        operator = pattern.operator
        if isinstance(pattern, Literal):
            self.steps.append(p.Equal(subject, p.Data(pattern)))
        elif operator.theory in (Theory.ITERATED, Theory.NEGATION):
            self.steps.append(p.Defined(inner := p.Unwrapped(operator, subject, pattern.times)))
            self._match(pattern.arguments[0], inner)
        elif operator.theory == Theory.FREE:
            self.steps.append(p.HasOperator(subject, operator))
            for place, argument in enumerate(pattern.arguments):
                self._match(argument, p.ArgumentOf(subject, place))
        else:
            if not self.program.survivors(pattern):
                self.steps.append(p.HasOperator(subject, operator))
            among = p.Elements(operator, subject)
            self._open(Goal(operator, among, list(pattern.arguments), pattern.arguments))

    def _bind(
        self, variable: TermVariable, value: Expression, whole: Expression | None = None
    ) -> None:
        if variable in self.values:
            self.steps.append(p.Equal(value, self.values[variable]))
            return
        self.values[variable] = value
        if variable.sort.number:
            self.steps.append(p.HasSort(value, variable.sort, whole))

    def _bind_part(self, pattern: Term, operator: FunctionSymbol, part: Expression) -> None:
        """Matches any number of an associative operator's arguments."""
        if self.program.has_memberships(operator):
            self._match(pattern, p.LeastSorted(operator, part))
        elif (
            isinstance(pattern, TermVariable)
            and isinstance(part, p.Remainder | p.Sublist)
            and sorts.includes_parts(operator, pattern.sort)
        ):
            self._bind(pattern, part, part.among.of)
        else:
            self._match(pattern, part)

    def _least(self, patterns: list[Term], operator: FunctionSymbol) -> int:
        return sum(not self.program.may_be_identity(pattern, operator) for pattern in patterns)

    def _open(self, goal: Goal) -> None:
        operator, count = goal.operator, Offset(goal.among)
        if operator.associative:
            if not _has_two_sides(operator):
                raise Unsupported(f"it matches under {operator}, which has a one-sided identity")
            singles = all(self.program.is_single(part, operator) for part in goal.patterns)
            if singles and not goal.extension:
                self.steps.append(p.AtMost(count, ZERO + len(goal.patterns)))
            if operator.theory == Theory.LIST:
                self.steps.append(p.AtMost(ZERO + self._least(goal.patterns, operator), count))
        self._goals.append(goal)

    def _solve(self) -> None:
        while self._goals:
            goal = max(reversed(self._goals), key=self._priority)
            if goal.operator.theory == Theory.MULTISET and self._singles(goal):
                self._take_element(goal)
                continue
            self._goals = [other for other in self._goals if other is not goal]
            if goal.operator.theory == Theory.MULTISET:
                self._divide_multiset(goal)
            elif goal.operator.theory == Theory.LIST:
                self._match_list(goal)
            else:
                choice = self.search(goal.among.of, ordered=False)
                self.steps.append(p.SearchPairs(choice, goal.operator, goal.among.of))
                self._match(goal.patterns[0], p.Half(choice, is_left=True))
                self._match(goal.patterns[1], p.Half(choice, is_left=False))

    def _singles(self, goal: Goal) -> list[Term]:
        return [part for part in goal.patterns if self.program.is_single(part, goal.operator)]

    def _is_bound(self, pattern: Term) -> bool:
        return all(variable in self.values for variable in variables_of(pattern))

    def _constraint(self, pattern: Term) -> int:
        if self._is_bound(pattern):
            return 4
        if any(variable in self.values for variable in variables_of(pattern)):
            return 3
        return 1 if isinstance(pattern, TermVariable) else 2

    def _priority(self, goal: Goal) -> int:
        """Goals that share out elements among variables come last, when more of those are bound."""
        singles = self._singles(goal) if goal.operator.associative else goal.patterns
        if goal.operator.theory != Theory.LIST and singles:
            return max(map(self._constraint, singles))
        free = goal.extension + sum(not (x in singles or self._is_bound(x)) for x in goal.patterns)
        return (5 if singles else 0) if free <= 1 else -free

    def _take_element(self, goal: Goal) -> None:
        pattern = max(self._singles(goal), key=self._constraint)
        copies, is_lookup = goal.patterns.count(pattern), self._is_bound(pattern)
        ordered = self.order.is_ordered(pattern, goal.operator, goal.written)
        goal.patterns = [other for other in goal.patterns if other != pattern]
        searches, choice = len(self.searches), self.search(goal.among, ordered)
        self.steps.append(p.SearchRange(choice, ZERO, Offset(goal.among, -copies)))
        rivals = tuple(place for place, other in goal.taken if self._may_overlap(pattern, other))
        goal.taken += [(Offset(choice, copy), pattern) for copy in range(copies)]
        first_test, goals = len(self.steps), self._goals
        self._goals = [] if is_lookup else goals
        self._match(pattern, p.Element(goal.among, Offset(choice)))
        # The first test rejects most elements, and costs less.
        self.steps.insert(first_test + 1, p.Available(goal.among, choice, copies, rivals))
        if is_lookup:
            self._solve()
            self.steps.append(p.Commit(choice))
            self._goals, known = goals, [self.values[name] for name in variables_of(pattern)]
            for search in self.searches[searches:]:
                self._dependencies[search.choice] = self.dependencies(goal.among, *known)
            del self.searches[searches:]

    def _may_overlap(self, pattern: Term, other: Term) -> bool:
        if isinstance(pattern, TermVariable) or self.program.survivors(pattern):
            return True
        return self.program.may_match(other, pattern.operator)

    def _divide_multiset(self, goal: Goal) -> None:
        operator, copies = goal.operator, Counter(goal.patterns)
        taken = tuple(place for place, _ in goal.taken)
        rest: Expression = p.Remainder(goal.among, taken)
        size = Offset(goal.among, -len(taken))
        first = self.order.first_served(operator, goal.written)
        while copies:
            pattern = min(
                copies, key=lambda x: (x != first, self._division_order(x, copies[x], operator))
            )
            count, among = copies.pop(pattern), p.Elements(operator, rest)
            least = ZERO + self._least([pattern], operator)
            if isinstance(pattern, TermVariable) and pattern in self.values:
                for _ in range(count):
                    rest = p.Difference(p.Elements(operator, rest), self.values[pattern])
                    self.steps.append(p.Defined(rest))
            elif count == 1 and not copies and not goal.extension:
                if least.amount:
                    self.steps.append(p.AtMost(least, size))
                self._bind_part(pattern, operator, rest)
                return
            else:
                others = None if goal.extension else list(copies)
                division = self._division(pattern, count, operator, others)
                division, ordered = self.order.divide(
                    division, pattern, operator, goal.written, goal.extension
                )
                choice = self.search(rest, ordered)
                self.steps.append(p.SearchSubsets(choice, among, division))
                part, rest = p.Half(choice, is_left=True), p.Half(choice, is_left=False)
                if least.amount:
                    self.steps.append(p.AtMost(least, Offset(p.Elements(operator, part))))
                if needed := self._least(list(copies), operator):
                    self.steps.append(p.AtMost(ZERO + needed, Offset(p.Elements(operator, rest))))
                self._bind_part(pattern, operator, part)
            size = Offset(p.Elements(operator, rest))
        if goal.extension:
            self.unmatched = (rest,)
            if len(taken) < LEAST_MATCHED:
                self.steps.append(p.AtMost(size + LEAST_MATCHED, Offset(goal.among)))
        elif goal.patterns or not taken:
            self.steps.append(p.AtMost(size, ZERO))
        else:
            self.steps.append(p.AtMost(Offset(goal.among), ZERO + len(taken)))

    def _division_order(
        self, pattern: Term, copies: int, operator: FunctionSymbol
    ) -> tuple[int, ...]:
        """Maude's order, in which the last one takes what is left."""
        if not isinstance(pattern, TermVariable):
            return True, -copies, True, 0
        compound = self.program.may_be_compound(pattern, operator)
        return pattern not in self.values, -copies, compound, -pattern.sort.number

    def _division(
        self, pattern: Term, copies: int, operator: FunctionSymbol, others: list[Term] | None
    ) -> p.DivisionPlan:
        """`others` share what the pattern leaves, unless the extension can take anything."""
        allowed = self.program.element_sorts(pattern, operator)
        elsewhere = -1 if others is None else 0
        for other in others or ():
            elsewhere |= self.program.element_sorts(other, operator)
        at_most_one = not self.program.may_be_compound(pattern, operator)
        return p.DivisionPlan(copies, at_most_one, allowed, ~elsewhere)

    def _match_list(self, goal: Goal) -> None:
        operator, among, patterns = goal.operator, goal.among, goal.patterns
        start, stop, singles = ZERO, Offset(among), self._singles(goal)
        while not goal.extension and patterns and patterns[-1] in singles:
            stop += -1
            self._match(patterns.pop(), p.Element(among, stop))
        if goal.extension:
            start = self._cut(goal, start, stop, ordered=True)
        beginning = start
        while patterns:
            pattern = patterns.pop(0)
            if pattern in singles:
                self._match(pattern, p.Element(among, start))
                start += 1
            elif isinstance(pattern, TermVariable) and pattern in self.values:
                start = Offset(p.AfterPrefix(among, start, self.values[pattern]))
                self.steps.append(p.AtMost(ZERO, start))
                self.steps.append(p.AtMost(start + self._least(patterns, operator), stop))
            else:
                least, end = start + self._least([pattern], operator), stop
                if patterns or goal.extension:
                    # No other variable shares the stretch before the next pattern.
                    alone = start.amount > 0 or start == ZERO
                    end = self._cut(goal, least, stop, alone and isinstance(pattern, TermVariable))
                self._bind_part(pattern, operator, p.Sublist(among, start, end))
                start = end
        if goal.extension:
            self.steps.append(p.AtMost(beginning + LEAST_MATCHED, start))
            self.unmatched = p.Sublist(among, ZERO, beginning), p.Sublist(among, start, stop)
        elif start != stop:
            self.steps.append(p.AtMost(stop, start))

    def _cut(self, goal: Goal, first: Offset, stop: Offset, ordered: bool) -> Offset:
        """Searches for where the remaining patterns of a list begin.

        Maude tries a pattern that is no variable at each place from the left.
        """
        following = goal.patterns[:1]
        rigid = any(
            not isinstance(x, TermVariable) and self.program.is_single(x, goal.operator)
            for x in following
        )
        choice = self.search(p.Sublist(goal.among, first, stop), ordered and rigid)
        last = stop + -self._least(goal.patterns, goal.operator)
        self.steps.append(p.SearchRange(choice, first, last))
        return Offset(choice)


def _has_two_sides(operator: FunctionSymbol) -> bool:
    return operator.left_identity == operator.right_identity
