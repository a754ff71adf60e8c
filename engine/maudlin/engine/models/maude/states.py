"""What every explorer of a Maude module can tell from its states' terms."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Ids
from maudlin.engine.models.maude.model import MaudeModel
from maudlin.engine.models.maude.runtime import Term, show
from maudlin.engine.models.maude.terms.trees import Forest, Tree
from maudlin.engine.statespace.explorer import Explorer, Rewrite
from maudlin.engine.statespace.trees import TermTree
from maudlin.grammar.formulas import Proposition


class TermExplorer(Explorer):
    """An explorer whose states are Maude terms."""

    model: MaudeModel

    @abstractmethod
    def term(self, state: int) -> Term:
        """The reduced term."""

    def terms(self, states: list[int]) -> Iterable[Term]:
        return map(self.term, states)

    def holds(self, proposition: Proposition, states: Ids) -> Bits:
        return np.array(self.model.evaluate(proposition, self.terms(states.tolist())), np.bool_)

    def holds_in(self, proposition: Proposition, state: int) -> bool:
        return self.model.evaluate(proposition, self.terms([state]))[0]

    def text(self, state: int) -> str:
        return show(self.term(state))

    def tree(self, state: int) -> Tree:
        return self._forest.tree(self.term(state))

    def binding_trees(self, rewrite: Rewrite) -> dict[str, TermTree]:
        return {name: self._forest.tree(value) for name, value in rewrite.bindings.items()}

    def term_ids(self, states: Ids) -> Ids:
        numbers = self._term_numbers
        terms = self.terms(states.tolist())
        return np.array([numbers.setdefault(term, len(numbers)) for term in terms], np.int32)

    @cached_property
    def _forest(self) -> Forest:
        return Forest()

    @cached_property
    def _term_numbers(self) -> dict[Term, int]:
        return {}
