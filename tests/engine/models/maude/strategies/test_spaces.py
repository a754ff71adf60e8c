import pytest

from maudlin.engine.base.budget import Budget, Interrupted
from maudlin.engine.models.maude.strategies.native import NativeExplorer
from maudlin.engine.models.maude.strategies.program import StrategyProgram
from maudlin.engine.models.maude.strategies.spaces import controlled_space
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.space import StateSpace
from maudlin.engine.statespace.views.purging import Purged
from maudlin.grammar.spans import MaudlinError, Text

both_explorers = pytest.mark.parametrize("labelled", [False, True])


@pytest.fixture
def soup(bench):
    return bench("STRATEGY-SOUP")


@pytest.fixture
def counters(bench):
    return bench("STRATEGY-COUNTERS")


def traces(space, steps):
    paths = [[0]]
    for _ in range(steps):
        paths = [[*path, target] for path in paths for target in set(space.successors(path[-1]))]
    return {" / ".join(map(space.explorer.text, path)) for path in paths}


def edges(space, state=0):
    explorer, targets = space.explorer, space.successors(state)
    rules = explorer.rule_ids(state, targets)
    return sorted(
        (explorer.rules[rule].label or "", explorer.text(target))
        for rule, target in zip(rules, targets, strict=True)
    )


@both_explorers
@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("idle", {"a / a / a / a"}),
        ("ab ; ac | ac", {"a / c / c / c"}),
        # Stopping is for good.
        ("ab * ; try(bc)", {"a / a / a / a", "a / b / c / c"}),
        ("(ab ; ac) ? idle : ac", {"a / c / c / c"}),
        ("(ab ; bc) ? cd : ac", {"a / b / c / d"}),
        ("test(ab ; bc) ; ac", {"a / c / c / c"}),
        # A condition that only goes round has executions, but no solution.
        ("spin or-else ac", {"a / b / a / b", "a / c / c / c"}),
        ("stuck | ac", {"a / c / c / c"}),
        ("choice(1 : ab, 0 : ac, 2 : idle)", {"a / b / b / b", "a / a / a / a"}),
        ("one(ab | ac)", {"a / b / b / b", "a / c / c / c"}),
    ],
)
def test_executions(soup, strategy, expected, labelled):
    assert traces(soup.space("a", strategy, labelled=labelled), 3) == expected


@pytest.mark.parametrize(
    ("initial", "strategy"),
    [
        ("a", "(ab ; ac) ? idle : ac"),
        ("< box(b), a >", "matchrew U by U using (set[Y <- a] *) *"),
        ("a a c", "top(all) or-else all"),
        ("< box(b), a >", "set[Y <- a] ; wind ; fail | idle"),
        ("a b", "amatchrew X s.t. X =/= d by X using (all ; try(set[Y <- X]))"),
        ("a a c", "set[Y <- a] * ; ((bc | idle) ? ac * : fail)"),
    ],
)
def test_maudes_graph_is_not_used_where_it_is_wrong(soup, initial, strategy):
    native = NativeExplorer(StrategyProgram.of(soup.model, Text(strategy)), soup.term(initial))
    right = traces(soup.space(initial, strategy, labelled=True), 6)
    assert traces(StateSpace(Purged(StateSpace(native))), 6) != right
    assert traces(soup.space(initial, strategy), 6) == right


def test_maudes_graph_is_used_where_it_is_right(soup):
    assert isinstance(soup.space("a", "spin").explorer, NativeExplorer)


def test_failed_branches_stay_on_request(soup):
    assert edges(soup.space("a", "ab ; ac | ac", purge=False)) == [("ab", "b"), ("ac", "c")]


