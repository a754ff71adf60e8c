"""The status bar, which shows the model and the settings that the next check will use."""

from __future__ import annotations

from maudlin.engine.base.files import is_typed
from maudlin.engine.base.layout import cut, one_line
from maudlin.engine.commands.context import Context
from maudlin.repl.paths import is_maude_file

SEPARATOR = " │ "
MIN_VALUE_WIDTH = 8


def status(context: Context, module: str, width: int) -> list[tuple[str, str]]:
    """The bar's pieces: each value after the command that sets it. Long values are cut first."""
    if not context.files and context.module is None:
        return [("", "no model: load FILE")]
    is_maude = not context.files or is_typed(context.files[-1]) or is_maude_file(context.paths[-1])
    values = {
        "module" if is_maude else "model": module or str(context.module or "…"),
        "init": str(context.initial or ("not set" if is_maude else "")),
        "strategy": str(context.strategy or ""),
        "assign": str(context.method or ""),
        "fair": ", ".join(assumption.text for assumption in context.fairness),
        "constraint": str(dict(context.settings).get("constraint", "")),
    }
    values = {name: one_line(value) for name, value in values.items() if value}
    room = width - sum(len(name) + 1 + len(SEPARATOR) for name in values)
    for left, name in enumerate(sorted(values, key=lambda name: len(values[name]))):
        share = max(MIN_VALUE_WIDTH, room // (len(values) - left))
        values[name] = cut(values[name], share)
        room -= len(values[name])
    pieces = []
    for name, value in values.items():
        pieces += [("", SEPARATOR), ("", f"{name} "), ("bold", value)]
    return pieces[1:]
