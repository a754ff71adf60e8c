"""A computed number with its error, and the ways to write it."""

from __future__ import annotations

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from math import inf
from typing import Literal, NamedTuple

Notation = Literal["decimal", "fraction", "exact"]

PRECISION = 1e-6  # the relative error that no answer exceeds
# A positive float below this may have underflowed: only its being positive and tiny is known.
TINY = 1e-270
LONGEST_FRACTION = 200  # bits


class Approximation(NamedTuple):
    """A computed number: an exact `Fraction`, or a float within the relative `error`."""

    value: float | Fraction
    error: float = 0.0

    @property
    def tiny(self) -> bool:
        return isinstance(self.value, float) and 0 < self.value < TINY

    @property
    def long(self) -> bool:
        """Whether it is a fraction with too many digits to read."""
        value = self.value
        return isinstance(value, Fraction) and (
            max(value.numerator.bit_length(), value.denominator.bit_length()) > LONGEST_FRACTION
        )

    @property
    def _beyond_floats(self) -> bool:
        return bool(self.value) and not (
            1e-300 < self.value < 1e300 or 1e-300 < -self.value < 1e300
        )

    def written(self, notation: Notation = "decimal") -> str:
        if self.value == inf:
            return "inf"
        if self.tiny:
            return f"< {TINY:g}"
        if notation != "decimal" and isinstance(self.value, Fraction) and not self.long:
            return self.exact()
        if notation == "fraction" and (simple := self._simple()) is not None:
            return str(simple)
        digits = 10 if self.error < 1e-11 else 7
        if self._beyond_floats:
            context = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
            quotient = context.divide(*map(Decimal, self.value.as_integer_ratio()))
            return f"{quotient.normalize(context):g}"
        return f"{float(self.value):.{digits}g}"

    def exact(self) -> str:
        """The value as a fraction. It goes through `Decimal`, since `str` refuses long integers."""
        top, bottom = self.value.as_integer_ratio()
        return f"{Decimal(top)}/{Decimal(bottom)}".removesuffix("/1")

    def plain(self) -> float | str:
        """The value for JSON: a float, or text if it is infinite or no float can hold it."""
        if self._beyond_floats and not self.tiny:
            return self.written()
        return 0.0 if self.tiny else float(self.value)

    def matches(self, expected: float | Fraction, strictly: bool = False) -> bool:
        if strictly or inf in (self.value, expected):
            return self.value == expected
        if self.tiny:
            return 0 < expected < TINY
        difference = Fraction(self.value) - Fraction(expected)
        return abs(difference) <= Fraction(PRECISION) * abs(Fraction(expected))

    def _simple(self) -> Fraction | None:
        """A fraction with a short denominator, within the error."""
        value = Fraction(self.value)
        slack = abs(value) * Fraction(max(self.error, 1e-14))
        candidates = (value.limit_denominator(2**bits) for bits in range(LONGEST_FRACTION))
        return next((one for one in candidates if abs(one - value) <= slack), None)
