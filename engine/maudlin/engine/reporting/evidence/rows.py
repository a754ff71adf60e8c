"""The rows of a trace, each of which describes a state and the step that leads to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from maudlin.engine.checking.temporal.state_tests import state_test
from maudlin.engine.reporting.evidence.differences import differences
from maudlin.engine.reporting.evidence.labels import EdgeLabel, StateLabel
from maudlin.engine.reporting.evidence.steps import bindings, rewrite_taken
from maudlin.engine.reporting.evidence.trace import Row
from maudlin.engine.statespace.explorer import Rewrite
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula
from maudlin.grammar.spans import MaudlinError, Text

MOST_COLUMNS, MOST_CHANGES = 8, 50
LONGEST_TEXT = 4000


class TraceOptions(NamedTuple):
    """What options such as `--full`, and a range, ask of a trace."""

    full: bool = False
    unfolded: bool = False  # whether every step gets a row, as it does with `full`
    state_label: StateLabel | None = None
    edge_label: EdgeLabel | None = None
    show_strategy: bool = False
    window: range | None = None  # the numbers of the only states to show
    chart: bool = False
    followed: Text | None = None  # the name of the object whose steps alone are shown
    exchanges: bool = False  # whether rows say who takes part, as they do with either of those


def atoms_of(formulas: Iterable[Formula]) -> list[Formula]:
    parts = (part for formula in formulas for part in f.subformulas(formula))
    kinds = f.Proposition, f.Deadlock, f.Enabled
    return list(dict.fromkeys(part for part in parts if isinstance(part, kinds)))


class RowBuilder:
    """Makes rows without exploring. The value of an atom is None where it is not known."""

    def __init__(self, space: StateSpace, atoms: Sequence[Formula], options: TraceOptions) -> None:
        self.space, self.options = space, options
        self.atoms = atoms if options.full else atoms[:MOST_COLUMNS]
        self._tests = [state_test(space, atom) for atom in self.atoms]

    def state(self, number: int, state: int) -> Row:
        explorer, options = self.space.explorer, self.options
        self.space.budget.tick()
        return Row(
            number,
            state,
            self._cut(explorer.text(state)),
            tuple(self._value(column, state) for column in range(len(self.atoms))),
            continuation=explorer.continuation(state) if options.show_strategy else None,
            state_label=options.state_label and options.state_label(explorer, state),
        )

    def step(self, source: int, number: int, state: int, choice: int) -> Row:
        """The step that takes a `choice` out of `state`, which has the number `source`."""
        if (rewrite := rewrite_taken(self.space, state, choice)) is None:
            target = [*self.space.successors(state), state][choice]
            return self.state(number, target)._replace(source=source)
        return self.rewrite(source, number, state, rewrite)

    def rewrite(self, source: int, number: int, state: int, rewrite: Rewrite) -> Row:
        explorer, options = self.space.explorer, self.options
        rule = explorer.rules[rewrite.rule]
        found = list(differences(explorer.tree(state), explorer.tree(rewrite.target)))
        if not options.full:
            found = [
                change._replace(before=self._cut(change.before), after=self._cut(change.after))
                for change in found[:MOST_CHANGES]
            ]
        return self.state(number, rewrite.target)._replace(
            source=source,
            origin=state,
            rule=rule,
            bindings=bindings(explorer, rewrite, options.full),
            changes=tuple(found),
            edge_label=options.edge_label and options.edge_label(rule),
        )

    def _value(self, column: int, state: int) -> bool | None:
        if not isinstance(self.atoms[column], f.Proposition) and not self.space.is_expanded(state):
            return None
        try:
            return self._tests[column](state)
        except MaudlinError:  # The verdict did not need it here.
            return None

    def _cut(self, text: str) -> str:
        return text if self.options.full or len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
