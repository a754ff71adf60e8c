"""Python's numbers as Maude's terms, and back."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from maudlin.engine.models.maude.runtime import Kind, Module, Term
from maudlin.engine.models.maude.strategies.distributions import Number

# Maude adds a sort to a numeral that has several.
_NUMERAL = re.compile(r"\(?(-?\d+(?:/\d+|\.\d+(?:e[+-]?\d+)?)?)(?:\)\.\S+)?")
DIGIT_BITS = 11


def read_numeral(text: str) -> Number | None:
    """A float counts as the shortest decimal that denotes it, as it was likely written."""
    numeral = _NUMERAL.fullmatch(text)
    if numeral is None:
        return None
    digits = numeral[1]
    number = Fraction(repr(float(digits)) if "." in digits else digits)
    return number.numerator if number.denominator == 1 else number


class Numerals:
    """Maude never frees a token that it has read, so a float is made as an exact sum of digits."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._digits: dict[float, Term] = {}

    def term(self, number: float, kind: Kind) -> Term | None:
        """Unreduced, or None if the kind has no such number."""
        if isinstance(number, int):
            return self._module.parseTerm(str(number), kind)
        if not math.isfinite(number):
            return None
        total = self._digit(0.0, kind)
        plus = self._module.findSymbol("_+_", [kind, kind], kind)
        if total is None or plus is None:
            return self._module.parseTerm(f"{number:.17e}", kind)
        while number:
            place = (math.frexp(number)[1] - 1) // DIGIT_BITS * DIGIT_BITS
            digit = math.ldexp(int(math.ldexp(number, -place)), place)
            total = plus.makeTerm([total, self._digit(digit, kind)])
            number -= digit
        return total

    def _digit(self, digit: float, kind: Kind) -> Term | None:
        if self._digits.get(digit) is None:
            self._digits[digit] = self._module.parseTerm(f"{digit:.17e}", kind)
        return self._digits[digit]
