"""The commands that take a walk again."""

from maudlin.engine.checking.temporal.evidence.kinds import rule_of
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.walk.current_state import route_of, walk_of
from maudlin.engine.reporting.evidence.choices import choices_in, name_for
from maudlin.engine.reporting.evidence.routes import steps_on
from maudlin.engine.reporting.evidence.steps import is_idle
from maudlin.grammar.spans import MaudlinError

STEPS_A_LINE = 4


def replay_commands(request: Request) -> list[str]:
    """The commands, which name steps by label where they can and so survive most edits."""
    walk = walk_of(request)
    space, states, edges = route_of(request, walk)
    control, options = walk.control, ""
    if request.context.strategy is not None:
        options += f" --opaque {','.join(map(str, control.opaque))}" * bool(control.opaque)
        options += " --full-matchrew" * control.full_matchrew
        options += " --purge-fails no" * (not control.purge)
    if walk.recording is not None:
        undone = steps_on(walk.trail) - walk.position
        return [f"{walk.recording.command.text}{options}", *[f"back {undone}"] * bool(undone)]
    if states[0] != space.explorer.initial[0]:
        raise MaudlinError("`step` starts from the first initial state, and this walk does not")
    names: dict[tuple[int, int], str] = {}
    steps = [step for step in zip(states, edges, strict=False) if not is_idle(space, *step)]
    for state, edge in steps:
        if (state, edge) not in names:
            taken = rule_of(space, state, edge), space.successors(state)[edge]
            names[state, edge] = name_for(choices_in(space, state), *taken)
    lines = (
        " ; ".join(names[step] for step in steps[start : start + STEPS_A_LINE])
        for start in range(0, len(steps), STEPS_A_LINE)
    )
    return ["step " + " ;\n".join(lines) + options] if steps else []
