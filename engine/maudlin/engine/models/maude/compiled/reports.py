"""What the compiled explorer tells the user about a model."""

from __future__ import annotations

from maudlin.engine.models.maude.compiled.machine import NativeMachine
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.grammar.spans import Message

MAX_NAMED = 3


def delegation(machine: NativeMachine) -> str:
    """What has been left to Maude so far, as a clause."""
    reasons = machine.compiler.left_to_maude
    most_used = sorted(machine.delegated, key=lambda name: -machine.delegated[name])
    parts = [f"{what} ({why})" for what, why in reasons.items()]
    parts += [f"`{name}`" for name in most_used if f"`{name}`" not in reasons]
    if len(parts) > MAX_NAMED + 1:
        parts[MAX_NAMED:] = [f"{len(parts) - MAX_NAMED} more"]
    return f"Maude takes {', '.join(parts)}" if parts else "nothing is left to Maude"


def order_warnings(model: MaudeModel, machine: NativeMachine) -> tuple[Message, ...]:
    """For the user's equations that were seen to give one of several results."""
    originals, warnings = machine.reader.equations.originals, []
    for equation, is_overlap in machine.order_dependent.items():
        if (span := model.own_span(originals[equation.number])) is not None:
            rival = "a later equation" if is_overlap else "another match of it"
            message = (
                f"this equation is not confluent: for some terms {rival} gives another result; "
                "the states are those that Maude's own order gives"
            )
            warnings.append(Message(message, span))
    return tuple(warnings[:MAX_NAMED])
