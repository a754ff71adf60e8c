"""Python's numbers as Maude's terms."""

from __future__ import annotations

import math

from maudlin.engine.models.maude.runtime import Kind, Module, Term

DIGIT_BITS = 11


class Numerals:
    """Makes terms of numbers. A float is an exact sum of digits, as Maude never frees a token."""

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
