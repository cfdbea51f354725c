"""Densities and slopes for measuring rates of convergence (ours)."""

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.checks import Array
from ..series.bases import BASES

BLOCK_RATIO = 8


def polynomial_decay(k: float, A: float, terms: int, shuffle_seed: int | None = None) -> Array:
    """Cosine coefficients θ₁ = 1 and θⱼ = A j⁻ᵏ of a density.

    With a seed they are shuffled within the blocks j = 2–15, 16–127, 128–1023, …, and again until the series
    is positive. No coefficient moves more than eightfold, so the tail condition holds with a larger C.
    """
    theta = np.append(1, A * np.arange(2.0, terms + 1) ** -k)
    generator = np.random.default_rng(shuffle_seed)
    blocks = np.searchsorted(2 * BLOCK_RATIO ** np.arange(8), np.arange(1, terms + 1), side="right")
    for _ in range(100):
        candidate = theta if shuffle_seed is None else theta[np.lexsort([generator.random(terms), blocks])]
        if BASES["cosine"].curve(candidate).lowest()[1] > 0:
            return candidate
    raise ValueError(f"The series with k={k:g} and A={A:g} goes negative. Lower A.")


def class_constants(theta: Array, k: float) -> tuple[float, float]:
    """The least A and C with which the coefficients satisfy Definition 2.1."""
    j = np.arange(1.0, len(theta) + 1)
    tails = np.cumsum(theta[:0:-1] ** 2)[::-1]
    return float((np.sort(np.abs(theta))[::-1] * j**k).max()), float((tails * j[:-1] ** (2 * k - 1)).max())


def log_log_slope(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """The least-squares slope of ln y on ln x, and its standard error from the scatter about the line."""
    (slope, _), covariance = np.polyfit(np.log(x), np.log(y), 1, cov=True)
    return float(slope), float(np.sqrt(covariance[0, 0]))
