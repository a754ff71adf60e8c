"""The subterms in which two Maude terms differ, modulo associativity and commutativity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from maudlin.engine.models.maude.terms.trees import Operator, Tree
from maudlin.engine.reporting.evidence.trace import Change

# A term of at most this many characters is clearer whole than taken apart.
SHORT = 24
# An unchanged argument longer than this is an ellipsis in the text around a change.
NEIGHBOUR = 12
DEEPEST = 200
# Aligning two lists takes quadratic time, so a longer stretch counts as replaced.
LONGEST_ALIGNED = 300
OBJECT, ENTRY = "<_:_|_>", "_|->_"
HOLE = "\0"


def differences(before: Tree, after: Tree, depth: int = 0) -> Iterator[Change]:
    if before is after:
        return
    old, new, whole = before.operator, after.operator, _whole(before, after)
    collection = old if old.associative else new if new.associative else None
    if depth > DEEPEST:
        yield from whole
    elif collection is not None:
        compare = _in_bags if collection.commutative else _in_lists
        elements = _elements(before, collection), _elements(after, collection)
        found = list(compare(*elements, collection, depth + 1))
        # In arithmetic, `- 3` would not read as an operand that has gone.
        misleading = collection.built_in and not all(one.before and one.after for one in found)
        yield from whole if misleading else found
    elif old is new and old.name == OBJECT and before.arguments[0] is after.arguments[0]:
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


def _whole(before: Tree, after: Tree) -> Iterator[Change]:
    """Nothing is printed unless the change is asked for."""
    yield Change(before.text, after.text)


def _in_arguments(before: Tree, after: Tree, depth: int) -> Iterator[Change]:
    operator, olds, news = before.operator, before.arguments, after.arguments
    if operator.commutative and (olds[0] is news[1] or olds[1] is news[0]):
        news = news[::-1]
    for index, (old, new) in enumerate(zip(olds, news, strict=True)):
        if old is new:
            continue
        found = differences(old, new, depth)
        # The place of a large argument that no other resembles goes without saying.
        large = old.operator.associative or new.operator.associative or not old.fits(SHORT)
        if large and operator.lone_kinds[index]:
            yield from found
            continue
        around = [
            HOLE if n == index else one.text if one is news[n] and one.fits(NEIGHBOUR) else "…"
            for n, one in enumerate(olds)
        ]
        left, _, right = operator.applied(around).partition(HOLE)
        for change in found:
            placed = change.owner or len(change.left + change.right) > NEIGHBOUR
            inside = change._replace(left=left + change.left, right=change.right + right)
            yield change if placed else inside


def _in_objects(before: Tree, after: Tree, depth: int) -> Iterator[Change]:
    for old, new in zip(before.arguments[1:], after.arguments[1:], strict=True):
        for change in differences(old, new, depth):
            yield change._replace(owner=f"{before.arguments[0].text} {change.owner}".rstrip())


def _in_attributes(before: Tree, after: Tree, depth: int) -> Iterator[Change]:
    name = before.operator.words[0] + " "
    for change in differences(before.arguments[0], after.arguments[0], depth):
        yield change if change.owner else change._replace(left=name + change.left)


def _in_bags(olds: list[Tree], news: list[Tree], bag: Operator, depth: int) -> Iterator[Change]:
    surplus = Counter(olds)
    come = []
    for tree in news:
        if surplus.get(tree):
            surplus[tree] -= 1
        else:
            come.append(tree)
    gone = [tree for tree, times in surplus.items() if times for _ in range(times)]
    # An element that has one namesake on the other side has changed; the others come or go.
    before, after = (_by_key(side) for side in (gone, come))
    pairs = {before[key]: after[key] for key in before if key in after}
    for old, new in pairs.items():
        for change in differences(old, new, depth):
            yield change if change.owner else _owned(change, old)
    paired = {*pairs, *pairs.values()}
    gone, come = ([tree for tree in side if tree not in paired] for side in (gone, come))
    yield from _replaced(gone, come, bag, depth)


def _by_key(elements: list[Tree]) -> dict[Hashable, Tree]:
    keys = list(map(_key, elements))
    times = Counter(keys)
    return {key: one for key, one in zip(keys, elements, strict=True) if key and times[key] == 1}


def _key(element: Tree) -> Hashable:
    """What makes an element the same one after a step: an id, an attribute's name, a map's key.

    Large terms that share their operator and first argument are taken to be such, too.
    """
    operator = element.operator
    if operator.is_attribute:
        return operator
    if operator.arity > 1 and (operator.name in (OBJECT, ENTRY) or not element.fits(SHORT)):
        return operator, element.arguments[0]
    return None


def _owned(change: Change, element: Tree) -> Change:
    """Names the element that a change lies deep in, by its first argument."""
    operator, first = element.operator, element.arguments[0]
    if operator.arity < 2 or operator.associative or not first.fits(NEIGHBOUR):
        return change
    if first.text in change.left or change.before == element.text:
        return change
    return change._replace(owner=operator.applied([first.text, *"…" * (operator.arity - 1)]))


def _in_lists(olds: list[Tree], news: list[Tree], joint: Operator, depth: int) -> Iterator[Change]:
    start, end, shortest = 0, 0, min(len(olds), len(news))
    while start < shortest and olds[start] is news[start]:
        start += 1
    while end < shortest - start and olds[-1 - end] is news[-1 - end]:
        end += 1
    gone, come = olds[start : len(olds) - end], news[start : len(news) - end]
    stretches = [(0, len(gone), 0, len(come))]
    if 3 < len(gone) <= LONGEST_ALIGNED and len(come) <= LONGEST_ALIGNED:
        from difflib import SequenceMatcher

        edits = SequenceMatcher(None, gone, come, autojunk=False).get_opcodes()
        stretches = [edit[1:] for edit in edits if edit[0] != "equal"]
    for first, last, begin, stop in stretches:
        ahead = _neighbours(olds[max(0, start + first - 2) : start + first][::-1], joint)[::-1]
        around = [*ahead, HOLE, *_neighbours(olds[start + last : start + last + 2], joint)]
        left, _, right = (joint.applied(around) if around[1:] else HOLE).partition(HOLE)
        for change in _replaced(gone[first:last], come[begin:stop], joint, depth):
            # Between ellipses alone, a replacement is no clearer than it is bare.
            telling = not (change.before and change.after) or set(around) - {"…", HOLE}
            placed = change.owner or change.left or change.right
            yield change._replace(left=left, right=right) if telling and not placed else change


def _neighbours(elements: list[Tree], joint: Operator) -> list[str]:
    """The nearest element, and an ellipsis for the rest."""
    if not elements or not elements[0].fits(NEIGHBOUR):
        return ["…"] * bool(elements)
    return [_element_text(elements[0], joint)] + ["…"] * (len(elements) > 1)


def _replaced(gone: list[Tree], come: list[Tree], joint: Operator, depth: int) -> Iterator[Change]:
    if len(gone) == len(come) == 1:
        yield from differences(gone[0], come[0], depth)
    elif gone or come:
        texts = ([_element_text(tree, joint) for tree in side] for side in (gone, come))
        before, after = (joint.applied(side) if side[1:] else "".join(side) for side in texts)
        yield Change(before, after)


def _elements(tree: Tree, collection: Operator) -> list[Tree]:
    if tree.operator is collection:
        return tree.arguments
    unit = None if tree.operator.arity else collection.symbol.getIdentity()
    return [] if unit is not None and unit.symbol().equal(tree.operator.symbol) else [tree]


def _nesting(inner: Tree, outer: Tree) -> str | None:
    """The outer term, with an ellipsis for the inner one, if that is long and an argument."""
    if not outer.has_parts or inner not in outer.arguments or inner.fits(SHORT):
        return None
    return outer.operator.applied(["…" if one is inner else one.text for one in outer.arguments])


def _element_text(tree: Tree, joint: Operator) -> str:
    """In brackets where the collection's own operator would pull it apart."""
    operator = tree.operator
    open_ended = tree.has_parts and "_" in (operator.name[0], operator.name[-1])
    loose = open_ended and joint.name[0] == "_"
    loose = loose and operator.symbol.getPrec() >= joint.symbol.getPrec()
    return f"({tree.text})" if loose else tree.text