def test_merging_hides_a_choice_that_is_made_early(soup):
    strategy = "ab ; ba | ab ; bc | twin ; stay"
    assert len(set(soup.space("a", strategy).successors(0))) == 3
    assert len(set(soup.space("a", strategy, merge="edge").successors(0))) == 2
    merged = soup.space("a", strategy, merge="state", labelled=True)
    assert edges(merged) == [("ab", "b"), ("twin", "b")]
    assert edges(merged, 1) == [("ba", "a"), ("bc", "c"), ("stay", "b")]
    assert set(merged.explorer.continuation(1).split(" | ")) == {"ba", "bc", "stay"}


def test_every_rule_counts(soup):
    space = soup.space("a", "all", labelled=True)
    assert edges(space) == [("ab", "b"), ("ac", "c"), ("next", "b"), ("twin", "b")]


@both_explorers
@pytest.mark.parametrize("merge", ["no", "state"])
def test_rewrites_have_bindings(soup, labelled, merge):
    space = soup.space(
        "a box(b)", "amatchrew box(U) by U using set[Y <- d]", merge=merge, labelled=True
    )
    (rewrite,) = space.explorer.rewrites(0)
    assert {name: str(term) for name, term in rewrite.bindings.items()} == {"X": "b", "Y": "d"}
    space = soup.space("< a, b >", "swap ; ab", merge=merge, labelled=labelled)
    (rewrite,) = space.explorer.rewrites(0)
    assert {name: str(term) for name, term in rewrite.bindings.items()} == {"S": "a", "T": "b"}
    assert [rewrite.target] == space.successors(0)


@both_explorers
def test_opaque_calls_are_one_step(soup, labelled):
    space = soup.space("a", "hop ; cd", opaque=["hop"], labelled=labelled)
    assert traces(space, 2) == {"a / c / d"}
    assert space.explorer.rules[space.explorer.rule_ids(0, space.successors(0))[0]].opaque
    weighted = soup.space("a", "choice(1 : hop, 1 : fail) ; cd", opaque=["hop"])
    assert traces(weighted, 2) == {"a / c / d"}


def test_matchrew_interleaves_only_on_request(soup):
    strategy = "matchrew < S:Soup, T:Soup > by S:Soup using ab, T:Soup using ac"
    in_order = {"< a, a > / < b, a > / < b, c >"}
    assert traces(soup.space("< a, a >", strategy), 2) == in_order
    full = soup.space("< a, a >", strategy, full_matchrew=True)
    assert traces(full, 2) == in_order | {"< a, a > / < a, c > / < b, c >"}


@both_explorers
@pytest.mark.parametrize("strategy", ["up !", "up *", "(up ; up) *", "detour"])
def test_infinite_systems_are_explored_as_far_as_asked(counters, strategy, labelled):
    assert "n(0) / n(1) / n(2)" in traces(counters.space("n(0)", strategy, labelled=labelled), 2)


def test_what_cannot_be_decided_meets_the_budget(counters):
    def cached(key, make):
        space = StateSpace(make())
        space.budget = Budget(max_states=500)
        return space

    with pytest.raises(Interrupted):
        controlled_space(counters.model, Text("n(0)"), Text("climb"), Control(), cached)


def test_long_failures_are_purged(counters):
    assert traces(counters.space("n(5000)", "down ! ; fail | stop"), 1) == {"n(5000) / off"}


@pytest.mark.parametrize(
    ("strategy", "control", "message"),
    [
        ("fail", {}, "leaves no execution"),
        ("ab ; ab", {"labelled": True}, "leaves no execution"),
        ("spin", {"opaque": ["spin"]}, "leaves no execution"),
        ("hop", {"opaque": ["hopp"]}, "unknown strategy `hopp`"),
        ("set[Y <- X]", {}, "`X`, which nothing binds"),
        ("matchrew S by T using ab", {}, "must occur in the pattern"),
        ("stack", {}, "too deeply"),
    ],
)
def test_errors(soup, strategy, control, message):
    with pytest.raises(MaudlinError, match=message) as caught:
        soup.space("a", strategy, **control).explore()
    assert caught.value.detail.span is not None
