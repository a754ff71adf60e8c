"""Checks as a session gives them."""

BASE = """
mod BASE is
  including SATISFACTION .
  ops a b c : -> State .
  op p : -> Prop .
  eq b |= p = true .
  rl a => {} .
endm
"""


def test_the_latest_definition_of_a_module_stays_in_force(session, model):
    model("sload model-checker\n" + BASE.format("b"), "good.maude")
    for _ in range(2):
        for target, name in ("c", "bad.maude"), ("b", "good.maude"):
            model("sload model-checker\n" + BASE.format(target), name)
            model("mod TOP is including BASE . endm", "top.maude")
            assert session.execute("init a\ncheck <> p").facts()["verdict"] is (target == "b")


def test_a_small_model_gets_the_lasso_of_a_full_exploration(session):
    session.execute("load peterson.maude\ninit start(3)")
    question = "check trying(1) |-> critical(1)"
    early = session.execute(question).facts()["evidence"]
    session.execute(r"check [] ~ (critical(1) /\ critical(2))")
    assert session.execute(question).facts()["evidence"] == early
    assert (len(early["prefix"]), len(early["cycle"])) == (7, 9)
