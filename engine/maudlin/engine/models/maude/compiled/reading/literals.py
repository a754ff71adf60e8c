"""The text of Maude's literals, which is all that its bindings give of large ones."""

from __future__ import annotations

import math
import re

from maudlin.engine.models.maude.compiled.reading.values import Literal
from maudlin.engine.models.maude.compiled.runtime.records import INTEGER_LIMIT, Theory

# Maude adds a sort to a literal that has several.
_QUALIFIED = re.compile(rb"\((.*)\)\.\S+", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)", re.DOTALL)
_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def literal_value(theory: Theory, text: str) -> int | bytes:
    """Of an integer, a string or a quoted identifier, as Maude prints it."""
    data = text.encode(errors="surrogateescape")
    if qualified := _QUALIFIED.fullmatch(data):
        data = qualified[1]
    if theory == Theory.QID:
        return data[1:]
    if theory == Theory.STRING:
        return _ESCAPE.sub(_unescaped, data[1:-1])
    small = len(data) < 21 and abs(int(data)) < INTEGER_LIMIT
    return int(data) if small else data.lstrip(b"-")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) if code[0] in b"01234567" else _CONTROLS.get(code[0], code[0])])


def literal_text(literal: Literal) -> str:
    """What Maude reads as the literal."""
    theory, value = literal.operator.theory, literal.value
    if isinstance(value, float):
        return f"{value:.17e}" if math.isfinite(value) else "-" * (value < 0) + "Infinity"
    if isinstance(value, int):
        return str(value)
    if theory == Theory.STRING:
        plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in value)
        return f'"{"".join(plain)}"'
    sign = {Theory.QID: "'", Theory.NEGATION: "-"}.get(theory, "")
    return sign + value.decode(errors="surrogateescape")
