"""The expansion laws of LTL, which split a path formula into a part for now and a part for later.

For example, `p U q` is `q`, or else `p` now and `p U q` from the next state on. The tableau,
progression and the semantics on finite traces are all derived from these laws.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from maudlin.engine.algorithms.formulas.paths import (
    After,
    Both,
    Either,
    Now,
    Path,
    PathRelease,
    PathUntil,
    conjunction,
)
from maudlin.grammar import formulas as f
from maudlin.grammar.formulas import Formula


class Alternative(NamedTuple):
    """One way to satisfy a formula: all of `now` hold here, and all of `later` next."""

    now: tuple[Path, ...]
    later: tuple[Path, ...] = ()


def expansion(path: Both | Either | After | PathUntil | PathRelease) -> list[Alternative]:
    """The formula as a disjunction. An alternative that leaves nothing for later comes first."""
    match path:
        case Both(left, right):
            return [Alternative((left, right))]
        case Either(left, right):
            return [Alternative((left,)), Alternative((right,))]
        case After(left, right, steps):
            return [
                Alternative((left,), (right if steps == 1 else replace(path, steps=steps - 1),))
            ]
    if path.limit == 0:
        return [Alternative((path.right,))]
    again = path if path.limit is None else replace(path, limit=path.limit - 1)
    if isinstance(path, PathUntil):
        return [Alternative((path.right,)), Alternative((path.left,), (again,))]
    return [Alternative((path.left, path.right)), Alternative((path.right,), (again,))]


def in_last_state(path: Path) -> Formula:
    """What the formula asks of the last state of a finite trace, which has no next state."""
    if isinstance(path, Now):
        return path.formula
    alternatives = expansion(path)
    if isinstance(path, PathRelease) or (isinstance(path, After) and path.weak):
        possible = alternatives[-1:]  # What it leaves for later is waived.
    else:
        possible = [one for one in alternatives if not one.later]
    cases = [conjunction(list(map(in_last_state, one.now))) for one in possible]
    return reduce(f.Or, cases) if cases else f.FALSE


def implies(one: Path, other: Path) -> bool:
    """Whether the formulas are equal, or differ only in a limit that makes the first stronger."""
    match one, other:
        case (PathUntil(a, b, int(short)), PathUntil(c, d, int(long))) | (
            PathRelease(a, b, int(long)),
            PathRelease(c, d, int(short)),
        ):
            return short <= long and (a, b) == (c, d)
    return one == other


def strongest(obligations: Iterable[Path]) -> tuple[Path, ...]:
    """The same conjunction, without the formulas that another of them `implies`."""
    kept: dict[object, Path] = {}
    for path in obligations:
        key: object = path
        if isinstance(path, PathUntil | PathRelease) and path.limit is not None:
            key = type(path), path.left, path.right
        if key not in kept or implies(path, kept[key]):
            kept[key] = path
    return tuple(kept.values())
