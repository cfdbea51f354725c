import numpy as np
import pytest

from replication import get_target
from replication.simulation.contest import contest, pooled, ratios_to
from replication.simulation.testbed import TEST_BED, fresh_shapes


def test_the_losses_are_the_integrals_and_a_failure_is_left_out():
    def flat(x):
        return np.ones_like

    estimators = {"flat": flat, "half the time": lambda x: flat(x) if x[0] < 0.7 else None}
    losses = contest(estimators, ["beta(2, 1)"], [20], 12, seed=1)
    assert losses.loc["ISE", "flat"].to_numpy() == pytest.approx(1 / 3)
    assert losses.loc["Hellinger", "flat"].to_numpy() == pytest.approx(2 - 4 * np.sqrt(2) / 3, abs=1e-5)
    assert 0 < losses["half the time"].isna().mean() < 1
    for rival in estimators:
        assert pooled(ratios_to(losses, rival), "loss").to_numpy() == pytest.approx(1)


def test_fresh_shapes_are_densities_from_outside_the_bed():
    names = fresh_shapes(10, 10)
    assert len(set(names) - set(TEST_BED)) == 20
    assert [get_target(name).curve.integral(1.0) for name in names] == pytest.approx([1] * 20)
