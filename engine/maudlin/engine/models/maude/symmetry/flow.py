"""Type inference that finds which argument positions may pass a term to one another.

An *atom* is a constant or a literal. A *slot* is somewhere that a term may stand: an argument or
the result of an operator, a variable, or the top of the state. Slots are in one *class* if a term
may move from one to the other, or be compared with a term there. Each occurrence of an atom has the
class of its slot, so the 1 that names a process has nothing to do with the 1 in a counter.

Only the statements that can apply are followed, starting from the operators of the initial state.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from maudlin.engine.models.maude.compiled.planning.program import ModuleIndex
from maudlin.engine.models.maude.compiled.reading import values as v
from maudlin.engine.models.maude.compiled.reading.reader import Reader, Sentences
from maudlin.engine.models.maude.compiled.reading.values import (
    FunctionSymbol,
    FunctionTerm,
    Sentence,
    Term,
    TermVariable,
)
from maudlin.engine.models.maude.compiled.runtime.records import Theory
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import operator_hooks
from maudlin.grammar.spans import Message, Span

Slot = Hashable
TOP, RESULT = "top", -1
BRANCH, EQUALITY = "BranchSymbol", "EqualitySymbol"
# Hooks whose results depend only on the atoms that are their arguments.
_ARITHMETIC = (
    *("SuccSymbol", "MinusSymbol", "DivisionSymbol", "NumberOpSymbol", "CUI_NumberOpSymbol"),
    *("ACU_NumberOpSymbol", "FloatOpSymbol", "StringOpSymbol", "QuotedIdentifierOpSymbol"),
    "RandomOpSymbol",
)


class Origin(NamedTuple):
    """What the user has written that brings a term into play, such as "the rule `enter`"."""

    text: str
    span: Span | None

    def that(self, predicate: str) -> Message:
        return Message(f"{self.text} {predicate}", self.span)


class Asymmetric(Exception):
    """No name can be shown to be interchangeable with another."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause.message)
        self.cause = cause


class Occurrence(NamedTuple):
    slot: Slot
    atom: Term
    origin: Origin


class Use(NamedTuple):
    """A statement that may apply to the terms of an operator."""

    family: Sentences
    statement: Sentence
    operator: FunctionSymbol


def is_atom(term: Term) -> bool:
    return isinstance(term, v.Literal) or (isinstance(term, FunctionTerm) and not term.arguments)


def operators_of(*terms: Term) -> set[FunctionSymbol]:
    parts = (part for term in terms for part in v.subterms(term))
    return {part.operator for part in parts if not isinstance(part, TermVariable)}


def terms_of(statement: Sentence) -> Iterator[Term]:
    parts = (part for each in statement.conditions for part in vars(each).values())
    for part in (statement.pattern, *parts, statement.result):
        if not isinstance(part, v.Sort):
            yield part


