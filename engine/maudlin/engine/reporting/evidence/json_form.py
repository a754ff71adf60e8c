"""Writing evidence out whole, for programs."""

from __future__ import annotations

from collections.abc import Sequence

from maudlin.engine.checking.temporal.evidence.kinds import Claim, Evidence, Region, Trace, rule_of
from maudlin.engine.reporting.evidence.numbering import visits
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.engine.reporting.evidence.trace import Transcript
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.printing import show

# Unless JSON is asked for, longer evidence is not written out just in case.
ORDINARY_STEPS, ORDINARY_CHARACTERS = 10_000, 10_000_000


def steps_in(evidence: Evidence) -> int:
    if isinstance(evidence, Claim):
        return 0
    parts = evidence.parts if isinstance(evidence, Trace) else ()
    return len(evidence.choices) + sum(steps_in(part.evidence) for part in parts)


def transcribe(
    evidence: Evidence, space: StateSpace, options: TraceOptions, wanted: bool
) -> Transcript | None:
    """None if it is of more than ordinary length, and not `wanted` all the same."""
    if not wanted and steps_in(evidence) > ORDINARY_STEPS:
        return None
    try:
        return _Scribe(space, options, wanted).write(evidence)
    except _TooLong:
        return None


class _TooLong(Exception):
    pass


class _Scribe:
    def __init__(self, space: StateSpace, options: TraceOptions, wanted: bool) -> None:
        self._space, self._manner = space, options
        self._room = float("inf") if wanted else ORDINARY_CHARACTERS

    def write(self, evidence: Evidence) -> Transcript:
        match evidence:
            case Claim():
                return self._states(evidence, [evidence.state])
            case Trace():
                return self._states(evidence, evidence.states)._replace(
                    rules=list(map(self._label, evidence.states, evidence.choices)),
                    loop=evidence.loop,
                    parts=tuple((at, self.write(part)) for at, part in evidence.parts),
                )
            case Region():
                states, moves = [evidence.states[0]], []
                for source, target, move in visits(evidence):
                    if target == len(states):
                        states.append(evidence.targets[move])
                    label = self._label(evidence.sources[move], evidence.choices[move])
                    moves.append((source, label, target))
                return self._states(evidence, states)._replace(moves=moves)

    def _states(self, evidence: Evidence, states: Sequence[int]) -> Transcript:
        explorer, label = self._space.explorer, self._manner.state_label
        return Transcript(
            "" if evidence.formula == f.TRUE else show(evidence.formula),
            evidence.holds,
            list(map(self._text, states)),
            labels=[label(explorer, state) for state in states] if label else (),
            continuations=list(map(explorer.continuation, states))
            if self._manner.show_strategy
            else (),
        )

    def _text(self, state: int) -> str:
        self._space.budget.tick()
        text = self._space.explorer.text(state)
        self._room -= len(text)
        if self._room < 0:
            raise _TooLong
        return text

    def _label(self, state: int, choice: int) -> str | None:
        self._space.budget.tick()
        rule = rule_of(self._space, state, choice)
        return None if rule is None else self._space.explorer.rules[rule].label
