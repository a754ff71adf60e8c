"""`validate`."""

import pytest

from maudlin.engine.base.results import Status
from maudlin.grammar.spans import MaudlinError


@pytest.fixture
def problems(session, tmp_path):
    """The line and message of each error that `validate` finds in a text."""

    def found(name, text):
        (tmp_path / name).write_text(text)
        result = session.execute(f'validate "{tmp_path / name}"')
        errors = [one for severity, one in result.findings if severity == "error"]
        assert result.status is (Status.FAILED if errors else Status.OK)
        return [(error.span.start.line, error.message.partition(";")[0]) for error in errors]

    return found


def test_the_examples_are_valid(session):
    for name in ("vending.txt", "lights.kripke", "oven.dot", "dining.maude", "dining.maudlin"):
        assert session.execute(f"validate {name}").findings == ()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.txt", "States:\n- a\n- b\nTransitions:\n- a -> go -> c\n"),
        ("m.kripke", "\na = {}\nb = {p}\n\na => c\n"),
    ],
)
def test_the_three_faults_with_their_lines(problems, name, text):
    assert problems(name, text) == [
        (2, "no state is initial"),
        (3, "the state `b` has no successor"),
        (5, "the state `c` is not declared"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("m.kripke", "init = a\na = {p, ~p}\na => a", 2, "both true and false"),
        ("m.kripke", "init = a\na = {p}\na = {q}\na => a", 3, "declared twice"),
        ("m.kripke", "init = a\ninit = b\na = {} b = {} a => b b => a", 2, "given twice"),
        ("m.kripke", "init = a\na = {}\na =>\na => a", 3, "expected"),
        ("m.kripke", "init = a\na = {}\na => a\na -> a", 4, "expected"),
        ("m.kripke", "init = a\na = {p-q}\na => a", 2, "not `-`"),
        ("m.kripke", "", 1, "no state is initial"),
        ("m.txt", "States:\n-> a\nTransitions:\n- a -> a\n- a => a", 5, "expected `- STATE ->"),
        ("m.txt", "My model\nStates:\n-> a\nTransitions:\n- a -> a", 1, "expected `States:`"),
        ("m.dot", "digraph {\n a [initial=1]\n a -> -> a\n}", 3, "syntax error"),
        ("m.dot", "digraph {\n a [initial=1]; a -> a }\n a -> b\n}", 3, "ended before"),
        ("m.dot", "digraph {\n a [initial=1]\n a -> b\n}", 3, "`b` has no successor"),
        ("m.dot", "digraph {\n a [initial=1 unexplored=true]; a -> a }", 2, "left out"),
        ("m.dot", "\ngraph { a -- b }", 2, "expected `digraph"),
        ("m.dot", "", 1, "expected `digraph"),
        *(
            ("m.dot", f"digraph {{ a [initial=1]; a -> a\n {line} }}", 2, words)
            for line, words in [
                ("a -> a [dir=none]", "which way"),
                ("edge [dir=Both]", "which way"),
                ("a -> a [Dir=back]", "`Dir` has no meaning"),
                ("a -> a [LABEL=go]", "`LABEL` has no meaning"),
                ("a [Labels=p]", "`Labels` has no meaning"),
                ('node ["INITIAL"=1]', "`INITIAL` has no meaning"),
                ("Propositions=p", "`Propositions` has no meaning"),
                ("a [lables=p]", "`lables` has no meaning"),
                ("a [intial=1]", "`intial` has no meaning"),
                ("a [init=1]", "`init` has no meaning"),
                ("a [labels=p, labels=q]", "`labels` twice"),
                ("a [labels=p] [labels=q]", "`labels` twice"),
                ('a [labels=p]; subgraph { "a":n [labels=q] }', "`labels` twice"),
                ("b, a [labels=p]; a [labels=q]; b -> b", "`labels` twice"),
                ("a [initial=0]; b [initial=1]; b -> b", "`initial` twice"),
                ("a -> a [label=x, label=y]", "`label` twice"),
                ("a -> a [labels=p]", "attribute of a node"),
                ("{ a } [labels=p]", "attribute of a node"),
                ("subgraph { labels=p; a }", "attribute of a node"),
            ]
        ),
        ("m.dot", "strict digraph { a [initial=1]; a->a [label=x]\n a->a [label=y] }", 2, "twice"),
        ("m.quatex", "\neval E [ Nothing() ] ;", 2, "Nothing"),
        ("m.maude", "mod M is sort S . op a : -> S .\n rl a => b . endm", 2, "`b`"),
    ],
)
def test_one_fault(problems, name, text, line, words):
    ((found, message),) = problems(name, text)
    assert found == line
    assert words in message


def test_a_faulty_file_is_not_loaded_and_a_deadlock_is_a_warning(session, model):
    with pytest.raises(MaudlinError, match="`b` is not declared"):
        model("init = a\na = {}\na => b", "m.kripke")
    path = model("init = a\na = {p}", "m.kripke")
    assert "no successor" in session.execute(f'load "{path}"').warnings[0].message
    assert session.execute("check G p").holds


def test_a_script_is_gone_through_without_running_or_writing(session, problems, tmp_path):
    session.execute("load oven.dot")
    before = session.context
    (tmp_path / "m.kripke").write_text("init = a a = {ok} a => a")
    script = "load m.kripke\ncheck G okk\nsave out.maudlin\nchek ok\ncheck !ok\nvalidate s.maudlin"
    assert [line for line, _ in problems("s.maudlin", script)] == [2, 4]
    assert [line for line, _ in problems("s.maudlin", "load none\ninit a\ncheck p")] == [1]
    assert not (tmp_path / "out.maudlin").exists()
    assert session.context == before


def test_the_checks_inside_a_maude_file(problems):
    text = """sload model-checker
    mod M is including MODEL-CHECKER . op a : -> State . op p : -> Prop . endm
    red modelCheck(a, [] p) .
    red modelCheck(a, [] q) ."""
    assert [line for line, _ in problems("m.maude", text)] == [4]
