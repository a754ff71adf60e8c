"""The values that each edge's match gives to some variables of its rule."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Ids
from maudlin.engine.models.maude.compiled.reading.values import Sentence, TermVariable
from maudlin.engine.models.maude.compiled.successors import BINDINGS, RULE, Successors
from maudlin.engine.models.maude.runtime import Term

# The variables of interest of the rule with an id.
Variables = Callable[[int], Sequence[Term]]


class Match(NamedTuple):
    """A rule, the values of its variables, and the first edge that has them."""

    rule: int
    values: tuple[Term, ...]
    edge: int


class Bindings:
    """Expands states again, with rules that are compiled to report their variables."""

    def __init__(self, successors: Successors) -> None:
        self._successors, self._machine = successors, successors.machine
        self._rule_codes: dict[Hashable, int] = {}

    def matches(self, key: Hashable, variables: Variables, states: Ids) -> tuple[Ids, list[Match]]:
        """The distinct matches, in the order of their first edges, and each edge's among them.

        `key` is the same whenever `variables` is.
        """
        machine, successors, pieces = self._machine, self._successors, [np.zeros(0, np.int64)]

        def reported(rule: Sentence) -> list[TermVariable]:
            read = map(machine.reader.term, variables(rule.number))
            return [variable for variable in read if isinstance(variable, TermVariable)]

        def in_maude(rule: int, substitution: Any) -> list[Term]:
            return [substitution.value(variable) for variable in variables(rule)]

        if key not in self._rule_codes:
            self._rule_codes[key] = machine.compiler.reporting_rules(reported)
        while len(states):
            machine.poll()
            count = successors.expand(states, self._rule_codes[key], in_maude)
            rules, tuples = (successors.edges(count, word) for word in (RULE, BINDINGS))
            pieces.append(rules.astype(np.int64) << 32 | tuples.view(np.uint32))
            states = states[count:]
        keys, firsts, codes = np.unique(np.concatenate(pieces), True, True)
        order = np.argsort(firsts)
        matches = [
            Match(key >> 32, self._values(key & 0xFFFFFFFF), edge)
            for key, edge in zip(keys[order].tolist(), firsts[order].tolist(), strict=True)
        ]
        return np.argsort(order).astype(np.int32)[codes], matches

    def _values(self, reference: int) -> tuple[Term, ...]:
        self._machine.poll()
        symbols = self._machine.symbols
        return tuple(map(symbols.reduced_term, symbols.arguments(reference)))
