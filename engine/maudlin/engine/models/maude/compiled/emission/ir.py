"""Builds one function of LLVM IR.

llvmlite's own builder takes 14 µs for an instruction, which is twice what LLVM takes to compile
it, and was most of the wait for a model of middling size. This one knows only what plans need.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

BIT, BYTE, SHORT, WORD, INTEGER, POINTER = "i1", "i8", "i16", "i32", "i64", "ptr"


class IrValue(NamedTuple):
    type: str
    name: str


NULL = IrValue(POINTER, "null")


def number(value: int, type: str = INTEGER) -> IrValue:
    return IrValue(type, str(int(value)))


class Block(NamedTuple):
    label: str
    lines: list[str]


class FunctionBuilder:
    """Instructions go at the end of the `current` block. The function returns a pointer."""

    def __init__(self, name: str, parameter_types: Sequence[str]) -> None:
        self._name, self._numbers = name, count()
        self.parameters = [self.fresh(type) for type in parameter_types]
        self.declarations: dict[str, str] = {}
        self._blocks: list[Block] = []
        self._entry, self.start = self.block(), self.block()
        self.current = self.start

    def text(self) -> str:
        parameters = ", ".join(map(" ".join, self.parameters))
        lines = [*self.declarations.values(), f"define ptr @{self._name}({parameters}) nounwind {{"]
        for block in self._blocks:
            lines += [f"{block.label}:", *block.lines]
            if block is self._entry:
                lines.append(f"br label %{self.start.label}")
        return "\n".join([*lines, "}"])

    def fresh(self, type: str) -> IrValue:
        """A name for a value that is defined later."""
        return IrValue(type, f"%v{next(self._numbers)}")

    def block(self) -> Block:
        self._blocks.append(block := Block(f"b{next(self._numbers)}", []))
        return block

    def enter(self, block: Block) -> None:
        self.current = block

    def _define(self, type: str, instruction: str, value: IrValue | None = None) -> IrValue:
        value = value or self.fresh(type)
        self.current.lines.append(f"{value.name} = {instruction}")
        return value

    def memory(self, size: int) -> IrValue:
        """Bytes on the stack."""
        value = self.fresh(POINTER)
        self._entry.lines.append(f"{value.name} = alloca i8, i32 {max(size, 1)}, align 8")
        return value

    def item(self, array: IrValue, index: int | IrValue, element: str) -> IrValue:
        """The address of an item of an array."""
        if not index:
            return array
        place = index if isinstance(index, int) else index.name
        return self._define(POINTER, f"getelementptr {element}, ptr {array.name}, i64 {place}")

    def load(self, address: IrValue, type: str) -> IrValue:
        return self._define(type, f"load {type}, ptr {address.name}")

    def store(self, value: IrValue, address: IrValue) -> None:
        self.current.lines.append(f"store {value.type} {value.name}, ptr {address.name}")

    def binary(
        self, operation: str, left: IrValue, right: IrValue, to: IrValue | None = None
    ) -> IrValue:
        return self._define(left.type, f"{operation} {left.type} {left.name}, {right.name}", to)

    def compare(self, relation: str, left: IrValue, right: IrValue) -> IrValue:
        return self._define(BIT, f"icmp {relation} {left.type} {left.name}, {right.name}")

    def cast(self, operation: str, value: IrValue, type: str) -> IrValue:
        return self._define(type, f"{operation} {value.type} {value.name} to {type}")

    def select(self, condition: IrValue, then: IrValue, otherwise: IrValue) -> IrValue:
        operands = ", ".join(map(" ".join, (condition, then, otherwise)))
        return self._define(then.type, f"select {operands}")

    def phi(self, arrivals: Sequence[tuple[IrValue, Block]]) -> IrValue:
        listed = ", ".join(f"[{value.name}, %{block.label}]" for value, block in arrivals)
        return self._define(type := arrivals[0][0].type, f"phi {type} {listed}")

    def call(self, name: str, *arguments: int | IrValue, result: str = POINTER) -> IrValue:
        """Calls a function that is defined elsewhere."""
        values = [number(value) if isinstance(value, int) else value for value in arguments]
        if name not in self.declarations:
            types = ", ".join(value.type for value in values)
            self.declarations[name] = f"declare {result} @{name}({types})"
        return self._define(result, f"call {result} @{name}({', '.join(map(' '.join, values))})")

    def jump(self, target: Block) -> None:
        self.current.lines.append(f"br label %{target.label}")

    def branch(self, condition: IrValue, then: Block, otherwise: Block) -> None:
        line = f"br i1 {condition.name}, label %{then.label}, label %{otherwise.label}"
        self.current.lines.append(line)

    def require(self, condition: IrValue, otherwise: Block) -> None:
        """Goes on only if the condition holds."""
        self.branch(condition, following := self.block(), otherwise)
        self.current = following

    def give(self, result: IrValue) -> None:
        """Returns."""
        self.current.lines.append(f"ret ptr {result.name}")
