"""The subterms in which two terms differ, modulo associativity and commutativity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from maudlin.engine.reporting.evidence.trace import Change
from maudlin.engine.statespace.trees import TermOperator, TermTree

# A term of at most this many characters is clearer whole than taken apart.
SHORT = 24
# An unchanged argument longer than this is an ellipsis in the text around a change.
NEIGHBOUR = 12
DEEPEST = 200
# Aligning two lists takes quadratic time, so a longer stretch counts as replaced.
LONGEST_ALIGNED = 300
OBJECT, ENTRY = "<_:_|_>", "_|->_"
HOLE = "\0"
Trees = Sequence[TermTree]


def differences(before: TermTree, after: TermTree, depth: int = 0) -> Iterator[Change]:
    if before == after:
        return
    old, new, whole = before.operator, after.operator, _whole(before, after)
    collection = old if old.associative else new if new.associative else None
    if depth > DEEPEST:
        yield from whole
    elif collection is not None:
        compare = _in_bags if collection.commutative else _in_lists
        elements = _elements(before, collection), _elements(after, collection)
        found = list(compare(*elements, collection, depth + 1))
        # In arithmetic, `- 3` would be read as a number, and not as a removed operand.
        misleading = collection.built_in and not all(one.before and one.after for one in found)
        yield from whole if misleading else found
    elif old is new and _is_object(old) and before.arguments[0] == after.arguments[0]:
        yield from _in_objects(before, after, depth + 1)
    elif old is new and old.is_attribute:
        yield from _in_attributes(before, after, depth + 1)
    elif before.fits(SHORT) and after.fits(SHORT):
        yield from whole
    elif (nested := _nesting(before, after)) is not None:
        yield Change("…", nested)
    elif (nested := _nesting(after, before)) is not None:
        yield Change(nested, "…")
    elif old is new and before.has_parts and after.has_parts:
        yield from _in_arguments(before, after, depth + 1)
    else:
        yield from whole


def _is_object(operator: TermOperator) -> bool:
    """A model that declares Maude's syntax for objects itself often leaves the attribute out."""
    return operator.role == "object" or operator.name == OBJECT


def _whole(before: TermTree, after: TermTree) -> Iterator[Change]:
    """The one change that replaces the whole term. As a generator, it prints neither until used."""
    yield Change(before.text, after.text)


def _in_arguments(before: TermTree, after: TermTree, depth: int) -> Iterator[Change]:
    operator, olds, news = before.operator, before.arguments, after.arguments
    if operator.commutative and (olds[0] == news[1] or olds[1] == news[0]):
        news = news[::-1]
    for index, (old, new) in enumerate(zip(olds, news, strict=True)):
        if old == new:
            continue
        found = differences(old, new, depth)
        # A large argument with a kind of its own is recognised without the text around it.
        large = old.operator.associative or new.operator.associative or not old.fits(SHORT)
        if large and operator.unique_kinds[index]:
            yield from found
            continue
        around = [
            HOLE if n == index else one.text if one == news[n] and one.fits(NEIGHBOUR) else "…"
            for n, one in enumerate(olds)
        ]
        left, _, right = operator.applied(around).partition(HOLE)
        for change in found:
            placed = change.owner or len(change.left + change.right) > NEIGHBOUR
            inside = change._replace(left=left + change.left, right=change.right + right)
            yield change if placed else inside


def _in_objects(before: TermTree, after: TermTree, depth: int) -> Iterator[Change]:
    for old, new in zip(before.arguments[1:], after.arguments[1:], strict=True):
        for change in differences(old, new, depth):
            yield change._replace(owner=f"{before.arguments[0].text} {change.owner}".rstrip())


def _in_attributes(before: TermTree, after: TermTree, depth: int) -> Iterator[Change]:
    name = before.operator.words[0] + " "
    for change in differences(before.arguments[0], after.arguments[0], depth):
        yield change if change.owner else change._replace(left=name + change.left)


def _in_bags(olds: Trees, news: Trees, bag: TermOperator, depth: int) -> Iterator[Change]:
    surplus = Counter(olds)
    added = []
    for tree in news:
        if surplus.get(tree):
            surplus[tree] -= 1
        else:
            added.append(tree)
    removed = [tree for tree, times in surplus.items() if times for _ in range(times)]
    # Two elements with the same key are one that has changed. The others are added or removed.
    before, after = (_by_key(side) for side in (removed, added))
    pairs = {before[key]: after[key] for key in before if key in after}
    for old, new in pairs.items():
        for change in differences(old, new, depth):
            yield change if change.owner else _owned(change, old)
    paired = {*pairs, *pairs.values()}
    removed, added = ([tree for tree in side if tree not in paired] for side in (removed, added))
    yield from _replaced(removed, added, bag, depth)


