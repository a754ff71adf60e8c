"""The small-step semantics of the strategy language.

A configuration is a term and a frame: the top of a stack of what remains to be done. `step` says
what a configuration does next. Only a rewrite changes the term. Frames are interned, so a strategy
that comes back to the same point is in the same frame, and a tail call leaves nothing behind.

This follows the semantics of Rubio, Martí-Oliet, Pita and Verdejo for model checking strategies.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import maude

from maudlin.engine.models.maude.strategies import distributions, syntax
from maudlin.engine.models.maude.strategies.distributions import Number
from maudlin.engine.models.maude.strategies.interpreter.terms import Bindings, Environment, Subject

if TYPE_CHECKING:
    from maudlin.engine.models.maude.strategies.interpreter.machine import Machine

# A step is one of these kinds with its items:
FREE = 0  # the frames to choose from; with none, the strategy fails
WEIGHTED = 1  # pairs of a positive weight and a frame
REWRITE = 2  # the moves to choose from
MARK = 3  # a mark and the one frame that follows it
FINISHED = 4  # nothing

Step = tuple[int, Sequence[Any]]
# A rule id, the term and the frame that it leads to, and the values of the rule's variables.
Move = tuple[int, Subject, "Frame", Bindings]
# Where an iteration stands among the others, and whether it ends rather than goes round again.
Mark = tuple[tuple[int, ...], bool]

FAILURE: Step = (FREE, ())
# A random run weighs the values of a discrete `sample` one by one if there are at most these.
FEW_OUTCOMES = 256
MOST_OUTCOMES = 10_000_000


class Frame:
    """`node` with `values` for its free variables, and then `rest`."""

    __slots__ = ("cache", "iterations", "machine", "node", "rest", "safe", "values")

    def __init__(self, machine: Machine, node: Any, values: tuple[Any, ...], rest: Frame) -> None:
        self.machine = machine
        self.node = node
        self.values = values
        self.rest = rest
        # Whether it is sure to have an execution, from any term.
        self.safe: bool = node.total and rest.safe
        # How many iterations are under way below it.
        self.iterations: int = rest.iterations + isinstance(rest, Repeating | Normalizing)
        # What it has worked out that does not depend on the term.
        self.cache: Any = None

    def step(self, subject: Subject) -> Step:
        step: Step | None = self.cache
        if step is None:
            step = self.cache = self.unfold()
        return step

    def unfold(self) -> Step:
        """The step of a frame that does the same on every term."""
        raise NotImplementedError

    @property
    def environment(self) -> Environment:
        return dict(zip(self.node.free, self.values, strict=True))

    def describe(self) -> str:
        """What this frame has to do, without the rest."""
        if self.node is syntax.FAIL:
            return "fail"
        text = str(maude.StrategyExpression.__repr__(self.node.source))
        names = self.machine.program.variables
        given = [f"{names[x].getVarName()} = {v.term}" for x, v in self.environment.items()]
        if given:
            return f"({text} where {', '.join(given)})"
        loose = type(self.node) in (
            syntax.Union,
            syntax.Conditional,
            syntax.Matchrew,
            syntax.Sample,
        )
        return f"({text})" if loose else text

    def describe_all(self, most: int = 8) -> str:
        frame = self
        texts: list[str] = []
        while frame is not DONE and len(texts) <= most:
            texts.append(frame.describe() if len(texts) < most else "…")
            frame = frame.rest
        return " ; ".join(texts) or "idle"

    def weighted(self, branches: Sequence[tuple[syntax.Template, Environment, Frame]]) -> Step:
        weights: list[tuple[Number, Frame]] = []
        for template, environment, frame in branches:
            weight = self.machine.terms.number(template, environment, "weight")
            if weight < 0:
                raise self.machine.program.error(
                    f"the weight `{template.term}` is {weight}, and weights cannot be negative"
                )
            if weight:
                weights.append((weight, frame))
        return WEIGHTED, weights


class Done(Frame):
    __slots__ = ()

    def __init__(self) -> None:
        self.safe, self.iterations = True, 0

    def step(self, subject: Subject) -> Step:
        return FINISHED, ()


DONE = Done()


class Marking(Frame):
    """Reports its one value, a mark. It never lies below another frame."""

    __slots__ = ()

    def unfold(self) -> Step:
        return MARK, (self.values[0], self.rest)


class Branching(Frame):
    __slots__ = ()

    def unfold(self) -> Step:
        push, environment = self.machine.push, self.environment
        return FREE, [push(branch, environment, self.rest) for branch in self.node.branches]


class Picking(Branching):
    """Its step is never shown, so it names no rule."""

    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        if self.machine.program.analysis.weighted:  # Maude would draw at random
            return super().step(subject)
        kept = self.machine.terms.first_solution(self.node, self.environment, subject)
        return REWRITE, [(-1, solution, self.rest, ()) for solution in kept]


class Choosing(Frame):
    __slots__ = ()

    def unfold(self) -> Step:
        push, environment = self.machine.push, self.environment
        pairs = zip(self.node.weights, self.node.branches, strict=True)
        return self.weighted([(w, environment, push(b, environment, self.rest)) for w, b in pairs])


class Sampling(Frame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        step: Step | None = self.cache
        if step is not None:
            return step
        machine, (distribution, parameters) = self.machine, self._distribution()
        source = machine.searches.random
        size = distribution.size(*parameters) if distribution.size else None
        if source is not None and (size is None or size > FEW_OUTCOMES):
            machine.searches.draws += 1
            return FREE, (self._given(distribution.draw(source, *parameters)),)
        if size is None or size > MOST_OUTCOMES or distribution.outcomes is None:
            problem = "is continuous" if size is None else f"has over {MOST_OUTCOMES:,} values"
            raise machine.program.error(
                f"the distribution `{self.node.distribution}` in `sample` {problem}, so its values "
                "cannot be listed; simulate it with `scheck` and `--assign step` or `strategy-fast`"
            )
        branches: list[tuple[Number, Frame]] = []
        for value, weight in distribution.outcomes(*parameters):
            machine.searches.count(len(branches))
            if weight:
                branches.append((weight, self._given(value)))
        step = self.cache = WEIGHTED, branches
        return step

    def _distribution(self) -> tuple[distributions.Distribution, list[Number]]:
        node, terms, environment = self.node, self.machine.terms, self.environment
        parameters = [terms.number(p, environment, "parameter") for p in node.parameters]
        distribution = (
            distributions.INTEGERS if node.integral else distributions.OF_FLOATS[node.distribution]
        )
        if not distribution.accepts(*parameters):
            shown = ", ".join(str(terms.value(p, environment).term) for p in node.parameters)
            raise self.machine.program.error(
                f"cannot sample from `{node.distribution}({shown})`: "
                f"it needs {distribution.requirement}"
            )
        return distribution, parameters

    def _given(self, number: float) -> Frame:
        variable = self.node.variable
        environment = {**self.environment, variable: self.machine.terms.numeral(number, variable)}
        return self.machine.push(self.node.body, environment, self.rest)


class Repeating(Frame):
    __slots__ = ()

    def unfold(self) -> Step:
        machine = self.machine
        again = machine.push(self.node.body, self.environment, self)
        return FREE, (machine.mark(self, True, self.rest), machine.mark(self, False, again))


class Deciding(Frame):
    """`a ? b : c` is `a ; b`, and also `c` if the search for a solution of `a` ends in vain."""

    __slots__ = ()

    def branches(self) -> tuple[Frame, Frame, Frame]:
        """The condition and what follows it, what follows it alone, and the negative branch."""
        node, push, environment = self.node, self.machine.push, self.environment
        solved = push(node.positive, environment, self.rest)
        negative = push(node.negative, environment, self.rest)
        return push(node.condition, environment, solved), solved, negative

    def step(self, subject: Subject) -> Step:
        if self.cache is None:
            self.cache = self.branches()
        positive, solved, negative = self.cache
        machine = self.machine
        if machine.searches.wandering:
            # The run keeps to the solution that it has drawn.
            path = machine.searches.wander(subject, positive, solved, self.node.committing)
            return FREE, (negative if path is None else machine.replay(*path),)
        if type(negative) is Branching and negative.node is syntax.FAIL:
            return FREE, (positive,)
        outcome = machine.searches.attempt(subject, positive, solved)
        if outcome.fails:
            return FREE, (positive, negative) if outcome.rewrote else (negative,)
        return FREE, (positive,)


class Normalizing(Deciding):
    """`a !` is `a ? a ! : idle`."""

    __slots__ = ()

    def branches(self) -> tuple[Frame, Frame, Frame]:
        machine = self.machine
        again = machine.push(self.node.body, self.environment, self)
        return machine.mark(self, False, again), self, machine.mark(self, True, self.rest)


class LookingAhead(Frame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        plain = self.machine.plain
        if self.cache is None:
            self.cache = plain.push(self.node.body, self.environment, DONE)
        outcome = plain.searches.attempt(subject, self.cache, DONE)
        passes = outcome.solved if self.node.wanted else outcome.fails
        return (FREE, (self.rest,)) if passes else FAILURE


class Replaying(Frame):
    """Makes a rewrite that was found before."""

    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        rule, result, bindings = self.values
        return REWRITE, ((rule, result, self.rest, bindings),)

    def describe(self) -> str:
        return self.machine.program.rules[self.values[0]].label or "all"


class Applying(Frame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        terms, rest = self.machine.terms, self.rest
        if self.cache is None:
            environment = self.environment
            self.cache = tuple([terms.value(t, environment) for _, t in self.node.substitution])
        results = terms.rewrites(self.node, self.cache, subject)
        return REWRITE, [(rule, result, rest, bindings) for rule, result, bindings in results]


class Testing(Frame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        for _ in self.machine.terms.matches(self.node.matcher, subject, self.environment, ()):
            return FREE, (self.rest,)
        return FAILURE


class Calling(Frame):
    __slots__ = ()

    def unfold(self) -> Step:
        terms, push = self.machine.terms, self.machine.push
        bodies = []
        call = None
        for head, body in self.node.strategy.definitions:
            if head is None:
                bodies.append(push(body, {}, self.rest))
                continue
            call = call or terms.value(self.node.term, self.environment)
            for environment, _ in terms.matches(head, call, {}, body.free):
                bodies.append(push(body, environment, self.rest))
        return FREE, bodies

    def describe(self) -> str:
        if not self.values:
            return super().describe()
        call = self.machine.terms.value(self.node.term, self.environment).term
        return f"{self.node.strategy.name}({', '.join(map(str, call.arguments()))})"
