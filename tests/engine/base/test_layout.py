"""Widths are those of a terminal, as `wcwidth` gives them."""

from random import Random

import pytest
from wcwidth import wcswidth

from maudlin.engine.base.layout import cells, columns, cut, printable, wrap
from maudlin.engine.base.results import plain

PIECES = ["a", "word", " ", ", ", "→", "状態", "e\u0301", "😀", "\x1b", "ｗ"]


def width_of(text):
    return wcswidth(printable(text))


def test_the_shortcut_for_narrow_characters_agrees_with_wcwidth():
    for character in map(chr, range(32, 0x3100)):
        assert cells(f"a{character}") == width_of(f"a{character}"), hex(ord(character))


@pytest.mark.parametrize("width", [8, 21])
def test_wrapped_and_cut_text_fits_and_loses_nothing(width):
    for seed in range(50):
        text = "".join(Random(seed).choices(PIECES, k=seed))
        lines = list(map(plain, wrap([("", text)], width)))
        assert max(map(width_of, lines)) <= width
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert width_of(cut(text, width)) <= width
        assert (cut(text, width) == text) == (width_of(text) <= width) == (len(lines) == 1)


def test_columns_line_up():
    lines = columns([("状態", "|"), ("e\u0301", "|"), ("abc", "|")], ("", ""))
    assert {width_of(plain(line)) for line in lines} == {7}


def test_a_trace_with_wide_characters_lines_up_and_fits(session, model):
    name = "長い状態の名前" * 4
    model(f"digraph {{ a [initial=1]; a -> b [label=始める]; b -> {name} [label=go] }}", "m.dot")
    lines = list(map(plain, session.execute("simulate 2").details(50)))
    assert max(map(width_of, lines)) <= 50
    assert width_of(lines[1].partition("a →")[0]) == width_of(lines[2].partition("b")[0])
