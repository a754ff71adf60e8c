"""What the views of a state space share: purged, merged, or from another start."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from maudlin.engine.budget import Budget
from maudlin.engine.models.graph import Ids
from maudlin.engine.models.space import StateSpace
from maudlin.engine.models.statewise import StatewiseExplorer
from maudlin.engine.models.trees import TermTree
from maudlin.grammar.formulas import Proposition


class View(StatewiseExplorer):
    """An explorer whose states stand for states of a `base` space that have the same term."""

    def __init__(self, base: StateSpace) -> None:
        self.base = base
        self.rules = base.explorer.rules
        # For each state, one that it stands for.
        self.origins: list[int] = []

    @property
    def budget(self) -> Budget:
        return self.base.budget

    @budget.setter
    def budget(self, budget: Budget) -> None:
        self.base.budget = budget

    def size(self) -> int:
        return len(self.origins)

    def evaluate(self, proposition: Proposition, states: Sequence[int]) -> Sequence[bool]:
        origins = self.origins
        if len(states) == 1:
            return [self.base.holds_in(proposition, origins[states[0]])]
        chosen = np.array([origins[state] for state in states], dtype=np.int32)
        truth: list[bool] = self.base.holds(proposition, chosen).tolist()
        return truth

    def term(self, state: int) -> Any:
        return self.base.explorer.term(self.origins[state])

    def term_ids(self, states: Ids) -> Ids:
        origins = np.array([self.origins[state] for state in states.tolist()], dtype=np.int32)
        return self.base.explorer.term_ids(origins)

    def tree(self, state: int) -> TermTree:
        return self.base.explorer.tree(self.origins[state])

    def text(self, state: int) -> str:
        return self.base.explorer.text(self.origins[state])

    def continuation(self, state: int) -> str | None:
        return self.base.explorer.continuation(self.origins[state])
