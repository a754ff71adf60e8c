"""Maude's result for an equation that matches a term in several ways.

Maude takes the first match that it finds. Each of its searches goes through the elements of a
multiset in their order, and through a list from the left, but how it nests them is its own affair.
So a later match can come first in Maude only if it makes an earlier choice in some search. Such
matches are evaluated too, and if a result differs, Maude is asked.
"""

from __future__ import annotations

from typing import Annotated

from maudlin.engine.base.native.language import INLINE, Longs, Record
from maudlin.engine.models.maude.compiled.runtime.evaluation import (
    reduce_in_maude,
    report,
    speculate,
)
from maudlin.engine.models.maude.compiled.runtime.nodes import equal, symbol_of
from maudlin.engine.models.maude.compiled.runtime.records import ENDLESS, Node, Thread

# What `match_wanted` answers, besides a result.
SKIP, EVALUATE = 0, 1
MAX_CREDIT = 256


class EquationSearches(Record):
    """What is known of an equation's searches."""

    equation: int
    first_is_maudes: int  # whatever the later matches are
    count: int
    # For each search, twice the set of those that Maude surely nests it in, plus 1 if it is known
    # to try smaller choices first.
    nesting: Annotated[Longs, INLINE]


class MatchesSoFar(Record):
    """The matches of one equation so far. It lies on the stack of the generated code."""

    result: Node  # of the first match
    term: Node
    searches: EquationSearches
    choices: Annotated[Longs, INLINE]  # what each search has chosen now, and then at first


def may_come_first(matches: MatchesSoFar) -> bool:
    changed, count = 0, matches.searches.count
    for index in range(count):
        now, then = matches.choices[index], matches.choices[count + index]
        if now != then:
            nesting = matches.searches.nesting[index]
            if not nesting >> 1 & changed and (now < then or not nesting & 1):
                return True
            changed |= 1 << index
    return False


def may_speculate(thread: Thread, node: Node) -> bool:
    return thread.fuel > 0 and (thread.speculation > 0 or symbol_of(node).credit >= 0)


def match_wanted(
    thread: Thread, matches: MatchesSoFar, searches: EquationSearches, term: Node
) -> int:
    if not matches.result:
        if symbol_of(term).credit <= ENDLESS and not searches.first_is_maudes:
            return reduce_in_maude(thread, term, 0, 0)
        matches.searches, matches.term = searches, term
        for index in range(searches.count):
            matches.choices[searches.count + index] = matches.choices[index]
        return EVALUATE
    if may_come_first(matches):
        if not may_speculate(thread, matches.term):
            return reduce_in_maude(thread, matches.term, 0, 0)
    elif not thread.auditing or thread.speculation:
        return SKIP
    speculate(thread, matches.term)
    return EVALUATE


def match_evaluated(thread: Thread, matches: MatchesSoFar, result: Node) -> Node:
    """The equation's result if that is now certain, and otherwise 0."""
    if not matches.result:
        matches.result = result
        audited = thread.auditing and not thread.speculation
        return result if matches.searches.first_is_maudes and not audited else Node(0)
    end_speculation(thread, matches.term)
    if equal(result, matches.result):
        return Node(0)
    report(thread, matches.term, matches.searches.equation, False)
    return reduce_in_maude(thread, matches.term, 0, 0) if may_come_first(matches) else Node(0)


def end_speculation(thread: Thread, node: Node) -> None:
    thread.speculation -= 1
    if not thread.speculation and 0 <= symbol_of(node).credit < MAX_CREDIT:
        symbol_of(node).credit += 1
