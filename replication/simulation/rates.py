"""Densities, sample coefficients and slopes for measuring rates of convergence (ours)."""

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.checks import Array
from ..series.bases import BASES
from ..series.coefficients import means_and_variances
from .targets import Target

BLOCK_RATIO = 8


def polynomial_decay(
    k: float, A: float, terms: int, shuffle_seed: int | None = None, *, sign_seed: int | None = None
) -> Array:
    """Cosine coefficients θ₁ = 1 and θⱼ = A j⁻ᵏ of a density.

    With `sign_seed` they get random signs. With `shuffle_seed` they are shuffled within the blocks j = 2–15, 16–127,
    128–1023, …: none moves more than eightfold, so the tail condition holds with a larger C. Both are drawn again
    until the series is positive.
    """
    sizes = np.append(1, A * np.arange(2.0, terms + 1) ** -k)
    shuffler, signer = np.random.default_rng(shuffle_seed), np.random.default_rng(sign_seed)
    blocks = np.searchsorted(2 * BLOCK_RATIO ** np.arange(8), np.arange(1, terms + 1), side="right")
    for _ in range(100):
        theta = sizes if sign_seed is None else sizes * np.append(1, signer.choice([-1, 1], terms - 1))
        theta = theta if shuffle_seed is None else theta[np.lexsort([shuffler.random(terms), blocks])]
        if BASES["cosine"].curve(theta).lowest()[1] > 0:
            return theta
    raise ValueError(f"The series with k={k:g} and A={A:g} goes negative. Lower A.")


def class_constants(theta: Array, k: float, tail: float = 0) -> tuple[float, float]:
    """The least A and C with which these coefficients satisfy Definition 2.1. `tail` is Σθⱼ² over any later ones."""
    j = np.arange(1.0, len(theta) + 1)
    tails = np.cumsum(theta[:0:-1] ** 2)[::-1] + tail
    return float((np.sort(np.abs(theta))[::-1] * j**k).max()), float((tails * j[:-1] ** (2 * k - 1)).max())


def sample_coefficients(target: Target, n: int, terms: int, replications: int, seed: int) -> tuple[Array, Array]:
    """The cosine θ̂ⱼ and v̂ⱼ of many samples of size n, with one row for each sample."""
    generator = np.random.default_rng([seed, n])
    sums = [BASES["cosine"].sums([(target.sample(n, generator), None)], terms) for _ in range(replications)]
    return means_and_variances(np.concatenate(sums))


def log_log_slope(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """The least-squares slope of ln y on ln x, and its standard error from the scatter about the line."""
    (slope, _), covariance = np.polyfit(np.log(x), np.log(y), 1, cov=True)
    return float(slope), float(np.sqrt(covariance[0, 0]))
