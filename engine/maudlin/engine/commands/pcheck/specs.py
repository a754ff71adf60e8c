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
from maudlin.engine.commands.reductions.specs import SYMMETRY
from maudlin.engine.commands.spec import CommandSpec, Effect, Option
from maudlin.engine.commands.sweep.specs import SWEEP_OPTIONS
from maudlin.grammar.command_syntax.rewards import parse_reward
from maudlin.grammar.commands import Command, OptionUse, Slot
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
    "What a state earns: a proposition, or a term whose variable is the state. May be repeated.",
    values.verbatim, None, Slot.REWARD, "TERM", settable=False, repeatable=True,
)  # fmt: skip
RULE_REWARD: Option[Text | None] = Option(
    "rule-reward",
    "What each rewrite by these rules earns: a term over its variables, or 1. May be repeated.",
    values.verbatim, None, Slot.RULE_REWARD, "RULE=TERM, …", settable=False, repeatable=True,
)  # fmt: skip
REWARD_OPTIONS = (STEPS, REWARD, RULE_REWARD)
GIVEN: Option[Text | None] = Option(
    "given", "Make the answer conditional on this formula.", values.verbatim, None, Slot.FORMULA,
    "FORMULA", settable=False,
)  # fmt: skip
QUANTILE: Option[Text | None] = Option(
    "quantile", "Give the least time, or value of the reward, that suffices with this probability.",
    values.verbatim, None, placeholder="P", settable=False,
)  # fmt: skip
EXACT = flag("exact", "Compute with fractions, without rounding.")
FRACTION = flag("fraction", "Show the simplest fraction within the error bound.", "-f")
EXPLAIN = flag("explain", "Show the most probable path and, in an MDP, the optimal choices.")
RAW_FORMULA = flag("raw-formula", "Hand the formula to Storm, in Storm's syntax.", settable=False)
TOP: Option[int] = Option(
    "top", "Show this many states of a distribution.", values.positive, 20, placeholder="N"
)


def reward_options(command: Command) -> dict[str, list[OptionUse]]:
    """The options that make up each of the command's rewards, by its name."""
    found: dict[str, list[OptionUse]] = {}
    for use in command.options:
        if use.name.text in STEPS.spellings:
            if STEPS.read(use.value):
                found[STEPS.name] = [use]
        elif use.name.text in (*REWARD.spellings, *RULE_REWARD.spellings):
            name, body = parse_reward(use.value)
            if body is use.value and name in found:  # Only rewards that were named add up.
                name = f"{use.name} {name}"
                found.pop(name, None)
            found.setdefault(name, []).append(use)
    return found


SPECS = (
    CommandSpec(
        "pcheck",
        "QUERY",
        "Compute a probability, an expected reward or a distribution.",
        "pcheck.pcheck:pcheck",
        Effect.QUERY,
        Slot.QUERY,
        (
            *(ASSIGN, *REWARD_OPTIONS, GIVEN, QUANTILE, EXACT, FRACTION, EXPLAIN, TOP),
            *(RAW_FORMULA, HERE, BACKEND),
            *(*SWEEP_OPTIONS, *QUERY_OPTIONS, EXPLORER, SYMMETRY, *STRATEGY_OPTIONS),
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
            "pcheck @steady --reward full --rule-reward serve",
            "pcheck <> over --quantile 0.95",
            "pcheck <> <= $N ok --for N in 1..10",
        ),
        shell="pcheck",
    ),
)
