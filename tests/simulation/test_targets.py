import numpy as np
import oracles
import pytest
from scipy import stats

from replication import get_target
from replication.simulation.testbed import MARRON_WAND, TEST_BED

AWKWARD = ["beta(0.7, 2)", "triang(0.3)", "uniform(0.2, 0.3)", "norm(0.41, 1e-4)", "gamma(2, support=(0, 9))"]


def test_the_design_density_is_the_papers():
    theta = get_target("paper").truth("cosine", 17).theta
    expected = {1: 1, 5: 2 / 100, 11: 2 / 16, 13: 2 / 36, 14: 2 / 25, 15: 2 / 81} | {j: 2 / j**2 for j in (2, 3, 7, 8)}
    np.testing.assert_allclose(theta, [expected.get(j, 0) for j in range(1, 18)], atol=1e-12)
    assert get_target("paper").curve.lowest()[1] == pytest.approx(0.23288, abs=1e-5)


def test_the_sampler_inverts_the_closed_form_cdf(rng):
    target, u = get_target("paper"), rng.random(200_000)
    x, j = target.ppf(u), np.arange(1, 15)
    cdf = x + np.sqrt(2) * np.sin(np.pi * np.outer(x, j)) / (np.pi * j) @ target.truth("cosine", 15).theta[1:]
    assert np.abs(cdf - u).max() < 1e-9


@pytest.mark.parametrize(
    "name", [*TEST_BED, *AWKWARD, "series([1, 0.7071067811865475])", "random(basis=haar, A=1, reach=31)"]
)
def test_every_sampler_is_accurate(name, rng):
    target, tails = get_target(name), 10.0 ** -np.arange(1, 16)
    u = np.concatenate([rng.random(100_000), tails, 1 - tails, [0, 1]])
    x = target.ppf(u)
    assert np.abs(target.cdf(x) - u).max() < 1e-9
    assert x.min() >= 0 and x.max() <= 1


def test_the_bed_has_23_densities_and_whole_mixtures():
    assert len(TEST_BED) == 23
    for components in MARRON_WAND.values():
        assert sum(weight for weight, _, _ in components) == pytest.approx(1)


@pytest.mark.parametrize("name", ["beta(2, 5)", "Beta-2-5", stats.beta(2, 5)])
def test_three_ways_to_one_target(name):
    x = np.linspace(-0.1, 1.1, 50)
    np.testing.assert_allclose(get_target(name).pdf(x), stats.beta.pdf(x, 2, 5), atol=1e-11)


def test_the_norm_of_a_density_with_a_pole():
    from scipy.special import beta

    assert get_target("beta(0.7, 2)").squared_norm == pytest.approx(beta(0.4, 3) / beta(0.7, 2) ** 2, rel=1e-10)


@pytest.mark.parametrize("basis", oracles.BASES)
def test_true_coefficients_across_a_jump(basis):
    x, weights = oracles.rule_on(np.union1d(np.linspace(0, 1, 257), [1 / 3]))
    f = np.select([x < 1 / 3, x < 3 / 4], [0.6, 0.9], 1.7)
    values, truth = oracles.matrix(basis, x, 40), get_target("steps").truth(basis, 40)
    np.testing.assert_allclose(truth.theta, weights * f @ values, atol=1e-11)
    np.testing.assert_allclose(truth.variance, weights * f @ values**2 - truth.theta**2, atol=1e-10)


def test_random_members_follow_their_envelope_and_seed():
    theta = get_target("random(k=1.5, A=1, reach=60, seed=4)").truth("cosine", 80).theta
    np.testing.assert_allclose(np.sort(np.abs(theta))[::-1][:31], np.arange(1, 32) ** -1.5, atol=1e-11)
    assert np.abs(theta[61:]).max() < 1e-11
    assert get_target("random(seed=4)").pdf(0.3) != get_target("random(seed=5)").pdf(0.3)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ([1, 1], r"falls to -0.4142 at x = 1.0000"),
        ([1, 0, 0.8], r"at x = 0.5000"),
        ([2, 0.1], "must be 1"),
        ("paper(A=5)", "not a density"),
        ("paper(B=1)", "wrong arguments"),
        ("clwa", "Did you mean 'claw'"),
        ("beta", "wrong arguments"),
        ("beta(-1, 2)", "invalid parameters"),
        ("beta(0.5, 0.5)", "pole"),
        ("norm(50, 1)", "support="),
        ("random(k=0.4)", "k > 1/2"),
        ("random(A=9)", "went negative"),
        ("norm(__import__('os').getpid())", "cannot be read"),
        (3, "target must be"),
    ],
)
def test_bad_targets_name_their_cause(target, message):
    with pytest.raises(ValueError, match=message):
        get_target(target)


def test_the_least_value_ignores_the_overshoot_at_a_jump():
    assert get_target("steps").curve.lowest()[1] == pytest.approx(0.6)
