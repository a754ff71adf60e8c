"""The base of the walkers whose state is a Maude term, and that draw each step themselves."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager

from maudlin.engine.algorithms.randomness import maude_seed
from maudlin.engine.base.budget import Budget
from maudlin.engine.base.restart import NeedsOtherExplorer
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.simulation.random_calls import rule_terms
from maudlin.engine.models.maude.simulation.random_state import RandomState
from maudlin.engine.models.maude.terms import parsing as terms
from maudlin.engine.models.maude.terms.numbers import Measure
from maudlin.engine.statespace.explorer import Quantity
from maudlin.engine.statespace.lockstep import LockstepWalker
from maudlin.engine.statespace.runs import COMPLETED, ClosedRegion, Observable, Walker
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.formulas import Proposition
from maudlin.grammar.spans import MaudlinError, Text

# The observations of this many states are kept, for as long as states recur.
KEPT_STATES = 1000
# How far to draw ahead for a step that shows that a run is not `completed`.
MAX_IDLE_STEPS = 10_000


def parse_initial(model: MaudeModel, initial: Text | None) -> Term:
    """The initial term, not yet reduced."""
    if initial is None:
        raise MaudlinError("there is no initial state; set one with `init TERM`")
    states = model.module.findSort("State")
    return model.parse_term(initial, states and states.kind())


def successors(term: Term) -> Iterator[Term]:
    """The reduced result of each rewrite."""
    for successor, *_ in term.apply(None):
        successor.reduce()
        yield successor


class TermWalker(Walker):
    """Draws each step at most once, so that looking ahead does not change the run."""

    # The names of its steps, and the index of the step that was drawn last.
    rules: Sequence[Rule] = (Rule("step"),)
    rule = 0

    def __init__(self, model: MaudeModel, initial: Text | None, seed: int) -> None:
        model.require_intact()
        self.term = parse_initial(model, initial)
        assert initial is not None
        self.model, self.seed, self.initial = model, seed, initial
        # Reducing a term or taking it apart changes it, so each use gets a copy.
        terms.require_ground(self.term.copy(), initial, "the initial term")
        self.random = RandomState(model.module, [self.term, *rule_terms(model.module.getRules())])
        self.random_start |= self.random.has_generator
        self.is_deterministic = not self.random.has_generator
        self._prepares = self.random_start or self.random.has_counter(self.term.copy())
        self._origin = self.term.copy() if self._prepares else model.initial_term(initial)
        self._drawn = deque[Term | None]()
        self._measures: dict[Hashable, Measure] = {}
        # The observations of the current state, and those of earlier ones.
        self._seen: dict[Hashable, float] | None = None
        self._earlier: dict[Term, dict[Hashable, float]] | None
        self._earlier, self._visits = None if self.random.has_generator else {}, 0

    @abstractmethod
    def _draw(self) -> Term | None:
        """A random next state, or None to stay."""

    def _prepare(self, term: Term) -> Term:
        """Turns the initial term into a run's first state."""
        term.reduce()
        return self.random.count(term)

    def _is_completed(self) -> bool | None:
        """None if only a step that changes the state could show that it is not."""
        return self._following() is None

    def _never_changes(self) -> bool:
        """Whether every further step leaves the state as it is."""
        return self.has_ended()

    def has_ended(self) -> bool:
        """Whether the run is known to be `completed`."""
        return bool(self._is_completed())

    def _require_change(self) -> None:
        """Draws the run's next steps, as far as one that changes the state."""
        while (last := self._drawn[-1]) is None or last.equal(self.term):
            if len(self._drawn) > MAX_IDLE_STEPS:
                raise MaudlinError(
                    f"Maudlin cannot tell whether a run is `completed` in {self.describe()}: "
                    f"{MAX_IDLE_STEPS:,} steps leave that state as it is, but a draw might yet "
                    "change it; end the query by an observation of the state instead"
                )
            self._drawn.append(self._draw())

    def compiled(self, budget: Budget) -> LockstepWalker:
        """The same runs in compiled code. Raises `NeedsOtherExplorer` if it cannot make them."""
        raise NeedsOtherExplorer("this method has no compiled form under a strategy")

    def running(self) -> AbstractContextManager[None]:
        return self.random.running()

    def start(self, run: int) -> None:
        self.random.restart(maude_seed(self.seed, run))
        self.term = self._origin.copy()
        if self._prepares:
            self.term = self._prepare(self.term)
            terms.require_sort(self.term, self.initial, "the initial term")
        self.steps, self._drawn, self._seen = 0, deque(), None

    def _following(self) -> Term | None:
        if not self._drawn:
            self._drawn.append(self._draw())
        return self._drawn[0]

    def _draws_a_change(self) -> bool:
        following = self._following()
        return following is not None and not following.equal(self.term)

    def advance(self) -> None:
        following = self._drawn.popleft() if self._drawn else self._draw()
        if following is not None:
            self.term, self._seen = following, None
        self.steps += 1

    def observe(self, observable: Observable) -> float:
        if observable is COMPLETED:
            if (completed := self._is_completed()) is None:
                self._require_change()
            return float(bool(completed))
        if self._seen is None:
            self._seen = {} if self._earlier is None else self._recall(self._earlier)
        value = self._seen.get(observable.key)
        if value is None:
            value = self._seen[observable.key] = self._evaluate(observable)
        return value

    def _evaluate(self, observable: Observable) -> float:
        subject, key = observable.subject, observable.key
        if isinstance(subject, Proposition):
            return float(self.model.evaluate(subject, (self.term,))[0])
        if isinstance(subject, Quantity):
            if key not in self._measures:
                self._measures[key] = Measure(self.model, subject.text, self.term, subject.role)
            return self._measures[key](self.term)
        raise MaudlinError(
            "this method does not list the rules that may fire, so it has no `deadlock` or"
            ' `enabled`; QuaTEx has `s.rval("completed")`'
        )

    def _recall(self, earlier: dict[Term, dict[Hashable, float]]) -> dict[Hashable, float]:
        self._visits += 1
        if len(earlier) >= KEPT_STATES:
            self._earlier = {} if self._visits > 2 * KEPT_STATES else None
            self._visits = 0
        return earlier.setdefault(self.term, {})

    def closed_region(self) -> tuple[ClosedRegion, int] | None:
        if not self._never_changes():
            return None
        return ClosedRegion({}, [[0]], lambda observable, _: self.observe(observable)), 0

    def describe(self) -> str:
        return terms.brief(self.term)
