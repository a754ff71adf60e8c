"""IR for the steps of a plan: each search is a loop around all that follows it."""

from __future__ import annotations

from functools import partial, reduce

from maudlin.engine.base.native.language import size_of
from maudlin.engine.models.maude.compiled.emission.builder import CodeBuilder, Integers
from maudlin.engine.models.maude.compiled.emission.expressions import (
    Expressions,
    constant_operator,
)
from maudlin.engine.models.maude.compiled.emission.ir import (
    INTEGER,
    NULL,
    Block,
    IrValue,
    number,
)
from maudlin.engine.models.maude.compiled.planning import plans as p
from maudlin.engine.models.maude.compiled.reading.values import FunctionSymbol
from maudlin.engine.models.maude.compiled.runtime.matching import Split
from maudlin.engine.models.maude.compiled.runtime.records import Node


class Steps:
    """Emits a plan's steps, and leaves the builder where they have all succeeded.

    From there, `failure` leads to the next match. After the last, control reaches `exhausted`.
    """

    def __init__(self, builder: CodeBuilder, plan: p.Plan, operator: FunctionSymbol | None) -> None:
        self.builder, self.values = builder, Expressions(builder, operator)
        self.failure = self.exhausted = builder.block()
        self._outside: dict[p.Chosen, Block] = {}
        for step in plan.steps:
            self._emit(step)

    def _emit(self, step: p.Step) -> None:
        b, values = self.builder, self.values
        match step:
            case p.HasOperator(of, operator):
                if values.operators.get(of) is not operator:
                    b.require(b.has_symbol(values[of], operator.identifier), self.failure)
                    values.operators[of] = operator
            case p.HasSort():
                self._has_sort(step)
            case p.Equal(left, right):
                if not constant_operator(left) and not constant_operator(right):
                    hashes = [b.read(values[side], Node, "hash") for side in (left, right)]
                    b.require(b.same(*hashes), self.failure)
                b.require(values.equal(left, right), self.failure)
            case p.Defined(of):
                b.require(b.differ(values[of], NULL), self.failure)
            case p.AtMost(left, right):
                b.require(b.compare("sle", values[left], values[right]), self.failure)
            case p.Available():
                self._available(step)
            case p.SearchRange():
                self._search_range(step)
            case p.SearchSubsets(choice, among, division):
                operands = values.symbol(among.operator), values[among.of]
                described = b.constant(Integers(tuple(division)))
                self._search_splits(choice, "next_subset", b.thread, *operands, described)
            case p.SearchPairs(choice, operator, of):
                self._search_splits(choice, "next_pair", values.symbol(operator), values[of])
            case p.Commit(choice):
                self.failure = self._outside[choice]

    def _has_sort(self, step: p.HasSort) -> None:
        b, values = self.builder, self.values
        if step.implied_by is None:
            b.require(values.has_sort(step.of, step.sort), self.failure)
            return
        passed, doubtful = b.block(), b.block()
        b.branch(values.has_sort(step.implied_by, step.sort), passed, doubtful)
        b.enter(doubtful)
        with values.branch():
            b.branch(values.has_sort(step.of, step.sort), passed, self.failure)
        b.enter(passed)

    def _available(self, step: p.Available) -> None:
        b, values = self.builder, self.values
        array, place = values.elements(step.among), values[step.choice]
        taken = [values[other] for other in step.taken]
        element, before = b.word(array, place), b.binary("sub", place, number(1))
        firsts = [b.same(place, number(0)), b.differ(b.word(array, before), element)]
        conditions = [
            reduce(partial(b.binary, "or"), firsts + [b.same(before, other) for other in taken])
        ]
        conditions += [b.differ(place, other) for other in taken]
        if step.copies > 1:
            last = values[p.Offset(step.choice, step.copies - 1)]
            conditions.append(b.same(b.word(array, last), element))
        b.require(reduce(partial(b.binary, "and"), conditions), self.failure)

    def _search_range(self, step: p.SearchRange) -> None:
        b = self.builder
        first, last = self.values[step.first], self.values[step.last]
        before, head, advance, following = b.current, b.block(), b.block(), b.fresh(INTEGER)
        b.jump(head)
        b.enter(head)
        chosen = self.values.values[step.choice] = b.phi([(first, before), (following, advance)])
        b.enter(advance)
        b.binary("add", chosen, number(1), to=following)
        b.jump(head)
        b.enter(head)
        b.require(b.compare("sle", chosen, last), self.failure)
        self._outside[step.choice], self.failure = self.failure, advance

    def _search_splits(self, choice: p.Chosen, function: str, *operands: IrValue) -> None:
        b = self.builder
        split = self.values.splits[choice] = b.memory(size_of(Split))
        b.write(split, Split, "number", 0)
        b.jump(head := b.block())
        b.enter(head)
        b.require(b.holds(function, *operands, split), self.failure)
        self.values.values[choice] = b.read(split, Split, "number")
        self._outside[choice], self.failure = self.failure, head
