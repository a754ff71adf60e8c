"""What works when Spot cannot be imported."""

import pytest

from maudlin.engine import Session
from maudlin.grammar.spans import MaudlinError
from support.paths import EXAMPLES

SATISFACTION_ONLY = """sload model-checker
mod M is including SATISFACTION .
  ops a b : -> State . op p : -> Prop .
  rl a => b . rl b => a . rl b => b . eq b |= p = true .
endm"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    (hidden / "spot.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(hidden))
    with Session(EXAMPLES) as fresh:
        yield fresh


def test_branching_logics_and_ltl_still_work(session):
    session.execute("load dining\ninit table(3)")
    assert not session.execute("check A [] E <> eats(0)").holds
    assert session.execute("check mu X . (eats(0) \\/ <.> X)").holds
    verdict = session.execute("check [] <> eats(0) -> [] <> eats(1)")
    assert (verdict.holds, verdict.backends) == (False, ("maude",))
    assert verdict.trace is not None
    assert session.execute("strategy first-left !\ncheck [] <> ~ eats(0)").holds


def test_ltl_on_a_module_without_the_model_checker(session, model):
    model(SATISFACTION_ONLY)
    assert session.execute("init a\ncheck [] <> p").holds
    assert not session.execute("check <> [] p").holds


@pytest.mark.parametrize(
    "command",
    ["sat GFa", "check E ([] <> hot /\\ [] <> ~ hot)", "check G F hot --backend spot"],
)
def test_the_rest_says_how_to_get_it(session, command):
    with pytest.raises(MaudlinError, match=r"Python 3\.11 to 3\.13"):
        session.execute(f"load oven.dot\n{command}")
