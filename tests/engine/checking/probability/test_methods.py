"""How methods are written, and the weights that they give."""

from fractions import Fraction

import pytest

from maudlin.grammar.command_syntax.methods import Method, NamedQuery, parse_method, parse_query
from maudlin.grammar.spans import MaudlinError, Text
from support.markov import PRELUDE, module

FORK = """
  rl [x] : n(0) => n(1) [metadata "0.5"] .
  rl [x] : n(0) => n(2) [metadata "3/2"] .
  crl [y] : n(I) => n(2) if I = 0 /\\ J := I + 4 [metadata "J * 2"] .
  rl n(0) => n(3) .
"""


def test_a_method_is_parsed_with_the_places_of_its_parts():
    method = parse_method(Text("ctmc-uaction(a=2, lose-it.p=1/10)"))
    assert (method.source, method.kind) == ("uaction", "ctmc")
    assert [(str(s.label), s.label.start.column, s.amount, s.fixed) for s in method.shares] == [
        ("a", 14, 2, False),
        ("lose-it", 19, Fraction(1, 10), True),
    ]
    assert parse_method(Text("mdp-term(f(L, R) )")) == Method("term", "mdp", term=Text("f(L, R)"))
    assert parse_method(Text("strategy-full")) == Method("strategy")
    assert parse_query(Text("@transient( 2.5 )")) == NamedQuery("transient", Fraction(5, 2))
    assert parse_query(Text("<> done")) is None


@pytest.mark.parametrize(
    ("written", "complaint", "column"),
    [
        ("metdata", "unknown method", 1),
        ("term", "something is missing", 1),
        ("mdp-uaction(a=1)", "free choice", 1),
        ("uaction(a=-1)", "from 0 up", 11),
        ("uaction(a=1e999)", "limits", 11),
        ("uaction(a=1, a.p=0.5)", "twice", 14),
        ("uaction(a.p=0.6, b.p=0.6)", "more than 1", 22),
        ("uaction(a 1)", "expected a method", 11),
    ],
)
def test_a_bad_method_is_refused_where_it_goes_wrong(written, complaint, column):
    with pytest.raises(MaudlinError, match=complaint) as caught:
        parse_method(Text(written))
    assert caught.value.detail.span.start.column == column


@pytest.fixture
def first_step(session, model):
    pytest.importorskip("stormpy")

    def distribution(body, method):
        model(PRELUDE + module("M", body))
        result = session.execute(f"init n(0)\npcheck @transient(1) --exact --assign {method}")
        return {int(state[2:-1]): figure.value for state, figure in result.rows}

    return distribution


def test_each_method_gives_its_weights(first_step, tmp_path):
    (tmp_path / "the method").write_bytes(b"\xef\xbb\xbf# labels\r\nuaction(x=2,\r\n  y=0)\r\n")
    for method, weights in {
        "uniform": (1, 1, 1),
        "metadata": (1, 19, 2),
        "uaction(x=4)": (2, 3, 1),
        "uaction(x=3, y.p=0.2)": (3, 5, 2),
        "uaction(x.p=0.7, y.p=0.3)": (35, 65, 0),
        "term(if A == 'unknown then 5 else 1 fi)": (1, 2, 5),
        "term(if R == n(2) and L == n(0) then 1/2 else 0 fi)": (0, 1, 0),
        f"@{tmp_path}/the method": (1, 1, 1),
    }.items():
        shares = {n: Fraction(w, sum(weights)) for n, w in enumerate(weights, 1) if w}
        assert first_step(FORK, method) == shares, method


def test_under_a_strategy_each_match_still_counts_once(session, model):
    pytest.importorskip("stormpy")
    body = """
      op __ : Node Node -> Node [ctor] .  eq n(0) n(2) = n(3) .  eq n(2) n(0) = n(3) .
      rl [merge] : n(0) => n(2) [metadata "2"] .  rl [quit] : n(0) n(0) => n(1) .
    """
    model(PRELUDE + module("M", body))
    session.execute("init n(0) n(0)\nassign metadata")
    for strategy in ("off", "merge | quit", "merge | all", "(merge | merge | all) !"):
        for query in ("O at(1)", "<> at(1)"):
            result = session.execute(f"strategy {strategy}\npcheck {query} --exact")
            assert result.figures[0].value == Fraction(1, 5), strategy


def test_a_strategy_gives_values_to_the_metadata_of_a_nonexec_rule(session, model):
    pytest.importorskip("stormpy")
    model(PRELUDE + module("M", 'rl [go] : n(0) => n(J) [nonexec metadata "J"] .'))
    session.execute("init n(0)\nstrategy go[J <- 1] | go[J <- 3]")
    assert session.execute("pcheck <> at(3) --assign metadata").meets(0.75)


def test_metadata_sees_memberships(first_step):
    body = """
      sort Low . subsort Low < Node . mb n(1) : Low .
      op low : Node Nat -> Nat . var L : Low . eq low(L, I) = 3 . eq low(n(J), I) = 1 [owise] .
      crl n(I) => n(1) if I = 0 [metadata "low(n(1), I)"] . rl n(0) => n(2) .
    """
    assert first_step(body, "metadata") == {1: Fraction(3, 4), 2: Fraction(1, 4)}


