"""The contract between a model format and the rest of the engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from maudlin.engine.statespace.vocabulary import Vocabulary
from maudlin.grammar.formulas import Formula, Proposition
from maudlin.grammar.spans import MaudlinError, Text

if TYPE_CHECKING:
    from maudlin.engine.statespace.explorer import Explorer


class Model(ABC):
    """A Maude module, or a transition system read from a file."""

    name: str
    is_maude: bool = False

    def require_intact(self) -> None:  # noqa: B027
        """Raises `MaudlinError` if the model is not what its source says."""

    def validate_initial(self, text: Text) -> None:
        """Raises `MaudlinError` if `init` cannot take the text."""
        self.explorer(text)

    def validate_strategy(self, text: Text) -> None:
        """Raises `MaudlinError` if `strategy` cannot take the text."""
        raise MaudlinError("only Maude models have strategies")

    def lacks_equations(self, proposition: Proposition) -> bool:
        """Whether it is declared and never defined, and so false everywhere."""
        return False

    @abstractmethod
    def vocabulary(self) -> Vocabulary: ...

    @abstractmethod
    def declares(self, text: str) -> bool:
        """Whether the text is an atom in this model's own syntax."""

    @abstractmethod
    def atom(self, text: Text) -> Formula:
        """The resolved formula that an atom stands for. Raises a located `MaudlinError`."""

    @abstractmethod
    def defined_proposition(self, name: str, body: Text) -> Proposition:
        """What `prop NAME := BODY` means. Raises a located `MaudlinError`."""

    @abstractmethod
    def explorer(self, initial: Text | None) -> Explorer:
        """The system without a strategy. Raises `MaudlinError` if it needs an initial term."""
