"""Maude terms as shared Python trees, unfolded on demand.

Each question put to Maude costs microseconds, and neighbouring states have most subterms in common.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

import maude
from maude import _maude

from maudlin.engine.models.maude.loading.lexer import unescaped
from maudlin.engine.models.maude.runtime import Symbol, Term, show

KEPT = 100_000
NUMERALS = ("s_", "-_", "_/_")
# A term of more symbols is not printed to find out that it is long.
FEW = 16


class Operator:
    def __init__(self, symbol: Symbol) -> None:
        self.symbol = symbol
        self.name, self.arity = str(symbol), int(symbol.arity())
        self.associative = bool(symbol.isAssoc())
        self.commutative = bool(symbol.hasAttr(maude.OP_COMM))
        self.built_in = bool(symbol.hasAttr(maude.OP_SPECIAL))
        self.is_attribute = self.arity == 1 and bool(re.fullmatch(r"[^_]+:_", self.name))

    @cached_property
    def words(self) -> list[str]:
        """What stands around and between the arguments; only the name if that is a prefix."""
        return [unescaped(word) for word in self.name.split("_")]

    @cached_property
    def lone_kinds(self) -> list[bool]:
        """For each argument, whether no other has its kind."""
        kinds = [self.symbol.domainKind(n) for n in range(self.arity)]
        return [sum(map(kind.equal, kinds)) == 1 for kind in kinds]

    def applied(self, arguments: list[str]) -> str:
        """Its syntax around these texts, of which an associative one may have any number."""
        words = self.words.copy()
        if len(words) == 1:
            return f"{words[0]}({', '.join(arguments)})"
        if self.associative:
            words[1:2] = [words[1]] * (len(arguments) - 1)
        pieces = [words[0]]
        for before, argument, after in zip(words, arguments, words[1:], strict=False):
            gaps = " " * (before[-1:] not in "([{"), " " * (after[:1] not in ",)]}")
            juxtaposed = len(pieces) > 1 and not before
            pieces += " " if juxtaposed else gaps[0], argument, gaps[1], after
        return "".join(pieces)


class Tree:
    """Equal terms of one forest are the same object."""

    def __init__(self, term: Term, forest: Forest) -> None:
        self.term, self._forest = term, forest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and bool(_maude.Term_equal(self.term, other.term))

    def __hash__(self) -> int:
        return hash(_maude.Term_hash(self.term))

    @property
    def symbol(self) -> str:
        return self.operator.name

    @cached_property
    def operator(self) -> Operator:
        return self._forest.operator(self.term.symbol())

    @cached_property
    def arguments(self) -> list[Tree]:
        return list(map(self._forest.tree, _arguments(self.term)))

    @cached_property
    def text(self) -> str:
        """Maude gives a constant that stands alone its sort, as in `(nil).List`; this does not."""
        text = show(self.term)
        constant = text[:1] == "(" and re.fullmatch(r"\(([^\s()]+)\)\.[^\s()]+", text)
        return constant[1] if constant else text

    @cached_property
    def has_parts(self) -> bool:
        operator = self.operator
        return (
            operator.arity > 0 and operator.name not in NUMERALS and self.term.getIterExponent() < 2
        )

    def fits(self, characters: int) -> bool:
        """Whether its text is that short, which takes no longer to tell for a huge term."""
        return self._is_small and len(self.text) <= characters

    @cached_property
    def _is_small(self) -> bool:
        pending, symbols = [self.term], 0
        while pending:
            for argument in _arguments(pending.pop()):
                if (symbols := symbols + 1) > FEW:
                    return False
                pending.append(argument)
        return True


class Forest:
    def __init__(self) -> None:
        self._trees: dict[int, list[Tree]] = {}
        self._operators: dict[int, Operator] = {}

    def tree(self, term: Term) -> Tree:
        alike = self._trees.setdefault(_maude.Term_hash(term), [])
        for tree in alike:
            if _maude.Term_equal(tree.term, term):
                return tree
        alike.append(tree := Tree(term, self))
        return tree

    def operator(self, symbol: Symbol) -> Operator:
        if (found := self._operators.get(address := int(symbol.this))) is None:
            found = self._operators[address] = Operator(symbol)
        return found

    def prune(self) -> None:
        """Bounds the memory. Trees from before are then no longer comparable with later ones."""
        if len(self._trees) > KEPT:
            self._trees.clear()


def _arguments(term: Term) -> Iterator[Term]:
    """The bindings' plain functions cost half of what their iterator does."""
    cursor = _maude.Term_arguments(term)
    while _maude.ArgumentIterator_valid(cursor):
        yield _maude.ArgumentIterator_argument(cursor)
        _maude.ArgumentIterator___next(cursor)
