"""A part of a state space as a diagram."""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maudlin.engine.algorithms.formulas.fragments import Logic, logic_of
from maudlin.engine.base.budget import Interrupted
from maudlin.engine.checking.temporal.truths import truths
from maudlin.engine.reporting.evidence.rows import TraceOptions
from maudlin.engine.reporting.evidence.steps import transitions
from maudlin.engine.reporting.evidence.trace import name_of
from maudlin.engine.reporting.pictures.diagram import Diagram, DiagramEdge, DiagramNode
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.trees import NameTree
from maudlin.engine.statespace.vocabulary import Rule
from maudlin.grammar.formula_syntax.printing import show
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError

if TYPE_CHECKING:
    from maudlin.engine.checking.probability.weights.weights import Weights


class Reach(NamedTuple):
    """The states within `depth` steps. If it is `cut`, the next ones would have been too many."""

    states: list[int]
    depth: int
    cut: bool = False


def by_text(atoms: Sequence[Formula]) -> list[tuple[str, Formula]]:
    return [(show(atom), atom) for atom in atoms]


class GraphView(NamedTuple):
    """How a space is shown. Propositions that are `optional` are left out if they have no value."""

    space: StateSpace
    options: TraceOptions
    propositions: Sequence[tuple[str, Formula]] = ()
    optional: Sequence[tuple[str, Formula]] = ()
    weights: Weights | None = None

    def reach(
        self, depth: int | None, most_states: float = np.inf, most_edges: float = np.inf
    ) -> Reach:
        """The states within `depth` steps, in whole levels of a breadth-first search."""
        layer = list(self.space.explorer.initial)
        states, seen, edges = list[int](), set(layer), 0
        for steps in count():
            following = []
            for state in layer:
                self.space.budget.tick()
                targets = self.successors(state)
                edges += len(targets)
                if len(states) + len(layer) > most_states or edges > most_edges:
                    return Reach(states, steps - 1, cut=True)
                following += [target for target in targets if target not in seen]
                seen.update(targets)
            states += layer
            if not (layer := following) or steps == depth:
                break
        return Reach(states, steps)

    def extent(self, shown: int, most_counted: int) -> str:
        """As in "23 of 243 states". It explores about `most_counted` states to find the total."""
        total = f"more than {shown:,}"
        try:
            reach = self.reach(None, most_counted)
            total = f"more than {most_counted:,}" if reach.cut else f"{len(reach.states):,}"
        except Interrupted:
            if not self.space.budget.over_state_limit:
                raise
        return f"{shown:,} of {total} states"

    def successors(self, state: int) -> list[int]:
        if self.weights is None:
            return list(dict.fromkeys(self.space.successors(state)))
        choices = self.weights.choices(state)
        return list(dict.fromkeys(target for choice in choices for target in choice.targets))

    def diagram(
        self, title: str, states: Sequence[int], only: Container[tuple[int, int]] | None = None
    ) -> Diagram:
        """The states and the edges between them, or `only` those between some pairs."""
        explorer, numbers = self.space.explorer, {state: n for n, state in enumerate(states)}
        holding = self._truths(states)
        nodes, edges, initial = [], [], set(explorer.initial)
        for number, state in enumerate(states):
            self.space.budget.tick()
            moves = self._moves(state)
            kept = [
                DiagramEdge(number, numbers[target], label, action)
                for target, label, action in moves
                if target in numbers and (only is None or (state, target) in only)
            ]
            edges += kept
            holds = tuple(name for name, truth in holding.items() if truth[number])
            nodes.append(
                self.node(f"s{number}", state)._replace(
                    holds=holds, initial=state in initial, unexplored=len(kept) < len(moves)
                )
            )
        return Diagram(title, nodes, edges, list(holding))

    def node(self, name: str, state: int) -> DiagramNode:
        explorer, options = self.space.explorer, self.options
        term = explorer.text(state)
        if isinstance(explorer.tree(state), NameTree):  # A listed state has a name of its own.
            name, term = term, ""
        label = options.state_label(explorer, state) if options.state_label else term
        remaining = explorer.continuation(state) if options.show_strategy else None
        return DiagramNode(name, f"{label}\n@ {remaining}" if remaining else label, term)

    def edge_label(self, rule: Rule) -> str:
        if self.options.edge_label is not None:
            return self.options.edge_label(rule)
        return name_of(rule) if rule.label or rule.finished or rule.text else ""

    def _moves(self, state: int) -> list[tuple[int, str, str]]:
        """The target, the label and the action of each edge out of the state."""
        leaving = transitions(self.space, state)
        moves = dict.fromkeys((to, self.edge_label(rule), rule.label or "") for rule, to in leaving)
        if self.weights is None:
            return list(moves)
        weighted, choices = [], self.weights.choices(state, exact=True)
        for number, (chosen, targets_chosen, weights) in enumerate(choices, 1):
            total = 1 if self.weights.method.kind == "ctmc" else sum(weights)
            for target, weight in zip(targets_chosen, weights, strict=True):
                causes = [m for m in moves if m[0] == target and chosen in (None, m[2])]
                label = ", ".join(cause[1] for cause in causes)
                if len(choices) > 1 and chosen is None:
                    label = f"choice {number}: {label}"
                share = weight / total
                figure = str(share) if share.denominator <= 100 else f"{float(share):.4g}"
                weighted.append(
                    (target, f"{label} {figure}".strip(), causes[0][2] if causes else "")
                )
        return weighted

    def _truths(self, states: Sequence[int]) -> dict[str, list[bool]]:
        chosen, found = np.array(states, dtype=np.int32), {}
        if any(logic_of(formula) is not Logic.PROPOSITIONAL for _, formula in self.propositions):
            self.space.explore()
        for state in states:
            self.space.successors(state)
        for name, formula in self.propositions:
            found[name] = truths(self.space, [formula], chosen)[0].tolist()
        for name, formula in self.optional:
            with suppress(MaudlinError):
                found[name] = truths(self.space, [formula], chosen)[0].tolist()
        return found
