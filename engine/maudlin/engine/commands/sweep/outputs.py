"""The tables and plots that `-o` writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from maudlin.engine.base.spreadsheets import write_csv
from maudlin.engine.commands.options import given
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.sweep.specs import LOG, OUTPUTS, TITLE, X_LABEL, Y_LABEL
from maudlin.engine.commands.values import destination
from maudlin.engine.reporting.pictures.plots import (
    PlotStyle,
    Series,
    image_format,
    require_image_or_table,
    write_image,
)
from maudlin.grammar.spans import MaudlinError, Message, Text


def outputs(request: Request) -> list[Text]:
    return [destination(value) for value in given(request.command, OUTPUTS)]


def check_outputs(request: Request, can_plot: bool) -> None:
    for output in outputs(request):
        require_image_or_table(path := request.path(output), output.span)
        if image_format(path) and not can_plot:
            problem = "only a parametric query can be plotted, such as one with `--for`"
            raise MaudlinError(problem, output.span)


def write_outputs(
    request: Request,
    table: Callable[[], tuple[list[str], list[list[object]]]],
    series: Sequence[Series],
    style: PlotStyle,
) -> None:
    """The command's options take the place of the `style`."""
    chosen = {"title": TITLE, "x_label": X_LABEL, "y_label": Y_LABEL}
    texts = {name: request.option(option) for name, option in chosen.items()}
    labels = {name: text for name, text in texts.items() if text is not None}
    style = style._replace(log=request.option(LOG).replace("none", ""), **labels)
    for output in outputs(request):
        if image_format(path := request.path(output)) is None:
            write_csv(path, *table(), output.span)
        elif hidden := write_image(path, series, style, output.span):
            problem = f"the plot leaves out {hidden} of its points, which have no logarithm"
            request.warnings.append(Message(problem, output.span))


def unwritten(name: Text) -> Message:
    return Message(f"{name} was not written, since the work was cut short", name.span)
