"""The state that Maude's `random` and `counter` keep, which must not outlive a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import maude
from maude import _maude

from maudlin.engine.models.maude.runtime import Module, Symbol, Term, operator_hooks
from maudlin.engine.models.maude.terms.hooks import (
    COUNTER,
    RANDOM,
    hooked,
    reachable_symbols,
)
from maudlin.engine.models.maude.terms.parsing import kind_of

_reduce, _rewrite, _copy = _maude.Term_reduce, _maude.Term_rewrite, _maude.Term_copy
_next_match, _fill = _maude.MatchSearchState___next, _maude.MatchSearchState_fillContext


class RandomState:
    """`sources` are the terms from which the states of a run are built."""

    def __init__(self, module: Module, sources: Iterable[Term]) -> None:
        self._calls = [_first_calls(symbol) for symbol in hooked(module, RANDOM)]
        self._counters = [symbol.makeTerm([]) for symbol in hooked(module, COUNTER)]
        self._patterns = list(map(_copy, self._counters))  # Matching changes its pattern.
        self.has_generator, self.has_counters = bool(self._calls), bool(self._counters)
        self._memo = self.has_generator and any(
            s.hasAttr(maude.OP_MEMO) for s in module.getSymbols()
        )
        built = reachable_symbols(module, sources) if self._counters else ()
        self._frozen = {symbol: set(places) for symbol in built if (places := symbol.getFrozen())}
        self._module = module

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs are made inside this, which afterwards undoes their effects on Maude."""
        _clear_rules(True)
        try:
            yield
        finally:
            self._reseed(0)
            _clear_rules(True)

    def restart(self, seed: int) -> None:
        """Begins a run: `random` has this seed, and `counter` counts from 0 across rewrites."""
        self._reseed(seed)
        if self._counters:
            _clear_rules(True)
            _rewrite(_copy(self._counters[0]), 0)
            _clear_rules(False)

    def _reseed(self, seed: int) -> None:
        maude.setRandomSeed(seed)
        if self._memo:  # Its table holds results that were computed with the last seed.
            maude.input("set clear memo on .\n")
        # A generator takes up a new seed only when it is asked for a lower index than before.
        for second, first in self._calls:
            _reduce(_copy(second))
            _reduce(_copy(first))
        if self._memo:
            maude.input("set clear memo off .\n")

    def count(self, term: Term) -> Term:
        """The reduced term with the next number in place of each `counter`. No rule is applied."""
        while self._counters and (found := self._next_counter(term)) is not None:
            counter, search = found
            _rewrite(number := _copy(counter), 1)
            _reduce(term := _fill(search, number))
        return term

    def has_counter(self, term: Term) -> bool:
        return self._next_counter(term) is not None

    def _next_counter(self, term: Term) -> tuple[Term, maude.MatchSearchState] | None:
        """The outermost `counter` that is not frozen, and the search that stands at it."""
        for counter, pattern in zip(self._counters, self._patterns, strict=True):
            search = term.match(pattern, maxDepth=maude.UNBOUNDED)
            while _next_match(search) is not None:
                hole = self._frozen and self._module.parseTerm(f"Hole:{kind_of(counter)}")
                if not self._frozen or self._is_exposed(hole, _fill(search, hole)):
                    return counter, search
        return None

    def _is_exposed(self, hole: Term, term: Term) -> bool:
        """Whether the variable occurs in the term outside all frozen arguments."""
        frozen, last = self._frozen.get(term.symbol(), ()), term.symbol().arity() - 1
        return term.equal(hole) or any(
            min(place, last) not in frozen and self._is_exposed(hole, argument)
            for place, argument in enumerate(term.arguments())
        )


def _first_calls(generator: Symbol) -> tuple[Term, Term]:
    """`random(1)` and `random(0)`."""
    successor = operator_hooks(generator)["succSymbol"]
    zero = successor.getTermHooks()["zeroTerm"]
    one = successor.makeTerm([zero.copy()])
    return generator.makeTerm([one]), generator.makeTerm([zero.copy()])


def _clear_rules(on: bool) -> None:
    """When on, as by default, each `rewrite` starts with the first rule and `counter` at 0."""
    maude.input(f"set clear rules {'on' if on else 'off'} .\n")
