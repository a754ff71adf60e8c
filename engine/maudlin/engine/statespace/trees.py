"""States and the values of variables as trees, whichever explorer they come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class TermTree(Protocol):
    """A term, unfolded on demand.

    Trees of one model are equal, and hash alike, exactly if their terms are equal modulo the
    operators' axioms. That holds across explorers, so a state can be found in another space.
    """

    @property
    def symbol(self) -> str:
        """The top operator's name, in which underscores mark the places of arguments."""

    @property
    def arguments(self) -> Sequence[TermTree]:
        """An associative operator has all the elements of its list or multiset."""

    @property
    def text(self) -> str: ...


class Name(NamedTuple):
    """The tree of a state that has only a name."""

    text: str
    arguments: tuple[()] = ()

    @property
    def symbol(self) -> str:
        return self.text
