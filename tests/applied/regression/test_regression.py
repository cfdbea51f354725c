import tracemalloc

import numpy as np
import oracles
import pytest
from scipy import stats
from scipy.interpolate import make_smoothing_spline
from sklearn.linear_model import Lasso

from replication import estimate_regression


def sparse(x):
    return 2 + np.cos(37 * np.pi * x) - 0.7 * np.cos(90 * np.pi * x) + 0.5 * np.cos(3 * np.pi * x)


@pytest.mark.parametrize("basis", oracles.BASES)
def test_post_lasso_is_a_fixed_point_of_the_textbook_steps(basis, rng):
    x = rng.beta(1.2, 1.6, 3000)
    design = oracles.matrix(basis, x, 30)
    y = design[:, [3, 11, 22]] @ [1, -0.6, 0.4] + (0.2 + x) * rng.normal(size=3000)
    fit = estimate_regression(x, y, (0, 1), basis=basis, rule="post_lasso", cutoff=30)
    refit = np.linalg.lstsq(design[:, fit.selected], y)[0]
    np.testing.assert_allclose(fit.coefficients[fit.selected], refit, atol=1e-8)
    centred, residuals = (design - design.mean(0))[:, 1:], y - design[:, fit.selected] @ refit
    loadings = np.sqrt(((centred * residuals[:, None]) ** 2).mean(0))
    penalty = 1.1 * stats.norm.isf(0.1 / np.log(3000) / 60) / np.sqrt(3000)
    lasso = Lasso(penalty, tol=1e-10, max_iter=10**5).fit(centred / loadings, y)
    assert fit.selected.tolist() == [0, *(np.flatnonzero(lasso.coef_) + 1)]
    assert {3, 11, 22} <= set(fit.selected)


@pytest.mark.parametrize("design", [(1, 1), (2, 5)])
@pytest.mark.parametrize(
    ("f", "most"),
    [(sparse, 0.5), (lambda x: 2 * x, 1.5), (lambda x: np.sin(7 * x), 1.5), (lambda x: np.log(x + 0.05), 1.5)],
)
def test_accuracy_beside_the_smoothing_spline(f, most, design, rng):
    errors = np.zeros(2)
    for _ in range(6):
        x = np.sort(rng.beta(*design, 600))
        y = f(x) + 0.3 * rng.normal(size=600)
        spline = make_smoothing_spline(10 * x, y)(10 * x)  # in these units its search for λ works best
        errors += [np.mean((fitted - f(x)) ** 2) for fitted in (estimate_regression(x, y, (0, 1)).predict(x), spline)]
    assert errors[0] < most * errors[1]


def test_an_ordinary_skewed_design_keeps_its_scale(rng):
    assert not any(estimate_regression(x, x, (0, 1), cutoff=20).scale.stretches for x in rng.beta(2, 5, (20, 1000)))


def test_heteroskedastic_noise_alone_selects_nothing(rng):
    x = rng.random((20, 2000))
    fits = [estimate_regression(row, np.exp(-20 * row) * rng.normal(size=2000), rule="post_lasso") for row in x]
    assert sum(len(fit.selected) > 1 for fit in fits) <= 2


def test_units_do_not_matter(rng):
    x, t = rng.random(500), np.linspace(0.1, 0.9, 9)
    y = np.sin(5 * x) + rng.normal(size=500) / 5
    moved = estimate_regression(1e6 + 50 * x, 1e9 + 1000 * y).predict(1e6 + 50 * t)
    np.testing.assert_allclose((moved - 1e9) / 1000, estimate_regression(x, y).predict(t), atol=1e-6)


def test_weights_pick_the_population(rng):
    x, group = rng.random(20_000), rng.integers(0, 2, 20_000)
    fit = estimate_regression(x, group * 4 * x, weights=1 + 2 * group)
    assert fit.predict(0.5) == pytest.approx(1.5, abs=0.05)


@pytest.mark.parametrize(
    ("make_x", "f", "noise"),
    [
        (lambda rng: rng.lognormal(0, 2, 3000), np.log1p, 0.1),
        (lambda rng: np.append(rng.normal(size=3000), 1e7), np.tanh, 0.1),
        (lambda rng: rng.integers(0, 5, 3000), np.square, 0.1),
        (lambda rng: rng.integers(0, 2, 3000), np.exp, 0.1),
        (lambda rng: rng.random(3000), np.exp, 0),
        (lambda rng: rng.random(3000), np.zeros_like, 0),
        (lambda rng: rng.random(12), np.exp, 0.01),
    ],
)
def test_awkward_designs(make_x, f, noise, rng):
    x = make_x(rng)
    fit = estimate_regression(x, f(x) + noise * rng.normal(size=len(x)))
    assert np.sqrt(np.mean((fit.predict(x) - f(x)) ** 2)) < 0.02


def test_predict_outside_and_shapes(rng):
    x = rng.random(200)
    fit = estimate_regression(x, x + rng.normal(size=200) / 10, support=(0, None))
    assert np.isnan(fit.predict(-0.1))
    assert fit.predict(5) == fit.predict(x.max())
    assert fit.predict(np.zeros((2, 3))).shape == (2, 3)
    assert "200 used" in fit.summary()
    assert fit.plot(label="x", response="wage").get_ylabel() == "wage"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, 2]}, "y has 2 values but x has 3"),
        ({"y": [1, np.nan, 2]}, "y has 1 missing"),
        ({"x": [1, 1, 1]}, "are equal"),
        ({"support": (0, 2)}, "outside"),
        ({"cutoff": 5000}, "at most 2,000"),
        ({"rule": "paper"}, "post_lasso"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        estimate_regression(**{"x": [1, 2, 3], "y": [1, 0, 1], **arguments})


def test_no_n_by_j_matrix(rng):
    x = rng.random(3_000_000)
    y = sparse(x) + rng.normal(size=len(x))
    estimate_regression(x[:500], y[:500])
    tracemalloc.start()
    estimate_regression(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes + y.nbytes
