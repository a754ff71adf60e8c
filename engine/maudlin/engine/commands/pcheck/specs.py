"""Probabilistic model checking."""

from __future__ import annotations

from maudlin.engine.commands import values
from maudlin.engine.commands.check.backend_options import BACKEND
from maudlin.engine.commands.options import (
    EXPLORER,
    HERE,
    QUERY_OPTIONS,
    STRATEGY_OPTIONS,
    flag,
)
from maudlin.engine.commands.spec import CommandSpec, Effect, Option
from maudlin.engine.commands.sweep.specs import SWEEP_OPTIONS
from maudlin.grammar.commands import Slot
from maudlin.grammar.spans import Text

ASSIGN: Option[Text | None] = Option(
    "assign",
    "How transitions get probabilities, for this command alone.",
    values.verbatim,
    None,
    Slot.METHOD,
    "METHOD",
    settable=False,
)
STEPS = flag("steps", "Give the expected number of steps, not the probability.", settable=False)
REWARD: Option[Text | None] = Option(
    "reward",
    "Give the expected sum of this term, whose variable stands for the state.",
    values.verbatim,
    None,
    Slot.TERM,
    "TERM",
    settable=False,
)
EXACT = flag("exact", "Compute with fractions, without rounding.")
FRACTION = flag("fraction", "Show the simplest fraction within the error bound.", "-f")
EXPLAIN = flag("explain", "Show the most probable path and, in an MDP, the optimal choices.")
RAW_FORMULA = flag("raw-formula", "Hand the formula to Storm, in Storm's syntax.", settable=False)
TOP: Option[int] = Option(
    "top", "Show this many states of a distribution.", values.positive, 20, placeholder="N"
)

SPECS = (
    CommandSpec(
        "pcheck",
        "QUERY",
        "Compute a probability, an expected reward or a distribution.",
        "pcheck.pcheck:pcheck",
        Effect.QUERY,
        Slot.QUERY,
        (
            *(ASSIGN, STEPS, REWARD, EXACT, FRACTION, EXPLAIN, TOP, RAW_FORMULA, HERE, BACKEND),
            *(*SWEEP_OPTIONS, *QUERY_OPTIONS, EXPLORER, *STRATEGY_OPTIONS),
        ),
        description="A path formula gives its probability, and one under `P`, `A` or `E` a "
        "verdict. `@steady` and `@transient(N)` give distributions, or with `--reward` its mean; "
        "`@cumulative(N)` sums the reward. An MDP gives a minimum and a maximum. Results are "
        "right to a relative 1e-6.",
        examples=(
            "pcheck <> ok --assign metadata",
            "pcheck P >= 0.9 <> <= 5 ok",
            "pcheck <> over --steps",
            "pcheck @steady",
            "pcheck <> <= $N ok --for N in 1..10",
        ),
        shell="pcheck",
    ),
)
