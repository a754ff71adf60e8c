"""QuaTEx is read, checked and edited without a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maudlin.grammar.editing.quatex import complete_quatex, definition_at, highlight_quatex
from maudlin.grammar.quatex_syntax.checks import errors, observations
from maudlin.grammar.quatex_syntax.parser import load_quatex, parse_quatex
from maudlin.grammar.quatex_syntax.tree import is_quatex
from maudlin.grammar.spans import MaudlinError, Text


def located(source, constants=None):
    """Each error's message, with the text that it points at."""
    lines, found = source.split("\n"), errors(parse_quatex(Text(source)), constants)
    return [
        (e.message, lines[e.span.start.line - 1][e.span.start.column - 1 : e.span.end.column - 1])
        for e in found
    ]


@pytest.mark.parametrize(
    ("source", "message", "culprit"),
    [
        ("Step() = 1; eval E[Stpe()];", "unknown function", "Stpe"),
        ("F(a, b) = a; eval E[F(1)];", "takes 2 arguments, not 1", "F"),
        ("F(n) = 1 + #F(n); eval E[F(1)];", "not a tail call", "F"),
        ("F(n) = if G() then 1 else 0 fi; G() = 1;", "not a tail call", "G"),
        ("F(n) = m;", "unknown variable", "m"),
        ("F() = 1; F() = 2;", "defined twice", "F"),
        ("F(a, a) = 1;", "two parameters", "a"),
        ("F(n) = if n = 1 then 2 else 3 fi;", "expected `then`", "="),
        ("F() = if 1 then 2 else 3;", "expected `fi`", ";"),
        ("F() = 1\neval E[F()];", "expected `;`", "1"),
        ('eval E[s.rval("a)];', "no closing", '"'),
        ('eval E["a"];', "a string can only", '"a"'),
        ('F(x) = x + 1; eval E[F("a")];', "is given a string", "x"),
        ("eval E[1 + discard];", "`discard` ends the run", "discard"),
        ('eval E[1] with delta = s.rval("time");', "no run here", "s.rval"),
        ('eval E[1] with method = "chenn";', "unknown statistical method", "chenn"),
        ("eval E[1] with radius = 1;", "unknown modifier", "radius"),
        ('eval E[s.rval(f"{x}")];', "unknown variable", "x"),
        ("eval E[$n];", "-D n=VALUE", "$n"),
        ("eval E[1e999];", "too large", "1e999"),
        ("eval E[__import__];", "unknown variable", "__import__"),
    ],
)
def test_errors_are_located(source, message, culprit):
    ((said, where),) = located(source, constants=())
    assert message in said
    assert where == culprit


def test_an_error_spoils_only_its_statement():
    source = "Broken(n) = if n then;\nGood() = #Broken(1);\neval E[Good(2)];"
    assert [where for _, where in located(source)] == [";", "Good"]


def test_deep_nesting_is_refused_not_crashed_on():
    assert not located("eval E[" + "1 + " * 2000 + "1];")
    assert "limit of 5,000" in located("eval E[" + "- " * 6000 + "1];")[0][0]


def test_observations_are_followed_through_parameters():
    program = parse_quatex(
        Text('F(o) = s.rval(o) + s.rval("time"); G(o) = F(o); eval E[G("n(S)")]')
    )
    assert [(text.text, text.start.column) for text in observations(program)] == [("n(S)", 59)]


def test_imports_are_read_once_and_in_order():
    files = {
        "/q/a.quatex": 'eval E[1]; import "sub/b.quatex"; import "gone.quatex"; eval E[3];',
        "/q/sub/b.quatex": 'import "../a.quatex"; eval E[2];',
    }

    def read(path, span):
        if path not in files:
            raise MaudlinError("no such file", span)
        return files[path]

    program = load_quatex(Text(files["/q/a.quatex"], "/q/a.quatex"), "/q", read)
    assert [query.text.text for query in program.queries] == ["E[1]", "E[2]", "E[3]"]
    assert [error.message for error in program.errors] == ["no such file"]


def test_quatex_is_told_from_formulas():
    assert all(map(is_quatex, ["eval E[1]", "F(a, b) = 1", 'import "x"', "// note\nF() ="]))
    assert not any(map(is_quatex, ["<> eats(0)", "p(a) => q", "f(a) == b", "x.quatex", "eval"]))


SOURCE = 'Wait(n) = if s.rval("time") > $t then n else #Wait(n + 1) fi ; // on\neval E[ Wait(0) ] ;'


def test_highlighting():
    kinds = {SOURCE[start:end]: kind for start, end, kind in highlight_quatex(SOURCE)}
    assert kinds.items() >= {
        *(("Wait", "function"), ("n", "parameter"), ("$t", "constant"), ("s.rval", "keyword")),
        *(('"time"', "string"), ("// on", "comment"), ("E", "keyword"), ("0", "number")),
    }


@pytest.mark.parametrize(
    ("after", "offered"),
    [
        ("#", ["Wait"]),
        ('"t', ["time"]),
        ("$t ", ["then"]),
        ("then ", ["Wait", "n", "$t", "if", "s.rval", "discard"]),
        ("// o", []),
        ("\nev", ["eval", "eval parametric"]),
    ],
)
def test_completion(after, offered):
    found = complete_quatex(SOURCE, SOURCE.index(after) + len(after), parse_quatex(Text(SOURCE)))
    assert [suggestion.text for suggestion in found] == offered


def test_definitions():
    text = Text(SOURCE)
    program = parse_quatex(text)
    call = definition_at(program, text.file, text.position(SOURCE.rindex("Wait")))
    variable = definition_at(program, text.file, text.position(SOURCE.index("n + 1")))
    assert (call.signature, variable.start) == ("Wait(n)", (1, 6))


WORDS = [
    *SOURCE.replace("(", " ( ").replace(")", " ) ").split(),
    *'"{},\n@',
    'f"{n',
    "with",
    "import",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=14))
def test_any_text_can_be_edited(words):
    source = " ".join(words)
    program = parse_quatex(Text(source))
    assert all(error.span for error in errors(program))
    assert all(0 <= start < end <= len(source) for start, end, _ in highlight_quatex(source))
    assert all(found.end == len(source) for found in complete_quatex(source, len(source), program))
