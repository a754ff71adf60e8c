"""A view of a strategy's state space without the branches on which the strategy fails."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from maudlin.engine.statespace.explorer import Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.statewise import StatewiseExplorer
from maudlin.engine.statespace.views.view import View

Value = TypeVar("Value")
State = TypeVar("State", bound=Hashable)
# At this depth, and at each doubling of it, the search tries a short breadth-first one.
FIRST_WIDE_DEPTH = 256


class Survival(Generic[State]):
    """Decides which states survive, that is, start an infinite path. It explores on demand.

    `evident` may say that a state survives without a search. The search is depth-first: if it
    reaches its own stack or a known survivor, the whole stack survives, so each state is entered
    once.
    """

    def __init__(
        self, successors: Callable[[State], Sequence[State]], evident: Callable[[State], bool]
    ) -> None:
        self._successors = successors
        self._evident = evident
        self._known: dict[State, bool] = {}

    def survives(self, state: State) -> bool:
        known = self._known.get(state)
        if known is None:
            known = self._known[state] = self._evident(state) or self._search(state)
        return known

    def _search(self, state: State) -> bool:
        known = self._known
        stack: dict[State, Iterator[State]] = {}
        wide_depth = FIRST_WIDE_DEPTH
        while True:
            targets = self._successors(state)
            stack[state] = iter(targets)
            found = self._meets(targets, stack)
            if not found and len(stack) == wide_depth:
                found = self._survivor_nearby(state, stack)
                wide_depth *= 2
            if found:
                known.update(dict.fromkeys(stack, True))
                return True
            while True:
                top, untried = stack.popitem()
                following = next((t for t in untried if t not in known), None)
                if following is not None:
                    stack[top], state = untried, following
                    break
                known[top] = False
                if not stack:
                    return False

    def _meets(self, targets: Iterable[State], stack: dict[State, Iterator[State]]) -> bool:
        known, evident = self._known, self._evident
        return any(known.get(t) or t in stack or evident(t) for t in targets)

    def _survivor_nearby(self, start: State, stack: dict[State, Iterator[State]]) -> bool:
        """Breadth-first, so that one endless branch does not hide a short way to the end."""
        queue, seen = [start], {start}
        for visited, state in enumerate(queue):
            if visited == len(stack):
                break
            targets = self._successors(state)
            if state in targets or self._meets(targets, stack):
                return True
            fresh = [t for t in dict.fromkeys(targets) if t not in seen and t not in self._known]
            seen.update(fresh)
            queue += fresh
        return False


class Purged(View, StatewiseExplorer):
    """The states of `base` that lie on an infinite path, which a finished strategy has as a loop.

    `initial` is empty if there is no such path.
    """

    def __init__(self, base: StateSpace, evident: Callable[[int], bool] | None = None) -> None:
        super().__init__(base)
        self._survival = Survival(base.successors, evident or (lambda _: False))
        self._numbers: dict[int, int] = {}
        self.initial = self._survivors(base.explorer.initial)

    def successors(self, state: int) -> list[int]:
        return self._survivors(self.base.successors(self.origins[state]))

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        return self.kept(state, self.base.explorer.rule_ids)

    def kept(self, state: int, per_edge: Callable[[int, list[int]], list[Value]]) -> list[Value]:
        """Of the values that `per_edge` gives to the base's edges, those of an expanded state."""
        origin = self.origins[state]
        targets = self.base.successors(origin)
        values = per_edge(origin, targets)
        return [v for v, target in zip(values, targets, strict=True) if target in self._numbers]

    def rewrites(self, state: int) -> list[Rewrite]:
        self.successors(state)
        return [
            rewrite._replace(target=self._numbers[rewrite.target])
            for rewrite in self.base.explorer.rewrites(self.origins[state])
            if rewrite.target in self._numbers
        ]

    def _survivors(self, origins: Sequence[int]) -> list[int]:
        numbers, survives = self._numbers, self._survival.survives
        # Deciding can be interrupted, so nothing is numbered until all are decided.
        kept = [origin for origin in origins if origin in numbers or survives(origin)]
        for origin in kept:
            if origin not in numbers:
                numbers[origin] = len(self.origins)
                self.origins.append(origin)
        return [numbers[origin] for origin in kept]
