"""Fairness to rules, and to their instances, as conditions on states and edges."""

from __future__ import annotations

from array import array
from collections.abc import Hashable, Sequence

import numpy as np

from maudlin.engine.checkers.digraph import Indices, members
from maudlin.engine.checkers.fairness import Conditions, Marks, RuleFairness
from maudlin.engine.models.explorer import Rewrite
from maudlin.engine.models.graph import Bits, gather_rows
from maudlin.engine.models.space import StateSpace
from maudlin.grammar.spans import MaudlinError

# A rule's id, and the value of each variable of interest that it binds.
Instance = tuple[int, tuple[tuple[str, Hashable], ...]]


def rule_conditions(
    space: StateSpace, assumptions: Sequence[RuleFairness], states: Bits
) -> list[Conditions]:
    """An instance is requested where it is enabled, and responds when it fires."""
    graph = space.graph()
    variables = tuple(sorted({name for one in assumptions for name in one.variables}))
    if variables:
        known = space.derived.setdefault((_Bindings, variables), _Bindings(variables))
        edges, kinds = known.on_edges(space, states)
        instances: list[Instance] = list(known.numbers)
    else:
        edges = members(states[graph.sources])
        kinds = space.rule_ids()[edges]
        instances = [(rule, ()) for rule in range(len(space.explorer.rules))]

    families = []
    for strong in {one.strong for one in assumptions}:
        chosen = [one for one in dict.fromkeys(assumptions) if one.strong == strong]
        keys_of = _keys(space, chosen, instances)
        counts = np.array([len(keys) for keys in keys_of], dtype=np.int64)
        table = np.array([key for keys in keys_of for key in keys], dtype=np.int32)
        keys = table[gather_rows((np.cumsum(counts) - counts)[kinds], counts[kinds])]
        fired = np.repeat(edges, counts[kinds]).astype(np.int32)
        pairs = np.sort(graph.sources[fired].astype(np.int64) << 32 | keys)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        enabled = Marks((pairs >> 32).astype(np.int32), pairs.astype(np.int32))
        families.append(Conditions(enabled, Marks(fired, keys, on_edges=True), weak=not strong))
    return families


def _keys(
    space: StateSpace, assumptions: list[RuleFairness], instances: list[Instance]
) -> list[list[int]]:
    """For each instance, the conditions that it counts for."""
    numbers: dict[object, int] = {}
    keys_of: list[list[int]] = []
    for rule_id, values in instances:
        rule, bound = space.explorer.rules[rule_id], dict(values)
        keys_of.append([])
        for one in assumptions:
            if (one.label, one.opaque) != (rule.label, rule.opaque):
                continue
            if any(name in rule.variables and name not in bound for name in one.variables):
                raise MaudlinError(
                    f"the values of `{one}` are not known in this model; "
                    f"assume fairness for the whole rule `{one.label}`, or with a formula"
                )
            key = one, tuple(bound.get(name) for name in one.variables)
            keys_of[-1].append(numbers.setdefault(key, len(numbers)))
    return keys_of


class _Bindings:
    """The instances behind the edges of the states asked about so far. They are slow to find."""

    def __init__(self, variables: tuple[str, ...]) -> None:
        self._variables = variables
        self.numbers: dict[Instance, int] = {}
        self._known = np.zeros(0, dtype=np.bool_)
        self._triples = array("i")  # state, choice, instance

    def on_edges(self, space: StateSpace, states: Bits) -> tuple[Indices, Indices]:
        """Pairs of an edge and the number of an instance, for at least the edges of the states."""
        self._known = np.pad(self._known, (0, len(states) - len(self._known)))
        for state in members(states & ~self._known).tolist():
            space.budget.tick()
            self._triples.fromlist(self._read(space, state))
            self._known[state] = True
        sources, choices, kinds = np.array(self._triples).reshape(-1, 3).T
        return space.graph().offsets[sources] + choices, kinds

    def _read(self, space: StateSpace, state: int) -> list[int]:
        successors, triples = space.successors(state), list[int]()
        if len(set(successors)) == len(successors):
            for rewrite in space.explorer.rewrites(state):
                triples += (state, successors.index(rewrite.target), self._number(rewrite))
            return triples
        moves = list(zip(space.explorer.rule_ids(state, successors), successors, strict=True))
        for rewrite in space.explorer.rewrites(state):
            number = self._number(rewrite)
            for choice, move in enumerate(moves):
                if move == rewrite[:2]:
                    triples += (state, choice, number)
        return triples

    def _number(self, rewrite: Rewrite) -> int:
        bound = rewrite.bindings
        values = tuple((name, bound[name]) for name in self._variables if name in bound)
        return self.numbers.setdefault((rewrite.rule, values), len(self.numbers))
