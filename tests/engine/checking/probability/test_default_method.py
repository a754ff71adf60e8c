"""With no method chosen, the model's own probabilities count, and so do a strategy's executions."""

from fractions import Fraction

import pytest

from maudlin.grammar.spans import MaudlinError
from support.markov import PRELUDE, module

pytest.importorskip("stormpy")

FORKS = """
  rl [a] : n(0) => n(1) .  rl [d] : n(0) => n(4) .  rl [stay] : n(0) => n(0) .
  rl [b] : n(1) => n(2) .  rl [c] : n(1) => n(3) .
"""


@pytest.fixture
def forks(session, model):
    model(PRELUDE + module("M", FORKS))
    session.execute("init n(0)")
    return session


def test_metadata_that_reads_as_a_number_needs_a_method(session, model):
    numeric = ["2", " 0.5 ", "1/4", "s I", "worth(n(I))", "2 * I / 3"]
    remarks = ["the main rule", "n(I)", "true", "rule 2", ""]
    rules = [f'rl [go] : n(I) => n(1) [metadata "{text}"] .' for text in numeric + remarks]
    model(PRELUDE + "".join(module(f"M{n}", rule) for n, rule in enumerate(rules)))
    for n, text in enumerate(numeric + remarks):
        session.execute(f"module M{n}\ninit n(0)")
        if text in remarks:
            assert session.execute("pcheck O at(1)").facts()["method"] == "uniform"
            continue
        for command in ("pcheck O at(1)", "show graph --format prism"):
            with pytest.raises(MaudlinError, match=r"metadata`.*ctmc-metadata`.*uniform`"):
                session.execute(command)


def test_a_weighted_strategy_gives_the_probabilities(forks, tmp_path):
    forks.execute("strategy choice(1 : a, $W : d)")
    sweep = forks.execute("pcheck O at(1) --for W in 1, 3").facts()
    assert [one["value"] for one in sweep["results"]] == [0.5, 0.25]
    assert sweep["method"] == "strategy"

    forks.execute("strategy choice(1 : a, 3 : d)\nassign uniform")
    for query in ("O at(1)", "P < 0.3 O at(1)", "@steady"):
        result = forks.execute(f"pcheck {query} --assign default")
        assert result.facts()["method"] == "strategy"
        assert "strategy" in result.remarks()
    forks.execute(f"show graph --passign default -o {tmp_path}/g.dot")
    forks.execute(f"assign default\nshow graph -o {tmp_path}/g.pm")
    assert all("3/4" in (tmp_path / name).read_text() for name in ("g.dot", "g.pm"))


@pytest.mark.parametrize("method", ["uniform", "metadata", "term(1)", "ctmc-uniform"])
def test_probabilities_under_a_strategy_are_those_of_its_executions(forks, method):
    for strategy, query, value in [
        ("(a ; b) | (a ; c) | d", "<> at(4)", Fraction(1, 3)),
        ("(a ; (b | c)) | d", "<> at(4)", Fraction(1, 2)),
        ("(stay | d) *", "<> at(4)", Fraction(1, 2)),
        ("(stay ; stay ; d) | stay", "<> at(4)", Fraction(1, 2)),
        ("(stay ; stay ; d) | (stay ; stay ; a) | stay", "<> at(4)", Fraction(1, 3)),
    ]:
        result = forks.execute(f"strategy {strategy}\npcheck {query} --exact --assign {method}")
        assert result.figures[0].value == value, strategy


def test_states_are_merged_on_request_and_with_a_warning(forks):
    forks.execute("strategy (a ; b) | (a ; c) | d")
    (outcome,) = forks.run("pcheck <> at(4) --merge-states state")
    assert outcome.result.meets(Fraction(1, 2))
    assert ["merged graph" in warning.message for warning in outcome.result.warnings] == [True]


def test_a_model_in_which_no_rule_fires_says_so(forks):
    (warning,) = forks.execute("init n(9)\npcheck [] at(9)").warnings
    assert "no rule ever fires" in warning.message
