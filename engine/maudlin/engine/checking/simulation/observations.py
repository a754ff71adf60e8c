"""The numbers that a query reads off a state."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from maudlin.engine.checking.logic.definitions import Definition
from maudlin.engine.checking.logic.resolve import resolve
from maudlin.engine.checking.temporal.state_tests import state_test
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.formulas import Enabled, Proposition
from maudlin.grammar.spans import MaudlinError, Text

if TYPE_CHECKING:
    from maudlin.engine.models.maude.model import MaudeModel


class Observation(ABC):
    """Observations with equal keys have equal values in one model."""

    key: Hashable
    bounds = (0.0, 1.0)
    # Whether it depends on the state's successors.
    looks_ahead = False

    @abstractmethod
    def in_states(self, space: StateSpace, states: list[int]) -> Sequence[float]: ...

    @abstractmethod
    def in_term(self, model: MaudeModel, term: Any) -> float: ...


class Truth(Observation):
    def __init__(self, proposition: Proposition) -> None:
        self.key = self.proposition = proposition

    def in_states(self, space: StateSpace, states: list[int]) -> Sequence[float]:
        truths: list[bool] = space.explorer.holds(
            self.proposition, np.array(states, np.int32)
        ).tolist()
        return truths

    def in_term(self, model: MaudeModel, term: Any) -> float:
        return float(model.evaluate(self.proposition, (term,))[0])


class Value(Observation):
    def __init__(self, model: MaudeModel, text: Text, example: Any) -> None:
        from maudlin.engine.models.maude.terms.numbers import Measure
        from maudlin.engine.models.maude.terms.parsing import kind_of

        self.key = text.text
        self._measure = Measure(model, text, example, "observation")
        self._measure.reduced.accept(example)
        self.term = self._measure.reduced.term
        self.bounds = (-inf, inf)
        sorts = {name: model.module.findSort(name) for name in ("Nat", "Float", "Bool")}
        kind = kind_of(self.term)
        kindred = {name for name, sort in sorts.items() if sort and kind.equal(sort.kind())}
        if "Nat" in kindred and self.term.getSort().leq(sorts["Nat"]):
            self.bounds = (0.0, inf)
        elif kindred == {"Bool"}:
            self.bounds = (0.0, 1.0)

    def in_states(self, space: StateSpace, states: list[int]) -> Sequence[float]:
        return [self._measure(space.explorer.term(state)) for state in states]

    def in_term(self, model: MaudeModel, term: Any) -> float:
        return self._measure(term)


class RulesEnabled(Observation):
    looks_ahead = True

    def __init__(self, formula: Enabled) -> None:
        self.key = self._formula = formula

    def in_states(self, space: StateSpace, states: list[int]) -> Sequence[float]:
        return list(map(state_test(space, self._formula), states))

    def in_term(self, model: MaudeModel, term: Any) -> float:
        from maudlin.engine.models.maude.explorer import RewriteExplorer

        return float(self.in_states(StateSpace(RewriteExplorer(model, term)), [0])[0])


class Stuck(Observation):
    """No step leaves the state. Only what takes the steps can tell, so each answers it itself."""

    key = None
    looks_ahead = True

    def in_states(self, space: StateSpace, states: list[int]) -> Sequence[float]:
        raise NotImplementedError

    def in_term(self, model: MaudeModel, term: Any) -> float:
        raise NotImplementedError


# They agree, but a formula's `deadlock` exists only where a step is a rewrite.
COMPLETED, DEADLOCK = Stuck(), Stuck()


def read_observation(
    text: Text, model: Model, definitions: tuple[Definition, ...], example: Any
) -> Observation:
    """What `s.rval(text)` means: a proposition, or a term over the state. `example` is a state."""
    named = any(definition.name.text == text.text for definition in definitions)
    if named or not model.is_maude or model.declares(text.text):
        formula = resolve(text, model, definitions)
        if not isinstance(formula, Proposition):
            raise MaudlinError(f"`{text}` is a formula, not one proposition", text.span)
        return Truth(formula)
    from maudlin.engine.models.maude.model import MaudeModel

    assert isinstance(model, MaudeModel)
    value = Value(model, text, example)
    if str(value.term.symbol()) == "_|=_":
        # As a proposition it is false where no equation applies.
        state, proposition = value.term.arguments()
        if state.isVariable():
            with suppress(MaudlinError):
                formula = model.atom(Text(model.show(proposition), text.file, text.start))
                if isinstance(formula, Proposition):
                    return Truth(formula)
    return value
