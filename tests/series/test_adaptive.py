import numpy as np
import pytest
from kde_diffusion import kde1d
from scipy import special, stats

from replication import estimate_density, get_target, sample_estimates
from replication.series import adaptive


def plain_posterior_mean(estimates, head):
    """The same Bayesian average, written with SciPy's densities and no shortcuts."""
    theta, j = estimates.theta[1:], np.arange(1, estimates.cutoff)
    noise = (estimates.variance[1:] + np.minimum(theta**2, 12 / estimates.n)) / estimates.n
    widths = np.append(adaptive.SLAB_RATIOS / estimates.n, adaptive.WIDEST_SLAB)[:, None]
    slabs, zeros = stats.norm.pdf(theta, 0, np.sqrt(widths + noise)) / len(widths), stats.norm.pdf(theta, 0, noise**0.5)
    from_slab = (slabs * widths / (widths + noise)).sum(0) * theta
    parities, evidence, means, strays, slopes = np.array([j % 2 == 0, j % 2 == 1]), [], [], [], []
    for spread, slope, tau in zip(*adaptive._profiles(head, True), strict=True):
        spread = np.pad(spread[1:], (0, estimates.cutoff - head))
        total, shapes = spread + noise, slope / (j**2 + tau**2) * parities * (j < head)
        precision = np.eye(2) + shapes / total @ shapes.T
        b = np.linalg.solve(precision, shapes / total @ theta)
        cost, mean = (np.linalg.slogdet(precision)[1] + b @ b) / 2, b @ shapes
        density = stats.norm.pdf(theta, mean, np.sqrt(total))
        for (ordered, zero, stray), weight in zip(adaptive.SHARES, adaptive.SHARE_WEIGHTS, strict=True):
            chances = ordered * density + zero * zeros + stray * slabs.sum(0)
            evidence.append(np.log(weight) + np.log(chances).sum() - cost)
            means.append((ordered * density * (mean + (theta - mean) * spread / total) + stray * from_slab) / chances)
            strays.append(stray)
            slopes.append(slope * b)
    weights = special.softmax(evidence)
    share, end_slopes = weights @ strays, weights @ slopes @ parities / j**2
    chances = share * slabs.sum(0) + (1 - share) * zeros
    tail = (share * from_slab + (1 - share) * zeros * end_slopes) / chances
    return np.where(j < head, weights @ means, tail * ((j < 4 * head) | (share * slabs.sum(0) > chances / 2)))


def with_far_terms():
    theta = get_target("linear").truth("cosine", 400).theta / 2
    theta[[0, 90, 333]] = 1, -0.12, 0.13
    return theta


@pytest.mark.parametrize(
    ("target", "terms", "head"),
    [
        ("paper", 32, 32),
        ("exponential", 32, 32),
        ("claw", 32, 32),
        ("exponential", 300, 32),
        ("smooth_comb", 600, 256),
        (with_far_terms(), 400, 32),
    ],
)
def test_the_compiled_average_matches_a_plain_one(target, terms, head):
    estimates = sample_estimates(get_target(target).sample(2000, 1), terms)
    expected = plain_posterior_mean(estimates, head)
    np.testing.assert_allclose(adaptive.posterior_mean(estimates)[1:], expected, atol=1e-6)
    assert terms == head or np.abs(expected[head:]).max() > 1e-4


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
