"""The moments of a quantity's samples."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np
from numpy.typing import NDArray


@dataclass
class Moments:
    """`squares` and `cubes` are sums of powers of deviations from the mean."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    cubes: float = 0.0
    least: float = inf
    most: float = -inf
    binary: bool = True
    # With the runs that were discarded.
    runs: int = 0
    steps: int = 0

    @property
    def mean(self) -> float:
        return min(max(self.total / self.count, self.least), self.most) if self.count else nan

    @property
    def deviation(self) -> float:
        if self.count < 2 or self.least == self.most:
            return 0.0
        return sqrt(self.squares / (self.count - 1))

    def add(self, values: NDArray[np.float64], steps: int) -> None:
        """The last bits depend on how samples are grouped, so callers group them in a fixed way."""
        self.runs += len(values)
        self.steps += steps
        values = values[~np.isnan(values)]
        if not len(values):
            return
        total, least, most = float(values.sum()), float(values.min()), float(values.max())
        deviations = values - total / len(values)
        squares = deviations * deviations
        self.binary = self.binary and not (values * (values - 1)).any()
        sums = float(squares.sum()), float((squares * deviations).sum())
        self.merge(Moments(len(values), total, *sums, least, most))

    def merge(self, other: Moments) -> None:
        """Pébay's formulas."""
        a, b = self.count, other.count
        gap = other.mean - self.mean if a else 0.0
        self.cubes += other.cubes + gap**3 * a * b * (a - b) / (a + b) ** 2
        self.cubes += 3 * gap * (a * other.squares - b * self.squares) / (a + b)
        self.squares += other.squares + gap**2 * a * b / (a + b)
        self.count, self.total = a + b, self.total + other.total
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
