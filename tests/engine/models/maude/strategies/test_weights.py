"""Markov models and random runs, beside closed forms."""

import random
import statistics
from collections import Counter
from fractions import Fraction as F

import pytest

from maudlin.engine.base.budget import Budget
from maudlin.engine.models.maude.simulation import strategy_fast
from maudlin.engine.models.maude.simulation.strategy_steps import StrategyStepWalker
from maudlin.engine.models.maude.strategies.interpreter.numerals import Numerals
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.runs import COMPLETED
from maudlin.grammar.spans import MaudlinError, Text

FIRST_STEPS = [
    ("n(0)", "choice(1 : up, 3 : stop)", {"n(1)": F(1, 4), "off": F(3, 4)}),
    ("n(0)", "choice(1/3 : up, 0.1 : stop)", {"n(1)": F(10, 13), "off": F(3, 13)}),
    ("n(0)", "choice(1 : up, 5 : down, 1 : stop)", {"n(1)": F(1, 2), "off": F(1, 2)}),
    ("n(0)", "choice(3 : up, 1 : choice(9 : down, 1 : stop))", {"n(1)": F(3, 4), "off": F(1, 4)}),
    ("n(0)", "choice(1 : up, 1 : choice(1 : up, 1 : stop))", {"n(1)": F(3, 4), "off": F(1, 4)}),
    ("n(0)", "choice(1 : down, 1 : up) ? idle : stop", {"n(1)": 1}),
    ("n(0)", "choice(1 : down, 1 : fail) or-else stop", {"off": 1}),
    ("n(0)", "one(choice(1 : up, 3 : stop))", {"n(1)": F(1, 4), "off": F(3, 4)}),
    ("n(0)", "retry", {"n(1)": F(2, 3), "off": F(1, 3)}),
    (
        "n(0)",
        "sample I := uniform(-1, 2) in put[J <- I * I]",
        {"n(0)": F(1, 4), "n(1)": F(1, 2), "n(4)": F(1, 4)},
    ),
    (
        "n(0)",
        "sample F := bernoulli(0.9) in real[G <- F]",
        {"x(0.0)": F(1, 10), "x(1.0)": F(9, 10)},
    ),
    (
        "n(0) n(1) n(3)",
        "amatchrew C s.t. n(I) := C with weight I by C using stop",
        {"off n(0) n(3)": F(1, 4), "off n(0) n(1)": F(3, 4)},
    ),
]


@pytest.fixture
def counters(bench):
    return bench("STRATEGY-COUNTERS")


def distributions(space, state=0):
    space.successors(state)
    found = []
    for choice in space.explorer.choices(state):
        total, shares = sum(weight for _, _, weight in choice), Counter()
        for _, target, weight in choice:
            shares[space.explorer.text(target)] += F(weight) / total
        found.append(dict(shares))
    return found


@pytest.mark.parametrize(("initial", "strategy", "expected"), FIRST_STEPS)
def test_exact_probabilities(counters, initial, strategy, expected):
    assert distributions(counters.markov(initial, strategy)) == [expected]


def fast(bench, initial, strategy):
    arguments = (Text(initial), 1, Text(strategy), Control(), Budget())
    return strategy_fast.FastStrategyWalker(bench.model, *arguments)


def whole(bench, initial, strategy):
    return StrategyStepWalker(bench.model, Text(initial), 2, Text(strategy), ordered=True)


def after(walker, steps=1, runs=1):
    """The last term of each run."""
    terms = []
    with walker.running():
        for run in range(runs):
            walker.start(run)
            for _ in range(steps):
                walker.advance()
            terms.append(walker.term)
    return terms


@pytest.mark.parametrize(("initial", "strategy", "expected"), FIRST_STEPS)
def test_random_steps_have_the_same_probabilities(counters, initial, strategy, expected):
    counts = Counter(map(str, after(fast(counters, initial, strategy), runs=2000)))
    assert {term: n / 2000 for term, n in counts.items()} == pytest.approx(expected, abs=0.04)


def test_a_branch_that_fails_later_has_no_weight(counters):
    space = counters.markov("n(0)", "choice(1 : (up ; up ; fail), 1 : up, 2 : stop)")
    assert distributions(space) == [{"n(1)": F(1, 3), "off": F(2, 3)}]


def test_weights_inside_an_opaque_call(counters):
    space = counters.markov("n(0)", "coin", opaque=["coin"])
    assert distributions(space) == [{"n(1)": F(1, 2), "n(2)": F(1, 8), "off": F(3, 8)}]


