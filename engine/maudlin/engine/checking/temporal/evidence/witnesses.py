"""Short paths that satisfy a path formula."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from maudlin.engine.algorithms.automata.automaton import Automaton, Transition
from maudlin.engine.algorithms.automata.tableau import Tableau
from maudlin.engine.algorithms.formulas.paths import (
    FOREVER,
    After,
    Both,
    Either,
    Now,
    Path,
    PathRelease,
    PathUntil,
    both,
    counted_steps,
    linear,
    subpaths,
)
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.algorithms.graphs.sets import bits
from maudlin.engine.checking.temporal.evaluation import Evaluation
from maudlin.engine.checking.temporal.evidence.kinds import STUTTER
from maudlin.engine.checking.temporal.fairness.assumptions import own_conditions
from maudlin.engine.checking.temporal.ltl import AcceptingRun
from maudlin.grammar.formulas import Formula

# A step bound that forces a longer path than this gets no path as evidence.
LONGEST_FORCED = 2_000_000


class WitnessTooLong(Exception):
    """Only a path of more than `LONGEST_FORCED` steps would do."""


@dataclass
class Witness:
    """A path, as in a `Trace`. Each note is a state formula and the positions where it holds."""

    states: list[int]
    choices: list[int] = field(default_factory=list)
    loop: int | None = None
    notes: list[tuple[Formula, Sequence[int]]] = field(default_factory=list)

    def cost(self) -> tuple[bool, int]:
        return self.loop is not None, len(self.states)

    def position(self, index: int) -> int:
        """The position of the state that the path is in after `index` steps."""
        if self.loop is None or index < len(self.states):
            return index
        return self.loop + (index - self.loop) % (len(self.states) - self.loop)

    def close(self, loop: int) -> None:
        """Turns a path that has come back to its state at `loop` into the shortest equal lasso."""
        self.states.pop()
        steps = np.array(self.states, dtype=np.int64) << 32 | np.array(self.choices) + 1
        cycle = steps[loop:]
        divisors = 1 + np.flatnonzero(len(cycle) % np.arange(1, len(cycle) + 1) == 0)
        period = next(int(d) for d in divisors if np.array_equal(cycle[d:], cycle[:-d]))
        different = np.flatnonzero(steps[:loop] != steps[period : loop + period])
        self.loop = int(different[-1]) + 1 if len(different) else 0
        del self.states[self.loop + period :], self.choices[self.loop + period :]


def witness_of(evaluation: Evaluation, path: Path, state: int) -> Witness:
    """A fair path from the state that satisfies the formula. It must be sure that there is one."""
    start = bits(evaluation.structure.size, state)
    if isinstance(path, Either):
        sides = path.left, path.right
        options = [side for side in sides if evaluation.exists(side, start, sure=True)[state]]
        return min((witness_of(evaluation, option, state) for option in options), key=Witness.cost)
    conditions, rest = own_conditions(path)
    if conditions:
        narrowed = evaluation.assuming(conditions)
        witness = witness_of(narrowed, rest, state)
        # Only a cycle can show that the conditions are met.
        return (
            _WitnessBuilder(narrowed, witness).follow(FOREVER) if witness.loop is None else witness
        )
    path = both(path, evaluation.assumptions.premise)
    builder, ltl = _WitnessBuilder(evaluation, Witness([state])), evaluation.ltl
    if (simple := linear(path)) is None:
        return builder.run(ltl.short_run(ltl.automaton(path), state))
    if _has_detours(simple):
        run = ltl.short_run(Tableau(simple).automaton(), state)
        if run is not None and not len(run.cycle):
            return builder.run(run)
    return builder.follow(simple)


def _has_detours(path: Path) -> bool:
    """Whether the nearest state that ends an until may not be on the shortest finite path."""
    small = counted_steps(path) + len(list(subpaths(path))) <= 64
    return small and any(
        isinstance(part, PathUntil) and _ends_at_many_depths(part.right) for part in subpaths(path)
    )


def _ends_at_many_depths(path: Path) -> bool:
    parts = list(subpaths(path))
    endless = any(isinstance(part, PathRelease) and part.limit is None for part in parts)
    return any(
        isinstance(part, Either) or (isinstance(part, PathUntil) and not endless) for part in parts
    )


class _WitnessBuilder:
    """Extends a witness by a run of an automaton, or through a linear formula."""

    def __init__(self, evaluation: Evaluation, witness: Witness) -> None:
        self._evaluation, self._ctl, self._witness = evaluation, evaluation.ctl, witness
        self._graph = evaluation.structure.graph

    def run(self, run: AcceptingRun | None) -> Witness:
        assert run is not None, "the formula is sure to hold"
        product, witness, first = run.product, self._witness, len(self._witness.choices)
        automaton, edges = product.automaton, np.concatenate((run.prefix, run.cycle))
        witness.states += product.states[product.graph.targets[edges]].tolist()
        witness.choices += product.choices(product.graph.sources_of(edges), edges).tolist()
        taken = product.taken[edges]
        for index in np.flatnonzero(np.bincount(taken)):
            positions = first + np.flatnonzero(taken == index)
            witness.notes.append((automaton.flat[index].guard, positions.tolist()))
        if len(run.cycle):
            witness.close(first + len(run.prefix))
            return witness
        row = automaton.transitions[product.phases[run.last]]
        last = (one.guard for one in row if one.target == automaton.sink)
        self._note(next(one for one in last if self._evaluation.has(one, True, witness.states[-1])))
        return witness

    def follow(self, path: Path) -> Witness:
        evaluation, ctl, graph, witness = self._evaluation, self._ctl, self._graph, self._witness
        state = witness.states[-1]
        match path:
            case Now(formula):
                self._note(formula)
                return witness
            case Both(Now(formula), _):
                self._note(formula)
            case Either(left, right):
                return self._shorter([left, right])
            case After(Now(formula), right, count):
                layers = ctl.layers(state, formula, _affordable(count), sure=True)
                good = ctl.exists(right, bits(graph.size, layers.last), sure=True)[layers.last]
                self._take(*layers.path(int(np.argmax(good))), formula)
            case PathUntil(Now(formula), right):
                goal = ctl.exists(right, evaluation.everywhere, sure=True)
                through = evaluation.sat(formula, ~goal, sure=True)
                search = Search(graph, np.array([state]), goal | through)
                states = search.path_to(search.nearest(goal))
                choices = graph.edges_between(states[:-1], states[1:]) - graph.offsets[states[:-1]]
                self._take(states.tolist(), choices.tolist(), formula)
            case PathRelease(_, Now(formula), None):
                always = Automaton([[Transition(formula, 0)]], initial=0, sets=0, sink=None)
                return self.run(evaluation.ltl.short_run(always, state))
            case PathRelease(_, Now(formula), int(limit)):
                self._take(*self._longest_path(formula, _affordable(limit)), formula)
                self._note(formula)
                return witness
        return self.follow(path.right)

    def _note(self, formula: Formula) -> None:
        self._witness.notes.append((formula, [len(self._witness.choices)]))

    def _take(self, states: list[int], choices: list[int], meanwhile: Formula) -> None:
        """Appends a path that starts in the witness's last state."""
        witness, first = self._witness, len(self._witness.choices)
        witness.states += states[1:]
        witness.choices += choices
        witness.notes.append((meanwhile, range(first, len(witness.choices))))

    def _shorter(self, options: list[Path]) -> Witness:
        witness, start = self._witness, bits(self._graph.size, self._witness.states[-1])
        witnesses = []
        for option in options:
            if self._ctl.exists(option, start, sure=True)[start].all():
                copy = Witness([*witness.states], [*witness.choices], None, [*witness.notes])
                witnesses.append(_WitnessBuilder(self._evaluation, copy).follow(option))
        return min(witnesses, key=Witness.cost)

    def _longest_path(self, formula: Formula, count: int) -> tuple[list[int], list[int]]:
        """Further steps, each to the successor where the formula can stay true longest."""
        lasting = self._ctl.longest_paths(formula, sure=True).data
        states, choices = self._witness.states[-1:], []
        for _ in range(count):
            row = self._evaluation.structure.space.successors(states[-1])
            states.append(max(row, key=lasting.__getitem__, default=states[-1]))
            choices.append(row.index(states[-1]) if row else STUTTER)
        return states, choices


def _affordable(steps: int) -> int:
    if steps > LONGEST_FORCED:
        raise WitnessTooLong
    return steps
