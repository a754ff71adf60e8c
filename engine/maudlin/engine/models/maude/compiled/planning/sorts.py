"""The sort of an operator's result from those of its arguments, as Maude computes it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from maudlin.engine.models.maude.compiled.reading.values import FunctionSymbol, Sort

Square = Sequence[Sequence[int]]


@lru_cache(maxsize=256)
def sort_automaton(operator: FunctionSymbol) -> list[int]:
    """From 0, `table[state + sort]` is the state after an argument, and last the result's sort.

    A state stands for the declarations that the arguments so far fit.
    """
    declarations = operator.declarations
    table: list[int] = []
    level = {(1 << len(declarations)) - 1: 0}
    for place, kind in enumerate(operator.domain):
        fitting = [
            sum(1 << n for n, sorts in enumerate(declarations) if sorts[place].includes(sort))
            for sort in range(len(kind.subsorts))
        ]
        following = [viable & fit for viable in level for fit in fitting]
        level = {viable: index for index, viable in enumerate(dict.fromkeys(following))}
        if place + 1 < len(operator.domain):
            start, width = len(table) + len(following), len(operator.domain[place + 1].subsorts)
            table += [start + width * level[viable] for viable in following]
        else:
            least = {viable: least_sort(operator, viable) for viable in level}
            table += [least[viable] for viable in following]
    return table


def least_sort(operator: FunctionSymbol, viable: int) -> int:
    """Where the declarations have no least result, an earlier one wins."""
    least, common = 0, operator.kind.subsorts[0]
    for index, (*_, result) in enumerate(operator.declarations):
        if viable >> index & 1:
            common &= result.subsorts
            if common == result.subsorts:
                least = result.number
    return least


@lru_cache(maxsize=256)
def sort_square(operator: FunctionSymbol) -> Square:
    """The result's sort for each pair of an associative operator's arguments."""
    table, count = sort_automaton(operator), len(operator.kind.subsorts)
    return [table[table[left] : table[left] + count] for left in range(count)]


def uniform_sort(operator: FunctionSymbol) -> Sort | None:
    """The one sort of an associative operator's terms, if its arguments all have just that."""
    square = sort_square(operator)
    sort = Sort(operator.kind, max(map(max, square)))
    uniform = all(
        result == (sort.number if sort.includes(left) and sort.includes(right) else 0)
        for left, row in enumerate(square)
        for right, result in enumerate(row)
    )
    return sort if uniform else None


@lru_cache(maxsize=1024)
def includes_compounds(operator: FunctionSymbol, sort: Sort) -> bool:
    """Whether the declarations give the sort to some term of an associative operator."""
    return any(sort.includes(result) for row in sort_square(operator) for result in row)


def includes_unions(operator: FunctionSymbol, sort: Sort) -> bool:
    """Whether a term of an associative operator has the sort if each part of it has."""
    return all(
        sort.includes(result)
        for left, row in enumerate(sort_square(operator))
        for right, result in enumerate(row)
        if sort.includes(left) and sort.includes(right)
    )


@lru_cache(maxsize=1024)
def includes_parts(operator: FunctionSymbol, sort: Sort) -> bool:
    """Whether a term of an associative operator has the sort only if each part of it has."""
    return all(
        sort.includes(left) and sort.includes(right)
        for left, row in enumerate(sort_square(operator))
        for right, result in enumerate(row)
        if sort.includes(result)
    )
