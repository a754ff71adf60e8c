"""The interpreter: it builds frames, and takes configurations from one rewrite to the next."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.interpreter import frames, nested
from maudlin.engine.models.maude.strategies.interpreter.frames import (
    DONE,
    FREE,
    MARK,
    REWRITE,
    WEIGHTED,
    Frame,
    Mark,
    Move,
    Step,
)
from maudlin.engine.models.maude.strategies.interpreter.searches import Searches
from maudlin.engine.models.maude.strategies.interpreter.terms import Environment, Subject, Terms
from maudlin.engine.models.maude.strategies.program import Program
from maudlin.grammar.spans import MaudlinError

Marks = frozenset[Mark]
NO_MARKS: Marks = frozenset()

_FRAMES: dict[type[syntax.Node], type[Frame]] = {
    syntax.Application: frames.Applying,
    syntax.Call: frames.Calling,
    syntax.Choice: frames.Choosing,
    syntax.Conditional: frames.Deciding,
    syntax.First: frames.Picking,
    syntax.Iteration: frames.Repeating,
    syntax.Lookahead: frames.LookingAhead,
    syntax.Matchrew: nested.Matching,
    syntax.Normalization: frames.Normalizing,
    syntax.One: frames.Branching,
    syntax.Opaque: nested.CallingOpaque,
    syntax.Sample: frames.Sampling,
    syntax.StagedApplication: nested.Staging,
    syntax.Test: frames.Testing,
    syntax.Union: frames.Branching,
}
# The node of frames that stand for no part of the strategy, and cannot fail themselves.
_UNFAILING = syntax.IDLE


class Machine:
    """With `kleene`, steps report where iterations go round and where they end."""

    def __init__(
        self,
        program: Program,
        full_matchrew: bool = False,
        kleene: bool = False,
        owner: Machine | None = None,
    ) -> None:
        self.program = program
        self.full_matchrew = full_matchrew
        self.kleene = kleene
        self.terms: Terms = owner.terms if owner else Terms(program)
        self.searches: Searches = owner.searches if owner else Searches()
        # For runs of which only the solutions matter.
        self.plain: Machine = self
        if full_matchrew or kleene:
            self.plain = Machine(program, owner=self)
        self._frames: dict[tuple[Any, ...], Frame] = {}
        self._solutions: dict[nested.Configuration, list[Subject]] = {}

    @property
    def footprint(self) -> int:
        """How many terms and frames it holds."""
        return len(self.terms) + len(self._frames) + len(self.plain._frames)

    def forget(self) -> None:
        """Frees all but the configurations in use, which stay valid but lose their identity."""
        for machine in {self, self.plain}:
            for frame in machine._frames.values():
                frame.cache = None
            machine._frames.clear()
        self.terms.forget()
        self.searches.forget()

    def start(self) -> Frame:
        return self.push(self.program.root, {}, DONE)

    def push(self, node: syntax.Node, environment: Environment, rest: Frame) -> Frame:
        """The frame that runs `node`, and then `rest`."""
        if type(node) is syntax.Sequence:
            for step in reversed(node.steps):
                rest = self.push(step, environment, rest)
            return rest
        values = tuple([environment[variable] for variable in node.free])
        return self.frame(_FRAMES[type(node)], node, values, rest)

    def frame(
        self, kind: type[Frame], node: syntax.Node, values: tuple[Any, ...], rest: Frame
    ) -> Frame:
        key = kind, node, values, rest
        frame = self._frames.get(key)
        if frame is None:
            frame = self._frames[key] = kind(self, node, values, rest)
        return frame

    def mark(self, iteration: Frame, ends: bool, following: Frame) -> Frame:
        if not self.kleene:
            return following
        return self.frame(frames.Marking, _UNFAILING, (((iteration.iterations,), ends),), following)

    def replay(self, moves: list[Move], rest: Frame) -> Frame:
        for rule, result, _, bindings in reversed(moves):
            rest = self.frame(frames.Replaying, _UNFAILING, (rule, result, bindings), rest)
        return rest

    def moves(self, subject: Subject, start: Frame) -> list[tuple[Move, Marks]]:
        """Every way to the next rewrite. Finishing is a move to `DONE`, on the same term."""
        found: list[tuple[Move, Marks]] = []
        pending, seen, finishes = [(start, NO_MARKS)], set(), False
        while pending:
            item = pending.pop()
            if item in seen:
                continue
            seen.add(item)
            if len(seen) & 1023 == 1023:
                self.searches.count(len(seen))
            frame, marks = item
            kind, items = frame.step(subject)
            if kind == REWRITE:
                found += [(move, marks) for move in items]
            elif kind == FREE:
                pending += [(frame, marks) for frame in reversed(items)]
            elif kind == WEIGHTED:
                pending += [(frame, marks) for _, frame in reversed(items)]
            elif kind == MARK:
                pending.append((items[1], marks | {items[0]}))
            else:
                finishes = True
        if finishes:
            found.append(((self.program.finished, subject, DONE if found else start, ()), NO_MARKS))
        return found

    @property
    def may_leap(self) -> bool:
        """Whether small steps have no weights to tell and nothing to draw."""
        return not self.program.analysis.weighted and self.searches.random is None

    def solutions(self, subject: Subject, start: Frame) -> list[Subject]:
        """Remembered, since the rules of a structural semantics ask about the same subterms."""
        solutions = self._solutions.get((subject, start))
        if solutions is None:
            queue, seen, found = [(subject, start)], {(subject, start)}, dict[Subject, None]()
            for visited, configuration in enumerate(queue):
                self.searches.count(visited)
                for (rule, result, frame, _), _ in self.moves(*configuration):
                    if frame is DONE or rule == self.program.finished:
                        found[result] = None
                    elif (result, frame) not in seen:
                        seen.add((result, frame))
                        queue.append((result, frame))
            solutions = self._solutions[subject, start] = list(found)
        return solutions

    def leap(self, subject: Subject, start: Frame) -> Step:
        """Several small steps at once, if nothing on the way matters.

        Each step inside nested `matchrew` frames passes through all of them.
        """
        if self.kleene or not self.may_leap:
            return start.step(subject)
        moves = [move for move, _ in self.moves(subject, start)]
        if not moves or moves[-1][0] != self.program.finished:
            return REWRITE, moves
        return (FREE, (DONE,)) if len(moves) == 1 else start.step(subject)

    @contextmanager
    def detailed(self) -> Iterator[None]:
        """Within it, moves come with their bindings."""
        self.terms.detailed = True
        try:
            yield
        finally:
            self.terms.detailed = False

    def too_deep(self) -> MaudlinError:
        """What a `RecursionError` means."""
        return self.program.error(
            "the strategy nests its conditions or `matchrew` too deeply, probably without end; "
            "only a recursive call in last place can repeat forever"
        )
