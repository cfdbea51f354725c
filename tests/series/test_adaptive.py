import numpy as np
import pytest
from kde_diffusion import kde1d
from scipy import special, stats

from replication import estimate_density, get_target, sample_estimates
from replication.series import adaptive


def plain_posterior_mean(estimates):
    """The same Bayesian average, written with SciPy's densities and no shortcuts, for J = 32."""
    theta, j = estimates.theta[1:], np.arange(1, 32)
    noise = (estimates.variance[1:] + np.minimum(theta**2, 12 / estimates.n)) / estimates.n
    widths = np.append(adaptive.SLAB_RATIOS / estimates.n, adaptive.WIDEST_SLAB)[:, None]
    slabs = stats.norm.pdf(theta, 0, np.sqrt(widths + noise)) / len(widths)
    evidence, means = [], []
    for spread, slope, tau in zip(*adaptive._profiles(32, True), strict=True):
        total = spread[1:] + noise
        shapes = slope / (j**2 + tau**2) * np.array([j % 2 == 0, j % 2 == 1])
        precision = np.eye(2) + shapes / total @ shapes.T
        b = np.linalg.solve(precision, shapes / total @ theta)
        cost, mean = (np.linalg.slogdet(precision)[1] + b @ b) / 2, b @ shapes
        for (ordered, zero, stray), weight in zip(adaptive.SHARES, adaptive.SHARE_WEIGHTS, strict=True):
            in_order = ordered * stats.norm.pdf(theta, mean, np.sqrt(total))
            chances = in_order + zero * stats.norm.pdf(theta, 0, np.sqrt(noise)) + stray * slabs.sum(0)
            evidence.append(np.log(weight) + np.log(chances).sum() - cost)
            from_slab = stray * (slabs * widths / (widths + noise)).sum(0) * theta
            means.append((in_order * (mean + (theta - mean) * spread[1:] / total) + from_slab) / chances)
    return special.softmax(evidence) @ means


@pytest.mark.parametrize("name", ["paper", "exponential", "claw"])
def test_the_compiled_average_matches_a_plain_one(name):
    estimates = sample_estimates(get_target(name).sample(2000, 1), 32)
    np.testing.assert_allclose(adaptive.posterior_mean(estimates)[1:], plain_posterior_mean(estimates), atol=1e-6)


def test_it_beats_the_diffusion_kde_on_fresh_mixtures():
    ratios = []
    for seed in range(900, 912):
        target, errors = get_target(f"mixture(seed={seed})"), np.zeros(2)
        for replication in range(5):
            x = target.sample(5000, replication)
            density, grid, _ = kde1d(x, 1024, (0, 1))
            kernel = target.ise(lambda t, d=density, g=grid: np.interp(t, g + 0.5 / 1024, d))
            errors += target.ise(estimate_density(x, (0, 1)).pdf), kernel
        ratios.append(errors[0] / errors[1])
    assert stats.gmean(ratios) < 0.9
    assert max(ratios) < 1.3


def test_it_chooses_a_longer_series_for_a_rougher_density():
    smooth, rough = (
        estimate_density(get_target(name).sample(50_000, 1), (0, 1)) for name in ("gaussian", "smooth_comb")
    )
    assert len(smooth.coefficients) < len(rough.coefficients)


def test_it_finds_a_lone_term_far_out():
    theta = np.zeros(400)
    theta[[0, 399]] = 1, 0.2
    fit = estimate_density(get_target(theta).sample(20_000, 1), (0, 1))
    assert fit.coefficients[399] == pytest.approx(0.2, abs=0.03)
    assert np.abs(fit.coefficients[1:399]).max() < 0.02
