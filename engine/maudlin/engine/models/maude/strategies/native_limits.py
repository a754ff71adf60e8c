"""The strategies for which Maude's own graph is wrong. The tests have a case of each kind."""

from __future__ import annotations

from itertools import takewhile
from typing import NamedTuple

from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.analysis import Analysis, has_solution, runs
from maudlin.engine.models.maude.strategies.syntax import FAIL, IDLE, StrategyNode


def native_graph_is_right(analysis: Analysis, full_matchrew: bool) -> bool:
    """Whether `StrategyRewriteGraph` has exactly the executions of the strategy."""
    return not (
        analysis.weighted
        or any(_is_mishandled(node, full_matchrew) for node in analysis.nodes)
        or _condition_fails_after_rewrite(analysis)
        or _loops_silently(analysis)
        or _confuses_states(analysis)
    )


def _is_mishandled(node: StrategyNode, full_matchrew: bool) -> bool:
    match node:
        case syntax.Application(label=None, top=True):
            # Where it fails, it marks the term as one that `all` cannot rewrite either.
            return True
        case syntax.Matchrew():
            # Interleaving loses rewrites.
            return full_matchrew and len(node.subterms) > 1
    return False


def _condition_fails_after_rewrite(analysis: Analysis) -> bool:
    """Maude would start the negative branch of such a condition from the rewritten term."""
    late = analysis.may_fail_after_rewrite(analysis.least(has_solution))
    return any(
        node.parts()[0] in late
        for node in analysis.nodes
        if isinstance(node, syntax.Normalization)
        or (isinstance(node, syntax.Conditional) and node.negative is not FAIL)
    )


def _loops_silently(analysis: Analysis) -> bool:
    """Whether a loop may have no rewrite, as in `(a *) *`. Maude then loses edges or crashes."""
    silent = analysis.silent

    def is_guarded(node: StrategyNode, known: set[StrategyNode]) -> bool:
        match node:
            case syntax.Iteration() | syntax.Normalization() if node.body in silent:
                return False
            case syntax.Sequence(steps):
                return known.issuperset(steps[: len([*takewhile(silent.__contains__, steps)]) + 1])
            case syntax.Conditional() if node.condition not in silent:
                return node.condition in known and node.negative in known
            case syntax.ConditionalApplication() | syntax.Opaque():
                return True
        return known.issuperset(runs(node))

    return len(analysis.least(is_guarded)) < len(analysis.nodes)


class _MaudeTask(NamedTuple):
    """Maude runs conditions, the parts of `matchrew` and most calls as tasks with a stack each."""

    owner: StrategyNode | None = None
    # Its end is followed by a test, or by the end of another task.
    runs_on: bool = False


# A task and what remains to be done in it, the next thing first.
_Point = tuple[_MaudeTask, tuple[StrategyNode, ...]]


def _confuses_states(analysis: Analysis) -> bool:
    """Whether the table of visited points that each task has may mislead Maude.

    That happens in two ways. When a rewrite ends a task, Maude runs ahead through tests and the
    ends of other tasks, and may then drop the new state. Their tables keep its number, so later
    edges go to the wrong state. Maude also skips a rewrite that leads to a point which was entered
    in a table without a rewrite.
    """
    trailing = analysis.least(_may_end_without_rewrite)
    landings: set[_Point] = set()
    passed: set[_Point] = set()
    pending: list[tuple[StrategyNode, _MaudeTask, tuple[StrategyNode, ...]]] = [
        (analysis.root, _MaudeTask(), ())
    ]
    seen = set()

    def enter(
        part: StrategyNode, owner: StrategyNode, task: _MaudeTask, then: tuple[StrategyNode, ...]
    ) -> None:
        runs_on = _starts_with_test(then[0]) if then else task.owner is not None
        pending.append((part, _MaudeTask(owner, runs_on), ()))
        if part in trailing:
            passed.add((task, then))

    while pending:
        if (visit := pending.pop()) in seen:
            continue
        seen.add(visit)
        node, task, stack = visit
        match node:
            case syntax.Application() | syntax.ConditionalApplication() | syntax.Opaque():
                if task.runs_on and not stack:
                    return True
                landings.add((task, stack))
            case syntax.Sequence(steps):
                pending += [(step, task, steps[i + 1 :] + stack) for i, step in enumerate(steps)]
            case syntax.Union(branches):
                pending += [(branch, task, stack) for branch in branches]
            case syntax.Iteration(body):
                pending.append((body, task, (node, *stack)))
                passed.add((task, (body, node, *stack)))
            case syntax.Normalization(body):
                enter(body, node, task, (node, *stack))
                passed.add((task, stack))
            case syntax.Lookahead():
                passed.add((task, stack))
            case syntax.Conditional(condition, positive, negative):
                enter(condition, node, task, stack if positive is IDLE else (positive, *stack))
                passed.add((task, stack if negative is IDLE else (negative, *stack)))
                pending += [(positive, task, stack), (negative, task, stack)]
            case syntax.Matchrew(strategies=[*earlier, last]):
                pending += [(part, _MaudeTask(node, runs_on=True), ()) for part in earlier]
                enter(last, node, task, stack)
            case syntax.Call(strategy):
                for head, body in strategy.definitions:
                    if not stack and head is None and len(strategy.definitions) == 1:
                        pending.append((body, task, ()))
                        passed.add((task, (body,)))
                    else:
                        # Tail calls share their tables.
                        enter(body, node if stack else task.owner or analysis.root, task, stack)
    tables = {(task.owner, stack) for task, stack in landings}
    return any((task.owner, stack) in tables for task, stack in passed)


def _starts_with_test(node: StrategyNode) -> bool:
    """`idle` and `fail` count as tests."""
    while isinstance(node, syntax.Sequence | syntax.Normalization) and node.parts():
        node = node.parts()[0]
    return node is FAIL or isinstance(node, syntax.Test | syntax.Sequence)


def _may_end_without_rewrite(node: StrategyNode, known: set[StrategyNode]) -> bool:
    match node:
        case syntax.Application() | syntax.ConditionalApplication() | syntax.Opaque():
            return False
        case syntax.Sequence(steps=[*_, last]) | syntax.Matchrew(strategies=[*_, last]):
            return last in known
        case syntax.Conditional(condition, positive, negative):
            return negative in known or (condition if positive is IDLE else positive) in known
        case syntax.Union() | syntax.Call():
            return any(part in known for part in runs(node))
    return True
