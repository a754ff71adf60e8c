"""The names that `let` and `prop` define."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import compress, count
from operator import is_not
from typing import NamedTuple

from maudlin.grammar.spans import Text


class Definition(NamedTuple):
    """`let NAME := BODY` or `prop NAME := BODY`. The body sees the definitions before it."""

    keyword: str
    name: Text
    body: Text
    parameters: tuple[Text, ...] = ()

    @property
    def head(self) -> str:
        listed = ", ".join(map(str, self.parameters))
        return f"{self.name}({listed})" if listed else self.name.text

    def __str__(self) -> str:
        return f"{self.keyword} {self.head} := {self.body}"


def shared_prefix(one: Sequence[Definition], other: Sequence[Definition]) -> int:
    """How many definitions at the start are the same objects."""
    if one is other:
        return len(one)
    return next(compress(count(), map(is_not, one, other)), min(len(one), len(other)))


class DefinitionIndex:
    """Finds definitions by name. It follows a growing sequence at the cost of what is new."""

    def __init__(self) -> None:
        self.definitions: Sequence[Definition] = ()
        self._places: dict[str, list[int]] = {}

    def follow(self, definitions: Sequence[Definition]) -> int:
        """Changes to these definitions, and tells how many at the start have stayed."""
        kept = shared_prefix(self.definitions, definitions)
        for old in self.definitions[kept:]:
            self._places[old.name.text].pop()
        for place, new in enumerate(definitions[kept:], kept):
            self._places.setdefault(new.name.text, []).append(place)
        self.definitions = definitions
        return kept

    def latest(self, name: str, visible: int) -> int | None:
        """The place of the name's last definition among the first `visible`."""
        places = self._places.get(name, ())
        return places[earlier - 1] if (earlier := bisect_left(places, visible)) else None
