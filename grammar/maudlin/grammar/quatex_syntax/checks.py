"""Static checks of a QuaTEx program: its errors, and the terms that it observes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from maudlin.grammar.quatex_syntax import tree as q
from maudlin.grammar.quatex_syntax.methods import parse_statistical_method
from maudlin.grammar.spans import MaudlinError, Message, Text
from maudlin.grammar.spelling import similar, unknown

MAX_DEPTH = 5_000

# A parameter: its function's name and its own. A query has no function, so that name is empty.
_Parameter = tuple[str, str]


def errors(program: q.Program, constants: Collection[str] | None = None) -> list[Message]:
    """Every error, by place. Constants, named without `$`, are checked only if they are given."""
    found = [*program.errors, *_ProgramCheck(program, constants).errors()]
    return sorted(dict.fromkeys(found), key=lambda error: error.span or ())


def observations(program: q.Program) -> list[Text]:
    """The strings that reach `s.rval`, directly or as arguments, apart from the built-in ones."""
    sources = _sources(program)
    found: dict[object, Text] = {}
    for owner, body in _bodies(program):
        for expression in q.subexpressions(body):
            if isinstance(expression, q.Observation):
                for value in _values(expression.argument, owner, sources):
                    if isinstance(value, q.String):
                        found[value.span] = value.content.strip()
    return [text for text in found.values() if text.text not in q.BUILT_IN_OBSERVATIONS]


def _bodies(program: q.Program) -> Iterator[tuple[str, q.Expression]]:
    yield from ((f.name.text, f.body) for f in program.functions if f.body is not None)
    yield from (("", query.body) for query in program.queries)


def _sources(program: q.Program) -> dict[_Parameter, list[tuple[str, q.Expression]]]:
    """The arguments that each parameter gets, each with the function in which it stands."""
    functions = {function.name.text: function for function in program.functions}
    sources: dict[_Parameter, list[tuple[str, q.Expression]]] = defaultdict(list)
    for owner, body in _bodies(program):
        for call in q.outcomes(body):
            if isinstance(call, q.FunctionCall) and (callee := functions.get(call.name.text)):
                for parameter, argument in zip(callee.parameters, call.arguments, strict=False):
                    sources[call.name.text, parameter.text].append((owner, argument))
    return sources


def _values(
    expression: q.Expression, owner: str, sources: dict[_Parameter, list[tuple[str, q.Expression]]]
) -> Iterator[q.Expression]:
    """The expressions whose value this one may pass on unchanged."""
    pending, seen = [(owner, expression)], set()
    while pending:
        owner, expression = pending.pop()
        for value in q.outcomes(expression):
            if not isinstance(value, q.Identifier):
                yield value
            elif (parameter := (owner, value.name.text)) not in seen:
                seen.add(parameter)
                pending += sources.get(parameter, ())


class _ProgramCheck:
    def __init__(self, program: q.Program, constants: Collection[str] | None) -> None:
        self._program, self._constants = program, constants
        self._functions = {f.name.text: f for f in reversed(program.functions)}
        self._sources = _sources(program)
        self._strings: dict[_Parameter, bool] = {}

    def errors(self) -> Iterator[Message]:
        for function in self._program.functions:
            yield from self._function(function)
        for query in self._program.queries:
            yield from self._query(query)

    def _function(self, function: q.Function) -> Iterator[Message]:
        name, names = function.name, [parameter.text for parameter in function.parameters]
        if (first := self._functions[name.text]) is not function:
            other = Message("the first definition", first.name.span)
            yield Message(f"`{name}` is defined twice", name.span, related=(other,))
        for index, parameter in enumerate(function.parameters):
            if parameter.text in names[:index]:
                yield Message(f"`{name}` has two parameters named `{parameter}`", parameter.span)
            yield from _variable_errors(parameter)
        if function.body is not None:
            yield from self._expression(function.body, name.text, names, runs=True)

    def _query(self, query: q.Query) -> Iterator[Message]:
        names = [query.sweep.variable.text] if query.sweep else []
        yield from self._expression(query.body, "", names, runs=True)
        if query.sweep:
            yield from _variable_errors(query.sweep.variable)
            for limit in query.sweep[1:]:
                yield from self._expression(limit, "", [], runs=False)
        if query.delta is not None:
            yield from self._expression(query.delta, "", names, runs=False)
        if query.method is not None:
            try:
                parse_statistical_method(query.method)
            except MaudlinError as error:
                yield error.detail

    def _expression(
        self, whole: q.Expression, owner: str, names: list[str], runs: bool
    ) -> Iterator[Message]:
        """`runs` says whether it is evaluated on a run, and so has a state and can call."""
        pending = [(whole, runs, True, 0)]
        while pending:
            expression, tail, numeric, depth = pending.pop()
            span = expression.span
            if depth > MAX_DEPTH:
                yield Message(f"expressions nest deeper than the limit of {MAX_DEPTH:,}", span)
                return
            match expression:
                case q.IfThenElse(_, condition, then, otherwise):
                    pending.append((condition, False, True, depth + 1))
                    pending += [(branch, tail, numeric, depth + 1) for branch in (then, otherwise)]
                    if not numeric and len({_is_string(b) for b in q.outcomes(expression)
                                            if not isinstance(b, q.Identifier)}) > 1:  # fmt: skip
                        yield Message("one branch gives a string and another a number", span)
                    continue
                case q.Identifier(_, name):
                    yield from self._name(name, owner, names, numeric)
                case q.String() | q.Format() if numeric:
                    yield Message("a string can only be an argument, or go to `s.rval`", span)
                case q.Observation() | q.FunctionCall() | q.Discard() if not runs:
                    yield Message("there is no run here: use only numbers and constants", span)
                case q.Discard() if not tail:
                    yield Message("`discard` ends the run, so it cannot give a value here", span)
                case q.FunctionCall():
                    yield from self._call(expression, tail)
            numeric = isinstance(expression, q.Operation)
            pending += [(child, False, numeric, depth + 1) for child in q.children(expression)]

    def _name(self, name: Text, owner: str, names: list[str], numeric: bool) -> Iterator[Message]:
        if name.text.startswith("$"):
            if self._constants is not None and name.text[1:] not in self._constants:
                near = similar(name.text, [f"${known}" for known in self._constants])
                problem = f"`{name}` has no value; give it one with `-D {name.text[1:]}=VALUE`"
                yield Message(problem, name.span, near)
        elif name.text not in names:
            error = unknown("variable", name, names).detail
            if name.text in q.BUILT_IN_OBSERVATIONS:
                error = error._replace(suggestions=(f's.rval("{name}")',))
            elif name.text in self._functions:
                error = error._replace(suggestions=(self._functions[name.text].signature,))
            yield error
        elif numeric and self._may_be_string((owner, name.text), name):
            yield Message(f"`{name}` is given a string, but a number is needed here", name.span)

    def _may_be_string(self, parameter: _Parameter, name: Text) -> bool:
        if parameter not in self._strings:
            values = _values(q.Identifier(name.span, name), parameter[0], self._sources)
            self._strings[parameter] = any(map(_is_string, values))
        return self._strings[parameter]

    def _call(self, call: q.FunctionCall, tail: bool) -> Iterator[Message]:
        function = self._functions.get(call.name.text)
        if function is None:
            error = unknown("function", call.name, self._functions).detail
            yield error._replace(suggestions=("s.rval",)) if call.name.text == "rval" else error
            return
        if len(call.arguments) != (wanted := len(function.parameters)):
            yield Message(
                f"`{function.signature}` takes {wanted} argument{'s' * (wanted != 1)},"
                f" not {len(call.arguments)}",
                call.span,
                related=(Message("its definition", function.name.span),),
            )
        if not tail:
            yield Message(
                f"this is not a tail call: nothing can use the value of `{call.name}`;"
                " carry the partial result in a parameter instead",
                call.span,
            )


def _is_string(expression: q.Expression) -> bool:
    return isinstance(expression, q.String | q.Format)


def _variable_errors(name: Text) -> Iterator[Message]:
    if name.text.startswith("$") or name.text in q.TRUTH_VALUES:
        yield Message(f"`{name}` is a constant, so it cannot be a variable", name.span)