class NameFlow:
    """The classes of a module's slots, and what is done with the terms in each."""

    def __init__(self, model: MaudeModel, initial: Term, reader: Reader) -> None:
        self.model, self.reader, self.program = model, reader, ModuleIndex(reader)
        # The atoms of the initial state, and those of statements and questions.
        self.held: list[Occurrence] = []
        self.mentions: list[Occurrence] = []
        self.tested: list[tuple[Slot, v.Sort]] = []
        # The slots whose atoms are more than names, and why.
        self.pinned: list[tuple[Slot, Message]] = []
        # Pairs of slots such that a term in the first may have an argument in the second.
        self.nesting: list[tuple[Slot, Slot]] = []
        # The operators in play and the statements that are followed, with their origins.
        self.operators: dict[FunctionSymbol, Origin] = {}
        self.uses: dict[tuple[int, int, FunctionSymbol], tuple[Use, Origin]] = {}
        self._parents: dict[Slot, Slot] = {}
        self._waiting: list[Use] = []
        self._families = [reader.equations, reader.memberships, reader.rules]
        self.add(initial, TOP, None, Origin("the initial state", None))
        self.close()
        self.state_operators = list(self.operators)
        self._families.pop()  # Rules do not apply to the terms of a question.

    def class_of(self, slot: Slot) -> Slot:
        while (parent := self._parents.get(slot, slot)) != slot:
            self._parents[slot] = self._parents.get(parent, parent)
            slot = parent
        return slot

    def join(self, first: Slot, *others: Slot) -> None:
        for other in others:
            self._parents[self.class_of(other)] = self.class_of(first)

    def within(self) -> dict[Slot, set[Slot]]:
        """For each class, those of its terms' arguments."""
        inner = defaultdict(set)
        for outer, slot in self.nesting:
            inner[self.class_of(outer)].add(self.class_of(slot))
        return inner

    def statements(self, operator: FunctionSymbol) -> list[Use]:
        """All that may apply to its terms, or inside one of its numerals."""
        program, reader = self.program, self.reader
        return [
            Use(family, statement, operator)
            for one in (operator, *program.inner_operators(operator))
            for family, statements in (
                (reader.equations, program.equations(one)),
                (reader.memberships, program.memberships(one)),
                (reader.rules, program.rules(one)),
            )
            for statement in statements
        ]

    def is_generic(self, operator: FunctionSymbol) -> bool:
        """Whether each occurrence of the operator has slots of its own."""
        has_no_slots = self.program.is_built_in(operator) or not operator.domain
        return has_no_slots and not self.statements(operator)

    def origin_of(self, use: Use) -> Origin:
        """A statement of Maude's library is put down to what has called it."""
        original = use.family.originals[use.statement.number]
        if (span := self.model.own_span(original)) is None:
            return self.operators[use.operator]
        if use.family is self.reader.rules:
            label = self.model.rules[use.statement.number].label
            return Origin(f"the rule `{label}`" if label else "this rule", span)
        is_equation = use.family is self.reader.equations
        return Origin("this equation" if is_equation else "this membership", span)

    def scope_of(self, family: Sentences, number: int) -> Hashable:
        return id(family), number

    def add(self, term: Term, slot: Slot, scope: Hashable, origin: Origin) -> None:
        """Follows a term in a slot. Variables are the same in one `scope`; a state has none."""
        if isinstance(term, TermVariable):
            self.join(slot, (scope, term))
            self.tested.append((slot, term.sort))
            return
        operator = term.operator
        self._reach(operator, origin)
        if not (generic := self.is_generic(operator)):
            self.join(slot, (operator, RESULT))
        if not isinstance(term, FunctionTerm) or not term.arguments:
            (self.held if scope is None else self.mentions).append(Occurrence(slot, term, origin))
            return
        last = len(operator.domain) - 1
        slots: list[Slot] = [
            object() if generic else (operator, min(place, last))
            for place in range(len(term.arguments))
        ]
        if self.program.is_built_in(operator):
            self._add_built_in(operator, slot, slots, origin)
        for argument, inner in zip(term.arguments, slots, strict=True):
            self.nesting.append((slot, inner))
            self.add(argument, inner, scope, origin)

    def _add_built_in(
        self, operator: FunctionSymbol, result: Slot, arguments: list[Slot], origin: Origin
    ) -> None:
        hook, name = operator.hook[0], operator.name.replace("`", "")
        if hook == BRANCH:
            self.join(result, *arguments[1:])
            computed = arguments[:1]
        elif hook == EQUALITY:
            self.join(*arguments)
            computed = [result]
        elif hook == v.SORT_TEST:
            self.tested.append((arguments[0], v.Sort(operator.domain[0], int(operator.hook[1]))))
            computed = [result]
        elif hook in _ARITHMETIC:
            computed = [result, *arguments]
        else:
            raise Asymmetric(origin.that(f"uses `{name}`, which can tell any two names apart"))
        self.pinned += [(one, origin.that(f"uses `{name}` on them")) for one in computed]

    def add_conditions(
        self, conditions: Iterable[v.Condition], scope: Hashable, origin: Origin
    ) -> None:
        for condition in conditions:
            slot = object()
            for part in vars(condition).values():
                if isinstance(part, v.Sort):
                    self.tested.append((slot, part))
                else:
                    self.add(part, slot, scope, origin)

    def close(self) -> None:
        """Follows each statement whose pattern has only operators that are in play."""
        while ready := [use for use in self._waiting if self._may_apply(use.statement.pattern)]:
            chosen = set(map(id, ready))
            self._waiting = [use for use in self._waiting if id(use) not in chosen]
            for use in ready:
                family, statement, operator = use
                scope, origin = self.scope_of(family, statement.number), self.origin_of(use)
                self.uses[id(family), statement.number, operator] = use, origin
                self.add(statement.pattern, (operator, RESULT), scope, origin)
                self.add_conditions(statement.conditions, scope, origin)
                if not isinstance(statement.result, v.Sort):
                    self.add(statement.result, (operator, RESULT), scope, origin)

    def _may_apply(self, pattern: Term) -> bool:
        """An operator with axioms, its identity, or a part of a numeral can match unseen."""
        operators = operators_of(pattern)
        unseen = operators_of(*(one.identity for one in operators if one.identity is not None))
        unseen.update(self.reader.zeros.values())
        return all(one in self.operators for one in operators - unseen if one.theory == Theory.FREE)

    def _reach(self, operator: FunctionSymbol, origin: Origin) -> None:
        if operator in self.operators:
            return
        self.operators[operator], reader = origin, self.reader
        slots = [(operator, place) for place in range(len(operator.domain))]
        collapses = operator.idempotent or operator.identity is not None
        if collapses or operator.associative or operator.theory == Theory.ITERATED:
            self.join((operator, RESULT), *slots)
        elif operator.commutative:
            self.join(*slots)
        if operator.identity is not None:
            identity = Origin(f"the identity of `{operator.name.replace('`', '')}`", None)
            self.add(operator.identity, (operator, RESULT), TOP, identity)
        uses = self.statements(operator)
        self._waiting += [use for use in uses if any(use.family is f for f in self._families)]
        if not self.program.is_built_in(operator):
            for declaration in operator.declarations:
                self.tested += zip(slots, declaration, strict=False)
        elif operator.hook[0] in (*_ARITHMETIC, BRANCH, EQUALITY):  # It builds terms of its own.
            symbol = reader.symbol(operator)
            for term in symbol.getTermHooks().values():
                self.add(reader.term(term), object(), TOP, origin)
            for made in map(reader.operator, operator_hooks(symbol).values()):
                self._reach(made, origin)
                cause = origin.that("computes them")
                self.pinned += [((made, place), cause) for place in range(len(made.domain))]
        elif operator.hook[0] == v.SORT_TEST:
            for truth in reader.truth_values:
                self._reach(truth, origin)
