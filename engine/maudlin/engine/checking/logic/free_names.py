"""A stand-in for a model, in which any name is a proposition. `sat` and `equiv` use it."""

from __future__ import annotations

import re

from maudlin.engine.statespace.explorer import Explorer
from maudlin.engine.statespace.model import Model
from maudlin.engine.statespace.vocabulary import Vocabulary
from maudlin.grammar.formula_syntax.operators import spellings
from maudlin.grammar.formulas import Formula, Proposition
from maudlin.grammar.spans import MaudlinError, Text

# As in Spot, `Fa` and `AGa` are operators before a name.
_NAME = re.compile(
    r"(?![FGX]|[AE][FGX])(?P<head>[^\W\d][\w']*(?:[-.]\w[\w']*)*)(?:\((?:[^()]|\([^()]*\))*+\))?"
)
_ALSO_NAMES = ("A", "E", "P")


class FreeNames(Model):
    """The atoms of the `known` model keep their meaning, and `invented` lists the others."""

    name = "no model"

    def __init__(self, known: Model | None, written: Text) -> None:
        self._known, self._written = known, written.text
        self.invented: list[Text] = []

    def vocabulary(self) -> Vocabulary:
        return self._known.vocabulary() if self._known else Vocabulary()

    def declares(self, text: str) -> bool:
        if self._known and self._known.declares(text):
            return True
        name = _NAME.fullmatch(text)
        return name is not None and (name["head"] not in spellings(False) or text in _ALSO_NAMES)

    def atom(self, text: Text) -> Formula:
        if self._known and self._known.declares(text.text):
            return self._known.atom(text)
        if not self.declares(text.text) and not self._is_quoted(text):
            raise MaudlinError(f"cannot read `{text}` as a formula or a name", text.span)
        self.invented.append(text)
        return Proposition(re.sub(r"\s*([(),])\s*", r"\1", text.text), span=text.span)

    def _is_quoted(self, text: Text) -> bool:
        return f'"{text}"' in self._written or f"{{{text}}}" in self._written

    def defined_proposition(self, name: str, body: Text) -> Proposition:
        return Proposition(name, body.text)

    def explorer(self, initial: Text | None) -> Explorer:
        raise MaudlinError("no model is loaded; start with `load FILE`")
