"""The options of a query that can be repeated over a parameter."""

from maudlin.engine.commands import values
from maudlin.engine.commands.options import FORCE, OUTPUT
from maudlin.engine.commands.spec import Option
from maudlin.grammar.commands import Slot
from maudlin.grammar.spans import Text

FOR: Option[Text | None] = Option(
    "for",
    "Repeat with each value for $N, as in `N in 1..10`, `Q in 0..1 by 0.1` or `S in a, b`.",
    values.verbatim,
    None,
    Slot.FREE,
    "N in VALUES",
    settable=False,
)
SWEEP_OPTIONS = (FOR, OUTPUT, FORCE)
