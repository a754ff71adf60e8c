"""The Kleene reading of iteration: `a *`, `a +` and `a !` may not repeat forever.

An iteration is identified by its *place* among those under way. A run is an execution if, for each
place, it ends an iteration there infinitely often or repeats one there only finitely often. These
are Streett conditions on the edges.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence

from maudlin.engine.models.maude.strategies.explorer import InterpretedExplorer
from maudlin.engine.models.maude.strategies.interpreter.machine import Marks
from maudlin.engine.statespace.explorer import Explorer, Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.statewise import StatewiseExplorer
from maudlin.engine.statespace.views.merging import Merged
from maudlin.engine.statespace.views.purging import Purged
from maudlin.engine.statespace.views.view import View
from maudlin.grammar.spans import MaudlinError

Places = frozenset[tuple[int, ...]]
# A state of a Büchi automaton for the executions. It has a state of the space and, after guessing
# that from now on every iteration ends, the places that have not ended and those that it awaits.
BuchiState = tuple[int, tuple[Places, Places] | None]
# A Safra tree: for each node, the oldest first, the index of its parent and its states.
SafraTree = tuple[tuple[int, frozenset[BuchiState]], ...]
# The oldest node that a step removes or completes, and whether it completes it.
Event = tuple[int, bool] | None


def kleene_fairness(space: StateSpace) -> tuple[Callable[[StateSpace, int], list[Marks]], ...]:
    """The `Fairness.constraints` for a space that was made with `Control.kleene`.

    There are none if the strategy has no iteration, or there is no strategy.
    """
    explorer = space.explorer
    while isinstance(explorer, View):
        explorer = explorer.base.explorer
    marked = isinstance(explorer, InterpretedExplorer) and explorer.interpreter.kleene
    return (_marks_from,) if marked else ()


def _marks_from(space: StateSpace, state: int) -> list[Marks]:
    return _marks(space.explorer, state, space.successors(state))


def _marks(explorer: Explorer, state: int, successors: Sequence[int]) -> list[Marks]:
    if isinstance(explorer, Purged):
        base = explorer.base.explorer
        return explorer.kept(state, lambda origin, targets: _marks(base, origin, targets))
    assert isinstance(explorer, InterpretedExplorer | Determinised)
    return explorer.marks(state, successors)


class Determinised(View, StatewiseExplorer):
    """A merged space, unfolded so that its edges tell which of its paths are executions.

    A path through merged states stands for many runs, and is an execution if one of them is. No
    marking of the merged edges says that in general: in `a * ; a *`, each step can end the first
    iteration. So each state also holds a tree of Safra and Piterman's determinisation.
    """

    def __init__(self, base: StateSpace) -> None:
        super().__init__(base)
        assert isinstance(base.explorer, Merged)
        self._merged = base.explorer
        self._trees: list[SafraTree] = []
        self._numbers: dict[tuple[int, SafraTree], int] = {}
        self._edges: dict[int, list[tuple[int, Event]]] = {}
        self._largest_tree = 1
        self.initial = [
            self._number(state, ((-1, frozenset({(self._merged.origins[state], None)})),))
            for state in self._merged.initial
        ]

    def successors(self, state: int) -> list[int]:
        if state not in self._edges:
            origin, merged, tree = self.origins[state], self._merged, self._trees[state]
            targets = self.base.successors(origin)
            steps = self._steps({member for member, _ in tree[0][1]})
            edges, known = [], {}
            for rule, target in zip(merged.rule_ids(origin, targets), targets, strict=True):
                letter = merged.letters.step(rule, merged.origins[target])
                if letter not in known:
                    following, event = _advance(tree, steps[letter])
                    known[letter] = self._number(target, following), event
                if self.origins[known[letter][0]] != target:
                    raise MaudlinError(
                        f"in the state `{self.text(state)}`, two instances of a rule give one term "
                        "and go on differently; --kleene-iteration needs `--merge-states no` here"
                    )
                edges.append(known[letter])
            self._edges[state] = edges
        return [target for target, _ in self._edges[state]]

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        origin = self.origins[state]
        return self._merged.rule_ids(origin, self.base.successors(origin))

    def rewrites(self, state: int) -> list[Rewrite]:
        origin, targets = self.origins[state], self.successors(state)
        rules = self.rule_ids(state, targets)
        step, members = self._merged.letters.step, self._merged.origins
        by_letter = {
            step(rule, members[self.origins[target]]): target
            for rule, target in zip(rules, targets, strict=True)
        }
        return [
            rewrite._replace(target=by_letter[step(rewrite.rule, members[rewrite.target])])
            for rewrite in self._merged.rewrites(origin)
        ]

    def marks(self, state: int, successors: Sequence[int]) -> list[Marks]:
        """The parity condition in Streett's form: some node is completed again and again, and
        from some point on no node as old is removed."""
        return [self._event_marks(event) for _, event in self._edges[state]]

    def _event_marks(self, event: Event) -> Marks:
        last = self._largest_tree
        if event is None:
            return frozenset({((last,), False)})
        node, completed = event
        if completed:
            return frozenset(((younger,), True) for younger in range(node + 1, last + 1))
        return frozenset({((node,), False)})

    def _steps(self, members: Iterable[int]) -> dict[Hashable, dict[int, list[tuple[int, Marks]]]]:
        """By letter and source, the targets and marks of the edges that were merged."""
        runs, steps = self._merged.base, dict[Hashable, dict[int, list[tuple[int, Marks]]]]()
        for member in members:
            targets = runs.successors(member)
            rules = runs.explorer.rule_ids(member, targets)
            marks = _marks(runs.explorer, member, targets)
            for rule, target, of_edge in zip(rules, targets, marks, strict=True):
                by_source = steps.setdefault(self._merged.letters.step(rule, target), {})
                by_source.setdefault(member, []).append((target, of_edge))
        return steps

    def _number(self, origin: int, tree: SafraTree) -> int:
        number = self._numbers.get((origin, tree))
        if number is None:
            number = self._numbers[origin, tree] = len(self.origins)
            self.origins.append(origin)
            self._trees.append(tree)
            self._largest_tree = max(self._largest_tree, len(tree))
        return number


def _buchi_successors(
    state: BuchiState, edges: list[tuple[int, Marks]]
) -> tuple[set[BuchiState], set[BuchiState]]:
    """The successors in the Büchi automaton, and those reached by an accepting transition."""
    following: set[BuchiState] = set()
    accepted: set[BuchiState] = set()
    for target, marks in edges:
        if state[1] is None:
            following |= {(target, None), (target, (frozenset(), frozenset()))}
            continue
        unended, awaited = state[1]
        ended = {place for place, ends in marks if ends}
        unended = unended.union(place for place, _ in marks) - ended
        if awaited := awaited - ended:
            following.add((target, (unended, awaited)))
        else:
            accepted.add((target, (unended, unended)))
    return following | accepted, accepted


def _advance(tree: SafraTree, edges: dict[int, list[tuple[int, Marks]]]) -> tuple[SafraTree, Event]:
    """One step of Safra's construction, with Piterman's naming of nodes by age."""
    moves = {state: _buchi_successors(state, edges.get(state[0], [])) for state in tree[0][1]}
    nodes = [(parent, {g for old in held for g in moves[old][0]}) for parent, held in tree]
    nodes += [(i, {g for old in held for g in moves[old][1]}) for i, (_, held) in enumerate(tree)]
    # A state stays only in the oldest of the siblings that hold it.
    in_children: list[set[BuchiState]] = [set() for _ in nodes]
    for parent, states in nodes[1:]:
        states &= nodes[parent][1]
        states -= in_children[parent]
        in_children[parent] |= states
    kept: list[tuple[int, frozenset[BuchiState]]] = []
    # The new index of each node that may keep its children.
    open_nodes = {-1: -1}
    event: Event = None
    for index, (parent, states) in enumerate(nodes):
        stays = bool(states) and parent in open_nodes
        completed = stays and states == in_children[index]
        if event is None and index < len(tree) and (completed or not stays):
            event = index, completed
        if stays:
            if not completed:
                open_nodes[index] = len(kept)
            kept.append((open_nodes[parent], frozenset(states)))
    return tuple(kept), event
