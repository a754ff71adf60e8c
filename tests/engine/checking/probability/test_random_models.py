"""`pcheck` on seeded random models, against dense linear algebra, enumeration and Storm's LTL."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm

from maudlin.engine import Session
from support.markov import PRELUDE, Random, earned, limit, until

pytest.importorskip("stormpy")

SEEDS = range(8)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    modules = (Random.seeded(seed).maude(f"M{seed}") for seed in SEEDS)
    (folder / "random.maude").write_text(PRELUDE + "".join(modules))
    with Session(folder) as session:
        session.execute("load random.maude\nset timeout 30")
        yield session


class Asker:
    def __init__(self, session, seed):
        self.session, self.seed, self.model = session, seed, Random.seeded(seed)
        session.execute(f"module M{seed}\ninit n(0)")

    def use(self, method):
        self.session.execute(f"assign {method}")
        return self.model

    def facts(self, query):
        return self.session.execute(f"pcheck {query}").facts()

    def values(self, query):
        facts = self.facts(query)
        return [float(facts[key]) for key in ("value", "min", "max") if key in facts]

    def agrees(self, query, *expected, exact=True):
        for options in ("", " --exact")[: 1 + exact]:
            assert self.values(query + options) == close(expected), query + options

    def spreads(self, query, expected, exact=True):
        for options in ("", " --exact")[: 1 + exact]:
            found = np.zeros(len(expected))
            for row in self.facts(query + options)["distribution"]:
                found[int(row["state"][2:-1])] = row["value"]
            assert found == close(expected), query + options


def close(values):
    return pytest.approx(list(values), rel=1e-7, abs=1e-13)


@pytest.fixture(params=SEEDS)
def ask(shared, request):
    return Asker(shared, request.param)


def test_a_dtmc_agrees_with_dense_solutions(ask):
    model = ask.use("metadata")
    chain, p, q, worth = model.chain, model.p, model.q, model.worth
    power, anywhere = np.linalg.matrix_power, np.ones_like(p)
    ask.agrees("p U q", until(chain, p, q)[0])
    ask.agrees("[] p", 1 - until(chain, anywhere, ~p)[0])
    ask.agrees("p W q", 1 - until(chain, ~q, ~p & ~q)[0])
    ask.agrees("p U >= 2 q", (power(p[:, None] * chain, 2) @ until(chain, p, q))[0])
    ask.agrees("[] <= 4 p", (power(p[:, None] * chain, 4) @ p)[0])
    ask.agrees("[] <> q", limit(chain)[0] @ (limit(chain) @ q > 1e-9))
    ask.agrees("<> q --steps", earned(chain, 1.0 * anywhere, q)[0])
    ask.agrees(
        "<> (q \\/ deadlock) --reward worth(S)", earned(chain, worth, q | ~model.rates.any(1))[0]
    )
    ask.agrees("@steady --reward worth(S) - 2", limit(chain)[0] @ (worth - 2))
    ask.agrees("@transient(5) --reward worth(S)", power(chain, 5)[0] @ worth)
    ask.agrees(
        "@cumulative(5) --reward worth(S)", sum(power(chain, n)[0] @ worth for n in range(5))
    )
    ask.agrees(
        "@transient(1000001) --reward worth(S)", power(chain, 1000001)[0] @ worth, exact=False
    )
    ask.spreads("@steady", limit(chain)[0])
    ask.spreads("@transient(7)", power(chain, 7)[0])
    likely = until(chain, p, q) >= 0.3141
    ask.agrees("O <> (P >= 0.3141 p U q)", chain[0] @ until(chain, anywhere, likely))


def test_an_mdp_agrees_with_the_best_and_worst_of_its_policies(ask):
    model = ask.use("mdp-metadata")
    p, q, worth, anywhere = model.p, model.q, model.worth, np.ones_like(model.p)

    def extremes(value):
        values = [value(chain)[0] for chain in model.policies()]
        return min(values), max(values)

    stuck = ~model.rates.any(axis=1)
    ask.agrees("p U q", *extremes(lambda chain: until(chain, p, q)))
    ask.agrees("[] p", *extremes(lambda chain: 1 - until(chain, anywhere, ~p)))
    ask.agrees("<> [] p", *extremes(lambda c: limit(c) @ (limit(c) @ ~p < 1e-9)))
    ask.agrees(
        "<> (q \\/ deadlock) --reward worth(S)", *extremes(lambda c: earned(c, worth, q | stuck))
    )
    ask.agrees("@steady --reward worth(S)", *extremes(lambda chain: limit(chain) @ worth))
    bounded = []
    for best in (min, max):
        values = 1.0 * q
        for _ in range(4):
            following = [best(row @ values for row in rows) for rows in model.choices()]
            values = np.where(q, 1, p * following)
        bounded.append(values[0])
    ask.agrees("p U <= 4 q", *bounded)


def test_a_ctmc_agrees_with_matrix_exponentials(ask):
    model = ask.use("ctmc-metadata")
    rates, p, q, worth = model.rates, model.p, model.q, model.worth
    generator = rates - np.diag(rates.sum(axis=1))

    def within(moving, time):
        return expm(moving[:, None] * generator * time)

    soon = within(p & ~q, 0.3) @ q
    ask.agrees("p U <= 0.3 q", soon[0], exact=False)
    ask.agrees("~ (p U <= 0.3 q)", 1 - soon[0], exact=False)
    ask.agrees("p U [0.2, 0.5] q", (within(p, 0.2) @ (p * soon))[0], exact=False)
    ask.agrees("p U >= 0.2 q", (within(p, 0.2) @ (p * until(model.chain, p, q)))[0], exact=False)
    ask.agrees("[] <= 0.3 p", (within(p, 0.3) @ p)[0], exact=False)
    ask.agrees("p /\\ O (p U <= 0.3 q)", p[0] * model.chain[0] @ soon, exact=False)
    late, ever = (within(p, 0.2) @ (p * soon))[0], until(model.chain, p, q)[0]
    ask.agrees("(p U [0.2, 0.5] q) /\\ (p U q)", late, exact=False)
    ask.agrees("(p U q) xor (p U <= 0.3 q)", ever - soon[0], exact=False)
    ask.agrees("([] <= 0.2 p) /\\ (<> [0.2, 0.2] q)", (within(p, 0.2) @ (p & q))[0], exact=False)
    ask.agrees(
        "(<> <= 0.3 q) -> (<> <= 0.1 q)",
        1 - (within(~q, 0.3) - within(~q, 0.1))[0] @ q,
        exact=False,
    )
    ask.agrees("q <-> (p U <= 0.3 q)", 1 if q[0] else 1 - soon[0], exact=False)
    ask.agrees("<> q --reward worth(S)", earned(model.chain, worth / rates.sum(1).clip(1), q)[0])
    growing = np.block([[generator, worth[:, None]], [np.zeros((1, len(p) + 1))]])
    for time in (0.7, 50_000):
        ask.agrees(
            f"@cumulative({time}) --reward worth(S)", expm(growing * time)[0, -1], exact=False
        )
        ask.spreads(f"@transient({time})", expm(generator * time)[0], exact=False)
    ask.spreads("@steady", limit(np.eye(len(p)) + generator / 100)[0])


def random_formula(rng, depth):
    """In Maudlin's syntax, and in Storm's with bounds written out."""
    if not depth:
        return (name := rng.choice("pq")), f'"{name}"'
    (left, one), (right, other) = (random_formula(rng, rng.randrange(depth)) for _ in "lr")
    return rng.choice(
        [
            (f"(~ {left})", f"(!{one})"),
            (f"(O {left})", f"(X {one})"),
            (f"(<> {left})", f"(F {one})"),
            (f"([] {left})", f"(G {one})"),
            (f"([] <> {left})", f"(G (F {one}))"),
            (f"({left} /\\ {right})", f"({one} & {other})"),
            (f"({left} \\/ {right})", f"({one} | {other})"),
            (f"({left} U {right})", f"({one} U {other})"),
            (f"({left} R {right})", f"(!((!{one}) U (!{other})))"),
            (f"({left} U [1, 2] {right})", f"({one} & (X ({other} | ({one} & (X {other})))))"),
            (f"([] <= 1 {left})", f"({one} & (X {one}))"),
        ]
    )


@pytest.mark.parametrize("method", ["metadata", "mdp-metadata"])
def test_ltl_agrees_with_storms_own_automata(ask, method):
    pytest.importorskip("spot")
    ask.use(method)
    rng = random.Random(ask.seed)
    for _ in range(12):
        ours, storms = random_formula(rng, 3)
        ask.agrees(ours, *ask.values(f"{storms} --raw-formula --exact"))


@pytest.mark.parametrize("method", ["metadata", "mdp-metadata", "ctmc-metadata"])
def test_a_threshold_on_the_value_itself_is_decided_exactly(ask, method):
    ask.use(method)
    for path in ("p U q", "[] p"):
        facts = ask.facts(f"{path} --exact")
        least, most = (
            Fraction(facts.get(key) or facts["exact"]) for key in ("exact_min", "exact_max")
        )
        for bound, holds in {">=": True, ">": False}.items():
            assert ask.facts(f"P {bound} {least} {path}")["verdict"] is holds
        for bound, holds in {"<=": True, "<": False}.items():
            assert ask.facts(f"P {bound} {most} {path}")["verdict"] is holds


def test_the_explained_choices_attain_the_optimum(ask):
    model = ask.use("mdp-metadata")
    values = {
        "p U q": lambda chain: until(chain, model.p, model.q),
        "[] p": lambda chain: 1 - until(chain, model.p, ~model.p),
        "<> q --reward worth(S)": lambda chain: earned(chain, model.worth, model.q),
    }
    for query, optimum, unlisted in product(values, ("min", "max"), (0, -1)):
        facts, rows = ask.facts(f"{query} --explain"), [own[unlisted] for own in model.choices()]
        for advice in facts[f"{optimum}_evidence"]["choices"]:
            state = int(advice["state"][2:-1])
            row = model.weights["ab".index(advice["choice"]), state]
            rows[state] = row / row.sum()
        assert [values[query](np.array(rows))[0]] == close([float(facts[optimum])]), query
