"""The method `pmaude`."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from maude import _maude

from maudlin.engine.base.budget import Budget
from maudlin.engine.models.maude.runtime import Symbol, Term
from maudlin.engine.models.maude.simulation.term_walker import TermWalker, successors
from maudlin.engine.models.maude.terms.functions import Builder, application
from maudlin.engine.models.maude.terms.numbers import real
from maudlin.engine.models.maude.terms.parsing import brief, kind_of
from maudlin.engine.statespace.lockstep import LockstepWalker
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.spans import MaudlinError

# The search for another outcome of a `tick` gives up after this many terms.
MAX_TICK_TERMS = 1000

_reduce, _rewrite = _maude.Term_reduce, _maude.Term_rewrite


class PMaudeWalker(TermWalker):
    """A step rewrites `tick(STATE)` as far as it goes, and `getTime` tells the time."""

    rules = (Rule("tick"),)
    random_start = ignores_strategy = True

    def _operator(self, name: str, result: str = "") -> Symbol:
        """The operator from states to the `result` sort, by default that of the state."""
        module, state = self.model.module, self.term.getSort()
        sort = module.findSort(result) if result else state
        if (symbol := sort and module.findSymbol(name, [kind_of(self.term)], sort.kind())) is None:
            raise MaudlinError(
                f"`pmaude` needs `op {name} : {state} -> {result or state}`,"
                f" which {self.model.name} does not declare"
            )
        return symbol

    def require_steps(self) -> None:
        self._operator("tick")

    @cached_property
    def _tick_symbol(self) -> Symbol:
        return self._operator("tick")

    @cached_property
    def _tick(self) -> Builder:
        return application(self._tick_symbol, [None])

    @cached_property
    def _clock(self) -> Builder:
        return application(self._operator("getTime", "Float"), [None])

    def compiled(self, budget: Budget) -> LockstepWalker:
        from maudlin.engine.models.maude.compiled.runs.ordered import OrderedRuns

        tick = clock = None
        with suppress(MaudlinError):  # A query need not use both.
            tick = self._tick_symbol
        with suppress(MaudlinError):
            clock = self._operator("getTime", "Float")
        return OrderedRuns(self.model, self._origin, self.seed, budget, True, tick, clock)

    def _prepare(self, term: Term) -> Term:
        _rewrite(term)
        return term

    def _draw(self) -> Term | None:
        _rewrite(term := self._tick(self.term))
        return self._without_tick(term)

    def _without_tick(self, term: Term) -> Term:
        """A `tick` that nothing rewrites is no part of the state."""
        return next(term.arguments()) if term.symbol().equal(self._tick_symbol) else term

    def _is_completed(self) -> bool | None:
        """True if every way to rewrite the `tick` leads back here, with no `counter` on the way."""
        if self._draws_a_change():
            return False
        if not self.random.has_counters:  # Every step from here is then the same.
            return True
        _reduce(first := self._tick(self.term))
        pending, seen = [first], {first}
        while pending:
            term = pending.pop()
            if len(seen) > MAX_TICK_TERMS or self.random.has_counter(term):
                return None
            following = set(successors(term))
            if not following and not self._without_tick(term).equal(self.term):
                return None
            pending += following - seen
            seen |= following
        return True

    def time(self) -> float:
        _reduce(clock := self._clock(self.term))
        if (value := real(clock)) is None:
            raise MaudlinError(f"the time is not a number: it reduces to {brief(clock)}")
        return value
