"""Slow, obvious versions of the mathematics. They share no code with the library."""

import itertools

import numpy as np
from scipy import optimize, special, stats

BASES = ["cosine", "fourier", "legendre", "haar"]


def function(basis, j, x):
    if j == 0:
        return np.ones_like(x)
    if basis == "cosine":
        return np.sqrt(2) * np.cos(np.pi * j * x)
    if basis == "fourier":
        return np.sqrt(2) * (np.cos if j % 2 else np.sin)(2 * np.pi * ((j + 1) // 2) * x)
    if basis == "legendre":
        return np.sqrt(2 * j + 1) * special.eval_legendre(j, 2 * x - 1)
    level = int(np.log2(j))
    t = 2**level * np.minimum(x, 1 - 1e-15) - (j - 2**level)
    return 2 ** (level / 2) * (((t >= 0) & (t < 0.5)) * 1.0 - ((t >= 0.5) & (t < 1)))


def matrix(basis, x, terms):
    return np.column_stack([function(basis, j, x) for j in range(terms)])


def series(basis, theta, x):
    x = np.asarray(x, dtype=float)
    return sum(theta[j] * function(basis, j, x) for j in np.flatnonzero(theta).tolist())


def paper_lambda(values):
    """Equation (28), as printed."""
    n, terms = values.shape
    quantile = stats.norm.ppf(1 - 1 / (2 * np.sqrt(2 * np.pi)) / np.sqrt(2 * np.log(terms)) / terms)
    return np.sqrt(np.log(terms) / n) * quantile * np.sqrt(((values - values.mean(0)) ** 2).mean(0)).max()


def rule_on(edges, order=16):
    nodes, weights = special.roots_legendre(order)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


def edges_at_roots(f, breaks=(), cells=2048):
    """A fine grid, with the sign changes of f added so that max(0, f) is smooth on every cell."""
    grid = np.union1d(np.linspace(0, 1, cells + 1), breaks)
    signs = f(grid) > 0
    pairs = itertools.compress(itertools.pairwise(grid), signs[1:] != signs[:-1])
    return np.union1d(grid, [optimize.brentq(lambda t: f(np.array([t]))[0], a, b, xtol=1e-14) for a, b in pairs])


def clipped_mass(basis, theta, shift):
    x, weights = rule_on(edges_at_roots(lambda t: series(basis, theta, t) + shift))
    return weights @ np.maximum(series(basis, theta, x) + shift, 0)


def gajek(values):
    """Definition 4.1 on an even grid, step by step."""
    while (excess := np.maximum(values, 0).mean() - 1) > 1e-13:
        values = np.maximum(values, 0) - excess
    return np.maximum(values, 0)