@pytest.mark.parametrize(
    ("metadata", "method", "complaint"),
    [
        ("I - 1", "metadata", r"weight `I - 1` is negative in the state `n\(0\)`"),
        ("worth(n(I))", "metadata", r"not a number in the state `n\(0\)`: it reduces to `worth"),
        ("true", "metadata", "not a number"),
        ("J:Nat", "metadata", "which the rule does not bind"),
        ("the main rule", "metadata", "the metadata of `go`, `the main rule`, is not a weight"),
        ("1", "term(K:Nat)", "nothing gives `K:Nat` a value"),
        ("1", "term(10 ^ 400)", "outside the limits"),
        ("1", "uaction(og=1)", "unknown rule label `og`"),
    ],
)
def test_a_bad_weight_is_an_error(first_step, metadata, method, complaint):
    with pytest.raises(MaudlinError, match=complaint):
        first_step(f'rl [go] : n(I) => n(1) [metadata "{metadata}"] .', method)


def test_a_zero_weight_keeps_an_infinite_model_finite(session, model):
    pytest.importorskip("stormpy")
    model(PRELUDE + module("M", 'rl n(I) => n(s I) [metadata "sd(3, I)"] .'))
    result = session.execute("init n(0)\npcheck <> deadlock --steps --assign metadata --timeout 20")
    assert (result.facts()["value"], result.states) == (3, 4)


def test_changing_the_method_reuses_the_graph(session):
    pytest.importorskip("stormpy")
    for strategy in ("off", "ordered"):
        session.execute(f"load dining\ninit table(3)\nstrategy {strategy}")
        methods = ("uniform", "metadata", "uaction(release=7)", "ctmc-metadata")
        results = [session.execute(f"pcheck <> eats(0) --assign {method}") for method in methods]
        assert [result.reused for result in results] == [False, True, True, True]


@pytest.mark.parametrize(
    ("metadata", "weight"),
    [("2 * J / 3", 2), ("2 * J / 3 ^ 2", Fraction(2, 3)), ("1 + J - 2", 2), ("2 * 3 / 4", 1.5)],
)
def test_a_weight_may_be_ambiguous_if_its_readings_agree(first_step, metadata, weight):
    body = f'crl n(0) => n(1) if J := 3 [metadata "{metadata}"] . rl n(0) => n(2) .'
    assert first_step(body, "metadata")[2] == 1 / (1 + Fraction(weight))


# Maude names two readings of a term, and in the last two cases those agree.
@pytest.mark.parametrize("metadata", ["2 * J quo 2", "3 * 2 * J quo 2", "2 * J / 3 + 2 * J quo 2"])
def test_readings_of_a_weight_that_disagree_are_an_error(first_step, metadata):
    with pytest.raises(MaudlinError, match=r"ambiguous: with J = `3`, .* add parentheses"):
        first_step(f'crl n(0) => n(1) if J := 3 [metadata "{metadata}"] .', "metadata")


def test_rewards_and_term_weights_may_be_ambiguous_too(first_step, session):
    body = "rl n(0) => n(1) . rl n(0) => n(3) . eq worth(n(I)) = I ."
    assert first_step(body, "term(2 * worth(R) / 3)") == {1: 0.25, 3: 0.75}
    assert session.execute("pcheck @transient(1) --reward 3 * worth(S) / 2").meets(3)
    with pytest.raises(MaudlinError, match="ambiguous: with S = "):
        session.execute("pcheck @transient(1) --reward 2 * worth(S) quo 2")


def test_wide_levels_are_weighed_like_narrow_ones(session, model):
    """Racers leave with weights 0 to 11. Levels have up to 462 states, so they go in batches."""
    pytest.importorskip("stormpy")
    body = """
      op __ : Node Node -> Node [ctor assoc comm] .  var S : Node .
      op sum : Node -> Nat .  eq sum(n(I)) = I .  eq sum(n(I) S) = I + sum(S) .
      eq n(I) S |= at(I) = true .
      rl [leave] : n(I) n(100) => n(100) [metadata "I"] .
    """
    model(PRELUDE + module("M", body))
    session.execute(f"init n(100) {' '.join(f'n({n})' for n in range(12))}")
    for strategy, method, bound in [
        ("off", "metadata", "<= 11"),
        ("off", "term(sum(L) - sum(R))", ""),
        ("off", "mdp-metadata", ""),
        ("leave ! ; amatch n(100)", "ctmc-metadata", ""),
    ]:
        session.execute(f"strategy {strategy}\nassign {method}")
        result = session.execute(f"pcheck at(3) U {bound} (at(3) /\\ ~ at(5))")
        assert result.meets(Fraction(5, 8)), method
        assert result.states == 2**11


def test_a_branch_that_the_strategy_discards_needs_no_weight(session, model):
    pytest.importorskip("stormpy")
    body = "rl n(0) => n(1) . rl n(0) => n(2) . rl n(0) => n(3) . ceq worth(n(I)) = I if I < 3 ."
    model(PRELUDE + module("M", body))
    session.execute("init n(0)\nstrategy all ; not(match n(3))")
    assert session.execute("pcheck <> at(2) --assign term(worth(R))").meets(Fraction(2, 3))


def test_weights_on_merged_states_count_a_match_once(session, model):
    pytest.importorskip("stormpy")
    model(PRELUDE + module("M", FORK))
    session.execute("init n(0)\nassign metadata\nstrategy (y ; idle *) | y | x")
    for merge, value in (("no", Fraction(35, 36)), ("state", Fraction(19, 20))):
        assert session.execute(f"pcheck O at(2) --merge-states {merge} --exact").meets(value)
