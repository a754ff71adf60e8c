"""The functions that are generated for an operator, and for a query about a state."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from maudlin.engine.base.native.language import size_of
from maudlin.engine.models.maude.compiled.emission.builder import CodeBuilder, Integers
from maudlin.engine.models.maude.compiled.emission.ir import (
    INTEGER,
    NULL,
    POINTER,
    IrValue,
    number,
)
from maudlin.engine.models.maude.compiled.emission.steps import Steps
from maudlin.engine.models.maude.compiled.planning.plans import Plan
from maudlin.engine.models.maude.compiled.reading.values import FunctionSymbol
from maudlin.engine.models.maude.compiled.runtime.alternatives import EVALUATE, SKIP, MatchesSoFar
from maudlin.engine.models.maude.compiled.runtime.records import Node, Thread


class CodeUnit(NamedTuple):
    """A function's IR, the runtime's functions that it calls, and the keys of its constants."""

    text: str
    imports: tuple[str, ...]
    constants: tuple[Hashable, ...]


def _finished(builder: CodeBuilder) -> CodeUnit:
    builder.give(NULL)
    return CodeUnit(builder.text(), tuple(builder.declarations), tuple(builder.constants))


def emit_equations(plans: Sequence[Plan], operator: FunctionSymbol | None) -> CodeUnit:
    """Gives the result of the first plan that matches, or 0.

    It notes which in the thread's `fired`. If it is told to begin with a later plan, then it is
    looking for an equation that overlaps another, and leaves out those marked `owise`.
    """
    b = CodeBuilder()
    for index, plan in enumerate(plans):
        first = b.compare("sle", b.first_equation, number(0 if plan.owise else index))
        b.require(first, following := b.block())
        if plan.searches:
            _emit_alternatives(b, plan, operator, index)
        else:
            steps = Steps(b, plan, operator)
            _return(b, steps.values[plan.result], index)
            b.enter(steps.exhausted)
        b.jump(following)
        b.enter(following)
    return _finished(b)


def _return(b: CodeBuilder, result: IrValue, index: int) -> None:
    b.write(b.thread, Thread, "fired", index)
    b.give(result)


def _emit_alternatives(
    b: CodeBuilder, plan: Plan, operator: FunctionSymbol | None, index: int
) -> None:
    """An equation whose result may depend on which match is taken."""
    searches, places = plan.searches, {s.choice: n for n, s in enumerate(plan.searches)}
    nesting = [sum(1 << places[c] for c in s.within if c in places) for s in searches]
    is_chain = all(within == (1 << place) - 1 for place, within in enumerate(nesting))
    described = Integers(
        (
            index,
            is_chain and all(search.ordered for search in searches),
            len(searches),
            *(
                2 * within + search.ordered
                for within, search in zip(nesting, searches, strict=True)
            ),
        )
    )
    matches, found = b.memory(size_of(MatchesSoFar) + 16 * len(searches)), b.block()
    b.write(matches, MatchesSoFar, "result", 0)
    steps, choices = Steps(b, plan, operator), b.field(matches, MatchesSoFar, "choices")
    for place, search in enumerate(searches):
        b.store(steps.values[search.choice], b.item(choices, place, INTEGER))
    answer = b.call("match_wanted", b.thread, matches, b.constant(described), b.subject)
    verdict = b.cast("ptrtoint", answer, INTEGER)
    b.require(b.differ(verdict, number(SKIP)), steps.failure)
    arrivals = [(answer, b.current)]
    b.require(b.same(verdict, number(EVALUATE)), found)
    answer = b.call("match_evaluated", b.thread, matches, steps.values[plan.result])
    arrivals.append((answer, b.current))
    b.branch(b.same(answer, NULL), steps.failure, found)
    b.enter(steps.exhausted)
    arrivals.append((answer := b.read(matches, MatchesSoFar, "result"), steps.exhausted))
    b.branch(b.same(answer, NULL), following := b.block(), found)
    b.enter(found)
    _return(b, b.phi(arrivals), index)
    b.enter(following)


def emit_memberships(plans: Sequence[Plan], operator: FunctionSymbol) -> CodeUnit:
    """Lowers the subject's sort by one membership and gives the subject, or gives 0."""
    b, subsorts = CodeBuilder(), operator.kind.subsorts
    for plan in sorted(plans, key=lambda plan: -plan.sort.number if plan.sort else 0):
        assert plan.sort is not None
        target = plan.sort.number
        above = sum(1 << n for n, below in enumerate(subsorts) if below >> target & 1) ^ 1 << target
        b.require(b.has_sort_among(b.subject, above, len(subsorts)), following := b.block())
        steps = Steps(b, plan, operator)
        b.write(b.subject, Node, "sort", target)
        b.give(b.subject)
        b.enter(steps.exhausted)
        b.jump(following)
        b.enter(following)
    return _finished(b)


def emit_first(plans: Sequence[Plan], operator: FunctionSymbol | None) -> CodeUnit:
    """Gives the result of any one match, or 0."""
    b = CodeBuilder()
    for plan in plans:
        steps = Steps(b, plan, operator)
        b.give(steps.values[plan.result])
        b.enter(steps.exhausted)
    return _finished(b)


def emit_tally(plans: Sequence[Plan], operator: FunctionSymbol) -> CodeUnit:
    """Gives the first plan's result inside as many tuples as the plan has matches, or else 0."""
    b = CodeBuilder()
    for plan in plans:
        tally = b.memory(8)
        b.store(b.constant(plan.result), tally)
        steps = Steps(b, plan, operator)
        b.store(b.call("apply", b.thread, steps.values.symbol(None), tally, 1), tally)
        b.jump(steps.failure)
        b.enter(steps.exhausted)
        b.give(b.load(tally, POINTER))
        b.enter(b.block())
    return _finished(b)


def emit_rules(plans: Sequence[Plan], operator: FunctionSymbol | None) -> CodeUnit:
    """Hands the result of every match of every plan to the runtime."""
    b = CodeBuilder()
    for plan in plans:
        steps = Steps(b, plan, operator)
        bindings = NULL if plan.bindings is None else steps.values[plan.bindings]
        b.call("rewritten", b.thread, plan.number, steps.values[plan.result], bindings)
        b.jump(steps.failure)
        b.enter(steps.exhausted)
    return _finished(b)
