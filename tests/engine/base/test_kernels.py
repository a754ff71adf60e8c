import sys

import numpy as np
import pytest

from maudlin.engine.base import kernels


@kernels.Kernel
def running_sum(values, sums, start):
    total = start
    for index in range(len(values)):
        total += values[index]
        sums[index] = total
    return total


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("element", [np.bool_, np.uint8, np.int32])
def test_both_forms_agree_with_numpy(compiled, element, monkeypatch):
    monkeypatch.setattr(kernels, "_repays_compiling", lambda _: compiled)
    values, sums = np.arange(-200, 300).astype(element), np.zeros(500, dtype=np.int64)
    assert running_sum.taking(500)(values, sums, 1 << 40) == (1 << 40) + int(values.sum())
    assert np.array_equal(sums, (1 << 40) + np.cumsum(values, dtype=np.int64))


def test_kernels_are_compiled_once_their_steps_add_up(monkeypatch):
    monkeypatch.delitem(sys.modules, "llvmlite.binding", raising=False)
    monkeypatch.setattr(kernels, "_steps_taken", 0)
    steps = kernels.INTERPRETED_STEPS // 2
    assert [kernels._repays_compiling(steps) for _ in range(3)] == [False, False, True]
