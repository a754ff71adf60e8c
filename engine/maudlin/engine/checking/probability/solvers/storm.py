"""Solving with Storm. No other module imports it."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits
from maudlin.engine.base.attachments import Attachment
from maudlin.engine.checking.probability.approximations import TINY
from maudlin.engine.checking.probability.chain import Numbers
from maudlin.engine.checking.probability.solvers.model import TOLERATED, SparseModel, Values
from maudlin.grammar.spans import MaudlinError

_MATRIX = Attachment[Any]()
MISSING = (
    "`pcheck` needs Storm's Python bindings: get them with `pip install 'stormpy>=2,<3'`, on Linux "
    "or macOS. Without them, `scheck` estimates probabilities by simulation"
)


def require() -> None:
    """Raises if Storm is not installed, without taking the time to import it."""
    if find_spec("stormpy") is None:
        raise MaudlinError(MISSING)


@cache
def stormpy() -> Any:
    try:
        import stormpy as module

        module.developer.set_log_level(module.developer.LogLevel.OFF)
    except (ImportError, AttributeError):  # Version 1 has another interface.
        raise MaudlinError(MISSING) from None
    return module


def model(
    system: SparseModel,
    labels: Mapping[str, Bits],
    rewards: Numbers | None = None,
    rates: Numbers | None = None,
) -> Any:
    """Storm's DTMC or MDP, or with the states' exit `rates`, its CTMC. `rewards` are by row.

    The system's targets must be in order. Its matrix is converted once, and kept.
    """
    storm = stormpy()
    number = storm.Rational if system.exact else float
    if rates is not None:
        matrix = _matrix(system, system.probabilities * rates[system.rows])
    else:
        matrix = _MATRIX.of(system, lambda: _matrix(system, system.probabilities))
    labelling = storm.models.StateLabeling(system.size)
    for name, states in {"init": np.arange(system.size) == 0, **labels}.items():
        labelling.add_label(name)
        members = np.flatnonzero(states).tolist()
        labelling.set_states(name, storm.datastructures.BitVector(system.size, members))
    earned = {}
    if rewards is not None:
        vectors = (None, _listed(rewards)) if system.free else (_listed(rewards), None)
        earned["reward"] = storm.models.SparseRewardModel[number](*vectors)
    parts = storm.models.SparseModelComponents[number](matrix, labelling, earned, rates is not None)
    kind = "SparseCtmc" if rates is not None else "SparseMdp" if system.free else "SparseDtmc"
    return getattr(storm.models, kind)[number](parts)


def _matrix(system: SparseModel, entries: Numbers) -> Any:
    storm = stormpy()
    builder = storm.datastructures.SparseMatrixBuilder[storm.Rational if system.exact else float](
        len(system.owners), system.size, len(entries), True, system.free, system.size * system.free
    )
    groups = system.groups[:-1].tolist() if system.free else []
    builder.add_next_values(system.rows.tolist(), system.targets.tolist(), _listed(entries), groups)
    return builder.build()


def _listed(numbers: Numbers) -> list[Any]:
    values: list[Any] = numbers.tolist()
    if numbers.dtype != object:
        return values
    # `Decimal` converts integers of any length to and from text, which `str` and `int` refuse.
    rational = cache(lambda top, bottom: stormpy().Rational(f"{Decimal(top)}/{Decimal(bottom)}"))
    return [rational(value.numerator, value.denominator) for value in values]


def _fraction(value: Any) -> Fraction | float:
    """One of Storm's rationals as a `Fraction`. Infinity stays a float."""
    if isinstance(value, float):
        return value
    top, _, bottom = str(value).partition("/")
    return Fraction(int(Decimal(top)), int(Decimal(bottom or 1)))


def check(built: Any, query: str, aim: float = 0.0, sweeps: int | None = None) -> Any:
    """Storm's own result, in which an iterative method has taken at most `sweeps` sweeps."""
    storm = stormpy()
    environment = storm.environments.default(built)
    if not built.is_exact:
        for solver in (environment.solver().native(), environment.solver().min_max()):
            solver.precision = storm.Rational(aim)
            solver.relative_termination_criterion = True
            if sweeps is not None:
                solver.maximal_number_of_iterations = sweeps
    return storm.model_checking(built, storm.parse_property(query), environment=environment)


def exact_values(result: Any, wanted: Bits) -> Values:
    """The values of the `wanted` states, and 0 elsewhere."""
    numbers = np.full(len(wanted), Fraction(0), dtype=object)
    numbers[wanted] = [_fraction(result.get_value(s)) for s in np.flatnonzero(wanted).tolist()]
    return Values(numbers)


def sound_values(result: Any, wanted: Bits) -> Values | None:
    """Like `exact_values`, for positive floats. None unless Storm has tight bounds for them.

    Where values underflow, its iteration seems to have converged when it has not.
    """
    if not (result.has_lower_bounds() and result.has_upper_bounds()):
        return None
    numbers = np.where(wanted, result.get_value_vector(), 0.0)
    low, high = np.array(result.get_lower_bound_vector()), np.array(result.get_upper_bound_vector())
    if not (low[wanted] > TINY).all():
        return None
    judged = wanted & np.isfinite(numbers)
    middle = numbers[judged]
    spread = np.maximum(high[judged] - middle, middle - low[judged])
    error = float((spread / middle).max(initial=0.0))
    return Values(numbers, error) if error <= TOLERATED else None


def exact_steady_state(system: SparseModel, rates: Numbers) -> Numbers:
    result = stormpy().analysis.compute_steady_state_distribution(model(system, {}, rates=rates))
    return np.array([_fraction(value) for value in result.get_value_vector()], dtype=object)
