"""Probability assignment methods, and the questions of `pcheck` that start with `@`."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from maudlin.grammar.lark_tables.terminals import lark_parser, terminal, terminals
from maudlin.grammar.spans import MaudlinError, Text
from maudlin.grammar.spelling import unknown

if TYPE_CHECKING:
    from lark import Token, Tree

Kind = Literal["dtmc", "mdp", "ctmc"]
Source = Literal[
    "uniform", "uaction", "metadata", "term", "strategy", "step", "strategy-fast", "pmaude"
]
Question = Literal["steady", "transient", "cumulative"]

SIMULATION_ONLY = terminals("methods")["SIMULATION_METHOD"]
METHOD_NAMES = (*terminals("methods")["METHOD"], *SIMULATION_ONLY)
QUERY_NAMES = terminals("methods")["QUERY"]
# Weights and rewards stay within this factor of 1, so that floats can hold them and their sums.
LARGEST = 10**300

_NUMBER = (
    r"-?(?:(?:\d{1,400}\.?\d{0,400}|\.\d{1,400})(?:[eE][-+]?\d{1,3})?|\d{1,400}/[1-9]\d{0,399})"
)
_COMMENT_LINE = terminal("methods", "COMMENT_LINE")


class Share(NamedTuple):
    """`LABEL=WEIGHT` in `uaction`, or with `fixed`, `LABEL.p=PROBABILITY`."""

    label: Text
    amount: Fraction
    fixed: bool = False


class Method(NamedTuple):
    """Under `strategy`, the kind `dtmc` gives an MDP if the strategy leaves choices free."""

    source: Source = "uniform"
    kind: Kind = "dtmc"
    shares: tuple[Share, ...] = ()
    term: Text | None = None

    @property
    def name(self) -> str:
        return self.source if self.kind == "dtmc" else f"{self.kind}-{self.source}"

    @property
    def simulation_only(self) -> bool:
        return self.source in SIMULATION_ONLY


class MethodFile(NamedTuple):
    """`@FILE`: the method is written in a file."""

    path: Text


class NamedQuery(NamedTuple):
    """`@steady`, `@transient(N)` or `@cumulative(N)`. The horizon counts steps, or time."""

    question: Question
    horizon: Fraction = Fraction(0)


def parse_method(text: Text) -> Method | MethodFile:
    text = text.strip()
    # A bare name needs no parser, which takes longer to build than a small question.
    if text.text in METHOD_NAMES and not text.text.endswith(("uaction", "term")):
        return _named(text)
    tree = _parse(text, "method", "a method such as metadata, uaction(a=2, b.p=0.1) or term(T)")
    first = _text(text, tree.children[0])
    if tree.data == "file":
        return MethodFile(first)
    method = _named(first)
    if tree.data == "term":
        return method._replace(term=_text(text, tree.children[1]))
    if tree.data == "uaction":
        shares = [cast("Tree[Token]", share) for share in tree.children[1:] if share is not None]
        return method._replace(shares=_shares(text, shares))
    if method.source not in ("uaction", "term"):
        return method
    usage = "(LABEL=WEIGHT, …)" if method.source == "uaction" else "(TERM)"
    raise MaudlinError(f"something is missing: `{first}{usage}`", first.span)


def parse_method_file(content: Text) -> Method:
    """The method in a file, where lines that start with `#`, `***` or `---` are comments."""
    blanked = re.sub(_COMMENT_LINE, lambda comment: " " * len(comment[0]), content.text)
    method = parse_method(Text(blanked, content.file, content.start))
    if isinstance(method, MethodFile):
        raise MaudlinError("a method's file cannot name another file", method.path.span)
    return method


def parse_query(text: Text) -> NamedQuery | None:
    """None if the text is meant as a formula."""
    if not re.match(r"\s*@[a-zA-Z]", text.text):
        return None
    if text.text == "@steady":  # Building the parser takes longer than a small question.
        return NamedQuery("steady")
    name, horizon = _parse(text, "query", "@steady, @transient(N) or @cumulative(N)").children
    written = text.slice(text.text.index("@"), cast("Token", name).end_pos)
    if written.text not in QUERY_NAMES:
        raise unknown("question", written, QUERY_NAMES)
    question = cast("Question", str(name))
    if question == "steady":
        if horizon is not None:
            raise MaudlinError("`@steady` takes no number", _text(text, horizon).span)
        return NamedQuery(question)
    if horizon is None:
        raise MaudlinError(f"something is missing: `{written}(N)`", written.span)
    return NamedQuery(question, _amount(_text(text, horizon)))


def parse_number(text: str) -> Fraction | None:
    """A decimal or a fraction, exactly; None if the text is neither."""
    return Fraction(text) if re.fullmatch(_NUMBER, text) else None


def within_limits(size: Fraction) -> bool:
    """Whether it is positive, and within a factor of `LARGEST` of 1."""
    return 1 <= size * LARGEST <= LARGEST**2


def _named(name: Text) -> Method:
    if name.text == "strategy-full":  # mvmaude's name
        return Method("strategy")
    if name.text == "mdp-uaction":
        raise MaudlinError("in an MDP the label is a free choice, so it has no weight", name.span)
    if name.text not in METHOD_NAMES:
        raise unknown("method", name, METHOD_NAMES)
    kind, _, source = name.text.partition("-")
    if kind in ("mdp", "ctmc"):
        return Method(cast("Source", source), cast("Kind", kind))
    return Method(cast("Source", name.text))


def _shares(text: Text, trees: list[Tree[Token]]) -> tuple[Share, ...]:
    shares: dict[str, Share] = {}
    for tree in trees:
        name, amount = (_text(text, token) for token in tree.children)
        label = name.slice(0, len(name.text.removesuffix(".p")))
        if label.text in shares:
            raise MaudlinError(f"`{label}` is given twice", label.span)
        shares[label.text] = Share(label, _amount(amount), fixed=label != name)
        if sum(share.amount for share in shares.values() if share.fixed) > 1:
            raise MaudlinError("the fixed probabilities add up to more than 1", amount.span)
    return tuple(shares.values())


def _amount(written: Text) -> Fraction:
    amount = parse_number(written.text)
    if amount is None or amount < 0:
        raise MaudlinError(f"expected a number from 0 up, not `{written}`", written.span)
    if amount and not within_limits(amount):
        raise MaudlinError("this number is outside the limits of 1e-300 and 1e300", written.span)
    return amount


def _text(whole: Text, token: object) -> Text:
    found = cast("Token", token)
    return whole.slice(found.start_pos or 0, found.end_pos).strip()


def _parse(text: Text, start: str, expected: str) -> Tree[Token]:
    from lark import UnexpectedInput

    try:
        return lark_parser("methods", start).parse(text.text)
    except UnexpectedInput as error:
        at = text.slice(max(error.pos_in_stream or 0, 0))
        raise MaudlinError(f"expected {expected}", at.span) from None
