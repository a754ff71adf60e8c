"""Compiles LLVM IR for this processor, and links the result into the process."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from maudlin.engine.base.native import cache as disk

_library_numbers = count()


def compile_ir(text: str, optimised: bool) -> bytes:
    """An object file. Optimising takes about five times as long."""
    machine, module = _target(optimised), llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    if optimised:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(machine, tuning)
        builder.getModulePassManager().run(module, builder)
    code: bytes = machine.emit_object(module)
    return code


def cached(key: str) -> bytes | None:
    """The object file that `optimise` made for the key, on this processor with this LLVM."""
    return disk.read(_environment() + key)


def optimise(key: str, build: Callable[[], object]) -> bytes:
    """The optimised object file for an IR module, which is built only if none is cached."""
    if (code := cached(key)) is None:
        code = compile_ir(str(build()), optimised=True)
        disk.write(_environment() + key, code)
    return code


def source_key(files: Iterable[Path]) -> str:
    """A key for code translated from these files. It covers the translator too."""
    files = [*sorted(files), *sorted(Path(__file__).parent.glob("*.py"))]
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class LinkedCode:
    """An object file in memory, for as long as this object lives.

    It may call the C library and the functions in `imports`, which gives their addresses.
    """

    def __init__(
        self, code: bytes, exports: Iterable[str], imports: Mapping[str, int] | None = None
    ) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
        for name in exports:
            builder.export_symbol(name)
        for name, address in (imports or {}).items():
            builder.import_symbol(name, address)
        self._linked = builder.link(_linker(), f"library{next(_library_numbers)}")

    def address(self, name: str) -> int:
        return int(self._linked[name])

    def function(self, name: str, arity: int) -> Callable[..., int]:
        """A function of integers, which runs without Python's global lock."""
        return ctypes.CFUNCTYPE(*[ctypes.c_int64] * (arity + 1))(self.address(name))


@cache
def _environment() -> str:
    features = llvm.get_host_cpu_features().flatten()
    return " ".join((llvmlite.__version__, llvm.get_process_triple(), features, ""))


@cache
def _target(optimised: bool) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        features=llvm.get_host_cpu_features().flatten(),
        opt=2 if optimised else 0,
        reloc="pic",
        codemodel="small",
    )


@cache
def _linker() -> Any:
    _target(optimised=False)
    return llvm.create_lljit_compiler(use_jit_link=True)
