import json
import re
import subprocess
from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from pygraphviz import AGraph

from maudlin.engine.base.results import plain
from maudlin.grammar.spans import MaudlinError
from support.paths import EXAMPLES, MAUDLIN
from support.terminal import plain_environment

DINING = "load dining\ninit table(3)\n"
GRID = "load counter\nmodule UNBOUNDED\ninit 0 of 0\n"


def text(result):
    return "\n".join(map(plain, result.details(120)))


def svg_texts(document):
    found = ElementTree.fromstring(document).iter("{http://www.w3.org/2000/svg}text")
    return [element.text.replace("\xa0", " ").strip() for element in found]


def marked_steps(diagram):
    nodes = diagram.nodes
    return {(nodes[e.source].term, e.action, nodes[e.target].term) for e in diagram.edges if e.mark}


@pytest.mark.parametrize("strategy", ["off", "ordered"])
def test_dot_is_read_back_with_the_same_verdicts(session, tmp_path, strategy):
    formulas = [
        "[] ~ deadlock",
        "[] ~ (eats(0) /\\ eats(1))",
        "[] (waits(0) -> <> eats(0))",
        "A [] E <> eats(1)",
        "E <> (eats(0) /\\ < release > True)",
        "mu X . (eats(1) \\/ < first-left second-right > X)",
    ]
    session.execute(f"{DINING}strategy {strategy}")
    verdicts = [session.execute(f"check {formula}").holds for formula in formulas]
    session.execute(f"show graph --aprops eats(0), eats(1), waits(0) -o {tmp_path}/g.dot")
    session.execute(f"load {tmp_path}/g.dot")
    assert [session.execute(f"check {formula}").holds for formula in formulas] == verdicts
    assert set(verdicts) == {True, False}


def test_a_listed_model_keeps_its_names(session, tmp_path):
    before = session.execute("load vending.txt\nshow graph").diagram
    after = session.execute(f"show graph -o {tmp_path}/g.dot\nload {tmp_path}/g.dot\nshow graph")
    assert (after.diagram.nodes, after.diagram.edges) == (before.nodes, before.edges)


@pytest.mark.parametrize("depth", [0, 1, 4])
def test_depth_keeps_the_states_within_so_many_steps(session, depth):
    session.execute(f"{GRID}check [] ~ at(9)")
    nodes = session.execute(f"show graph --depth {depth}").diagram.nodes
    assert {node.term: node.unexplored for node in nodes} == {
        f"{m} of {n}": m + n == depth for m in range(depth + 1) for n in range(depth + 1 - m)
    }


def test_a_bounded_graph_is_not_read_back(session, tmp_path):
    session.execute(f"{GRID}show graph --depth 2 -o {tmp_path}/g.dot")
    with pytest.raises(MaudlinError, match="left out"):
        session.execute(f"load {tmp_path}/g.dot")


def test_an_infinite_graph_gets_an_offer_that_works(session, tmp_path):
    assert "`--depth 9` shows more" in text(session.execute(f"{GRID}show graph"))
    picture = tmp_path / "g.svg"
    picture.write_text("old")
    with pytest.raises(MaudlinError, match="too large to draw") as error:
        session.execute(f"show graph -o {picture}")
    assert picture.read_text() == "old"
    depth, states = re.search(r"--depth (\d+)` draws the nearest (\d+)", str(error.value)).groups()
    session.execute(f"show graph -o {picture} --depth {depth}")
    assert sum(" of " in line for line in svg_texts(picture.read_bytes())[:-2]) >= int(states)
    with pytest.raises(MaudlinError, match="limit of 500 states"):
        session.execute("show graph --format dot --max-states 500")


@pytest.mark.parametrize(
    ("commands", "total"),
    [
        ("load dining\ninit table(7)\nshow graph", "2,187"),
        ("load dining\ninit table(5)\ncheck [] ~ deadlock", "243"),
        (f"{GRID}check [] ~ at(70)\nshow graph", "more than 20,000"),
        (f"{GRID}check [] ~ at(2)\nshow trace", "more than 2,000"),
        (f"{GRID}check [] ~ at(2) --max-states 1000", r"more than \d+"),
    ],
)
def test_a_page_that_is_cut_says_so_with_its_numbers(session, tmp_path, commands, total):
    (warning,) = session.execute(f"{commands} -o {tmp_path}/g.html").warnings
    shown = re.search(rf"only ([\d,]+) of {total} states", warning.message)[1]
    data = re.search(r'application/json">(.*)</script>', (tmp_path / "g.html").read_text())[1]
    assert f"{len(json.loads(data)['nodes']):,}" == shown
    assert bool(json.loads(data)["steps"]) == ("check" in commands)


@pytest.mark.parametrize("strategy", ["off", "(first-left ; all | first-left ; all ; all) *"])
def test_the_last_counterexample_is_marked(session, strategy):
    session.execute(f"{DINING}strategy {strategy}")
    steps = session.execute("check [] ~ eats(1)").facts()["evidence"]["prefix"]
    assert marked_steps(session.execute("show graph --full").diagram) == {
        (step["state"], step["rule"], following["state"]) for step, following in pairwise(steps)
    }
    assert not marked_steps(session.execute("init table(2)\nshow graph").diagram)


def test_a_proposition_that_an_equation_renames_keeps_its_own_name(session, model):
    model("""sload model-checker
      mod M is including MODEL-CHECKER . op a : -> State . ops p q : -> Prop .
        eq p = q . eq a |= q = true . endm""")
    assert set(session.execute("init a\nshow graph").diagram.nodes[0].holds) == {"p", "q"}


