"""Random numbers that are a function of the seed, the run and the step alone (SplitMix64).

So a run is the same in every process and in any order. Each function takes Python's integers or
arrays of `uint64`, and gives the same numbers for both.
"""

from __future__ import annotations

from typing import Any

import numpy as np

_MASK = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15


def _output(state: Any, index: Any) -> Any:
    bits = (state + (_GOLDEN * (index + 1) & _MASK)) & _MASK
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9 & _MASK
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB & _MASK
    return bits ^ (bits >> 31)


def run_key(seed: int, run: Any) -> Any:
    """The source of all that is random in one run."""
    return _output(_output(seed, 0), run)


def maude_seed(seed: int, run: Any) -> Any:
    """Maude's seeds have only 31 bits, so these are counted off, and differ for all runs."""
    return (_output(seed, 1) % (1 << 31) + run * 0x9E3779B1) % (1 << 31)


def uniform(key: Any, step: Any) -> Any:
    """A number in [0, 1) that chooses the successor."""
    return (_output(key, 2 * step) >> 11) * 2.0**-53


def exponential(key: Any, step: int) -> Any:
    """A positive number of mean 1 that decides how long the run stays in its state."""
    # Logarithms differ in their last bit between processors. Rounding hides that.
    fraction = ((_output(key, 2 * step + 1) >> 12) + 0.5) * 2.0**-52
    return np.float64(np.float32(-np.log(fraction)))
