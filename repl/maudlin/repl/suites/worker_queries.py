"""Functions that `maudlin test` calls in the worker."""

from maudlin.engine.algorithms.formulas.fragments import Logic, logic_of
from maudlin.engine.checking.logic.resolve import resolve
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.workspace import Workspace
from maudlin.grammar.spans import Text

_NAMES = {Logic.PROPOSITIONAL: "propLogic", Logic.MU_CALCULUS: "Mucalc", Logic.MIXED: "Mucalc"}


def classify(workspace: Workspace, context: Context, formula: Text) -> tuple[str, str]:
    """The selected module's name, and the logic's."""
    model = workspace.model(context)
    logic = logic_of(resolve(formula, model))
    return model.name, _NAMES.get(logic, logic.value)


def forget_spaces(workspace: Workspace, context: Context) -> None:
    workspace.forget_systems()
