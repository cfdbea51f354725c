import numpy as np
import oracles
import pytest

from replication import project


@pytest.mark.parametrize(("theta", "shift"), [([1, 1], -0.092857716), ([1, 1.2, 0.9], -0.193669896), ([1, 0.5], 0)])
def test_known_shifts(theta, shift):
    assert project(theta).shift == pytest.approx(shift, abs=1e-9)


def test_it_is_the_limit_of_gajeks_iteration():
    x, theta = (np.arange(100_000) + 0.5) / 100_000, [1, 0.9, -1.1, 0, 0.7]
    np.testing.assert_allclose(project(theta).pdf(x), oracles.gajek(oracles.series("cosine", theta, x)), atol=1e-8)


@pytest.mark.parametrize("basis", oracles.BASES)
@pytest.mark.parametrize("size", [0.2, 3, 300])
def test_mass_is_one_by_an_independent_integral(basis, size, rng):
    theta = np.append(1, size * rng.normal(size=24))
    assert oracles.clipped_mass(basis, theta, project(theta, basis).shift) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("basis", oracles.BASES)
def test_any_series_converges_to_a_density(basis, rng):
    for _ in range(60):
        terms = int(rng.integers(2, 300))
        theta = np.append(1, 10 ** rng.uniform(-2, 14) * rng.normal(size=terms) * (rng.random(terms) < rng.random()))
        curve = project(theta, basis)._curve
        assert curve.integral(1.0) == pytest.approx(1, abs=1e-9)
        assert curve.lowest()[1] > -1e-6 * np.abs(curve.polynomials).max()


def test_a_spike_of_ten_thousand_terms():
    theta = np.append(1, np.sqrt(2) * np.cos(np.pi * np.arange(1, 10_000) * 0.3))
    fit = project(theta)
    x, weights = oracles.rule_on(oracles.edges_at_roots(lambda t: fit.pdf(t) - 1e-300, np.linspace(0.299, 0.301, 400)))
    assert weights @ fit.pdf(x) == pytest.approx(1, abs=1e-9)


def test_a_series_that_only_touches_zero_is_left_alone():
    assert project([1, 1 / np.sqrt(2)]).shift == 0


def test_the_shift_absorbs_the_constant():
    assert project([3, 1]).shift == pytest.approx(project([1, 1]).shift - 2)


def test_the_error_never_rises(rng):
    x = (np.arange(4000) + 0.5) / 4000
    truth = 30 * x * (1 - x) ** 4
    for _ in range(20):
        theta = np.append(1, rng.normal(size=8))
        assert np.mean((project(theta).pdf(x) - truth) ** 2) <= np.mean(
            (oracles.series("cosine", theta, x) - truth) ** 2
        )


@pytest.mark.parametrize("theta", [[], [1, np.nan], [[1, 2]], "one", [1, 1e300]])
def test_bad_coefficients(theta):
    with pytest.raises(ValueError, match="coefficients must"):
        project(theta)
