"""Maude's `random` and `counter`: where a system calls them, and their state during a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import maude
from maude import _maude

from maudlin.engine.models.maude.hooks import (
    COUNTER,
    RANDOM,
    evaluated_terms,
    first_called,
    hooked,
    reachable_symbols,
)
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Module, Symbol, Term
from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.program import Program
from maudlin.engine.models.maude.terms.parsing import kind_of, subterms, variables_of
from maudlin.grammar.spans import Text

_reduce, _rewrite, _copy = _maude.Term_reduce, _maude.Term_rewrite, _maude.Term_copy


def rule_terms(rules: Iterable[Any]) -> list[Term]:
    return [term for rule in rules for term in evaluated_terms(rule)]


def strategy_terms(program: Program) -> list[Term]:
    """The terms that a strategy evaluates, with those of the rules that it may apply."""
    return _written_terms(program.nodes) + rule_terms(applied_rules(program))


def require_fresh_draws(program: Program, nodes: Iterable[syntax.Node]) -> None:
    """Refuses a strategy under which `counter` or `random` would be the same in every run.

    A ground term in one of the `nodes` is reduced only once, and then kept with the strategy.
    """
    module = program.model.module
    if (counter := first_called(module, COUNTER, strategy_terms(program))) is not None:
        raise program.error(
            f"this strategy may reach `{counter}`, which does not count under a strategy; draw with"
            " `choice` or `sample`, or use `strategy off` and `--assign step`"
        )
    parts = (part for term in _written_terms(nodes) for part in subterms(term.copy()))
    ground = (part for part in parts if not variables_of(part))
    if (generator := first_called(module, RANDOM, ground)) is not None:
        raise program.error(
            f"this strategy calls `{generator}` in a term without variables, which is reduced only"
            " once for all runs; draw with `choice` or `sample`, or call it in a rule"
        )


def _written_terms(nodes: Iterable[syntax.Node]) -> list[Term]:
    templates: list[syntax.Template] = []
    matchers = []
    for node in nodes:
        templates += node.numbers()
        match node:
            case syntax.Application() | syntax.StagedApplication():
                templates += [value for _, value in node.substitution]
            case syntax.Test() | syntax.Matchrew():
                matchers.append(node.matcher)
            case syntax.Call():
                templates.append(node.term)
                matchers += [head for head, _ in node.strategy.definitions if head]
    sides = (side for matcher in matchers for part in matcher.condition for side in part[1:])
    templates += [side for side in sides if isinstance(side, syntax.Template)]
    return [template.term for template in templates]


def applied_rules(program: Program) -> list[Any]:
    """Maude's rules that the strategy may apply."""
    kinds = syntax.Application | syntax.StagedApplication
    labels = {node.source.getLabel() for node in program.nodes if isinstance(node, kinds)}
    return [
        rule
        for rule in program.model.module.getRules()
        if rule.getLabel() in labels - {None} or (None in labels and not rule.isNonexec())
    ]


def uses_random(model: MaudeModel, initial: Text | None, strategy: Text | None) -> bool:
    """Whether the initial term, the rules or the strategy may call `random`."""
    if not hooked(model.module, RANDOM):
        return False
    terms = [] if initial is None else [model.parse_term(initial)]
    if strategy is None:
        terms += rule_terms(model.module.getRules())
    else:
        terms += strategy_terms(Program.of(model, strategy))
    return first_called(model.module, RANDOM, terms) is not None


class Chance:
    """The state that `random` and `counter` keep in Maude, which must not outlive a run.

    `sources` are the terms from which the run's states are built.
    """

    def __init__(self, module: Module, sources: Iterable[Term]) -> None:
        self._calls = [_first_calls(symbol) for symbol in hooked(module, RANDOM)]
        self._counters = [symbol.makeTerm([]) for symbol in hooked(module, COUNTER)]
        self.has_random = bool(self._calls)
        self._memo = self.has_random and any(s.hasAttr(maude.OP_MEMO) for s in module.getSymbols())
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
        while (found := self._next_counter(term)) is not None:
            counter, context = found
            _rewrite(number := _copy(counter), 1)
            _reduce(term := context(number))
        return term

    def awaits_count(self, term: Term) -> bool:
        return self._next_counter(term) is not None

    def _next_counter(self, term: Term) -> tuple[Term, Any] | None:
        """The outermost `counter` that is not frozen, and the function that replaces it."""
        for counter in self._counters:
            for _, context in term.match(_copy(counter), maxDepth=maude.UNBOUNDED):
                if not self._frozen:
                    return counter, context
                hole = self._module.parseTerm(f"Hole:{kind_of(counter)}")
                if self._is_exposed(hole, context(hole)):
                    return counter, context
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
    successor = generator.getOpHooks()["succSymbol"]
    zero = successor.getTermHooks()["zeroTerm"]
    one = successor.makeTerm([zero.copy()])
    return generator.makeTerm([one]), generator.makeTerm([zero.copy()])


def _clear_rules(on: bool) -> None:
    """When on, as by default, each `rewrite` starts with the first rule and `counter` at 0."""
    maude.input(f"set clear rules {'on' if on else 'off'} .\n")
