"""A function with the signature of a `Code`, and the operations on nodes that it needs."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from maudlin.engine.base.native.language import Record, layout
from maudlin.engine.models.maude.compiled.emission.ir import (
    BYTE,
    INTEGER,
    POINTER,
    SHORT,
    WORD,
    FunctionBuilder,
    IrValue,
    number,
)
from maudlin.engine.models.maude.compiled.runtime.records import HEAP_BYTES, Node

FUNCTION_NAME = "code"
_STORED = {"uint8": BYTE, "uint16": SHORT, "uint32": WORD, "int64": INTEGER}
_FIRST_ARGUMENT = layout(Node)[0]["words"].offset // 4


class Integers(NamedTuple):
    """The key of a constant that is an array of 64-bit integers, or a record of them."""

    items: tuple[int, ...]


class CodeBuilder(FunctionBuilder):
    """The function has no address in it, so that it can be cached: those are its constants."""

    def __init__(self) -> None:
        super().__init__(FUNCTION_NAME, [POINTER, POINTER, POINTER, INTEGER])
        self.thread, self.subject, self._constants, self.first_equation = self.parameters
        self.constants: dict[Hashable, int] = {}
        address = self.cast("ptrtoint", self.subject, INTEGER)
        self._heap = self.cast(
            "inttoptr", self.binary("and", address, number(-HEAP_BYTES)), POINTER
        )

    def array(self, values: list[IrValue], element: str) -> IrValue:
        """The values, one after another on the stack."""
        memory = self.memory(8 * len(values))
        for index, value in enumerate(values):
            self.store(value, self.item(memory, index, element))
        return memory

    def field(self, owner: IrValue, record: type[Record], name: str) -> IrValue:
        """The address of a field."""
        return self.item(owner, layout(record)[0][name].offset, BYTE)

    def read(self, owner: IrValue, record: type[Record], name: str) -> IrValue:
        field = layout(record)[0][name]
        stored = _STORED[field.stored] if field.type is int else POINTER
        return self.load(self.item(owner, field.offset, BYTE), stored)

    def write(self, owner: IrValue, record: type[Record], name: str, value: int) -> None:
        stored = _STORED[layout(record)[0][name].stored]
        self.store(number(value, stored), self.field(owner, record, name))

    def constant(self, key: Hashable) -> IrValue:
        """The address that the caller will supply for the key."""
        index = self.constants.setdefault(key, len(self.constants))
        return self.load(self.item(self._constants, index, POINTER), POINTER)

    def holds(self, name: str, *arguments: int | IrValue) -> IrValue:
        """Calls a function of the runtime that gives a truth value."""
        return self.differ(self.call(name, *arguments, result=INTEGER), number(0))

    def arguments(self, node: IrValue) -> IrValue:
        """The array of their references."""
        return self.item(node, _FIRST_ARGUMENT, WORD)

    def word(self, array: IrValue, index: int | IrValue) -> IrValue:
        return self.load(self.item(array, index, WORD), WORD)

    def argument(self, node: IrValue, place: int) -> IrValue:
        return self.node(self.word(node, _FIRST_ARGUMENT + place))

    def node(self, reference: IrValue) -> IrValue:
        return self.item(self._heap, self.widened(reference), WORD)

    def reference(self, node: IrValue) -> IrValue:
        address = self.cast("ptrtoint", node, INTEGER)
        return self.cast("trunc", self.binary("lshr", address, number(2)), WORD)

    def widened(self, value: IrValue) -> IrValue:
        return self.cast("zext", value, INTEGER)

    def has_symbol(self, node: IrValue, identifier: int) -> IrValue:
        return self.same(self.read(node, Node, "symbol"), number(identifier, SHORT))

    def has_sort_among(self, node: IrValue, sorts: int, count: int) -> IrValue:
        """`sorts` is a set of bits, out of `count`."""
        sort, lowest = self.read(node, Node, "sort"), (sorts & -sorts).bit_length() - 1
        if sorts == (1 << count) - (1 << lowest) if sorts else False:
            return self.compare("uge", sort, number(lowest, BYTE))
        if sorts.bit_count() == 1:
            return self.same(sort, number(lowest, BYTE))
        bits = f"i{max(64, count)}"
        shifted = self.binary("lshr", number(sorts, bits), self.cast("zext", sort, bits))
        return self.differ(self.binary("and", shifted, number(1, bits)), number(0, bits))

    def same(self, left: IrValue, right: IrValue) -> IrValue:
        return self.compare("eq", left, right)

    def differ(self, left: IrValue, right: IrValue) -> IrValue:
        return self.compare("ne", left, right)
