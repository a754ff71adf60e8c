"""The strategy interpreter: the stack machine, with a class of frames for each combinator."""

from maudlin.engine.models.maude.strategies import syntax
from maudlin.engine.models.maude.strategies.interpreter import frames, nested
from maudlin.engine.models.maude.strategies.interpreter.machine import StackMachine


class Interpreter(StackMachine):
    frame_types = {  # noqa: RUF012
        syntax.Application: frames.ApplicationFrame,
        syntax.Call: frames.CallFrame,
        syntax.Choice: frames.ChoiceFrame,
        syntax.Conditional: frames.ConditionalFrame,
        syntax.FirstSolution: frames.FirstSolutionFrame,
        syntax.Iteration: frames.IterationFrame,
        syntax.Lookahead: frames.LookaheadFrame,
        syntax.Matchrew: nested.MatchrewFrame,
        syntax.Normalization: frames.NormalizationFrame,
        syntax.One: frames.UnionFrame,
        syntax.Opaque: nested.OpaqueCallFrame,
        syntax.Sample: frames.SampleFrame,
        syntax.ConditionalApplication: nested.ConditionalRuleFrame,
        syntax.Test: frames.TestFrame,
        syntax.Union: frames.UnionFrame,
    }