def test_weights_inside_a_rewrite_condition(bench):
    space = bench("STRATEGY-SOUP").markov("ice(a)", "melt{choice(1 : ab, 2 : (ac ; cd))}")
    assert distributions(space) == [{"ice(b)": F(1, 3), "ice(d)": F(2, 3)}]


def test_rates_are_the_outermost_weights(counters):
    explorer = counters.markov("n(1)", "choice(2 : choice(5 : up, 7 : down), 3 : stop)").explorer
    rates = {explorer.rules[rule].label: weight for rule, _, weight in explorer.choices(0)[0]}
    assert rates == {"up": F(5, 6), "down": F(7, 6), "stop": 3}


def test_free_choices_before_weighted_ones(counters):
    space = counters.markov("n(0)", "choice(1 : up, 1 : stop) *")
    assert distributions(space) == [{"n(0)": 1}, {"n(1)": F(1, 2), "off": F(1, 2)}]


def test_an_infinite_chain_is_built_as_far_as_asked(counters):
    space = counters.markov("n(0)", "choice(1 : up, 1 : (up ; up)) !")
    space.explore(20)
    assert not space.complete


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ("choice(1 : (up | stop), 1 : down)", "weighted choice and then a free one"),
        ("choice(-1 : up, 1 : stop)", "cannot be negative"),
        ("choice(unknown : up, 1 : stop)", "`unknown`, which is not a finite number"),
        ("choice(0 : up, 0 : stop)", "leaves no execution"),
        ("sample F := exp(1.0) in real[G <- F]", "is continuous"),
        ("sample F := bernoulli(1.5) in real[G <- F]", "a probability from 0 to 1"),
        ("sample I := uniform(1, 10 ^ 12) in put[J <- I]", "has over 10,000,000 values"),
    ],
)
def test_errors(counters, strategy, message):
    with pytest.raises(MaudlinError, match=message):
        counters.markov("n(1)", strategy)


@pytest.mark.parametrize(
    ("distribution", "mean", "variance"),
    [
        ("uniform(1.0, 4.0)", 2.5, 0.75),
        ("exp(4.0)", 0.25, 1 / 16),
        ("norm(-3.0, 2.0)", -3, 4),
        ("gamma(2.0, 3.0)", 6, 18),
    ],
)
def test_continuous_distributions(counters, distribution, mean, variance):
    for make in (fast, whole):
        walker = make(counters, "off", f"sample F := {distribution} in real[G <- F]")
        values = [float(next(term.arguments())) for term in after(walker, runs=3000)]
        assert statistics.mean(values) == pytest.approx(mean, abs=4 * (variance / 3000) ** 0.5)
        assert statistics.variance(values) == pytest.approx(variance, rel=0.2)


def test_a_condition_keeps_the_value_that_it_drew(counters):
    strategy = "(sample F := uniform(0.0, 1.0) in match C s.t. F < 0.3) ? up : stop"
    ups = sum(str(term) == "n(1)" for term in after(fast(counters, "n(0)", strategy), runs=2000))
    assert ups / 2000 == pytest.approx(0.3, abs=0.04)


def test_a_run_ends_or_says_that_it_cannot(counters):
    after(walker := fast(counters, "n(0)", "up"))
    assert walker.observe(COMPLETED)
    with pytest.raises(MaudlinError, match="fails in the state `off`"):
        after(fast(counters, "n(0)", "stop ; up"), steps=2)


def test_an_endless_run_holds_little(counters, monkeypatch):
    monkeypatch.setattr(strategy_fast, "KEPT", 100)
    (term,) = after(walker := fast(counters, "n(0)", "count(1)"), steps=2000)
    assert str(term) == "n(2000)"
    assert walker.machine.footprint < 200


@pytest.mark.parametrize("weight", ["1/2", "-1", "unknown", "off"])
def test_a_whole_step_does_not_pass_over_a_weight_that_maude_refuses(counters, weight):
    with pytest.raises(MaudlinError):
        after(whole(counters, "n(0)", f"try(choice({weight} : up, 1 : stop))"))


def test_a_whole_step_may_fail(counters):
    walker = whole(counters, "n(0)", "choice(1 + 2 : (up ; up), 1 : down)")
    counts = Counter(map(str, after(walker, runs=2000)))
    assert counts == pytest.approx({"n(2)": 1500, "n(0)": 500}, abs=80)


def test_floats_reach_maude_exactly(counters):
    module, source = counters.model.module, random.Random(7)
    numerals, kind = Numerals(module), module.findSort("Float").kind()
    drawn = [source.gauss(0, 10 ** source.uniform(-30, 30)) for _ in range(200)]
    for number in [0.0, 1.0, -2048.0, 1.7e308, *drawn]:
        term = numerals.term(number, kind)
        term.reduce()
        assert float(term) == number
