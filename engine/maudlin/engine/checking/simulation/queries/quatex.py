"""Compiles a QuaTEx program that has passed its checks to the representation of `ir`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from math import isfinite
from typing import NamedTuple

from maudlin.engine.checking.simulation.queries import ir
from maudlin.engine.checking.simulation.queries.evaluation import FixedView, evaluation
from maudlin.engine.statespace.runs import COMPLETED, Observable
from maudlin.grammar.quatex_syntax import tree as q
from maudlin.grammar.quatex_syntax.checks import observations
from maudlin.grammar.spans import MaudlinError, Span, Text

MAX_QUANTITIES = 10_000
MAX_STRINGS = 100_000
# Strings are numbered with multiples of this, far from any number that could name an observation.
_STRING = -(2.0**900)
_BUILT_IN: dict[str, ir.Observe | ir.Clock] = {
    "steps": ir.Clock("steps"),
    "time": ir.Clock("time"),
    "completed": ir.Observe(COMPLETED),
}


class Instance(NamedTuple):
    """A query with, if it is parametric, one value for its variable."""

    query: q.Query
    parameter: float | None
    delta: float | None


def compile_quatex(
    program: q.Program,
    constants: Mapping[str, float],
    read: Callable[[Text], Observable],
    numbered: bool,
) -> tuple[ir.CompiledQuery, list[Instance]]:
    """The compiled query, and what each of its quantities is.

    If `numbered`, the observation N is PMaude's `val(N, S)`.
    """
    compiler = _Compiler(program, constants, read, numbered)
    for text in observations(program):
        compiler.meaning(compiler.encode(text), text.span)
    functions = [
        ir.Procedure(f"`{f.name}`", compiler.node(f.body, f.parameters), f.name.span)
        for f in program.functions
        if f.body is not None
    ]
    starts: list[ir.PendingCall] = []
    instances = []
    for query in program.queries:
        names = (query.sweep.variable,) if query.sweep else ()
        values = compiler.values(query.sweep, len(starts)) if query.sweep else [None]
        for value in values:
            given = () if value is None else (value,)
            delta = query.delta and compiler.number(query.delta, names, given)
            if query.delta and not (delta or 0) > 0:
                raise MaudlinError(f"delta must be positive, not {delta:g}", query.delta.span)
            starts.append(ir.PendingCall(len(functions), given))
            instances.append(Instance(query, value, delta))
        functions.append(
            ir.Procedure("the query", compiler.node(query.body, names), query.text.span)
        )
    return ir.CompiledQuery(tuple(functions), tuple(starts), compiler.timed), instances


class _Compiler:
    def __init__(
        self,
        program: q.Program,
        constants: Mapping[str, float],
        read: Callable[[Text], Observable],
        numbered: bool,
    ) -> None:
        self._constants, self._read, self._numbered = constants, read, numbered
        self._functions = {f.name.text: n for n, f in enumerate(program.functions)}
        self._codes: dict[str, float] = {}
        self._strings: dict[float, Text] = {}
        self._meanings: dict[float, ir.Observe | ir.Clock] = {}
        self.timed = False

    def node(self, expression: q.Expression, names: tuple[Text, ...]) -> ir.Node:
        parts = tuple(self.node(child, names) for child in q.children(expression))
        match expression:
            case q.Number(_, value):
                return ir.Const(value)
            case q.String(_, content):
                return ir.Const(self.encode(content))
            case q.Identifier(_, name) if name.text.startswith("$"):
                return ir.Const(self._constants[name.text[1:]])
            case q.Identifier(_, name):
                return ir.Parameter(names.index(name))
            case q.Format():
                return ir.PureCall(partial(self._format, expression), parts)
            case q.Observation(span):
                if isinstance(parts[0], ir.Const):
                    reading = self.meaning(parts[0].value, span)
                    self.timed |= reading == _BUILT_IN["time"]
                    return reading
                self.timed = True
                return ir.ObserveComputed(parts[0], partial(self.meaning, at=span))
            case q.Operation(span, operator):
                return ir.Operate(operator, parts, span)
            case q.IfThenElse():
                return ir.If(*parts)
            case q.FunctionCall(_, name, _, later):
                return ir.TailCall(self._functions[name.text], parts, later)
        return ir.DiscardRun()

    def number(
        self, expression: q.Expression, names: tuple[Text, ...] = (), given: tuple[float, ...] = ()
    ) -> float:
        """The value of an expression that needs no run."""
        nowhere = FixedView(lambda *_: 0.0)
        value = float(evaluation(self.node(expression, names), nowhere)(given))
        if not isfinite(value):
            raise MaudlinError("this number is too large", expression.span)
        return value

    def values(self, sweep: q.ParameterRange, earlier: int) -> list[float | None]:
        """In decimal arithmetic, so that 0 to 0.3 by 0.1 ends with 0.3."""
        start, step, stop = (Fraction(repr(self.number(limit))) for limit in sweep[1:])
        if not step or (stop - start) * step < 0:
            problem = (
                f"steps of {float(step):g} do not lead from {float(start):g} to {float(stop):g}"
            )
            raise MaudlinError(f"{problem}; the order is start, step, stop", sweep.step.span)
        # A step such as 1 / 3 has been rounded.
        count = int((stop - start) / step + Fraction(1, 10**9)) + 1
        if earlier + count > MAX_QUANTITIES:
            problem = f"this makes more than the limit of {MAX_QUANTITIES:,} values to estimate"
            raise MaudlinError(f"{problem}; take a larger step", sweep.step.span)
        return [float(start + n * step) for n in range(count)]

    def encode(self, text: Text) -> float:
        code = self._codes.setdefault(text.text, (len(self._codes) + 1) * _STRING)
        if len(self._codes) > MAX_STRINGS:
            problem = f"this makes more than the limit of {MAX_STRINGS:,} different strings"
            raise MaudlinError(f"{problem}; compare the numbers in QuaTEx instead", text.span)
        self._strings.setdefault(code, text)
        return code

    def _format(self, template: q.Format, *values: float) -> float:
        given = iter(values)
        text = "".join(
            part if isinstance(part, str) else self._field(part, next(given))
            for part in template.parts
        )
        file, start, _ = template.span
        return self.encode(Text(text, file, start._replace(column=start.column + 2)))

    def _field(self, field: q.FormatField, value: float) -> str:
        if value in self._strings:
            return self._strings[value].text
        if field.style in ("g", "d") and float(value).is_integer():
            return str(int(value))
        if field.style == "d":
            problem = f"`{field.variable.name}` is {value:g}, and `d` needs a whole number"
            raise MaudlinError(problem, field.variable.span)
        return format(float(value), "" if field.style == "g" else field.style)

    def meaning(self, code: float, at: Span) -> ir.Observe | ir.Clock:
        """The observation that a string or a number stands for."""
        if code not in self._meanings:
            if code in self._strings:
                text = self._strings[code].strip()
            elif self._numbered and code >= 0 and float(code).is_integer():
                text = Text(f"val({int(code)}, S)", at.file, at.start)
            else:
                raise MaudlinError(
                    f"`s.rval` needs a string, not {code:g}; only under `--assign pmaude` does a"
                    " whole number N stand for `val(N, S)`",
                    at,
                )
            self._meanings[code] = _BUILT_IN.get(text.text) or ir.Observe(self._read(text))
        return self._meanings[code]
