"""The small-step semantics of the strategy combinators: a class of frames for each."""

from __future__ import annotations

from maudlin.engine.models.maude.strategies import distributions, syntax
from maudlin.engine.models.maude.strategies.distributions import Number
from maudlin.engine.models.maude.strategies.interpreter.machine import MachineFrame
from maudlin.engine.models.maude.strategies.interpreter.stack import (
    DONE,
    FAILURE,
    FREE,
    REWRITE,
    WEIGHTED,
    Frame,
    Step,
)
from maudlin.engine.models.maude.strategies.interpreter.terms import Subject

# A random run weighs the values of a discrete `sample` one by one if there are at most these.
FEW_OUTCOMES = 256
MOST_OUTCOMES = 10_000_000


class UnionFrame(MachineFrame):
    __slots__ = ()

    def unfold(self) -> Step:
        push, environment = self.machine.push, self.environment
        return FREE, [push(branch, environment, self.rest) for branch in self.node.branches]


class FirstSolutionFrame(UnionFrame):
    """A hidden `one`, which goes to Maude's first solution in one step that has no rule."""

    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        if self.machine.program.analysis.weighted:  # Maude would draw at random
            return super().step(subject)
        kept = self.machine.terms.first_solution(self.node, self.environment, subject)
        return REWRITE, [(-1, solution, self.rest, ()) for solution in kept]


class ChoiceFrame(MachineFrame):
    __slots__ = ()

    def unfold(self) -> Step:
        push, environment = self.machine.push, self.environment
        pairs = zip(self.node.weights, self.node.branches, strict=True)
        return self.weighted([(w, environment, push(b, environment, self.rest)) for w, b in pairs])


class SampleFrame(MachineFrame):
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

    def _distribution(self) -> tuple[distributions.SampleDistribution, list[Number]]:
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


class IterationFrame(MachineFrame):
    __slots__ = ()
    is_iteration = True

    def unfold(self) -> Step:
        machine = self.machine
        again = machine.push(self.node.body, self.environment, self)
        return FREE, (machine.mark(self, True, self.rest), machine.mark(self, False, again))


class ConditionalFrame(MachineFrame):
    """`a ? b : c` is `a ; b`, and also `c` if `a` has no solution."""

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
        if machine.searches.is_drawing:
            # A random run follows the solution that it has drawn.
            path = machine.searches.random_path(subject, positive, solved, self.node.committing)
            return FREE, (negative if path is None else machine.replay(*path),)
        if type(negative) is UnionFrame and negative.node is syntax.FAIL:
            return FREE, (positive,)
        outcome = machine.searches.attempt(subject, positive, solved)
        if outcome.fails:
            return FREE, (positive, negative) if outcome.rewrote else (negative,)
        return FREE, (positive,)


class NormalizationFrame(ConditionalFrame):
    """`a !` is `a ? a ! : idle`."""

    __slots__ = ()
    is_iteration = True

    def branches(self) -> tuple[Frame, Frame, Frame]:
        machine = self.machine
        again = machine.push(self.node.body, self.environment, self)
        return machine.mark(self, False, again), self, machine.mark(self, True, self.rest)


class LookaheadFrame(MachineFrame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        plain = self.machine.plain
        if self.cache is None:
            self.cache = plain.push(self.node.body, self.environment, DONE)
        outcome = plain.searches.attempt(subject, self.cache, DONE)
        passes = outcome.solved if self.node.wanted else outcome.fails
        return (FREE, (self.rest,)) if passes else FAILURE


class ApplicationFrame(MachineFrame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        terms, rest = self.machine.terms, self.rest
        if self.cache is None:
            environment = self.environment
            self.cache = tuple([terms.value(t, environment) for _, t in self.node.substitution])
        results = terms.rewrites(self.node, self.cache, subject)
        return REWRITE, [(rule, result, rest, bindings) for rule, result, bindings in results]


class TestFrame(MachineFrame):
    __slots__ = ()

    def step(self, subject: Subject) -> Step:
        for _ in self.machine.terms.matches(self.node.matcher, subject, self.environment, ()):
            return FREE, (self.rest,)
        return FAILURE


class CallFrame(MachineFrame):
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