def test_labels_and_probabilities(session):
    session.execute("load counter\nmodule UNBOUNDED\ninit 0 of 0")
    command = "show graph --depth 1 --slabel {%t |= at(1)} --elabel <%l> --passign "
    diagram = session.execute(f"{command}uaction(up=2)").diagram
    assert {(e.label, diagram.nodes[e.target].label) for e in diagram.edges} == {
        (f"<up> {Fraction(2, 3)}", "true"),
        (f"<grow> {Fraction(1, 3)}", "false"),
    }
    rates = session.execute(f"{command}ctmc-uaction(up=2.5, grow=0)").diagram
    assert ([edge.label for edge in rates.edges], len(rates.nodes)) == (["<up> 5/2"], 2)


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        ("png", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("tex", rb"\begin{tikzpicture}"),
        ("html", b"<!doctype html>"),
        ("smv", b"MODULE main"),
        ("pm", b"dtmc"),
        ("json", b'{"states": 9'),
        ("txt", b"graph of DINING-CHECK"),
    ],
)
def test_the_extension_names_the_format(session, tmp_path, extension, content):
    session.execute("load dining\ninit table(2)\nassign metadata")
    session.execute(f"show graph -o {tmp_path}/g.{extension}")
    assert content in (tmp_path / f"g.{extension}").read_bytes()[:300]


def test_faults_in_the_options(session, tmp_path):
    session.execute(DINING)
    for options, complaint in [
        ("--format png", "needs a file"),
        (f"-o {tmp_path}/g.docx", "expected a name that ends in"),
        (f"-o {tmp_path}/missing/g.dot", "cannot write"),
        ("--aprops eat(0)", "eat"),
        ("--passign strategy", "needs a strategy"),
    ]:
        with pytest.raises(MaudlinError, match=complaint):
            session.execute(f"show graph {options}")


@pytest.mark.parametrize("command", ["show graph", "show trace", "show product"])
def test_awkward_text_stays_text(session, awkward, tmp_path, command):
    session.execute("check [] <> ~ quiet -> [] quiet")
    session.execute(f"{command} -o {tmp_path}/g.svg\n{command} -o {tmp_path}/g.dot")
    as_dot = AGraph(str(tmp_path / "g.dot")).draw(format="svg", prog="dot")
    for drawing in (tmp_path / "g.svg").read_bytes(), as_dot:
        drawn = "".join(svg_texts(drawing)).replace(" ", "")
        assert awkward[1].replace(" ", "") in drawn
        assert "<i>&\\N" in drawn


def test_awkward_propositions_are_read_back(session, awkward, tmp_path):
    says = f"says({awkward[1][2:-2]})"
    session.execute(f"show graph --aprops {says}, quiet -o {tmp_path}/g.dot")
    diagram = session.execute(f"load {tmp_path}/g.dot\nshow graph").diagram
    assert [node.holds for node in diagram.nodes] == [("quiet",), (says,)]
    assert [edge.action for edge in diagram.edges] == ["<i>&\\N", "hush"]


def test_tikz_holds_no_command_of_the_user(session, awkward):
    picture = session.execute("show graph --format tikz").document
    texts = re.findall(r"\) \{(\{.*\})\};", picture)
    codes = re.compile(r"\\symbol\{(\d+)\}")
    pieces = [piece for text in texts for piece in text[1:-1].split(r"}\\{")]
    assert not any(re.search(r"[\\{}$&#^_~%]", codes.sub("", p).replace("\\ ", "")) for p in pieces)
    read = "".join(codes.sub(lambda c: chr(int(c[1])), p.replace("\\ ", "")) for p in pieces)
    assert awkward[1].replace(" ", "") in read


def test_control_characters_and_long_labels(session, tmp_path):
    (tmp_path / "m.dot").write_text('digraph { "a\x07" [initial=true]; "a\x07" -> "a\x07" }')
    session.execute(f"load {tmp_path}/m.dot")
    label = "x" * 40_000
    assert "a\\x07" in svg_texts(
        session.execute(f"show graph --format svg --slabel {label}").document
    )


def test_a_long_trace_is_folded_in_a_drawing_and_whole_in_dot(session):
    session.execute("load counter\ninit 0 of 400\ncheck [] ~ full")
    assert len(AGraph(session.execute("show trace --format dot").document)) == 401
    assert "steps" in session.execute("show trace --format html").document


def test_the_shell_pipes_dot(tmp_path):
    def graph(*more):
        command = [MAUDLIN, "graph", "dining.maude", "table(2)", *more]
        options = {"cwd": EXAMPLES, "env": plain_environment(tmp_path), "timeout": 60}
        return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout

    read = AGraph(graph())
    assert (read.number_of_nodes(), read.number_of_edges()) == (9, 14)
    assert len(json.loads(graph("-f", "json"))["edges"]) == 14
    assert "MODULE main" in graph("--format", "nusmv")


def test_a_tangle_is_drawn_too(session, tmp_path):
    edges = [f"{n} -> {n + 1}; {n} -> {n // 4}" for n in range(150)]
    (tmp_path / "m.dot").write_text(f"digraph {{ 0 [initial=true]; {'; '.join(edges)} }}")
    picture = session.execute(f"load {tmp_path}/m.dot\nshow graph --format tikz").document
    assert (picture.count(r"\node[state"), picture.count(r"\draw")) == (151, 301)
