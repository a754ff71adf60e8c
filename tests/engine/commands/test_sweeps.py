"""`--for`, and the tables and plots that it makes."""

import csv
from xml.etree import ElementTree

import pytest

from maudlin.engine import Session
from maudlin.engine.base.results import Status, plain
from maudlin.engine.base.spreadsheets import write_csv
from maudlin.engine.reporting.pictures.plots import PlotStyle, Series, terminal_plot, write_image
from maudlin.grammar.spans import MaudlinError
from support.paths import EXAMPLES

pytest.importorskip("stormpy")


@pytest.fixture(scope="module")
def loaded():
    with Session(EXAMPLES) as session:
        session.execute("load channel\ninit transfer(3, 2)\nassign metadata")
        yield session, session.context


@pytest.fixture
def channel(loaded):
    session, session.context = loaded
    return session


def values(result):
    return {row["at"]: row["value"] for row in result.facts()["results"]}


def test_the_parameter_is_filled_in_everywhere(channel):
    assert values(channel.execute("pcheck <> <= $N ok --for N in 2..4")) == pytest.approx(
        {"2": 0, "3": 0.729, "4": 0.9477}
    )
    channel.execute("assign uaction(lose.p=$Q)")
    assert values(channel.execute("pcheck <> ok --for Q in 0..1 by 0.5")) == pytest.approx(
        {"0.0": 1, "0.5": 0.75**3, "1.0": 0}
    )
    channel.execute(
        "init transfer($N, 1)\nassign strategy\nstrategy choice($N : deliver, 1 : lose) !"
    )
    assert values(channel.execute("pcheck <> ok --for N in 1, 3")) == pytest.approx(
        {"1": 0.5, "3": 0.75**3}
    )


def test_values_may_be_terms(channel):
    channel.execute("init $S")
    result = channel.execute("pcheck <> ok --for S in transfer(1, 1), failed")
    assert values(result) == pytest.approx({"transfer(1, 1)": 0.9, "failed": 0})


def test_check_names_the_first_value_that_fails(channel):
    result = channel.execute("init transfer($N, 2)\ncheck <> <= 4 over --for N in 1..4")
    assert plain(result.headline()) == "✗ fails for N = 3 and 1 other value"
    assert [row["verdict"] for row in result.facts()["results"]] == [True, True, False, False]
    assert (result.status, result.meets(False), result.meets(True)) == (Status.FAILED, True, False)
    assert channel.context.last_check.context.initial.text == "transfer(3, 2)"
    assert channel.context.initial.text == "transfer($N, 2)"


def test_a_value_that_passes_the_state_limit_does_not_stop_the_rest(channel):
    result = channel.execute("init transfer($N, 3)\npcheck <> ok --for N in 90, 2 --max-states 20")
    assert [case.result.status for case in result.cases] == [Status.UNKNOWN, Status.OK]
    assert result.status is Status.UNKNOWN


def test_tables_and_images_are_written(channel, tmp_path):
    query = "pcheck <> <= $N over --assign mdp-uniform --for N in 1, 2, 6"
    channel.execute(f"{query} -o {tmp_path}/table.csv\n{query} -o {tmp_path}/plot.png")
    rows = [row[:3] for row in csv.reader((tmp_path / "table.csv").read_text().splitlines())]
    assert rows == [
        ["N", "min", "max"],
        ["1", "0.0", "0.0"],
        ["2", "0.0", "1.0"],
        ["6", "1.0", "1.0"],
    ]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("", r"`\$N` needs values"),
        ("--for N", "expected a name"),
        ("--for K in 1..3", r"`\$K` is not in"),
        ("--for N in 3..1", "goes upwards"),
        ("--for N in 1..x", "expected a value"),
        ("--for N in 1,,2", "expected a value"),
        ("--for N in 1..999999999", "limit of 10,000"),
        ("--for N in 1, 0.5", "with N = 0.5, this bound counts steps"),
        ("--for N in 1..3 -o table.xls", "ends in"),
    ],
)
def test_a_bad_sweep_is_refused(channel, options, complaint):
    with pytest.raises(MaudlinError, match=complaint):
        channel.execute(f"pcheck <> <= $N ok {options}")


def test_a_terminal_plot_fits_its_width_and_skips_infinity():
    lines = terminal_plot([Series("", [1, 2, 3, 4], [0, 1, float("inf"), 0.5])], "N", 40)
    text = [plain(line) for line in lines]
    assert max(map(len, text)) <= 40
    assert [text[0][:3], text[9][:4]] == ["1 ┤", "0 ┤●"]
    assert "".join(text).count("●") == 3


def test_users_text_stays_text_in_files(tmp_path):
    write_csv(str(tmp_path / "t.csv"), ["state"], [["=cmd()"], ["-3"], ['a, "b"']])
    assert (tmp_path / "t.csv").read_text() == 'state\n\'=cmd()\n-3\n"a, ""b"""\n'
    band = Series("<b>", [1, 2], [1, 2], [0, 1], [2, 3])
    write_image(str(tmp_path / "p.svg"), [band, band], PlotStyle(r"$\nonsense <> $N", "N"))
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")
