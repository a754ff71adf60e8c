"""IR for the expressions of a plan."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from maudlin.engine.models.maude.compiled.emission.builder import CodeBuilder
from maudlin.engine.models.maude.compiled.emission.ir import (
    BIT,
    INTEGER,
    POINTER,
    WORD,
    IrValue,
    number,
)
from maudlin.engine.models.maude.compiled.planning import plans as p
from maudlin.engine.models.maude.compiled.reading.values import FunctionSymbol, FunctionTerm, Sort
from maudlin.engine.models.maude.compiled.runtime.matching import Split
from maudlin.engine.models.maude.compiled.runtime.records import REACHABLE, TUPLE, Node, Theory

# The runtime has `apply1` and so on up to this.
MAX_DIRECT_ARGUMENTS = 4


def constant_operator(expression: p.Expression) -> FunctionSymbol | None:
    """The operator of a constant, which has only one node."""
    match expression:
        case p.Data(FunctionTerm(operator, ())):
            return operator
    return None


class Expressions:
    """The values of one plan.

    A function's constants are keyed by `FunctionSymbol`, `Data`, `TermTemplate` and the identifiers
    of the symbols that every heap has.
    """

    def __init__(self, builder: CodeBuilder, operator: FunctionSymbol | None) -> None:
        self.builder = builder
        self.values: dict[Hashable, IrValue] = {p.SubjectTerm(): builder.subject}
        # The operators that terms are known to have.
        self.operators: dict[p.Expression, FunctionSymbol | None] = {p.SubjectTerm(): operator}
        self.splits: dict[p.Chosen, IrValue] = {}

    def __getitem__(self, expression: p.Expression) -> IrValue:
        if (value := self.values.get(expression)) is None:
            value = self.values[expression] = self._emit(expression)
        return value

    @contextmanager
    def branch(self) -> Iterator[None]:
        """Code that may not run, so that later code cannot use its values."""
        values = self.values.copy()
        yield
        self.values = values

    def constant(self, key: Hashable) -> IrValue:
        if (value := self.values.get(key)) is None:
            value = self.values[key] = self.builder.constant(key)
        return value

    def symbol(self, operator: FunctionSymbol | None) -> IrValue:
        return self.constant(operator or TUPLE)

    def elements(self, among: p.Elements) -> IrValue:
        """The array of their references."""
        self[among]
        return self.values[among, "array"]

    def _emit(self, expression: p.Expression) -> IrValue:
        b = self.builder
        match expression:
            case p.Given():
                return b.cast("inttoptr", b.first_equation, POINTER)
            case p.ArgumentOf(of, place):
                return b.argument(self[of], place)
            case p.Offset(None, amount):
                return number(amount)
            case p.Offset(p.Expression() as base, amount):
                return b.binary("add", self[base], number(amount)) if amount else self[base]
            case p.Element(among, place):
                return b.node(b.word(self.elements(among), self[place]))
            case p.Elements():
                return self._count(expression)
            case p.Data():
                return b.constant(expression)
            case p.Apply(operator, arguments):
                return self._apply(operator, arguments)
            case p.Remainder(among, ()):
                return self[among.of]
            case p.Remainder(among, taken):
                return self._part("remainder", among, self._places(taken), len(taken))
            case p.Sublist(among, start, stop):
                return self._part("segment", among, self[start], self[stop])
            case p.Difference(among, part):
                return self._part("difference", among, self[part])
            case p.AfterPrefix(among, start, prefix):
                operands = self.symbol(among.operator), self[among.of], self[start], self[prefix]
                return b.call("after_prefix", *operands, result=INTEGER)
            case p.Unwrapped(operator, of, times):
                return b.call("unwrapped", b.thread, self.symbol(operator), self[of], times)
            case p.Half(choice, is_left):
                return b.read(self.splits[choice], Split, "left" if is_left else "right")
            case p.LeastSorted(operator, of):
                return b.call("sorted_part", b.thread, self.symbol(operator), self[of])
            case p.Reduced(operator, of):
                return b.call("reduced_part", b.thread, self.symbol(operator), self[of])
            case p.Cases():
                return self._cases(expression)
            case p.IfEqual(left, right, then, otherwise):
                return b.select(self.equal(left, right), self[then], self[otherwise])
            case p.IfSort(of, sort, then, otherwise):
                return b.select(self.has_sort(of, sort), self[then], self[otherwise])
            case p.InMaude(template, ()):
                return b.call("constant_value", b.thread, self.constant(template))
            case p.InMaude(template, values):
                return self._call(self.constant(template), values)
            case p.Reachable(of):
                return self._call(self.constant(REACHABLE), (of,))
        raise AssertionError(expression)

    def equal(self, left: p.Expression, right: p.Expression) -> IrValue:
        for one, other in ((left, right), (right, left)):
            if (constant := constant_operator(other)) is not None:
                return self.builder.has_symbol(self[one], constant.identifier)
        return self.builder.holds("equal", self[left], self[right])

    def has_sort(self, term: p.Expression, sort: Sort) -> IrValue:
        return self.builder.has_sort_among(self[term], sort.subsorts, len(sort.kind.subsorts))

    def _part(self, function: str, among: p.Elements, *operands: int | IrValue) -> IrValue:
        symbol, whole = self.symbol(among.operator), self[among.of]
        return self.builder.call(function, self.builder.thread, symbol, whole, *operands)

    def _places(self, taken: tuple[p.Offset, ...]) -> IrValue:
        b = self.builder
        return b.array([b.cast("trunc", self[place], WORD) for place in taken], WORD)

    def _count(self, among: p.Elements) -> IrValue:
        b, operator, term = self.builder, among.operator, self[among.of]
        array, count = b.arguments(term), b.widened(b.read(term, Node, "size"))
        if operator is not None and self.operators.get(among.of) is not operator:
            is_compound = b.has_symbol(term, operator.identifier)
            # Matching may read the word before the first element.
            alone = b.item(b.array([number(0, WORD), b.reference(term)], WORD), 1, WORD)
            array = b.select(is_compound, array, alone)
            if operator.identity and (unit := constant_operator(p.Data(operator.identity))):
                is_element = b.binary("xor", b.has_symbol(term, unit.identifier), number(1, BIT))
                count = b.select(is_compound, count, b.widened(is_element))
            else:
                count = b.call("element_count", self.symbol(operator), term, result=INTEGER)
        self.values[among, "array"] = array
        return count

    def _apply(
        self, operator: FunctionSymbol | None, arguments: tuple[p.Expression, ...]
    ) -> IrValue:
        b, symbol = self.builder, self.symbol(operator)
        match arguments:
            case p.Remainder(among, taken), *added if among.operator is operator and _splices(
                among
            ):
                array = b.array([self[argument] for argument in added], POINTER)
                return self._part(
                    "splice", among, self._places(taken), len(taken), array, len(added)
                )
        return self._call(symbol, arguments)

    def _call(self, symbol: IrValue, arguments: tuple[p.Expression, ...]) -> IrValue:
        b, values = self.builder, [self[argument] for argument in arguments]
        if 0 < len(values) <= MAX_DIRECT_ARGUMENTS:
            return b.call(f"apply{len(values)}", b.thread, symbol, *values)
        return b.call("apply", b.thread, symbol, b.array(values, POINTER), len(values))

    def _cases(self, cases: p.Cases) -> IrValue:
        b, tested = self.builder, self[cases.of]
        merge, arrivals = b.block(), []
        for constant, arm in (*cases.arms, (None, cases.otherwise)):
            if constant is not None:
                b.require(b.has_symbol(tested, constant.identifier), following := b.block())
            with self.branch():
                arrivals.append((self[arm], b.current))
            b.jump(merge)
            b.enter(merge if constant is None else following)
        return b.phi(arrivals)


def _splices(among: p.Elements) -> bool:
    operator = among.operator
    return operator is not None and operator.theory == Theory.MULTISET and not operator.hook
