"""Random formulas, with few parentheses, are grouped as Maude and Spot group them."""

import json
import random
import subprocess
import sys

import pytest

from maudlin.grammar import formulas as f
from maudlin.grammar.formula_syntax.operators import BY_NODE
from maudlin.grammar.formula_syntax.parser import parse_formula
from maudlin.grammar.spans import MaudlinError, Text

ATOMS = "abcdeg"

# Prints each formula's tree and whether Maude warned that it is ambiguous.
MAUDE = r"""
import json, os, sys, tempfile, maude
maude.init(advise=False)
maude.load("model-checker")
maude.input('''fmod T is including LTL . sorts V B . op Z : -> V . op >=`1 : -> B .
  ops a b c d e g : -> Formula . ops A_ E_ <.>_ : Formula -> Formula [prec 53] .
  op mu_._ : V Formula -> Formula [prec 64] . op P__ : B Formula -> Formula [prec 65] . endfm''')
module = maude.getModule("T")
log = tempfile.TemporaryFile()
os.dup2(log.fileno(), 2)
def tree(term):
    name = str(term.symbol()).replace("`", "").split("_.")[0].strip("_")
    return [name, *(tree(a) for a in term.arguments() if str(a.getSort()) == "Formula")]
for text in json.load(sys.stdin):
    before = os.fstat(2).st_size
    term = module.parseTerm(text)
    print(json.dumps([term and tree(term), os.fstat(2).st_size > before]))
"""


def random_text(rng, prefixes, infixes, size):
    if size <= 1:
        return rng.choice(ATOMS)
    if rng.random() < 0.3:
        text = f"{rng.choice(prefixes)} {random_text(rng, prefixes, infixes, size - 1)}"
    else:
        left = rng.randint(1, size - 1)
        sides = [random_text(rng, prefixes, infixes, n) for n in (left, size - left)]
        text = f" {rng.choice(infixes)} ".join(sides)
    return f"( {text} )" if rng.random() < 0.3 else text


def ours(text, maude):
    try:
        return parse_formula(Text(text), set(ATOMS).__contains__, maude=maude)
    except MaudlinError as error:
        assert len(error.detail.suggestions) == 2, text
        return None


def tree(formula):
    if isinstance(formula, f.Atom):
        return [formula.text.text]
    return [BY_NODE[type(formula)].spellings[0], *map(tree, f.children(formula))]


def normal(tree):
    """Maude sorts the operands of commutative operators, and `<->` is associative."""
    name, *operands = tree
    operands = [normal(operand) for operand in operands]
    if name == "<->":
        operands = [o for each in operands for o in (each[1:] if each[0] == name else [each])]
    return [name, *(sorted(operands) if name in ("/\\", "\\/") else operands)]


def test_grouping_is_maudes():
    rng = random.Random(1)
    prefixes = ["~", "O", "<>", "[]", "A", "E", "<.>", "mu Z .", "P >= 1"]
    infixes = ["/\\", "\\/", "/\\", "\\/", "U", "R", "W", "|->", "->", "->", "<->", "=>", "<=>"]
    texts = [random_text(rng, prefixes, infixes, rng.randint(2, 7)) for _ in range(3000)]
    output = subprocess.run(
        [sys.executable, "-c", MAUDE],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    agreed = refused = 0
    for text, line in zip(texts, output.splitlines(), strict=True):
        theirs, warned = json.loads(line)
        formula = ours(text, maude=True)
        if theirs and warned and formula is None:
            refused += 1
        elif theirs:
            assert formula and normal(tree(formula)) == normal(theirs), text
            assert not warned or text.count("<->") > 1, text
            agreed += 1
    assert agreed > 1500 and refused > 200


def in_spot(formula):
    if isinstance(formula, f.Atom):
        return formula.text.text
    sign = BY_NODE[type(formula)].spellings[0]
    *left, right = (f"({in_spot(operand)})" for operand in f.children(formula))
    return " ".join([*left, "X" if sign == "O" else sign, right])


@pytest.mark.parametrize("maude", [False, True])
def test_what_is_read_in_spots_spelling_means_what_it_does_to_spot(maude):
    spot = pytest.importorskip("spot")
    rng = random.Random(2)
    infixes = ["&", "&&", "|", "||", "xor", "U", "R", "V", "W", "M", "->", "<->"]
    accepted = 0
    for _ in range(2000):
        text = random_text(rng, ["!", "X", "F", "G", "GF"], infixes, rng.randint(2, 6))
        if formula := ours(text, maude):
            mine, theirs = spot.formula(in_spot(formula)), spot.formula(text)
            assert mine == theirs or spot.are_equivalent(mine, theirs), text
            accepted += 1
    assert accepted > 1000
