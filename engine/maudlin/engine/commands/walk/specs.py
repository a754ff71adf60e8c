"""Traces and walks."""

from maudlin.engine.commands import values
from maudlin.engine.commands.options import (
    EXPECT,
    FORCE,
    FORMAT,
    FULL_MATCHREW,
    HERE,
    LENIENT,
    MAX_MEMORY,
    MAX_STATES,
    OPAQUE,
    OUTPUT,
    PURGE_FAILS,
    QUERY_OPTIONS,
    TIMEOUT,
    flag,
)
from maudlin.engine.commands.pcheck.specs import ASSIGN
from maudlin.engine.commands.scheck.specs import SEED
from maudlin.engine.commands.spec import CommandSpec, Effect, Option
from maudlin.grammar.commands import Slot
from maudlin.grammar.spans import Text

FULL = flag("full", "Show every step, with whole states and all bindings.")
SLABEL: Option[Text | None] = Option(
    "slabel",
    "Show states in this format: %t term, %s strategy, %i number, {TERM with %t}; %.20t cuts.",
    values.verbatim, None, Slot.FREE, "FORMAT",
)  # fmt: skip
ELABEL: Option[Text | None] = Option(
    "elabel", "Show rewrites in this format: %s statement, %l label, %n line, %o opaque.",
    values.verbatim, None, Slot.FREE, "FORMAT",
)  # fmt: skip
SHOW_STRAT = flag("show-strat", "Show what remains of the strategy in each state.")
TRACE_OPTIONS = (FULL, SLABEL, ELABEL, SHOW_STRAT)
# What counts as a step under a strategy. A walk keeps the values that it began with.
STEP_OPTIONS = (OPAQUE, FULL_MATCHREW, PURGE_FAILS)
_SHOWING = (*TRACE_OPTIONS, FORMAT, OUTPUT, FORCE, EXPECT)
_MOVING = (*TRACE_OPTIONS, EXPECT, FORMAT, LENIENT, TIMEOUT, MAX_MEMORY)

SPECS = (
    CommandSpec(
        "show trace",
        "[FROM..TO]",
        "Show the evidence for the last check, or the last random run.",
        "show.trace:show_trace",
        Effect.DISPLAY,
        Slot.WORD,
        _SHOWING,
        description="A range shows the steps that a long trace folds away. `-o` writes the whole "
        "trace in the format that the extension names: .txt, .json, .dot, .html or an image.",
        examples=("show trace --full", "show trace 10..40", "show trace -o trace.html"),
        uses_last_check=True,
    ),
    CommandSpec(
        "simulate",
        "[N]",
        "Take a random run of N steps, 20 by default.",
        "walk.simulate:simulate",
        Effect.DISPLAY,
        Slot.WORD,
        (SEED, ASSIGN, HERE, MAX_STATES, *STEP_OPTIONS, *_MOVING),
        description="The run follows the strategy and the assigned probabilities. It starts from "
        "the initial state, or with `--here` from the current one, and becomes the walk.",
        examples=("simulate", "simulate 100 --seed 7", "simulate 5 --here"),
    ),
    CommandSpec(
        "step",
        "[CHOICE]",
        "List the rewrites of the current state, or take one.",
        "walk.step:step",
        Effect.DISPLAY,
        Slot.FREE,
        (*STEP_OPTIONS, *_MOVING),
        description="A choice is a number from the list, or a label with as many bindings as make "
        "it unique. `;` separates several.",
        examples=("step", "step 2", "step first-left[I <- 0] ; second-right"),
    ),
    CommandSpec(
        "back", "[N]", "Take back N steps of the walk, 1 by default.", "walk.step:back",
        Effect.DISPLAY, Slot.WORD, _MOVING, examples=("back", "back 3"),
    ),
    CommandSpec(
        "goto",
        "N",
        "Walk to state N of the last trace.",
        "walk.step:goto",
        Effect.DISPLAY,
        Slot.WORD,
        _MOVING,
        description="The last trace is the evidence of `check`, or the run of `simulate`.",
        examples=("goto 4",),
        uses_last_check=True,
    ),
    CommandSpec(
        "eval",
        "TERM",
        "Evaluate a term, a proposition or a formula's atoms in the current state.",
        "walk.eval:evaluate",
        Effect.QUERY,
        Slot.TERM,
        QUERY_OPTIONS,
        description="A term's one variable, or `%t`, stands for the state.",
        examples=("eval eats(0)", "eval T:Table |= eats(1)", "eval [] (waits(0) -> <> eats(0))"),
    ),
    CommandSpec(
        "show walk", "[FROM..TO]", "Show the steps that lead to the current state.",
        "walk.step:show_walk", Effect.DISPLAY, Slot.WORD, _SHOWING,
    ),
    CommandSpec(
        "show coverage",
        "",
        "Show how often each rule fires, and which never do.",
        "show.coverage:show_coverage",
        Effect.QUERY,
        Slot.NOTHING,
        (*QUERY_OPTIONS, *STEP_OPTIONS),
        description="It explores every state. A limit or Ctrl-C gives the counts so far. "
        "`--expect true` asks that every rule fires.",
        examples=("show coverage", "show coverage --max-states 10000"),
    ),
)  # fmt: skip
