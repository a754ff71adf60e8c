"""The names of the ways to compute a confidence interval, for `with method` and `--smethod`."""

import re

from maudlin.grammar.spans import MaudlinError, Text
from maudlin.grammar.spelling import unknown

STATISTICAL_METHODS = ("default", "chow-robbins", "clopper-pearson", "okamoto", "chen", "hoeffding")


def parse_statistical_method(written: Text) -> tuple[str, float | None]:
    """The method's name, and for `hoeffding(WIDTH)` the width of the range of values."""
    found = re.fullmatch(r"hoeffding\((\d{1,99}\.?\d{0,99}(?:e-?\d\d?)?)\)", written.text)
    if found and float(found[1]):
        return "hoeffding", float(found[1])
    if written.text.startswith("hoeffding("):
        problem = "expected `hoeffding(WIDTH)`, with the width of the range of the values"
        raise MaudlinError(problem, written.span)
    if written.text not in STATISTICAL_METHODS:
        raise unknown("statistical method", written, STATISTICAL_METHODS)
    return written.text, None
