"""Local parabolas with their errors, and the limits that these put on a density or on a difference of two."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...numerics.checks import Array
from .bands import critical_value, length_from
from .histogram import BINS, Histogram

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ROW_HEIGHT = 1.36
"""∫K³ / ∫K² for the local parabola's kernel K: what a row of weight 1 adds, in a window of half-width 1."""

Limits = tuple[Array, Array]


@dataclass(frozen=True)
class Curve:
    """Estimates at `points` on the series' scale, or at the atoms.

    variance    for independent rows, as is `neighbours`, the covariance of each with the next
    rise, fall  how fast the variance grows as the truth rises above each estimate, or falls below it
    effects     the factors by which clusters multiply the variances
    """

    points: Array
    heights: Array
    variance: Array
    neighbours: Array
    rise: Array
    fall: Array
    effects: Array | float = 1.0

    @classmethod
    def of(cls, histogram: Histogram, points: Array, windows: Array, loadings: "csr_array") -> "Curve":
        variance, neighbours = histogram.variance(loadings), histogram.covariance(loadings[1:], loadings[:-1])
        rise = ROW_HEIGHT / windows * _row_weights(histogram, points, loadings)
        return cls(points, histogram.mean(loadings), variance, neighbours, rise, np.zeros(len(points)))

    def __sub__(self, other: "Curve") -> "Curve":
        errors = self.variance + other.variance, self.neighbours + other.neighbours
        rise, fall = np.maximum(self.rise, other.fall), np.maximum(self.fall, other.rise)
        return Curve(self.points, self.heights - other.heights, *errors, rise, fall)

    def multiplier(self, level: float, uniform: bool, freedom: float) -> float:
        """The band's c. Its path is that of independent rows, which clusters' common noise would only shorten."""
        length = length_from(self.variance, self.neighbours) if uniform else 0
        return critical_value(level, length, freedom)

    def limits(self, c: float) -> Limits:
        variance = self.effects * self.variance
        below, above = (_reach(c, variance, self.effects * row) for row in (self.fall, self.rise))
        return self.heights - below, self.heights + above


def _reach(c: float, variance: Array, row: Array) -> Array:
    """The distance d that is c standard errors, when the variance there is v̂ + d · row, as a count's is.

    It is c√v̂ where rows are many, and stays positive where there are none.
    """
    return np.asarray(c * (c * row / 2 + np.sqrt(variance + (c * row / 2) ** 2)))


def _row_weights(histogram: Histogram, points: Array, loadings: "csr_array") -> Array:
    """The weight of a row near each point. An empty window borrows its neighbours'."""
    squared = loadings * loadings
    masses, squares = squared @ histogram.masses[:BINS], squared @ histogram.squares[:BINS]
    if not (seen := masses > 0).any():
        return np.full(len(points), histogram.squares.sum())
    return np.asarray(np.interp(points, points[seen], squares[seen] / masses[seen]))
