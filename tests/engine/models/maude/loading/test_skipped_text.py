"""Text that Maude skips must not leave a verdict about another module."""

import pytest

from support.errors import refusal

CALM = "mod CALM is sort S . ops a b : -> S . endm\n"
BODY = "\n  inc CALM .\n  rl a => b .\nendm\n"


@pytest.mark.parametrize(
    "skipped",
    [
        "Mod RISKY is" + BODY,
        "module RISKY\nis" + BODY,
        "modRISKY is" + BODY,
        "\u200bmod RISKY is" + BODY,
        "mdo RISKY is inc CALM . rl a => b . endm",
        "(tomod RISKY is inc CALM . endtom)",
        "--- (see below\nmod RISKY is" + BODY,
        "load risky",
        "in ../risky.maude",
        "Load risky",
        "laod risky",
        "selct NAT .",
        "select RISKY .",
    ],
)
def test_text_that_may_have_selected_another_module(maude_files, skipped):
    assert maude_files.load(CALM + skipped)
    error = refusal(maude_files.states, "a")
    assert "CALM may not be the module that was meant" in error.message
    assert error.span.start.line == 2
    assert maude_files.states("a", "CALM") == maude_files.states("a", lenient=True) == ["a"]


@pytest.mark.parametrize(
    "skipped",
    [
        "rl a => b .",
        "  rl a => b .\nendm",
        "r1 a => b .",
        "(rl a => b .)",
        "red a .\nrl a => b .",
        "*** mod RISKY is" + BODY,
        "Mod CALM is sort S . ops a b : -> S . rl a => b . endm",
        "load new-calm",
        "set including CALM on .",
    ],
)
def test_text_that_may_have_been_part_of_an_import(maude_files, skipped):
    maude_files.load(f"mod OTHER is sort S . op a : -> S . endm\n{CALM}{skipped}\nmod TOP is{BODY}")
    for name in (None, "TOP"):
        assert "TOP may not be the module as written" in refusal(maude_files.states, "a", name)[0]
    assert maude_files.states("a", "OTHER") == ["a"]
    assert maude_files.states("a", lenient=True) == ["a", "b"]


def test_a_statement_above_the_first_module(maude_files):
    maude_files.load("protecting NAT .\n" + CALM)
    assert "outside every module" in refusal(maude_files.states, "a").message


@pytest.mark.parametrize(
    "text",
    [
        CALM + ".",
        CALM + "endm",
        CALM + "mc a |= [] (p -> <> q) .",
        CALM + "// This model is calm.\n-- rl a => b .\n=====",
        CALM + "rewrites: 1 in 0ms cpu\nresult S: a\nBye.",
        CALM + "***( notes that are never closed",
        CALM + "load /opt/maude/model-checker.maude",
        CALM + "View V from TRIV to CALM is sort Elt to S . endv",
        "load absent\nMod OLD is sort S . endm\n" + CALM,
    ],
)
def test_skipped_text_that_changes_nothing(maude_files, text):
    assert maude_files.load(text)
    assert maude_files.states("a") == ["a"]


def test_a_missing_file_may_be_loaded_by_hand(maude_files):
    maude_files.load(CALM, "elsewhere/calm.maude")
    maude_files.load("load calm\nmod TOP is" + BODY)
    assert maude_files.states("a") == ["a", "b"]


def test_doubt_ends_with_the_file_that_raised_it(maude_files):
    maude_files.load(CALM)
    maude_files.load("rl a => b .")
    assert refusal(maude_files.states, "a")
    maude_files.paths.pop()
    assert maude_files.states("a") == ["a"]


def test_a_skipped_quote_is_damage(maude_files):
    maude_files.load(CALM.replace("endm", 'rl a => "b .\nendm'))
    assert "string is not closed" in refusal(maude_files.states, "a").message
