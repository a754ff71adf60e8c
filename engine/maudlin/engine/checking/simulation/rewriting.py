"""Runs in which Maude, or the strategy interpreter, makes each random step itself."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

from maude import _maude

from maudlin.engine.checking.simulation.observations import COMPLETED, Observation, Stuck
from maudlin.engine.checking.simulation.randomness import maude_seed
from maudlin.engine.checking.simulation.walker import Region, Walker
from maudlin.engine.models.maude.chance import Chance, rule_terms
from maudlin.engine.models.maude.explorer import RewriteExplorer
from maudlin.engine.models.maude.hooks import RANDOM, first_called
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.terms import parsing as terms
from maudlin.engine.models.maude.terms.functions import Builder, application
from maudlin.engine.models.maude.terms.numbers import real
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.spans import MaudlinError, Text

KEPT_STATES = 1000
# The search for another outcome of a `tick` gives up after this many terms.
MAX_TICK_TERMS = 1000

_reduce, _rewrite, _copy = _maude.Term_reduce, _maude.Term_rewrite, _maude.Term_copy


class TermWalker(Walker):
    """A step is drawn at most once, so looking ahead does not change the run."""

    # Whether a step is the application of any one rule.
    follows_rules = False

    def __init__(self, model: MaudeModel, initial: Text | None, seed: int) -> None:
        model.require_intact()
        if initial is None:
            raise MaudlinError("there is no initial state; set one with `init TERM`")
        self.model, self.seed, self.initial = model, seed, initial
        states = model.module.findSort("State")
        self._kind = states and states.kind()
        self.example = self._parse()
        terms.require_ground(self._parse(), initial, "the initial term")
        self.chance = Chance(model.module, [self._parse(), *rule_terms(model.module.getRules())])
        self.random_start = self.chance.has_random
        # Reducing or taking apart a term changes it, and each run must reduce `random` anew.
        self._begins = self.random_start or self.chance.awaits_count(self._parse())
        self._origin = self._parse() if self._begins else model.initial_term(initial)
        self.term = self.example
        self._drawn: list[Any] = []
        # The current state's observations, and while states recur, those of earlier ones.
        self._seen: dict[Hashable, float] | None = None
        self._earlier: dict[Term, dict[Hashable, float]] | None = None if self.random_start else {}
        self._visits = 0

    def _parse(self) -> Term:
        return self.model.parse_term(self.initial, self._kind)

    def running(self) -> AbstractContextManager[None]:
        return self.chance.running()

    def start(self, run: int) -> None:
        self.chance.restart(maude_seed(self.seed, run))
        self.term = _copy(self._origin)
        if self._begins:
            self.term = self._begin(self.term)
            terms.require_sort(self.term, self.initial, "the initial term")
        self.steps, self._drawn, self._seen = 0, [], None

    def _begin(self, term: Term) -> Term:
        """Turns the initial term into the first state."""
        _reduce(term)
        return self.chance.count(term)

    @abstractmethod
    def _draw(self) -> Term | None:
        """A random next state; None to stay."""

    @abstractmethod
    def _is_final(self, following: Term | None) -> bool:
        """Whether the state is sure never to change, given what was drawn in it."""

    def _following(self) -> Term | None:
        if not self._drawn:
            self._drawn.append(self._draw())
        return self._drawn[0]

    def advance(self) -> None:
        following = self._drawn.pop() if self._drawn else self._draw()
        if following is not None:
            self.term, self._seen = following, None
        self.steps += 1

    def observe(self, observation: Observation) -> float:
        if self._seen is None:
            self._seen = {} if self._earlier is None else self._recall(self._earlier)
        value = self._seen.get(observation.key)
        if value is None:
            if observation.looks_ahead and not (self.follows_rules or observation is COMPLETED):
                raise MaudlinError(
                    "this method does not list the rules that may fire, so it has no `deadlock` or"
                    ' `enabled`; QuaTEx has `s.rval("completed")`'
                )
            if isinstance(observation, Stuck):
                return float(self._is_final(self._following()))
            value = self._seen[observation.key] = observation.in_term(self.model, self.term)
        return value

    def _recall(self, earlier: dict[Term, dict[Hashable, float]]) -> dict[Hashable, float]:
        self._visits += 1
        if len(earlier) >= KEPT_STATES:
            self._earlier = {} if self._visits > 2 * KEPT_STATES else None
            self._visits = 0
        return earlier.setdefault(self.term, {})

    def _stays(self) -> bool:
        """Whether every further step leaves the state as it is."""
        return self._is_final(self._following())

    def confinement(self) -> tuple[Region, int] | None:
        if not self._stays():
            return None
        return Region({}, [[0]], lambda observation, _: self.observe(observation)), 0

    def describe(self) -> str:
        return terms.brief(self.term)


class RuleStepWalker(TermWalker):
    """`step` without a strategy: one rewrite, with the `counter`s that it leaves."""

    follows_rules = True

    def advance(self) -> None:
        if self._drawn or self._seen is not None:
            super().advance()
            return
        # Nothing has looked at this state, so it needs no copy.
        _rewrite(self.term, 1)
        self.term = self.chance.count(self.term)
        self.steps += 1

    def _draw(self) -> Term | None:
        term = _copy(self.term)
        _rewrite(term, 1)  # What it returns also counts the equations in conditions that failed.
        if term.equal(self.term) and next(self.term.apply(None), None) is None:
            return None
        return self.chance.count(term)

    def _is_final(self, following: Term | None) -> bool:
        return following is None

    def space(self) -> StateSpace | None:
        if first_called(self.model.module, RANDOM, [self._parse()]) is not None:
            return None
        with self.running():
            self.start(0)
        space = StateSpace(RewriteExplorer(self.model, self.term))
        space.successors(0)
        return space

    def _stays(self) -> bool:
        return all(term.equal(self.term) for term in _successors(self.term))


class PMaudeWalker(TermWalker):
    """`pmaude`: a step rewrites `tick(STATE)` as far as it goes, and `getTime` tells the time."""

    def __init__(self, model: MaudeModel, initial: Text | None, seed: int) -> None:
        super().__init__(model, initial, seed)
        self.random_start = self._begins = True

    def _operator(self, name: str, result: Any) -> Any:
        """The operator from states to the `result` sort. Only a query that uses it needs it."""
        kind = terms.kind_of(self.example)
        symbol = result and self.model.module.findSymbol(name, [kind], result.kind())
        if symbol is None:
            wanted = f"op {name} : {self.term.getSort()} -> {result or 'Float'}"
            raise MaudlinError(
                f"`pmaude` needs `{wanted}`, which {self.model.name} does not declare"
            )
        return symbol

    def require_steps(self) -> None:
        self._operator("tick", self.term.getSort())

    @cached_property
    def _tick_symbol(self) -> Any:
        return self._operator("tick", self.term.getSort())

    @cached_property
    def _tick(self) -> Builder:
        return application(self._tick_symbol, [None])

    @cached_property
    def _clock(self) -> Builder:
        return application(self._operator("getTime", self.model.module.findSort("Float")), [None])

    def _begin(self, term: Term) -> Term:
        _rewrite(term)
        return term

    def _draw(self) -> Term | None:
        _rewrite(term := self._tick(self.term))
        return self._without_tick(term)

    def _without_tick(self, term: Term) -> Term:
        """A `tick` that nothing rewrites is no part of the state."""
        return next(term.arguments()) if term.symbol().equal(self._tick_symbol) else term

    def _is_final(self, following: Term | None) -> bool:
        """Whether every way to rewrite the `tick` leads back here, with no `counter` on the way."""
        if following is not None and not following.equal(self.term):
            return False
        _reduce(first := self._tick(self.term))
        pending, seen = [first], {first}
        while pending:
            term = pending.pop()
            if len(seen) > MAX_TICK_TERMS or self.chance.awaits_count(term):
                return False
            successors = set(_successors(term))
            if not successors and not self._without_tick(term).equal(self.term):
                return False
            pending += successors - seen
            seen |= successors
        return True

    def time(self) -> float:
        clock = self._clock(self.term)
        _reduce(clock)
        if (value := real(clock)) is None:
            raise MaudlinError(f"the time is not a number: it reduces to {terms.brief(clock)}")
        return value


def _successors(term: Term) -> Iterator[Term]:
    for successor, *_ in term.apply(None):
        _reduce(successor)
        yield successor


def stepping_walker(
    model: MaudeModel, method: str, initial: Text | None, strategy: Text | None, seed: int,
    ordered: bool = True,
) -> TermWalker:  # fmt: skip
    """The walker of `step`, or of `pmaude`, which ignores the strategy.

    If not `ordered`, a free choice of the strategy is an error.
    """
    if method == "pmaude":
        return PMaudeWalker(model, initial, seed)
    if strategy is None:
        return RuleStepWalker(model, initial, seed)
    from maudlin.engine.checking.simulation.strategic import StrategyStepWalker

    return StrategyStepWalker(model, initial, seed, strategy, ordered)
