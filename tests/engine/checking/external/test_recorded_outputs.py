"""Reading what LTSmin 3.1 and PRISM 4.10 have printed for `table(2)` of dining.maude."""

from fractions import Fraction
from math import inf
from pathlib import Path

import pytest

from maudlin.engine.checking.external.backends import by_ltsmin, by_nusmv, by_prism
from maudlin.engine.checking.external.backends.task import BackendTask, Inapplicable
from maudlin.engine.checking.probability.questions import MarkovQuestion
from maudlin.engine.commands.context import Context
from maudlin.engine.commands.request import Request
from maudlin.engine.commands.table import SIGNATURES
from maudlin.engine.commands.workspace import Workspace
from maudlin.grammar.command_syntax.parser import parse_script
from maudlin.grammar.spans import MaudlinError, Text
from support.paths import EXAMPLES


def recorded(name):
    return (Path(__file__).parent / "recorded" / name).read_text()


@pytest.fixture(scope="module")
def task():
    context = Context(files=(Text(str(EXAMPLES / "dining.maude")),), initial=Text("table(2)"))
    workspace = Workspace()

    def made(formula):
        (command,) = parse_script(Text(f"check {formula} --explorer maude"), SIGNATURES)
        request = Request(workspace, context, command, str(EXAMPLES))
        space = workspace.space(request.scope, request.control())
        return BackendTask(request.formula(command.argument), space)

    return made


def test_ltsmin_verdicts():
    assert by_ltsmin.read(recorded("ltsmin-empty.txt")).holds
    assert not by_ltsmin.read(recorded("ltsmin-ctl.txt")).holds
    with pytest.raises(MaudlinError, match="LTSmin gave no verdict"):
        by_ltsmin.read(recorded("ltsmin-ctl.txt")[:300])


def test_ltsmin_counterexample(task):
    starving = task("[] <> eats(0)")
    trace = by_ltsmin.read_trace(starving, recorded("ltsmin-cycle.csv")).evidence
    assert (len(trace.states), trace.loop) == (3, 2)
    assert starving.space.explorer.text(trace.states[-1]) == "{seat(0, 1, left) seat(1, 0, left)}"
    with pytest.raises(MaudlinError, match="counterexample satisfies it"):
        by_ltsmin.read_trace(task("<> [] ~ eats(0)"), recorded("ltsmin-cycle.csv"))


@pytest.mark.parametrize(("formula", "cycle"), [("[] <> eats(0)", 3), ("<> [] ~ eats(0)", 6)])
def test_of_the_loops_that_nusmv_marks_one_that_breaks_the_formula_is_taken(task, formula, cycle):
    """Philosopher 0 eats in the first round of this trace, and philosopher 1 in the second."""
    trace = by_nusmv.read(task(formula), recorded("nusmv-two-loops.txt")).evidence
    assert len(trace.states) - trace.loop == cycle


def test_prism_values():
    (third,) = by_prism.read(recorded("prism-float.txt"), 1, "probability").figures
    assert third.matches(Fraction(1, 3))
    assert third.written() == "0.3333333"
    steps = by_prism.read(recorded("prism-exact.txt"), 2, "expected steps")
    assert [figure.value for figure in steps.figures] == [2, inf]
    assert by_prism.read(recorded("prism-verdict.txt"), 1, "").holds is False
    with pytest.raises(Inapplicable, match="Time-bounded operators not supported in LTL"):
        by_prism.read(recorded("prism-refusal.txt"), 1, "")
    with pytest.raises(MaudlinError, match="PRISM gave no verdict"):
        by_prism.read(recorded("prism-float.txt"), 2, "")


@pytest.mark.parametrize(
    ("formula", "written"),
    [
        ("<> eats(0)", 'P=? [ (F "letter0") ]'),
        ("P > 1/3 <> eats(0)", '(P>(1/3) [ (F "letter0") ])'),
        ("(<> <= 3 eats(0)) /\\ O eats(1)", 'P=? [ ((F<=(3) "letter0") & (X "letter1")) ]'),
    ],
)
def test_the_properties_that_prism_was_given(task, formula, written):
    assert by_prism.queries(MarkovQuestion(task(formula).formula), False, {}) == [written]
