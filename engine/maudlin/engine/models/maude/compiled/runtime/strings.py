"""Strings of bytes, with the results of Maude's built-in operators."""

from __future__ import annotations

from maudlin.engine.base.native.language import Bytes
from maudlin.engine.models.maude.compiled.runtime.control import new_node
from maudlin.engine.models.maude.compiled.runtime.evaluation import reduced
from maudlin.engine.models.maude.compiled.runtime.nodes import bytes_of, finish_leaf
from maudlin.engine.models.maude.compiled.runtime.records import Node, Symbol, Thread


def string(
    thread: Thread, symbol: Symbol, front: Bytes, front_length: int, back: Bytes, back_length: int
) -> Node:
    """The reduced string made of two runs of bytes."""
    head, length = symbol.literal, front_length + back_length
    node = new_node(thread, 1 + (length + 3 >> 2))
    node.words[node.size - 1] = 0
    node.words[0], target = length, bytes_of(node)
    for index in range(front_length):
        target[index] = front[index]
    for index in range(back_length):
        target[front_length + index] = back[index]
    sort = head.special_sort if length == 1 else head.common_sort
    return reduced(thread, head, finish_leaf(head, node, 0, sort))


def substring(thread: Thread, symbol: Symbol, text: Node, start: int, length: int) -> Node:
    length = max(0, min(length, text.words[0] - start))
    return string(thread, symbol, Bytes(bytes_of(text) + start), length, Bytes(0), 0)


def find(text: Node, sought: Node, start: int, direction: int) -> int:
    """The nearest place from `start` on, forwards or backwards, or -1."""
    last = text.words[0] - sought.words[0]
    place = start if direction > 0 else min(start, last)
    while 0 <= place <= last:
        index = 0
        while index < sought.words[0] and bytes_of(text)[place + index] == bytes_of(sought)[index]:
            index += 1
        if index == sought.words[0]:
            return place
        place += direction
    return -1