def _by_key(elements: Trees) -> dict[Hashable, TermTree]:
    keys = list(map(_key, elements))
    times = Counter(keys)
    return {key: one for key, one in zip(keys, elements, strict=True) if key and times[key] == 1}


def _key(element: TermTree) -> Hashable:
    """What identifies an element across a step: an object's id, an attribute's name or a map's key.

    Any other large term is identified by its operator and its first argument.
    """
    operator = element.operator
    if operator.is_attribute:
        return operator
    if operator.arity > 1 and (
        _is_object(operator) or operator.name == ENTRY or not element.fits(SHORT)
    ):
        return operator, element.arguments[0]
    return None


def _owned(change: Change, element: TermTree) -> Change:
    """The change with the element that contains it as its owner, if that helps to place it."""
    operator, first = element.operator, element.arguments[0]
    if operator.arity < 2 or operator.associative or not first.fits(NEIGHBOUR):
        return change
    if first.text in change.left or change.before == element.text:
        return change
    return change._replace(owner=operator.applied([first.text, *"…" * (operator.arity - 1)]))


def _in_lists(olds: Trees, news: Trees, collection: TermOperator, depth: int) -> Iterator[Change]:
    start, end, shortest = 0, 0, min(len(olds), len(news))
    while start < shortest and olds[start] == news[start]:
        start += 1
    while end < shortest - start and olds[-1 - end] == news[-1 - end]:
        end += 1
    removed, added = olds[start : len(olds) - end], news[start : len(news) - end]
    stretches = [(0, len(removed), 0, len(added))]
    if 3 < len(removed) <= LONGEST_ALIGNED and len(added) <= LONGEST_ALIGNED:
        from difflib import SequenceMatcher

        edits = SequenceMatcher(None, removed, added, autojunk=False).get_opcodes()
        stretches = [edit[1:] for edit in edits if edit[0] != "equal"]
    for first, last, begin, stop in stretches:
        ahead = _neighbours(olds[max(0, start + first - 2) : start + first][::-1], collection)[::-1]
        around = [*ahead, HOLE, *_neighbours(olds[start + last : start + last + 2], collection)]
        left, _, right = (collection.applied(around) if around[1:] else HOLE).partition(HOLE)
        for change in _replaced(removed[first:last], added[begin:stop], collection, depth):
            # A replacement is shown with its neighbours only if they are more than ellipses.
            informative = not (change.before and change.after) or set(around) - {"…", HOLE}
            placed = change.owner or change.left or change.right
            yield change._replace(left=left, right=right) if informative and not placed else change


def _neighbours(elements: Trees, collection: TermOperator) -> list[str]:
    """The nearest element, and an ellipsis for the rest."""
    if not elements or not elements[0].fits(NEIGHBOUR):
        return ["…"] * bool(elements)
    return [_element_text(elements[0], collection)] + ["…"] * (len(elements) > 1)


def _replaced(
    removed: Trees, added: Trees, collection: TermOperator, depth: int
) -> Iterator[Change]:
    if len(removed) == len(added) == 1:
        yield from differences(removed[0], added[0], depth)
    elif removed or added:
        texts = ([_element_text(tree, collection) for tree in side] for side in (removed, added))
        before, after = (collection.applied(side) if side[1:] else "".join(side) for side in texts)
        yield Change(before, after)


def _elements(tree: TermTree, collection: TermOperator) -> Trees:
    if tree.operator is collection:
        return tree.arguments
    return [] if not tree.operator.arity and tree.operator.name == collection.identity else [tree]


def _nesting(inner: TermTree, outer: TermTree) -> str | None:
    """The outer term, with an ellipsis for the inner one, if that is long and an argument."""
    if not outer.has_parts or inner not in outer.arguments or inner.fits(SHORT):
        return None
    return outer.operator.applied(["…" if one == inner else one.text for one in outer.arguments])


def _element_text(tree: TermTree, collection: TermOperator) -> str:
    """The text, in brackets if the operator of its collection binds at least as tightly."""
    operator = tree.operator
    open_ended = tree.has_parts and "_" in (operator.name[0], operator.name[-1])
    loose = (
        open_ended and collection.name[0] == "_" and operator.precedence >= collection.precedence
    )
    return f"({tree.text})" if loose else tree.text
