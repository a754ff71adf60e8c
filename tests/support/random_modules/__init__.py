"""Seeded random Maude modules, for comparing an explorer with Maude.

A state is `st(...)` of one to three parts, each of a different family. Equations terminate, and are
meant to be confluent except in about one module in five, whose text says so in a comment.
"""

import random
from typing import NamedTuple

from support.random_modules.algebra import algebra
from support.random_modules.arithmetic import registers
from support.random_modules.parts import Draft, RuleText, call, conditional
from support.random_modules.systems import containers, objects, processes

FAMILIES = {algebra: 0.75, registers: 0.3, containers: 0.15, objects: 0.15, processes: 0.08}


class RandomModule(NamedTuple):
    name: str
    text: str
    initial: str
    propositions: list[str]


def random_module(seed):
    """The text is a whole file, and `name` is its last module."""
    rng = random.Random(seed)
    draft = Draft(f"RANDOM-{seed}", rng, confluent=rng.random() >= 0.2)
    families = []
    while not 1 <= len(families) <= 3:
        families = [family for family, share in FAMILIES.items() if rng.random() < share]
    size = rng.choice({1: [2, 3, 3], 2: [1, 2], 3: [1]}[len(families)])
    parts = [family(draft, size) for family in families]
    draft.add(f"op st : {' '.join(part.sort for part in parts)} -> State [ctor]")
    _add_rules(draft, parts)
    propositions = _add_propositions(draft, parts)
    initial = call("st", *(part.initial for part in parts))
    return RandomModule(draft.name, draft.text(), initial, propositions)


def _variables(draft, parts):
    return [f"P{at}:{draft.sort_or_kind(part.sort)}" for at, part in enumerate(parts)]


def _add_rules(draft, parts):
    """A part's own rule stands alone, or in `st(...)`, perhaps joined with another part's."""
    for at, part in enumerate(parts):
        for rule in part.rules:
            if draft.chance(0.6):
                draft.add_rule(rule)
                continue
            joined = {at: rule}
            other = draft.rng.randrange(len(parts))
            if parts[other].rules and draft.chance(0.5):
                joined.setdefault(other, draft.pick(*parts[other].rules))
            left = _variables(draft, parts)
            right, conditions = list(left), []
            for position, each in joined.items():
                left[position], right[position] = each.left, each.right
                conditions += each.conditions
            draft.add_rule(RuleText(call("st", *left), call("st", *right), conditions))


def _add_propositions(draft, parts):
    propositions = []
    for at, part in enumerate(parts):
        for pattern, conditions in part.observations:
            name = f"p{len(propositions)}"
            arguments = _variables(draft, parts)
            arguments[at] = pattern
            state = call("st", *arguments)
            if draft.chance(0.25):
                draft.add(f"op {name} : Nat -> Prop")
                draft.add(conditional("eq", f"{state} |= {name}(s W:Nat) = W:Nat < 2", conditions))
                propositions.append(f"{name}({draft.pick(0, 1, 1, 2, 2, 3)})")
            else:
                draft.add(f"op {name} : -> Prop")
                draft.add(conditional("eq", f"{state} |= {name} = true", conditions))
                propositions.append(name)
    if draft.chance(0.6):
        draft.add("eq S:State |= P:Prop = false [owise]")
    return propositions
