"""Symmetry reduction: its times, and its states beside orbits that are counted without Maudlin."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from math import factorial, perm, prod

from measuring import Row, maudlin, seconds_text

HEADER = ("Model", "Formula", "States", "Orbits", "States with `--symmetry`", "Time")
# A manager of commit.maude: its phase, whether it is pending, and the messages that name it.
Manager = tuple[str, bool, frozenset[str]]


def symmetry() -> Iterator[Row]:
    for size in 3, 4, 5:
        yield _row("commit", size, "[] ~ mixed", *_commit_counts(size))
    for size in 12, 40:
        states = 1 + 2 * sum(perm(size, queued) for queued in range(1, size + 1))
        orbits = 2 * size - 1 + size * (size + 1)  # without process 1 in the queue, and with it
        yield _row("lock", size, "waiting(1) |-> critical(1)", states, orbits)


def _row(model: str, size: int, formula: str, states: int, orbits: int) -> Row:
    timed = maudlin("check", f"{model}.maude", f"start({size})", formula, "--symmetry")
    answer = timed.results()[-1]
    assert answer["verdict"] is True and answer["symmetry"], answer
    whole = f"{states:,}" if states < 10**12 else f"{states:.1e}"
    name, shown = f"{model} `start({size})`", formula.replace("|", "\\|")
    counts = whole, f"{orbits:,}", f"{answer['states']:,}"
    return name, f"`{shown}`", *counts, seconds_text(timed.seconds)


def _commit_counts(size: int) -> tuple[int, int]:
    """The states and the orbits. An orbit is the coordinator's phase and a multiset of managers."""
    managers: list[Manager] = [("working", True, frozenset())]

    @cache
    def steps(phase: str, number: int) -> list[tuple[str, int]]:
        found = list(_manager_steps(phase, managers[number]))
        managers.extend({manager for _, manager in found}.difference(managers))
        return [(after, managers.index(manager)) for after, manager in found]

    seen = set(waiting := [("waiting", (0,) * size)])
    while waiting:
        phase, numbers = waiting.pop()
        following = {
            (after, tuple(sorted((*numbers[:place], number, *numbers[place + 1 :]))))
            for place in range(size)
            for after, number in steps(phase, numbers[place])
        }
        if phase == "waiting" and not any(managers[number][1] for number in numbers):
            following.add(("committed", numbers))
        waiting += following - seen
        seen |= following
    repeats = (prod(map(factorial, Counter(numbers).values())) for _, numbers in seen)
    return sum(factorial(size) // count for count in repeats), len(seen)


def _manager_steps(phase: str, manager: Manager) -> Iterator[tuple[str, Manager]]:
    own, pending, messages = manager
    sent = {"waiting": "prepare" * pending, "committed": "commit", "aborted": "abort"}[phase]
    if sent:
        yield phase, (own, pending, messages | {sent})
    for message in messages:
        rest = messages - {message}
        yield phase, (own, pending, rest)
        for after, vote in ("prepared", "yes"), ("aborted", "no"):
            if message == "prepare" and own in ("working", after):
                yield phase, (after, pending, rest | {vote})
        if message == "yes" and phase == "waiting" and pending:
            yield phase, (own, False, rest)
        if message == "no" and phase == "waiting":
            yield "aborted", (own, pending, rest)
        if message in ("commit", "abort"):
            yield phase, ("committed" if message == "commit" else "aborted", pending, rest)
