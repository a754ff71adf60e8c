"""An explorer that leaves the strategy to Maude's own `StrategyRewriteGraph`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import maude
from maude import _maude

from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.states import TermExplorer
from maudlin.engine.models.maude.strategies.program import StrategyProgram, premises_of
from maudlin.engine.statespace.explorer import Rewrite
from maudlin.engine.statespace.statewise import StatewiseExplorer


class NativeExplorer(TermExplorer, StatewiseExplorer):
    """Several times faster than the interpreter, but usable only if `native_graph_is_right`.

    Of the rules that lead to the same state, Maude reports only one.
    """

    def __init__(self, program: StrategyProgram, initial: Term) -> None:
        self.model, self.rules = program.model, program.rules
        self._program = program
        self._graph = maude.StrategyRewriteGraph(
            initial, program.expression, list(program.opaque), True
        )

    def size(self) -> int:
        size: int = _maude.StrategyRewriteGraph_getNrStates(self._graph)
        return size

    def successors(self, state: int) -> list[int]:
        graph, following = self._graph, _maude.StrategyRewriteGraph_getNextState
        targets: list[int] = []
        while (target := following(graph, state, len(targets))) >= 0:
            targets.append(target)
            if not len(targets) & 1023:
                self.budget.before_growing(self.size())
        return targets

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        return [self._rule_id(self._graph.getTransition(state, target)) for target in successors]

    def term(self, state: int) -> Term:
        return _maude.StrategyRewriteGraph_getStateTerm(self._graph, state)

    def rewrites(self, state: int) -> list[Rewrite]:
        """Maude keeps no bindings, so a rewrite has those that all its matches agree on."""
        source = self.term(state)
        matches: dict[str | None, dict[tuple[int, Term], dict[str, Term]]] = {}
        rewrites = []
        for rule, target, _ in super().rewrites(state):
            label = self.rules[rule].label
            if label not in matches:
                matches[label] = self._matches(source, label)
            rewrites.append(
                Rewrite(rule, target, matches[label].get((rule, self.term(target)), {}))
            )
        return rewrites

    def matches(self, state: int) -> list[Rewrite]:
        raise TypeError("Maude's strategy graph does not list every match")

    def continuation(self, state: int) -> str | None:
        strategy = self._graph.getStateStrategy(state)
        return None if strategy is None else str(maude.StrategyExpression.__repr__(strategy))

    def _rule_id(self, transition: Any) -> int:
        match transition.getType():
            case maude.StrategyRewriteGraph.RULE_APPLICATION:
                return self._program.model.rule_id(transition.getRule())
            case maude.StrategyRewriteGraph.OPAQUE_STRATEGY:
                return self._program.opaque[transition.getStrategy().getName()]
        return self._program.finished

    def _matches(self, source: Term, label: str | None) -> dict[tuple[int, Term], dict[str, Term]]:
        found: dict[tuple[int, Term], dict[str, Term]] = {}
        # Without their strategies, rewrite conditions could search forever.
        if label is None or any(map(premises_of, self._program.labelled.get(label, []))):
            return found
        for result, substitution, _, rule in source.apply(label):
            result.reduce()
            key = self._program.model.rule_id(rule), result
            bindings = self._program.model.bindings(key[0], substitution)
            earlier = found.get(key, bindings)
            found[key] = {name: value for name, value in earlier.items() if bindings[name] == value}
        return found
