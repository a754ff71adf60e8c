"""`--for N in VALUES`: repeats a query with each value in place of `$N`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from maudlin.engine.base.budget import Interrupted
from maudlin.engine.base.results import Result, Status, Unknown
from maudlin.engine.commands.options import OUTPUT
from maudlin.engine.commands.request import Job, Request
from maudlin.engine.commands.scheck.specs import DUMP
from maudlin.engine.commands.sweep.specs import FOR
from maudlin.grammar.spans import MaudlinError, Message, Span, Text

if TYPE_CHECKING:
    from maudlin.engine.commands.sweep.results import SweepResult

NAME = r"[A-Z][A-Za-z0-9]*"
DECIMAL = r"-?\d{1,12}(?:\.\d{1,12})?"
MOST_VALUES = 10_000
# These options apply to the whole table, and are not passed on to its queries.
OWN_OPTIONS = (*FOR.spellings, *OUTPUT.spellings)

Handler = Callable[[Request], Result | Job]


def has_parameter(text: Text) -> bool:
    """Whether the text has a `$N`, so that it can be checked only once `--for` gives a value."""
    return re.search(rf"\${NAME}", text.text) is not None


def sweep(request: Request, handler: Handler) -> Result | Job:
    """Runs the handler once or, with `--for`, gives a job that runs it for each value."""
    if (written := request.option(FOR)) is None:
        return _without_sweep(request, handler)
    name, values = _read(written)
    if not any(re.search(_occurrence(name.text), text.text) for text in _texts(request)):
        raise MaudlinError(
            f"`${name}` is not in the initial term, the strategy, the method, the query "
            "or a definition",
            name.span,
        )
    if (dump := request.option(DUMP)) and not re.search(_occurrence(name.text), dump.text):
        raise MaudlinError(
            f"each value would overwrite this file; put `${name}` in its name", dump.span
        )
    path = _output(request)
    # The first value stands for them all in a dry run.
    with _request_for(request, name.text, values[0]) as first:
        handler(first)
    request.update(last_check=first.context.last_check)

    def job() -> SweepResult:
        from maudlin.engine.commands.sweep.results import SweepCase, SweepResult

        cases, budget, failed = [], request.workspace.budget, False
        for value in values:
            budget.note, budget.states, stopped = f"{name} = {value}", 0, False
            with _request_for(request, name.text, value) as case:
                try:
                    budget.tick()
                    result = handler(case)
                    result = result if isinstance(result, Result) else result()
                except Interrupted as interruption:
                    result = Unknown(str(interruption), budget.states)
            if result.status is Status.UNKNOWN and "reason" in (result.facts() or {}):
                # Only a limit on states leaves the next value a chance.
                stopped = not budget.over_state_limit
            cases.append(SweepCase(value, result))
            request.warnings += [w for w in result.warnings if w not in request.warnings]
            if not failed and (failed := result.status is Status.FAILED):
                request.update(last_check=case.context.last_check)
            if stopped:
                break
        found = SweepResult(parameter=name.text, cases=tuple(cases), asked=len(values))
        if (output := request.option(OUTPUT)) and stopped:
            request.warnings.append(unwritten(output))
        elif path is not None:
            _write(found, path, request.argument, output.span if output else None)
        return found

    return job


def unwritten(name: Text) -> Message:
    return Message(f"{name} was not written, since the work was cut short", name.span)


def _without_sweep(request: Request, handler: Handler) -> Result | Job:
    try:
        return handler(request)
    except MaudlinError as error:
        unfilled = (re.search(rf"\$({NAME})", text.text) for text in _texts(request))
        if (found := next(filter(None, unfilled), None)) is None or "$" not in str(error):
            raise
        hint = f"`{found[0]}` needs values, as in `--for {found[1]} in 1..10`"
        raise MaudlinError(hint, error.detail.span) from None


def _read(written: Text) -> tuple[Text, list[str]]:
    from maudlin.grammar.brackets import split_at

    found = re.fullmatch(rf"\$?({NAME})\s+in\s+(\S.*)", written.text, re.S)
    if found is None:
        raise MaudlinError(
            "expected a name with a capital and its values, as in `N in 1..10`, "
            "`Q in 0..1 by 0.1` or `S in a, b`",
            written.span,
        )
    name, listed = written.slice(*found.span(1)), written.slice(*found.span(2))
    values: list[str] = []
    for item in split_at(",", listed):
        values += _values(item, MOST_VALUES - len(values))
    return name, values


def _values(item: Text, room: int) -> list[str]:
    """The values of a term or a range. All have the same decimals, as a `Float` needs a point."""
    ends = re.fullmatch(rf"({DECIMAL})\s*\.\.\s*({DECIMAL})(?:\s+by\s+({DECIMAL}))?", item.text)
    if not item or (ends is None and re.match(rf"{DECIMAL}\s*\.\.", item.text)):
        raise MaudlinError(
            "expected a value, or a range such as `1..10` or `0..1 by 0.1`", item.span
        )
    first, last, step = (Decimal(end or 1) for end in (ends.groups() if ends else "001"))
    if step <= 0 or last < first:
        raise MaudlinError("a range goes upwards, by a step above 0", item.span)
    if (length := int((last - first) / step) + 1) > room:
        raise MaudlinError(f"this is over the limit of {MOST_VALUES:,} values", item.span)
    return [f"{first + n * step + 0 * last:f}" for n in range(length)] if ends else [item.text]


def _occurrence(name: str) -> str:
    return rf"\${name}(?![A-Za-z0-9])"


def _texts(request: Request) -> list[Text]:
    context, command = request.context, request.command
    options = (use.value for use in command.options if use.name.text not in OWN_OPTIONS)
    bodies = (definition.body for definition in context.definitions)
    texts = (context.initial, context.strategy, context.method, command.argument, *options, *bodies)
    return [text for text in texts if text is not None]


@contextmanager
def _request_for(request: Request, name: str, value: str) -> Iterator[Request]:
    """The request for one value, whose errors name that value."""

    def filled(text: Text) -> Text:
        operand = value if text.text == f"${name}" else _as_operand(value, text)
        return replace(text, text=re.sub(_occurrence(name), lambda _: operand, text.text))

    context, command = request.context, request.command
    options = (use for use in command.options if use.name.text not in OWN_OPTIONS)
    case = Request(
        request.workspace,
        replace(
            context,
            initial=context.initial and filled(context.initial),
            strategy=context.strategy and filled(context.strategy),
            method=context.method and filled(context.method),
            definitions=tuple(one._replace(body=filled(one.body)) for one in context.definitions),
        ),
        command._replace(
            argument=filled(command.argument),
            options=tuple(use._replace(value=filled(use.value)) for use in options),
        ),
        request.directory,
        tabulated=request.option(OUTPUT) is not None,
    )
    try:
        yield case
    except MaudlinError as error:
        raise MaudlinError(f"with {name} = {value}, {error}", *error.detail[1:]) from None
    request.warnings += [warning for warning in case.warnings if warning not in request.warnings]


def _as_operand(value: str, text: Text) -> str:
    """The value, bracketed if the operators around it in the text could take it apart."""
    from maudlin.grammar.brackets import outside_brackets
    from maudlin.grammar.quatex_syntax.tree import is_quatex

    if re.fullmatch(r"-?\d+/\d+", value):  # A fraction is one token, but a division in QuaTEx.
        compound = is_quatex(text.text)
    else:
        signs = outside_brackets(r"[^\w.'()\[\]{}-]", value)
        compound = any(outside for _, outside in signs)
    return f"({value})" if compound else value


def _output(request: Request) -> str | None:
    from maudlin.engine.reporting.pictures.plots import require_image_or_table

    if (written := request.option(OUTPUT)) is None:
        return None
    path = request.path(written)
    require_image_or_table(path, written.span)
    return path


def _write(found: SweepResult, path: str, query: Text, span: Span | None) -> None:
    from maudlin.engine.base.spreadsheets import write_csv
    from maudlin.engine.reporting.pictures.plots import image_format, write_image

    if image_format(path) is None:
        write_csv(path, *found.table(), span)
    else:
        write_image(path, found.series() or [found.verdicts()], found.parameter, query.text, span)
