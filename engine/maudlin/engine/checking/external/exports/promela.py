"""Promela, for Spin. One step of the process is one transition, so `X` keeps its meaning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from maudlin.engine.checking.external.exports.kripke import Kripke
from maudlin.engine.checking.external.exports.naming import comment_text


def guarded(kripke: Kripke, formula: str) -> str:
    """The LTL formula for a claim. It skips the first step if that chooses an initial state."""
    if len(kripke.initial) == 1:
        return formula
    return f"(state < 0) U ((state >= 0) && ({formula}))"


def lines(kripke: Kripke) -> Iterator[str]:
    rows = [label.truth.tolist() for label in kripke.labels]
    start = kripke.initial[0] if len(kripke.initial) == 1 else -1

    def value(row: list[bool], state: int) -> int:
        return int(state >= 0 and row[state])

    def options(source: int, targets: Sequence[int]) -> Iterator[str]:
        yield "  if"
        for target in targets:
            changes = "".join(
                f"; {label.identifier} = {value(row, target)}"
                for label, row in zip(kripke.labels, rows, strict=True)
                if value(row, target) != value(row, source)
            )
            # Not `d_step`, of which Spin takes only about 2,000.
            yield f"  :: atomic {{ state = {target}{changes} }}; goto S{target}"
        yield "  fi;"

    yield f"/* Add properties below, as in: ltl name {{ {guarded(kripke, '[] <> p')} }} */"
    yield f"int state = {start};"
    for label, row in zip(kripke.labels, rows, strict=True):
        yield f"bit {label.identifier} = {value(row, start)}; /* {comment_text(label.written)} */"
    yield ""
    yield "active proctype Model() {"
    if start < 0:
        yield from options(start, kripke.initial)
    for state in sorted(range(len(kripke.successors)), key=lambda state: state != start):
        comment = f" /* {comment_text(kripke.describe(state))} */" if kripke.describe else ""
        yield f"S{state}:{comment}"
        yield from options(state, kripke.successors[state])
    yield "  /* Never reached. A variable that nothing reads would clash with C's own names. */"
    yield f"  assert({' || '.join(['state', *(label.identifier for label in kripke.labels)])})"
    yield "}"
