"""Where the bounds on samples come from, and what an interval says when there are none."""

import pytest

from maudlin.grammar.spans import MaudlinError

LOTTERY = """mod LOTTERY is
  protecting NAT .
  sort Draw .
  ops prize squares : Nat -> Draw [ctor] .
  op value : Draw -> Nat .
  var N : Nat .
  eq value(prize(N)) = N .
  eq value(squares(N)) = N rem 2 .
  rl prize(0) => prize(1) [metadata "5000"] .
  rl prize(0) => prize(2) [metadata "4999"] .
  rl prize(0) => prize(100000) [metadata "1"] .
  rl prize(s N) => prize(0) .
  rl squares(N) => squares(N * N + 1) .
endm"""
VALUE = 's.rval("value(S)")'
NEXT = f"F() = {VALUE} ; eval E[#F()]"
SUM = f'F(x) = if s.rval("steps") == 4 then x else #F(x + {VALUE}) fi ; eval E[F(0)]'
LATER = f'F() = if s.rval("steps") == 1 && s.rval("time") < 1 then {VALUE} else #F() fi ;'


@pytest.fixture
def lottery(run, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "lottery.maude"
    if not path.exists():
        path.write_text(LOTTERY)
    run(f'load "{path}"', "init prize(0)", "assign metadata", "set alpha 0.05")
    return run


@pytest.mark.parametrize(
    ("query", "mean"), [(NEXT, 11.4998), (SUM, 22.9996), (f"{LATER} eval E[F()]", 11.4998)]
)
def test_the_reachable_states_make_intervals_allow_for_a_rare_prize(lottery, query, mean):
    found = [lottery(f"scheck {query} --seed {seed}").estimates[0] for seed in range(20)]
    assert sum(one.low <= mean <= one.high for one in found) >= 19
    assert not any(one.approximate for one in found)


def test_without_bounds_an_interval_is_called_approximate(lottery):
    lottery("assign step", "set nsims 50")
    result = lottery(f"scheck {NEXT}")
    assert result.facts()["queries"][0]["approximate"]
    assert "approximate 95% confidence" in result.remarks()
    mixed = lottery(f"scheck G() = {VALUE} > 0 ; {NEXT} ; eval E[#G()]")
    assert ["approximate" in str(line) for line in mixed.details(80)] == [True, False]


def test_a_stated_range_bounds_the_samples(lottery):
    result = lottery(f"scheck {NEXT} --assign step --nsims 1000 --range 0..100000")
    assert not result.estimates[0].approximate
    assert result.meets(11.4998)


def test_states_that_grow_without_end_are_not_all_visited(lottery):
    lottery("init squares(2)", "set nsims 30")
    assert lottery(f"scheck {LATER.replace('< 1', '>= 0')} eval E[F()]").estimates[0].approximate
    assert lottery(f"scheck {NEXT}").estimates[0][:3] == (1, 1, 1)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (f"{NEXT} --range 0..1.5", "a run gave 2, which is outside `--range 0..1.5`"),
        ('eval E[s.rval("steps")] --range -2..-1', "no sample of this query"),
        (f"{NEXT} --range 5..5", "smaller number first"),
        (f"{NEXT} --range 5", "LOW..HIGH"),
    ],
)
def test_a_wrong_range_is_an_error(lottery, query, message):
    with pytest.raises(MaudlinError, match=message):
        lottery(f"scheck {query}")
