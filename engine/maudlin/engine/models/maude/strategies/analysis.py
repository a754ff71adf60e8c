"""Static analysis of a strategy. Every result is a conservative approximation."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.syntax import FAIL, IDLE, StrategyNode

# A property of nodes, given the nodes that are known to have it.
NodeProperty = Callable[[StrategyNode, set[StrategyNode]], bool]


class Analysis:
    """The analysis of `nodes`, in which parts precede wholes. It sets `total` and `committing`."""

    def __init__(self, root: StrategyNode, nodes: list[StrategyNode]) -> None:
        self.root = root
        self.nodes = [IDLE, FAIL, *nodes]
        # Strategies that may have a solution without a rewrite.
        self._silent = self.least(_may_be_silent)
        self._total = self._find_total()
        may_fail_after_rewrite = self._may_fail_after_rewrite(self._total)
        self._root_may_fail = root in may_fail_after_rewrite
        for node in nodes:
            node.total = node in self._total
            if isinstance(node, syntax.Conditional | syntax.Normalization):
                node.committing = node.parts()[0] not in may_fail_after_rewrite

    @cached_property
    def weighted(self) -> bool:
        return any(node.numbers() for node in self.nodes)

    @cached_property
    def iterates(self) -> bool:
        return any(isinstance(n, syntax.Iteration | syntax.Normalization) for n in self.nodes)

    @cached_property
    def slow_opaque_calls(self) -> set[StrategyNode]:
        """The opaque calls for which Maude may be exponentially slower than the interpreter.

        Maude runs a call with arguments again for every path that leads to it.
        """
        passing = self.least(_passes_arguments) - self.least(_needs_printing)
        opaque = (node for node in self.nodes if isinstance(node, syntax.Opaque))
        return {n for n in opaque if n.body in passing and not passing.isdisjoint(runs(n.body))}

    @property
    def never_fails(self) -> bool:
        """Whether every state that the strategy reaches lies on an execution."""
        return self.root in self._total and not self._root_may_fail

    def least(self, rule: NodeProperty) -> set[StrategyNode]:
        """The least set of nodes that is closed under the rule."""
        found: set[StrategyNode] = set()
        while True:
            before = len(found)
            for node in self.nodes:
                if node not in found and rule(node, found):
                    found.add(node)
            if len(found) == before:
                return found

    def _find_total(self) -> set[StrategyNode]:
        """The `total` nodes. Recursion counts only after a rewrite, so two fixpoints are nested."""
        assumed = set(self.nodes)

        def is_total(node: StrategyNode, known: set[StrategyNode]) -> bool:
            match node:
                case syntax.Normalization():
                    return node.body not in self._silent
                case syntax.Conditional() if node.condition not in self._silent:
                    return node.positive in assumed and node.negative in known
            return _has_solution(node, known)

        while (total := self.least(is_total)) != assumed:
            assumed = total
        return total

    def _may_fail_after_rewrite(self, sure: set[StrategyNode]) -> set[StrategyNode]:
        """The strategies in which a part outside `sure` may remain to be run after a rewrite."""
        rewriting = self.least(_may_rewrite)

        def may_fail(node: StrategyNode, known: set[StrategyNode]) -> bool:
            match node:
                case syntax.Lookahead() | syntax.ConditionalApplication() | syntax.Opaque():
                    return False
                case syntax.Sequence(steps) | syntax.Matchrew(strategies=steps):
                    # The parts of a `matchrew` may run in any order.
                    ordered = isinstance(node, syntax.Sequence)
                    if any(
                        first in rewriting and other not in sure
                        for i, first in enumerate(steps)
                        for j, other in enumerate(steps)
                        if j > i or (j < i and not ordered)
                    ):
                        return True
                case syntax.Normalization() if node.body in rewriting and node not in sure:
                    return True
                case syntax.Conditional() if node.condition in rewriting:
                    if node.positive not in sure:
                        return True
            return any(part in known for part in runs(node))

        return self.least(may_fail)


def runs(node: StrategyNode) -> tuple[StrategyNode, ...]:
    """The parts of a strategy, or the bodies of the one that it calls."""
    if isinstance(node, syntax.Call):
        return tuple(definition.body for definition in node.strategy.definitions)
    return node.parts()


def _may_rewrite(node: StrategyNode, known: set[StrategyNode]) -> bool:
    if isinstance(node, syntax.Application | syntax.ConditionalApplication | syntax.Opaque):
        return True
    return not isinstance(node, syntax.Lookahead) and any(part in known for part in runs(node))


def _passes_arguments(node: StrategyNode, known: set[StrategyNode]) -> bool:
    if isinstance(node, syntax.Call) and node.strategy.declared.arity():
        return True
    return not isinstance(node, syntax.FirstSolution) and any(part in known for part in runs(node))


def _needs_printing(node: StrategyNode, known: set[StrategyNode]) -> bool:
    """Whether it runs a `one` that the interpreter must print and parse for each term."""
    if isinstance(node, syntax.FirstSolution):
        return bool(node.free) and not isinstance(node.branches[0], syntax.Call)
    return any(part in known for part in runs(node))


def _may_be_silent(node: StrategyNode, known: set[StrategyNode]) -> bool:
    match node:
        case syntax.Application() | syntax.ConditionalApplication() | syntax.Opaque():
            return False
        case syntax.Sequence() | syntax.Matchrew():
            return all(part in known for part in node.parts())
        case syntax.Conditional():
            return node.negative in known or (node.condition in known and node.positive in known)
        case syntax.Union() | syntax.Call() | syntax.Sample():
            return any(part in known for part in runs(node))
    return True


def _has_solution(node: StrategyNode, known: set[StrategyNode]) -> bool:
    """Whether the strategy has a solution on every term, given that the `known` ones have."""
    match node:
        case syntax.Iteration():
            return True
        case syntax.Sequence():
            return all(step in known for step in node.steps)
        case syntax.Choice():
            return False
        case syntax.Union():
            return any(branch in known for branch in node.branches)
        case syntax.Conditional():
            return node.positive in known and node.negative in known
        case syntax.Call():
            return any(head is None and body in known for head, body in node.strategy.definitions)
    return False
