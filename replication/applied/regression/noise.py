"""The noise: how its level changes along x, and how far a row may pull the fit.

Both leave the target alone, which is the conditional mean. Rows are weighted by a function of the regressors only.
A residual is cut off only so far out that a few rows are touched at any n, and what is cut goes to the constant.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from ...numerics.checks import Array
from ...numerics.compilation import compiled
from ...numerics.piecewise import Piecewise
from ..rows import Chunk
from .blocks import Curve, Mean
from .passes import length
from .regressors import Axis

LEAST_LIMIT = 4.0
"""In standard deviations. Normal noise passes it once in 16,000 rows."""
ROUNDING = 1e-6
"""As a share of the range of y. A smaller residual is no outlier, however exact the rest of the fit."""
EVEN_NOISE = 4.0
"""The level's changes keep the share 1 − 4 / W of their size, where Wald's W averages 3 if it is really constant."""
LEAST_VARIANCE = 0.05
"""As a share of the typical one, so that no stretch of quiet rows decides the whole fit."""
MOST_FACTORS = 3
"""The regressors along which the level may change."""
BIN_RANKS = ndtr(np.arange(-4.125, 4.2, 0.25))
"""Residuals are pooled in bins a quarter wide in the normal score of x."""


@dataclass(frozen=True, eq=False)
class Noise:
    """The noise about `mean`.

    factors  for each axis along which its level changes, 1 / variance on [0, 1], up to a constant. They multiply.
    limit    the largest residual at a precision of 1
    """

    mean: Mean
    factors: tuple[tuple[Axis, Piecewise], ...] = ()
    limit: float = math.inf

    @property
    def keys(self) -> list[str]:
        return self.mean.keys + [axis.key for axis, _ in self.factors]

    def precisions(self, chunk: Chunk) -> Array:
        each = (precision(axis.scale.to_unit(chunk[axis.key])) for axis, precision in self.factors)
        return math.prod(each, start=np.ones(length(chunk)))

    def largest(self, chunk: Chunk, weights: Array, residuals: Array) -> float:
        """The limit that would just let through the `residuals`, given the `weights` from `split`."""
        return math.sqrt(np.max(residuals**2 * weights / chunk.get("weights", 1.0)))

    def split(self, chunk: Chunk) -> tuple[Array, Array, Array]:
        """Each row's weight, its residual up to the limit, and the excess."""
        weights, residuals = self.precisions(chunk), chunk["y"] - self.mean(chunk)
        excess = _cut(residuals, weights, self.limit)
        if "weights" in chunk:
            weights *= chunk["weights"]
        return weights, residuals, excess


@compiled
def _cut(residuals: Array, precisions: Array, limit: float) -> Array:
    """Cuts the residuals to their limits, in place, and returns what was cut off."""
    excess = np.empty(len(residuals))
    for i in range(len(residuals)):
        own, whole = limit / np.sqrt(precisions[i]), residuals[i]
        residuals[i] = min(max(whole, -own), own)
        excess[i] = whole - residuals[i]
    return excess


def estimate_noise(mean: Mean, pilot: Chunk, rows: int) -> Noise:
    """From the residuals of the `pilot`, a subsample of the `rows`.

    The level may change along a few regressors of the `mean`, which are taken in turn, the most telling first.
    """
    residuals, noise = pilot["y"] - mean(pilot), Noise(mean)
    squares = np.minimum(np.abs(residuals), _limit(residuals, len(residuals))) ** 2
    axes = [block.axis for block in mean.blocks if isinstance(block, Curve)] if squares.any() else []
    even = EVEN_NOISE + 4 * math.log(max(len(axes), 1))  # the best of many does better by chance
    while axes and len(noise.factors) < MOST_FACTORS:
        scaled = squares * noise.precisions(pilot)
        levels = {axis: _level_along(axis.scale.to_unit(pilot[axis.key]), scaled / scaled.mean()) for axis in axes}
        axes = sorted((axis for axis in axes if levels[axis].wald > even), key=lambda axis: levels[axis].wald)
        if axes:
            level = levels[axis := axes.pop()]
            noise = Noise(mean, (*noise.factors, (axis, level.precision(1 - even / level.wald))))
    return replace(noise, limit=_limit(residuals * np.sqrt(noise.precisions(pilot)), rows))


def _limit(residuals: Array, rows: int) -> float:
    """The t at which Σ min(r², t²) / t² = 2 ln n, as in the adaptive Huber regression of Sun, Zhou and Fan (2020).

    So at most 2 ln n rows are cut, and the bias vanishes as fast as the standard error.
    """
    multiple = max(LEAST_LIMIT**2, rows / (2 * math.log(rows)))
    squares, limit = residuals**2, math.inf
    while (lower := max(multiple * float(np.minimum(squares, limit).mean()), ROUNDING**2)) < 0.999 * limit:
        limit = lower
    return math.sqrt(limit)


@dataclass(frozen=True)
class _Level:
    """The log of the variance, less its mean, in bins of u. `wald` tests whether it changes at all."""

    knots: Array
    counts: Array
    logs: Array
    wald: float

    def precision(self, share: float) -> Piecewise:
        """With this share of its changes, and a mean of 1."""
        heights = 1 / (LEAST_VARIANCE + np.exp(share * self.logs))
        edges = np.union1d(self.knots, [0, 1])
        heights = np.interp(edges, self.knots, heights / np.average(heights, weights=self.counts))
        return Piecewise(edges, np.column_stack([heights[1:] + heights[:-1], heights[1:] - heights[:-1]]) / 2)


def _level_along(u: Array, squares: Array) -> _Level:
    """The log of the variance is linear in the rank of u, its square and its normal score, so no tail has leverage."""
    ordered = np.sort(u)
    tops = np.union1d(ordered[(BIN_RANKS * len(u)).astype(int)], ordered[-1:])
    bins = tops.searchsorted(u)
    counts = np.bincount(bins)
    knots, rank = np.bincount(bins, u) / counts, (counts.cumsum() - counts / 2) / len(u)
    features = np.column_stack([np.ones(len(rank)), 2 * rank - 1, (2 * rank - 1) ** 2, ndtri(rank) / 2])
    logs = _gamma_regression(features, np.bincount(bins, squares) / counts, counts)
    dispersion = max(float(np.var(squares / np.exp(logs)[bins])), 1e-3)
    logs -= np.average(logs, weights=counts)
    return _Level(knots, counts, logs, counts @ logs**2 / dispersion)


def _gamma_regression(features: Array, means: Array, counts: Array) -> Array:
    """The fitted logs of group means, by Newton's method. A ridge worth one row holds what few groups cannot."""
    means, ridge = means + 1e-3, np.diag([0.0, 1, 1, 1])  # a group may have no noise at all
    beta = np.zeros(features.shape[1])
    for _ in range(50):
        ratios = counts * means * np.exp(-features @ beta)
        step = np.linalg.solve((features.T * ratios) @ features + ridge, features.T @ (ratios - counts) - ridge @ beta)
        beta += step / max(1.0, np.abs(features @ step).max())
        if np.abs(step).max() < 1e-6:
            break
    return features @ beta
