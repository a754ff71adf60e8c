"""The names that `let` and `prop` define."""

from typing import NamedTuple

from maudlin.grammar.spans import Text


class Definition(NamedTuple):
    """`let NAME := BODY` or `prop NAME := BODY`. The body sees the definitions before it."""

    keyword: str
    name: Text
    body: Text
