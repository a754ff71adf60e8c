"""Formulas in the syntax of a real Maude model."""

import pytest

from maudlin.grammar.spans import MaudlinError

MODEL = r"""
sload model-checker
mod OWN-OPERATORS is including MODEL-CHECKER .
  op s : -> State .
  ops yes no : -> Prop .
  eq s |= yes = true .
  op _implies_ : Formula Formula -> Formula [prec 65] .
  op _nand_ : Formula Formula -> Formula [prec 41] .
  op never_ : Formula -> Formula [prec 53] .
  op G_ : Formula -> Formula [prec 64] .
  vars F F' : Formula .
  eq F implies F' = F -> F' .
  eq F nand F' = ~ (F /\ F') .
  eq never F = [] ~ F .
  eq G F = ~ F .
endm
"""


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        (r"no /\ yes implies no", True),
        (r"no implies yes /\ no", True),
        (r"no /\ yes nand no", False),
        (r"never no /\ no", False),
        (r"G no /\ no", True),
        (r"A [] (no /\ yes implies no)", True),
    ],
)
def test_a_models_operators_group_as_it_declares(session, model, formula, verdict):
    model(MODEL)
    session.execute("init s")
    assert session.execute(f"check {formula}").holds is verdict


def test_grouping_that_nobody_can_tell_is_refused(session, model):
    model(MODEL)
    session.execute("init s")
    with pytest.raises(MaudlinError, match="parentheses"):
        session.execute("check A [] no implies no")
    session.execute("let safe := [] yes")
    with pytest.raises(MaudlinError, match="`safe` is a definition"):
        session.execute(r"check safe /\ no implies no")
    assert session.execute(r"check safe /\ (no implies no)").holds
