"""A module being written, and what each part of its state contributes."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple


class RuleText(NamedTuple):
    left: str
    right: str
    conditions: Sequence[str] = ()


class StatePart(NamedTuple):
    """`rules` match the whole part. An observation is a pattern for it, with conditions."""

    sort: str
    initial: str
    rules: list[RuleText]
    observations: list[tuple[str, list[str]]]


def call(operator, *arguments):
    return f"{operator}({', '.join(map(str, arguments))})" if arguments else operator


def conditional(keyword, body, conditions):
    return (
        f"c{keyword} {body} if " + " /\\ ".join(conditions) if conditions else f"{keyword} {body}"
    )


class Draft:
    def __init__(self, name, rng, confluent):
        self.name, self.rng, self.confluent = name, rng, confluent
        self.keyword = "mod"
        self.preamble = ["sload model-checker"]
        self.imports = ["including MODEL-CHECKER", "protecting NAT"]
        self.statements = []
        self._numbers = count()

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def some(self, choices, least):
        return self.rng.sample(choices, self.rng.randint(least, len(choices)))

    def fresh(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def sort_or_kind(self, sort):
        return f"[{sort}]" if self.chance(0.3) else sort

    def memo(self):
        """The attributes of a defined operator."""
        return " [memo]" if self.chance(0.12) else ""

    def add(self, *statements):
        self.statements += statements

    def add_rule(self, rule):
        """Some rules have no label, some share one, and some have a `nonexec` converse."""
        label = self.pick("", "[shared] : ", *[f"[{self.fresh('r')}] : "] * 6)
        self.add(conditional("rl", f"{label}{rule.left} => {rule.right}", rule.conditions))
        if self.chance(0.04):
            self.add(f"rl [never] : {rule.right} => {rule.left} [nonexec]")

    def text(self):
        note = [] if self.confluent else ["*** Some equations are not confluent."]
        body = [f"  {statement} ." for statement in self.imports + self.statements]
        end = "endom" if self.keyword == "omod" else "endm"
        return "\n".join([*self.preamble, *note, f"{self.keyword} {self.name} is", *body, end, ""])
