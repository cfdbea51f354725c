import numpy as np
import oracles
import pytest
from scipy import stats
from sklearn.linear_model import Lasso

from replication import estimate_density, get_target, run_study


@pytest.fixture(scope="module")
def x():
    return get_target("paper").sample(10_000, seed=1)


def fit(x, rule, cutoff=50):
    return estimate_density(x, (0, 1), rule=rule, cutoff=cutoff)


def test_lambda_is_7_886_standard_errors_at_the_papers_cutoff(x):
    largest = oracles.matrix("cosine", x, 200).std(0).max() / np.sqrt(len(x))
    assert fit(x, "paper", None).threshold / largest == pytest.approx(7.886, abs=5e-4)


def test_the_constant_survives_a_threshold_above_one(x):
    small = fit(x[:20], "paper", 200)
    assert small.threshold > 1
    assert small.pdf(0.3) == pytest.approx(1)


@pytest.mark.parametrize(("n", "terms"), [(15, 1), (16, 2), (5000, 8), (9999, 9), (10_000, 10)])
def test_truncation_keeps_the_fourth_root(x, n, terms):
    assert np.flatnonzero(fit(x[:n], "truncation").coefficients).tolist() == list(range(terms))


def test_moderate_deviation_and_universal(x):
    values = oracles.matrix("cosine", x, 50)
    errors = values.std(0) / np.sqrt(len(x))
    assert fit(x, "moderate_deviation").threshold == pytest.approx(stats.norm.isf(0.05 / 100) * errors.max())
    kept = np.abs(values.mean(0)) >= np.sqrt(2 * np.log(50)) * errors
    np.testing.assert_array_equal(fit(x, "universal").coefficients != 0, kept)


def test_soft_is_scikit_learns_lasso(x):
    soft, theta = fit(x, "soft"), fit(x, "keep_all").coefficients
    lasso = Lasso(soft.threshold / 49, fit_intercept=False).fit(np.eye(49), theta[1:])
    np.testing.assert_allclose(soft.coefficients[1:], lasso.coef_, atol=1e-10)


@pytest.mark.parametrize("n", [30, 2000])
def test_bootstrap_matches_explicit_multipliers(x, n, rng):
    values = oracles.matrix("cosine", x[:n], 50)
    largest = np.abs(rng.normal(size=(5000, n)) @ (values - values.mean(0)) / n).max(axis=1)
    # The 95% quantile of 1,000 draws has a relative standard error of about 1.5%.
    assert fit(x[:n], "bootstrap").threshold == pytest.approx(np.quantile(largest, 0.95), rel=0.05)


@pytest.mark.parametrize(
    ("rule", "message"),
    [("oracle", "true density"), ("papre", "Did you mean 'paper'"), (lambda e: [1, 2], "50 finite"), (7, "function")],
)
def test_bad_rules(x, rule, message):
    with pytest.raises(ValueError, match=message):
        fit(x, rule)


def test_the_papers_rule_on_a_given_support_finds_no_atoms_and_no_stretch(rng):
    x = np.append(np.zeros(500), rng.lognormal(0, 2, 500))
    plain = estimate_density(x, (0, 1e4), rule="paper")
    assert not plain.atoms
    assert plain.threshold == pytest.approx(oracles.paper_lambda(oracles.matrix("cosine", x / 1e4, 200)))


@pytest.mark.parametrize(("c", "terms"), [(0.01, 1), (1, 10), (1.41, 14), (2, 20), (1e300, 50)])
def test_truncation_takes_a_constant(x, c, terms):
    assert np.count_nonzero(fit(x, f"truncation(c={c})").coefficients) == terms


@pytest.mark.parametrize("rule", ["paper", "soft"])
def test_lambda_takes_a_scale(x, rule):
    halved = fit(x, f"{rule}(scale=0.5)")
    assert halved.threshold == pytest.approx(fit(x, rule).threshold / 2)
    np.testing.assert_array_equal(halved.coefficients != 0, np.abs(fit(x, "keep_all").coefficients) > halved.threshold)


@pytest.mark.parametrize("rule", ["moderate_deviation", "bootstrap"])
def test_a_smaller_alpha_raises_the_threshold(x, rule):
    assert fit(x, f"{rule}(alpha=0.01)").threshold > fit(x, f"{rule}(0.05)").threshold == fit(x, rule).threshold


def test_best_truncation_is_the_prefix_with_the_least_mise():
    t, weights = oracles.rule_on(np.linspace(0, 1, 65))
    values, mass = oracles.matrix("cosine", t, 60), weights * stats.beta(2, 5).pdf(t)
    theta = mass @ values
    variance = mass @ (values - theta) ** 2
    sizes = [30, 300, 3000, 30_000]
    best = [min(range(1, 61), key=lambda m, n=n: variance[:m].sum() / n + np.sum(theta[m:] ** 2)) for n in sizes]
    assert run_study("beta_2_5", sizes, 1, 60, rules="best_truncation").summary().terms.tolist() == best
    assert len(set(best)) == 4
