"""Starvation: rules that a lasso enables but never fires, and the fairness that excludes it."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Trace
from maudlin.engine.checking.temporal.fairness.definitions import (
    NO_FAIRNESS,
    Fairness,
    RuleFairness,
)
from maudlin.engine.statespace.explorer import Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f

# Longer cycles get no advice, since finding bindings is slow.
LONGEST_CYCLE = 2000


class Starved(NamedTuple):
    """An instance that never fires on the cycle. `values` are those of the rule's `variables`.

    It is enabled all along the cycle or, if the assumption is strong, again and again.
    """

    rule: RuleFairness
    values: tuple[str, ...]


class Starvation(NamedTuple):
    instances: tuple[Starved, ...]

    @property
    def rules(self) -> tuple[RuleFairness, ...]:
        return tuple(dict.fromkeys(one.rule for one in self.instances))

    @property
    def line(self) -> str:
        """The command that excludes the lasso."""
        strength = "strong" if self.rules[0].strong else "weak"
        return f"fair {strength} {' '.join(map(str, self.rules))}"


def starved(space: StateSpace, trace: Trace, fairness: Fairness = NO_FAIRNESS) -> Starvation | None:
    """What the first lasso in the trace, or in its parts, starves.

    It prefers weak fairness to strong, an instance that the formula mentions to a whole rule, and
    a whole rule to other instances.
    """
    if trace.loop is None:
        inner = (part.evidence for part in trace.parts if isinstance(part.evidence, Trace))
        return next(filter(None, (starved(space, one, fairness) for one in inner)), None)
    cycle = trace.states[trace.loop :]
    if len(cycle) > LONGEST_CYCLE or trace.choices[-1] == STUTTER:
        return None

    enabled: Counter[Starved] = Counter()
    fired: set[Starved] = set()
    for state, target in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
        here: dict[Starved, None] = {}
        for rewrite in space.explorer.rewrites(state):
            instances = _instances(space, rewrite)
            here.update(dict.fromkeys(instances))
            # Whichever rewrite leads on could be the one taken.
            fired.update(instances if rewrite.target == target else ())
        enabled.update(here.keys())

    words = {
        word
        for part in f.subformulas(trace.formula)
        if isinstance(part, f.Proposition)
        for word in re.findall(r"[\w'-]+", part.name)
    }
    for strong in False, True:
        candidates = [
            Starved(one.rule._replace(strong=strong), one.values)
            for one, times in enabled.items()
            if one not in fired and (strong or times == len(cycle))
        ]
        if chosen := _best([one for one in candidates if one.rule not in fairness.rules], words):
            return Starvation(chosen)
    return None


def _instances(space: StateSpace, rewrite: Rewrite) -> list[Starved]:
    """The rewrite as its rule, and as an instance of it for each variable with a short value."""
    rule = space.explorer.rules[rewrite.rule]
    if rule.label is None:
        return []
    whole = RuleFairness(rule.label, opaque=rule.opaque)
    values = ((name, str(value)) for name, value in rewrite.bindings.items())
    return [Starved(whole, ())] + [
        Starved(whole._replace(variables=(name,)), (text,))
        for name, text in values
        if len(text) <= 24 and " " not in text
    ]


def _best(candidates: list[Starved], words: set[str]) -> tuple[Starved, ...]:
    """For each rule one candidate, of the most preferred kind that there is."""
    mentioned = [one for one in candidates if words.intersection(one.values)]
    whole = [one for one in candidates if not one.rule.variables]
    best: dict[str | None, Starved] = {}
    for one in sorted(mentioned or whole or candidates, key=lambda one: one.rule.variables):
        best.setdefault(one.rule.label, one)
    return tuple(best.values())
