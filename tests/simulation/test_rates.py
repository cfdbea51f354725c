import numpy as np
import pytest

from replication import estimate_regression, get_basis, run_study
from replication.simulation.rates import class_constants, log_log_slope, polynomial_decay


def test_shuffling_keeps_the_envelope_and_bounds_the_tail():
    (A, C), (shuffled_A, shuffled_C) = (class_constants(polynomial_decay(2, 1.44, 4096, seed), 2) for seed in (None, 1))
    assert A == shuffled_A == pytest.approx(1.44)
    assert pytest.approx(A**2 / 3, rel=0.02) == C  # equation (9)
    assert shuffled_C > C
    # No coefficient moves more than eightfold, so the tail from j is at most the natural one from j / 8.
    natural, shuffled = (np.cumsum(polynomial_decay(2, 1.44, 4096, seed)[::-1] ** 2)[::-1] for seed in (None, 1))
    assert (shuffled <= natural[np.arange(4096) // 8] + 1e-15).all()


@pytest.mark.parametrize("k", [1.5, 2])
def test_the_slopes_are_those_of_the_theorems(k):
    n = np.geomspace(1e3, 1e6, 7).round()
    study = run_study(polynomial_decay(k, 0.36 * 2**k, 4096), n, 20, "n^0.6", rules=["paper", "oracle"])
    mise = study.summary().pivot(index="n", columns="rule", values="mise")
    assert log_log_slope(np.log(n) ** 2 / n, mise.paper)[0] == pytest.approx(1 - 1 / (2 * k), abs=0.06)
    assert log_log_slope(1 / n, mise.oracle)[0] == pytest.approx(1 - 1 / (2 * k), abs=0.06)


def test_the_regression_has_the_rate_of_theorem_3_2(rng):
    f, sizes = get_basis("cosine").curve(polynomial_decay(2, 1.44, 4096, 1)), np.repeat([10**3, 10**4, 10**5, 10**6], 3)
    errors = []
    for n in sizes:
        x = rng.random(n)
        errors.append(np.mean((estimate_regression(x, f(x) + rng.normal(size=n) / 2, (0, 1)).predict(x) - f(x)) ** 2))
    assert log_log_slope(1 / sizes, errors)[0] == pytest.approx(0.75, abs=0.1)
