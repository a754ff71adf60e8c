"""mcltl's `.kripke` files: `init = {s}`, `s = {p, ~q}` and `s => t`, laid out in any way."""

from __future__ import annotations

import re

from maudlin.engine.models.formats.listing import Listing, distinct, without_comments
from maudlin.grammar.spans import Text

_STATEMENT = re.compile(
    r"(?P<subject>\w++)\s*+(?:(?P<arrow>=>|R\b)|=)\s*+"
    r"(?:(?P<name>\w++)(?!\s*=)|\{(?P<set>[^{}=]*+)\})|\S[^\n]*"
)
_MEMBER = re.compile(r"(?P<negation>~\s*|not\s+)?(?P<name>\w+)|[^\s,]")
_FORMS = "expected `init = {STATE}`, `STATE = {PROPOSITIONS}` or `STATE => STATE`"


def read(source: Text) -> Listing:
    return _KripkeReader(source).read()


class _KripkeReader:
    def __init__(self, source: Text) -> None:
        self._text = without_comments(source.text)
        self._listing = Listing(source, "name one with `init = {STATE}`")
        self._labels: dict[str, tuple[str, ...]] = {}  # by their text, which many states share

    def read(self) -> Listing:
        listing = self._listing
        state, known, connect = listing.state, listing.states.get, listing.transitions.fromlist
        action = listing.action("", None)
        for statement in _STATEMENT.finditer(self._text):
            subject, arrow, name, members = statement.groups()
            if arrow and name:
                source = known(subject) or state(subject, statement.start())
                connect([source, action, known(name) or state(name, statement.start("name"))])
                continue
            if arrow:
                source = state(subject, statement.start())
                for target in self._states(statement):
                    connect([source, action, target])
            elif subject in ("init", "INIT"):
                self._initial(statement)
            elif members is not None:
                if (labels := self._labels.get(members)) is None:
                    labels = self._labels[members] = self._propositions(statement)
                listing.declare(subject, statement.start(), labels)
            else:
                listing.fault(_FORMS, statement.start(), statement.end())
            if listing.has_too_many_faults:
                break
        return listing.finish()

    def _initial(self, statement: re.Match[str]) -> None:
        listing, states = self._listing, self._states(statement)
        if listing.initial and set(states) != set(listing.initial):
            problem = "`init` is given twice; list every initial state in one `init = {…}`"
            listing.fault(problem, *statement.span("subject"))
        listing.initial = states

    def _states(self, statement: re.Match[str]) -> list[int]:
        states = []
        for member in self._members(statement):
            if member["negation"]:
                self._listing.fault("a state cannot be negated", *member.span())
            states.append(self._listing.state(member["name"], member.start("name")))
        return states

    def _propositions(self, statement: re.Match[str]) -> tuple[str, ...]:
        values: dict[str, bool] = {}
        for member in self._members(statement):
            name, value = member["name"], not member["negation"]
            self._listing.proposition(name, member.start("name"))
            if values.setdefault(name, value) != value:
                self._listing.fault(f"`{name}` is both true and false here", *member.span())
        return distinct(name for name, value in values.items() if value)

    def _members(self, statement: re.Match[str]) -> list[re.Match[str]]:
        members = []
        start, end = statement.span("name" if statement["name"] else "set")
        for member in _MEMBER.finditer(self._text, start, end):
            if not member["name"]:
                self._listing.fault(f"expected a name, not `{member[0]}`", *member.span())
                break
            members.append(member)
        return members
