"""State elimination without subtraction (Grassmann, Taksar and Heyman).

Each result has a small relative error however badly the equations are conditioned. In place of
`1 - loop`, a state's probability of moving on is the sum of its other entries and its `leak`,
the probability of leaving the unknown states.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from maudlin.engine.checking.probability.chain import Numbers
from maudlin.engine.checking.probability.solvers.model import Imprecise

LEAST_PIVOT = 1e-290
DENSE_STATES, MOST_DENSE_STATES, DENSE_SHARE = 300, 4000, 0.02


def expected_visits(matrix: Numbers, leak: Numbers, tick: Callable[[], None]) -> Numbers:
    """The inverse of `1 - matrix`, for a dense matrix, by blocks."""
    if len(leak) == 1:
        if not leak[0] > LEAST_PIVOT:
            raise Imprecise
        return 1 / leak[:, None]
    tick()
    half = len(leak) // 2
    across, back = matrix[:half, half:], matrix[half:, :half]
    first = expected_visits(matrix[:half, :half], leak[:half] + across.sum(axis=1), tick)
    arrivals, detours = first @ across, back @ first
    rest = matrix[half:, half:] + back @ arrivals
    second = expected_visits(rest, leak[half:] + detours @ leak[:half], tick)
    visits = np.empty_like(matrix)
    visits[half:, half:] = second
    visits[half:, :half] = second @ detours
    visits[:half, half:] = arrivals @ second
    visits[:half, :half] = first + arrivals @ visits[half:, :half]
    return visits


def eliminate(
    matrix: Any, leak: Numbers, constants: Numbers, forward: bool, tick: Callable[[], None]
) -> Numbers:
    """Solves `x = matrix @ x + constants`, or if `forward`, `x = x @ matrix + constants`.

    The matrix is SciPy's, and `constants` has a column for each problem.
    Each round removes states that have no transition between them.
    """
    from scipy.sparse import diags_array

    rounds = []
    while len(leak) > DENSE_STATES and (
        len(leak) > MOST_DENSE_STATES or matrix.nnz < DENSE_SHARE * len(leak) ** 2
    ):
        tick()
        matrix = (matrix - diags_array(matrix.diagonal())).tocsr()
        gone = _independent_set(matrix)
        out, kept = matrix[gone], matrix[~gone]
        pivots = out.sum(axis=1) + leak[gone]
        if not pivots.min() > LEAST_PIVOT:
            raise Imprecise
        out, into = out[:, ~gone], kept[:, gone]
        onward = diags_array(1 / pivots) @ out
        matrix = kept[:, ~gone] + into @ onward
        leak = leak[~gone] + into @ (leak[gone] / pivots)
        gives, takes = (out.T, into.T) if forward else (into, out)
        rounds.append((gone, pivots[:, None], takes, constants[gone]))
        constants = constants[~gone] + gives @ (constants[gone] / pivots[:, None])
    solution = constants
    if len(leak):
        visits = expected_visits(matrix.toarray(), leak, tick)
        solution = (visits.T if forward else visits) @ constants
    for gone, pivots, takes, own in reversed(rounds):
        wider = np.empty((len(gone), solution.shape[1]))
        wider[~gone], wider[gone] = solution, (takes @ solution + own) / pivots
        solution = wider
    return solution


def _independent_set(matrix: Any) -> Any:
    """The states whose removal adds fewer entries than that of any of their neighbours."""
    size, degrees = matrix.shape[0], np.diff(matrix.indptr)
    sources, targets = np.repeat(np.arange(size), degrees), matrix.indices
    cost = degrees * np.bincount(targets, minlength=size) + np.random.default_rng(0).random(size)
    chosen = cost <= 2 * np.median(cost)
    chosen[np.where(cost[sources] > cost[targets], sources, targets)] = False
    return chosen
