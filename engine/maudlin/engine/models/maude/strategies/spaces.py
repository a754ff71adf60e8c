"""The state spaces of a model under a strategy."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from maudlin.engine.models.maude.strategies.native_limits import native_graph_is_right
from maudlin.engine.models.maude.strategies.program import StrategyProgram
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.explorer import Explorer
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.purging import Purged
from maudlin.grammar.spans import Text

if TYPE_CHECKING:
    from maudlin.engine.models.maude.model import MaudeModel

# The workspace's spaces for one model, initial term and strategy.
Cached = Callable[[Hashable, Callable[[], Explorer]], StateSpace]


def controlled_space(
    model: MaudeModel, initial: Text, strategy: Text, control: Control, cached: Cached
) -> StateSpace:
    """The system under the strategy. Its views share one exploration of the strategy's graph."""
    program = StrategyProgram.of(model, strategy, control.opaque)
    analysis, opaque = program.analysis, tuple(program.opaque)
    kleene = control.kleene and analysis.iterates
    every_rule = control.labelled or control.merge == "edge"
    interpreted = kleene or every_rule or analysis.slow_opaque_calls
    native = not interpreted and native_graph_is_right(analysis, control.full_matchrew)
    key: tuple[Hashable, ...] = (native, opaque, control.full_matchrew, kleene)

    def explorer() -> Explorer:
        term = model.initial_term(initial)
        if native:
            from maudlin.engine.models.maude.strategies.native import NativeExplorer

            return NativeExplorer(program, term)
        from maudlin.engine.models.maude.strategies.explorer import InterpretedExplorer
        from maudlin.engine.models.maude.strategies.interpreter.interpreter import Interpreter

        return InterpretedExplorer(Interpreter(program, control.full_matchrew, kleene), term)

    space = cached(key, explorer)

    def view(name: Hashable, make: Callable[[StateSpace], Explorer]) -> None:
        nonlocal key, space
        key += (name,)
        space = cached(key, lambda: make(space))

    if control.purge and not analysis.never_fails:
        view("purged", lambda base: Purged(base, getattr(base.explorer, "surely_survives", None)))
        if not space.explorer.initial:
            raise program.no_execution()
    if control.merge != "no":
        from maudlin.engine.statespace.views.merging import Merged

        by_label = control.merge == "edge"
        view((by_label, control.labelled), lambda base: Merged(base, by_label, control.labelled))
        if kleene:
            from maudlin.engine.models.maude.strategies.kleene import Determinised

            view("determinised", Determinised)
    return space
