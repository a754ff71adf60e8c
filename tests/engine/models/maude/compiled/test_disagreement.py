"""If compiled code is ever wrong, Maude does the job again. The faults here are planted."""

import pytest

from maudlin.engine.commands.context import Context
from maudlin.engine.commands.dispatch import dispatch
from maudlin.engine.commands.table import SIGNATURES
from maudlin.engine.commands.workspace import Workspace
from maudlin.engine.models.maude.compiled.planning.program import ModuleIndex
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.spans import Text
from support.paths import EXAMPLES


@pytest.mark.parametrize(("statements", "operator"), [("rules", "__"), ("equations", "_|=_")])
def test_a_wrong_answer_is_caught_and_replaced(maude_files, statements, operator):
    whole = getattr(ModuleIndex, statements)
    setattr(ModuleIndex, statements, lambda index, x: whole(index, x)[x.name == operator :])
    workspace, context = Workspace(), Context()
    script = "load dining.maude\ninit table(10)\ncheck A [] (E <> eats(0) \\/ E <> deadlock)"
    script += " /\\ E <> eats(0)"
    for command in parse_script(Text(script), SIGNATURES):
        context, result = dispatch(workspace, context, command, str(EXAMPLES), dry=False)
    assert (result.explorer, result.facts()["verdict"]) == ("maude", True)
    assert result.facts()["states"] == 3**10
    assert "this is a bug" in result.warnings[-1].message
