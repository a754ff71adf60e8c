"""The model of a file that lists a transition system state by state."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from itertools import chain, islice

import numpy as np

from maudlin.engine.algorithms.graphs.graph import Bits, Graph, Ids
from maudlin.engine.algorithms.graphs.search import Search
from maudlin.engine.base.results import count
from maudlin.engine.models.formats.listing import FINISH, OFFERED_NAMES, Listing, composed, squeezed
from maudlin.engine.statespace.listed import GraphExplorer
from maudlin.engine.statespace.model import Model, refuse_rule_atom
from maudlin.engine.statespace.vocabulary import Declaration, Rule, Vocabulary
from maudlin.grammar.formulas import Formula, Proposition
from maudlin.grammar.spans import MaudlinError, Message, Text
from maudlin.grammar.spelling import unknown

MOST_RELATED = 10


class ListedModel(Model):
    """`reader` names the module of this package that reads the `source`."""

    def __init__(self, reader: str, source: Text) -> None:
        self.name, self.source = os.path.basename(source.file), source
        self.listing: Listing = import_module(f"{__package__}.{reader}").read(composed(source))

    def require_intact(self) -> None:
        if self.listing.faults:
            first, *others = self.listing.faults
            related = (*first.related, *others[:MOST_RELATED])
            raise MaudlinError(first.message, first.span, first.suggestions, related)

    def summary(self) -> str:
        states, transitions = len(self.listing.states), len(self.listing.transitions) // 3
        return f"{count(states, 'state')}, {count(transitions, 'transition')}"

    def warnings(self) -> list[Message]:
        if not (stuck := self.listing.dead_ends):
            return []
        others = f", nor have {len(stuck) - 1:,} more" if len(stuck) > 1 else ""
        warning = f"the state `{stuck[0]}` has no successor{others}; a deadlock repeats forever"
        return [Message(warning, self.listing.state_span(stuck[0]))]

    @cached_property
    def rules(self) -> list[Rule]:
        """One for each action."""
        span = self.listing.action_span
        return [
            Rule(name, span=span(name) if number < OFFERED_NAMES else None)
            if name not in ("", FINISH)
            else Rule(None, finished=name == FINISH)
            for name, number in self.listing.actions.items()
        ]

    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        listing = self.listing
        names = islice(
            chain(listing.holders, listing.states if listing.names_hold else ()), OFFERED_NAMES
        )
        propositions = tuple(
            Declaration(name, sort="Prop", span=listing.proposition_span(name))
            for name in dict.fromkeys(names)
        )
        states = tuple(
            Declaration(name, sort="State", span=listing.state_span(name))
            for name in islice(listing.states, OFFERED_NAMES)
        )
        return Vocabulary(
            self.name, propositions=propositions, operators=states, rules=tuple(self.rules)
        )

    def declares(self, text: str) -> bool:
        return self._named(text) is not None

    def atom(self, text: Text) -> Formula:
        if (name := self._named(text.text)) is None:
            raise unknown("proposition", text, (one.name for one in self._vocabulary.propositions))
        return Proposition(name, span=text.span)

    def _named(self, text: str) -> str | None:
        """The proposition with this spelling. Spaces around brackets and commas do not count."""
        if text in self.listing.holders or (
            self.listing.names_hold and text in self.listing.states
        ):
            return text
        return self._compound.get(squeezed(text))

    @cached_property
    def _compound(self) -> dict[str, str]:
        return {squeezed(name): name for name in self.listing.holders if "(" in name}

    def defined_proposition(self, name: str, body: Text) -> Proposition:
        raise MaudlinError(f"`prop` is for Maude models; write `let {name} := FORMULA`", body.span)

    def initial_states(self, initial: Text | None) -> list[int]:
        """The file's own, or else those that `init` names, with commas between them."""
        states = self.listing.states
        if initial is None:
            if not self.listing.initial:
                raise MaudlinError(*self.listing.no_initial_state())
            return list(dict.fromkeys(self.listing.initial))
        initial = composed(initial)
        names = [initial]
        if initial.text not in states:
            parts = re.finditer(r"[^,\s](?:[^,]*[^,\s])?", initial.text)
            names = [initial.slice(*part.span()) for part in parts] or names
        for name in names:
            if name.text not in states:
                raise unknown("state", name, islice(states, OFFERED_NAMES))
        return list(dict.fromkeys(states[name.text] for name in names))

    def explorer(self, initial: Text | None) -> ListedExplorer:
        self.require_intact()
        return ListedExplorer(self, self.initial_states(initial))


class ListedExplorer(GraphExplorer):
    """The states that can be reached, numbered breadth first."""

    def __init__(self, model: ListedModel, initial: list[int]) -> None:
        self._model, listing = model, model.listing
        sources, actions, targets = np.array(listing.transitions).reshape(-1, 3).T
        by_source = np.argsort(sources, kind="stable")
        degrees = np.bincount(sources, minlength=len(listing.states))
        whole = Graph.of_degrees(degrees, targets[by_source])
        self._listed = np.concatenate(list(Search(whole, np.array(initial)).batches()))
        numbers = np.zeros(len(degrees), dtype=np.int32)
        numbers[self._listed] = np.arange(len(self._listed))
        edges = by_source[whole.edges_from(self._listed)]
        graph = Graph.of_degrees(degrees[self._listed], numbers[targets[edges]])
        super().__init__(graph, actions[edges], range(len(initial)))
        self._truths: dict[str, Bits] = {}

    @property
    def rules(self) -> Sequence[Rule]:  # type: ignore[override]
        return self._model.rules

    def holds(self, proposition: Proposition, states: Ids) -> Bits:
        refuse_rule_atom(proposition)
        listing, name = self._model.listing, proposition.name
        if name not in self._truths:
            truth = np.zeros(len(listing.states), dtype=np.bool_)
            truth[listing.holders.get(name, [])] = True
            if listing.names_hold and name in listing.states:
                truth[listing.states[name]] = True
            self._truths[name] = truth[self._listed]
        return self._truths[name][states]

    def text(self, state: int) -> str:
        return self._names[int(self._listed[state])]

    @cached_property
    def _names(self) -> list[str]:
        return list(self._model.listing.states)
