"""The interpreter's configurations for those in the heap."""

from __future__ import annotations

from collections.abc import Hashable

from maudlin.engine.models.maude.compiled.runtime.records import EMPTY
from maudlin.engine.models.maude.compiled.strategies.compiler import StrategyCompiler
from maudlin.engine.models.maude.compiled.strategies.runtime.records import CONTEXT, FIRST_SUBTERM
from maudlin.engine.models.maude.runtime import Term
from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.interpreter.interpreter import Interpreter
from maudlin.engine.models.maude.strategies.interpreter.machine import MachineFrame
from maudlin.engine.models.maude.strategies.interpreter.nested import SubtermsFrame, subterms_frame
from maudlin.engine.models.maude.strategies.interpreter.stack import DONE, Configuration, Frame
from maudlin.engine.models.maude.strategies.interpreter.terms import Subject

# The interpreter's terms and frames are freed when it has this many.
MAX_FOOTPRINT = 50_000


class FrameReader:
    """Nodes are stored ones, given by their references."""

    def __init__(self, compiler: StrategyCompiler, interpreter: Interpreter) -> None:
        self._compiler, self._symbols, self.interpreter = compiler, compiler.symbols, interpreter
        self._frames: dict[int, Frame] = {}

    def trim(self) -> None:
        """Bounds the memory. What was read before is then equal to nothing that is read later."""
        if self.interpreter.footprint + len(self._frames) > MAX_FOOTPRINT:
            self.interpreter.forget()
            self._frames.clear()

    def configuration(self, reference: int) -> Configuration:
        term, frame = self._symbols.arguments(reference)
        return self._subject(term), self._frame(frame)

    def _subject(self, reference: int) -> Subject:
        return self.interpreter.terms.intern(self._symbols.reduced_term(reference))

    def _frame(self, reference: int) -> Frame:
        symbols, unread = self._symbols, []
        while reference not in self._frames and symbols.identifier(reference) != EMPTY:
            unread.append(reference)
            reference = symbols.arguments(reference)[0]
        frame = self._frames.get(reference, DONE)
        for reference in reversed(unread):
            frame = self._frames[reference] = self._top(reference, frame)
        return frame

    def _top(self, reference: int, rest: Frame) -> Frame:
        identifier, words = self._symbols.identifier(reference), self._symbols.arguments(reference)
        node, interpreter = self._compiler.nodes[identifier], self.interpreter
        if identifier not in self._compiler.subterm_symbols:
            environment = dict(zip(node.free, map(self._subject, words[1:]), strict=True))
            return interpreter.push(node, environment, rest)
        assert isinstance(node, syntax.Matchrew)
        end = FIRST_SUBTERM + 2 * len(node.subterms)
        parts = tuple(
            (self._subject(words[place]), self._frame(words[place + 1]))
            for place in range(FIRST_SUBTERM, end, 2)
        )
        context, others = None, tuple(map(self._subject, words[end:]))
        if self._symbols.identifier(words[CONTEXT]) != EMPTY:
            pattern = node.matcher.pattern.term.copy()
            context = interpreter.terms.intern(self._filled(words[CONTEXT], pattern))
        return subterms_frame(interpreter, node, (context, others), parts, None, rest)

    def _filled(self, context: int, term: Term) -> Term:
        symbols = self._symbols
        if symbols.identifier(context) == EMPTY:
            return term
        inner, around = symbols.arguments(context)
        symbol = symbols.reader.symbol(symbols.operators[symbols.identifier(around)])
        return symbol.makeTerm(
            [
                self._filled(inner, term) if symbols.identifier(x) == EMPTY else symbols.term(x)
                for x in symbols.arguments(around)
            ]
        )


def without_contexts(frame: Frame) -> Hashable:
    """What a stack has to do, but not where. Maude's terms for one context need not be equal."""
    frames: list[Hashable] = []
    while isinstance(frame, MachineFrame):
        if isinstance(frame, SubtermsFrame):
            (_, others), parts, _ = frame.values
            inner = tuple((part, without_contexts(stack)) for part, stack in parts)
            frames.append((frame.node, others, inner))
        else:
            frames.append((frame.node, frame.values))
        frame = frame.rest
    return tuple(frames)
