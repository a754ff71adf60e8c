"""Qualitative model checking."""

from maudlin.engine.commands import values
from maudlin.engine.commands.check.backend_options import BACKEND
from maudlin.engine.commands.model.specs import FAIR
from maudlin.engine.commands.options import (
    EXPLORER,
    HERE,
    KLEENE,
    QUERY_OPTIONS,
    STRATEGY_OPTIONS,
    flag,
)
from maudlin.engine.commands.show.specs import TRACE_OPTIONS
from maudlin.engine.commands.spec import CommandSpec, Effect, Option
from maudlin.engine.commands.sweep.specs import SWEEP_OPTIONS
from maudlin.grammar.commands import Slot

BOUND: Option[int | None] = Option(
    "bound", "Check LTL on the runs of this many states only.", values.positive, None,
    placeholder="K", settable=False,
)  # fmt: skip
VERBOSE = flag("verbose", "Show each stage of the check, with its size and time.")

SPECS = (
    CommandSpec(
        "check",
        "FORMULA",
        "Check an LTL, CTL, CTL* or μ-calculus formula.",
        "check.check:check",
        Effect.QUERY,
        Slot.FORMULA,
        (
            FAIR,
            *(*QUERY_OPTIONS, *STRATEGY_OPTIONS, KLEENE, HERE, EXPLORER, BOUND, VERBOSE, BACKEND),
            *(*TRACE_OPTIONS, *SWEEP_OPTIONS),
        ),
        description="The state space is explored only as far as the answer needs, and is kept "
        "for later commands. `help formulas` lists the operators.",
        examples=(
            "check [] ~ (eats(0) /\\ eats(1))",
            "check A [] E <> eats(0) --expect false",
            "check nu X . ([.] X /\\ <.> True)",
        ),
        shell="check",
    ),
)
