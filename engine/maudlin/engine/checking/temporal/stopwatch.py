"""The time and size of each stage of a check, for `--verbose`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter


@dataclass
class Stage:
    """One kind of work: the largest graph that it handled, and its time over all rounds."""

    name: str
    states: int = 0
    edges: int = 0
    seconds: float = 0.0

    def handled(self, states: int, edges: int) -> None:
        self.states, self.edges = max((self.states, self.edges), (states, edges))


class Stopwatch:
    """Times stages. The time of an inner stage does not count for the one around it."""

    def __init__(self) -> None:
        self._stages: dict[str, Stage] = {}
        self._running: list[Stage] = []

    @property
    def stages(self) -> tuple[Stage, ...]:
        return tuple(self._stages.values())

    @contextmanager
    def stage(self, name: str) -> Iterator[Stage]:
        stage = self._stages.setdefault(name, Stage(name))
        self._running.append(stage)
        start = perf_counter()
        try:
            yield stage
        finally:
            seconds = perf_counter() - start
            self._running.pop().seconds += seconds
            if self._running:
                self._running[-1].seconds -= seconds
