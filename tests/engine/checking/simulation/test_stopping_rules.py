"""Intervals hold their confidence under sequential stopping."""

from fractions import Fraction
from math import inf

import numpy as np
import pytest
from scipy import stats

from maudlin.engine.checking.simulation.sampler import Batch, BatchRequest
from maudlin.engine.checking.simulation.statistics import stopping_rules
from maudlin.engine.checking.simulation.statistics.estimation import Estimation, RunLimits
from maudlin.engine.checking.simulation.statistics.moments import Moments
from maudlin.grammar.formulas import Bound

PROBABILITY = (0.0, 1.0)


def coin_tally(hits, n):
    p = hits / n
    spread = n * p * (1 - p)
    least, most = float(hits == n), float(hits > 0)
    return Moments(n, float(hits), spread, spread * (1 - 2 * p), least, most, True, n, n)


def endings(rule, schedule, ps):
    """Each way in which sampling a coin can end: its interval, and its exact chance for each p."""
    alive, n = np.ones((len(ps), 1)), 0
    while alive.any():
        more = schedule.look_after(n) - n
        gains = stats.binom.pmf(np.arange(more + 1), more, ps[:, None])
        alive, n = (
            np.array([np.convolve(*pair) for pair in zip(alive, gains, strict=True)]),
            n + more,
        )
        for hits in np.flatnonzero(alive.any(axis=0)).tolist():
            moments = coin_tally(hits, n)
            if n == schedule.most or rule.needed_factor(moments) <= 1:
                yield rule.interval(moments), alive[:, hits].copy()
                alive[:, hits] = 0


def worst_miss(rule, schedule):
    ps = np.concatenate((np.geomspace(1e-4, 0.05, 120), np.linspace(0.05, 0.5, 120)))
    missed = sum(
        chance * ((ps < low) | (ps > high)) for (low, high), chance in endings(rule, schedule, ps)
    )
    return missed.max()


@pytest.mark.parametrize(
    ("alpha", "delta", "block"),
    [(0.05, 0.03, None), (0.05, 0.1, 1), (0.01, 0.05, 30), (0.3, 0.03, None), (1e-4, 0.08, None)],
)
def test_exact_coverage_of_a_probability(alpha, delta, block):
    rule = stopping_rules.Gaffke(alpha, delta, PROBABILITY, sequential=True)
    assert alpha / 4 < worst_miss(rule, RunLimits(block=block)) <= alpha


@pytest.mark.parametrize("n", [1, 5, 30, 1000])
@pytest.mark.parametrize("alpha", [0.5, 0.05, 1e-4])
def test_exact_coverage_with_a_fixed_number_of_runs(n, alpha):
    rule = stopping_rules.Gaffke(alpha, None, PROBABILITY, sequential=False)
    assert worst_miss(rule, RunLimits(n, n)) <= alpha


@pytest.mark.parametrize("method", ["clopper-pearson", "okamoto", "chen"])
def test_exact_coverage_of_the_named_methods(method):
    rule = stopping_rules.make_rule(
        method, None, stopping_rules.Gaffke(0.05, 0.05, PROBABILITY, True)
    )
    assert worst_miss(rule, RunLimits()) <= 0.05


def test_chow_robbins_misses_rare_events():
    assert worst_miss(stopping_rules.ChowRobbins(0.05, 0.05, PROBABILITY, True), RunLimits()) > 0.9


def test_a_verdict_is_rarely_wrong_and_only_close_calls_have_none():
    rule = stopping_rules.SequentialTest(
        0.05, 0.05, PROBABILITY, True, bound=Bound(low=Fraction(9, 10))
    )
    ps = np.array([0.5, 0.84, 0.899, 0.9, 0.96, 1.0])
    chances = {True: 0, False: 0, None: 0}
    for interval, chance in endings(rule, RunLimits(), ps):
        chances[rule.verdict(*interval)] += chance
    assert np.where(ps >= 0.9, chances[False], chances[True]).max() <= 0.05
    assert np.where(ps >= 0.9, chances[True], chances[False])[abs(ps - 0.9) > 0.05].min() >= 0.95


def estimate(rule, draw):
    estimation = Estimation([rule], RunLimits(), False)
    while estimation.open:
        order = BatchRequest(range(estimation.runs, estimation.runs + 4000), (0,))
        estimation.take(Batch(order, draw(4000)[None], np.ones((1, 4000), int), None, 0.0))
    return estimation.interval(0, estimation.moments[0])


SKEWED = {
    "exponential": (lambda random, n: random.exponential(size=n), 1.0, 0.03),
    "lognormal": (lambda random, n: random.lognormal(0, 1.5, n), np.exp(1.125), 0.5),
    "pareto": (lambda random, n: random.pareto(2.5, n), 1 / 1.5, 0.1),
    "jackpot": (lambda random, n: 1000.0 * (random.random(n) < 0.001), 1.0, 1.0),
    "hidden jackpot": (
        lambda random, n: random.random(n) + 500 * (random.random(n) < 0.002),
        1.5,
        1.0,
    ),
}


@pytest.mark.parametrize("name", SKEWED)
def test_coverage_of_skewed_rewards(name):
    draw, mean, delta = SKEWED[name]
    random, rule = np.random.default_rng(1), stopping_rules.Gaffke(0.05, delta, (-inf, inf), True)
    found = [estimate(rule, lambda n: draw(random, n)) for _ in range(100)]
    assert sum(low <= mean <= high for low, high in found) >= 95


def test_moments_do_not_depend_on_grouping():
    values, moments = np.random.default_rng(2).lognormal(size=1000) + 1e6, Moments()
    for group in np.split(values, [1, 3, 500]):
        moments.add(group, 0)
    assert moments.mean == pytest.approx(values.mean(), rel=1e-14)
    assert moments.deviation == pytest.approx(values.std(ddof=1), rel=1e-8)
    assert moments.cubes == pytest.approx(((values - values.mean()) ** 3).sum(), rel=1e-6)
