"""The contract between a way of running a model and the queries that watch the run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from maudlin.engine.checking.simulation.observations import Observation
    from maudlin.engine.statespace.space import StateSpace

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Region:
    """Finitely many states that no run leaves, numbered from 0. A deadlock has a loop here.

    `places` gives the number of each of a chain's states.
    """

    places: dict[int, int]
    successors: list[list[int]]
    observe: Callable[[Observation, int], float]
    # For what a judge has worked out about it.
    verdicts: dict[Any, Any] = field(default_factory=dict)


class Viewpoint(ABC):
    """What a query can see."""

    steps = 0

    @abstractmethod
    def observe(self, observation: Observation) -> float: ...

    def time(self) -> float:
        return float(self.steps)

    def exit(self) -> float:
        return self.steps + 1.0


class Walker(Viewpoint):
    """One run at a time. A run depends only on the seed and on its number."""

    # Whether runs may differ before their first step.
    random_start = False

    @abstractmethod
    def start(self, run: int) -> None: ...

    @abstractmethod
    def advance(self) -> None:
        """Takes a step. In a deadlock the state stays, and the step counts."""

    @abstractmethod
    def confinement(self) -> tuple[Region, int] | None:
        """A region that holds the run, and its place there, if one is found with fair effort."""

    @abstractmethod
    def describe(self) -> str:
        """The current state, for a message."""

    def require_steps(self) -> None:
        """Raises what keeps runs from taking steps. Some queries look only at the first state."""

    def space(self) -> StateSpace | None:
        """A state space that starts where every run does, if one is known."""
        return None

    def watch(self, run: Callable[[], T]) -> T:
        """What a call that makes one run gives. The call may be repeated."""
        return run()

    def running(self) -> AbstractContextManager[None]:
        """Runs are made inside this, which afterwards undoes their effects on Maude."""
        return nullcontext()


class Undetermined(Exception):
    """A search cannot tell what a query gives: it has reached its limit, or needs the clock."""


class Inspector(Viewpoint):
    """Looks at whichever `place` it is given. It has no time, and steps only if `counted`."""

    def __init__(
        self, observe: Callable[[Observation, int], float], place: int = 0,
        counted: int | None = None,
    ) -> None:  # fmt: skip
        self._observe, self.place, self.counted = observe, place, counted

    def observe(self, observation: Observation) -> float:
        return self._observe(observation, self.place)

    def time(self) -> float:
        raise Undetermined

    def _steps(self) -> int:
        if self.counted is None:
            raise Undetermined
        return self.counted

    exit = time
    steps = property(_steps)
