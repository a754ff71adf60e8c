"""What differs between two states, and the values of a rewrite's variables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from maudlin.engine.reporting.evidence.trace import Change
from maudlin.engine.statespace.explorer import Explorer, Rewrite

if TYPE_CHECKING:
    from maudlin.engine.models.maude.terms.trees import Forest

LONGEST_BINDING = 20

_forests: WeakKeyDictionary[Explorer, Forest] = WeakKeyDictionary()


def changes(explorer: Explorer, source: int, target: int) -> list[Change]:
    before, after = explorer.term(source), explorer.term(target)
    if not _is_term(before):
        names = explorer.text(source), explorer.text(target)
        return [] if source == target else [Change(*names)]
    from maudlin.engine.reporting.evidence.differences import differences

    forest = _forest(explorer)
    return list(differences(forest.tree(before), forest.tree(after)))


def bindings(explorer: Explorer, rewrite: Rewrite, every: bool = False) -> dict[str, str]:
    """By name. Unless `every`, only the short ones, which say what is rewritten and not what
    is around it.
    """
    found = {}
    for name in sorted(explorer.rules[rewrite.rule].variables):
        if _is_term(value := rewrite.bindings.get(name)):
            tree = _forest(explorer).tree(value)
            if every or tree.fits(LONGEST_BINDING):
                found[name] = tree.text
        elif value is not None:
            found[name] = str(value)
    return found


def _is_term(value: Any) -> bool:
    """Whether a state or a binding is one of Maude's terms, and not a name."""
    return hasattr(value, "arguments")


def _forest(explorer: Explorer) -> Forest:
    if (forest := _forests.get(explorer)) is None:
        from maudlin.engine.models.maude.terms.trees import Forest

        forest = _forests[explorer] = Forest()
    forest.prune()
    return forest
