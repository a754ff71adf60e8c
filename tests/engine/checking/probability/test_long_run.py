"""Long-run means where value iteration makes no headway."""

from fractions import Fraction

import numpy as np
import pytest

from maudlin.engine.checking.probability.solvers.long_run import mean_reward
from maudlin.engine.checking.probability.solvers.model import NORMAL, Imprecise, SparseModel


def test_a_small_stiff_mdp_soon_gives_way_to_fractions():
    stay, ticks = float(1 - Fraction(1, 10**6)), []
    system = SparseModel(
        np.array([0, 2, 3, 4]),
        np.arange(0, 9, 2),
        np.array([0, 1, 0, 2, 1, 2, 0, 2], np.int32),
        np.array([stay, 1 - stay] * 3 + [1 - stay, stay]),
        lambda: ticks.append(None),
    )
    with pytest.raises(Imprecise):
        mean_reward(system, np.ones(3), np.array([0.0, 0.0, 1.0, 2.0]), True, NORMAL)
    assert len(ticks) < 1000
