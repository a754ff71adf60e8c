"""Which of Maude's hooks the runtime computes. Maude is asked for the others."""

from __future__ import annotations

from maudlin.engine.models.maude.compiled.reading.values import FunctionSymbol
from maudlin.engine.models.maude.compiled.runtime.numbers import Builtin

_COMPARISONS = {
    ("<", 2): Builtin.LESS,
    ("<=", 2): Builtin.AT_MOST,
    (">", 2): Builtin.GREATER,
    (">=", 2): Builtin.AT_LEAST,
}
# By the hook's class, and then its operation and its number of arguments.
_HOOKS = {
    "SuccSymbol": {("", 1): Builtin.SUCCESSOR},
    "MinusSymbol": {("", 1): Builtin.NEGATE},
    "DivisionSymbol": {("", 2): Builtin.FRACTION},
    "CUI_NumberOpSymbol": {("sd", 2): Builtin.DISTANCE},
    "ACU_NumberOpSymbol": {
        ("+", 2): Builtin.ADD,
        ("*", 2): Builtin.MULTIPLY,
        ("gcd", 2): Builtin.GCD,
        ("lcm", 2): Builtin.LCM,
        ("min", 2): Builtin.MINIMUM,
        ("max", 2): Builtin.MAXIMUM,
        ("&", 2): Builtin.BIT_AND,
        ("|", 2): Builtin.BIT_OR,
        ("xor", 2): Builtin.BIT_XOR,
    },
    "NumberOpSymbol": {
        **_COMPARISONS,
        ("abs", 1): Builtin.ABSOLUTE,
        ("~", 1): Builtin.COMPLEMENT,
        ("-", 2): Builtin.SUBTRACT,
        ("quo", 2): Builtin.QUOTIENT,
        ("rem", 2): Builtin.REMAINDER,
        ("^", 2): Builtin.POWER,
        ("<<", 2): Builtin.SHIFT_LEFT,
        (">>", 2): Builtin.SHIFT_RIGHT,
        ("divides", 2): Builtin.DIVIDES,
    },
    "FloatOpSymbol": {
        **_COMPARISONS,
        ("float", 1): Builtin.TO_FLOAT,
        ("-", 1): Builtin.FLOAT_NEGATE,
        ("abs", 1): Builtin.FLOAT_ABSOLUTE,
        ("floor", 1): Builtin.FLOOR,
        ("ceiling", 1): Builtin.CEILING,
        ("sqrt", 1): Builtin.SQUARE_ROOT,
        ("exp", 1): Builtin.EXPONENTIAL,
        ("log", 1): Builtin.LOGARITHM,
        ("sin", 1): Builtin.SINE,
        ("cos", 1): Builtin.COSINE,
        ("+", 2): Builtin.FLOAT_ADD,
        ("-", 2): Builtin.FLOAT_SUBTRACT,
        ("*", 2): Builtin.FLOAT_MULTIPLY,
        ("/", 2): Builtin.FLOAT_DIVIDE,
        ("rem", 2): Builtin.FLOAT_REMAINDER,
        ("min", 2): Builtin.FLOAT_MINIMUM,
        ("max", 2): Builtin.FLOAT_MAXIMUM,
    },
    "StringOpSymbol": {
        **_COMPARISONS,
        ("char", 1): Builtin.CHARACTER,
        ("ascii", 1): Builtin.CODE,
        ("length", 1): Builtin.LENGTH,
        ("+", 2): Builtin.CONCATENATE,
        ("substr", 3): Builtin.SUBSTRING,
        ("find", 3): Builtin.FIND,
        ("rfind", 3): Builtin.FIND_LAST,
    },
}
# The hook that names the symbol of the literals that an operator makes.
LITERAL_HOOKS = {"FloatOpSymbol": "floatSymbol", "StringOpSymbol": "stringSymbol"}


def built_in(operator: FunctionSymbol) -> Builtin:
    name, operation, *_ = *operator.hook, "", ""
    return _HOOKS.get(name, {}).get((operation, len(operator.domain)), Builtin.NONE)
