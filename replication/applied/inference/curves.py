"""Local cubics with their errors, and the limits that these put on a density or on a difference of two."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...numerics.checks import Array
from .bands import critical_value, length_from
from .histogram import BINS, Histogram

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ROW_HEIGHT = 1.36
"""∫K³ / ∫K² for the local cubic's kernel K: what a row of weight 1 adds, in a window of half-width 1."""

Limits = tuple[Array, Array]


@dataclass(frozen=True)
class Curve:
    """Estimates at `points` on the series' scale, or at the atoms.

    variance    for independent rows, as is `neighbours`, the covariance of each with the next
    rise, fall  what one more row nearby would add to each estimate, or take from it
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
        if uniform not in (True, False):
            raise ValueError(f"uniform must be True, or False for pointwise intervals, not {uniform!r}.")
        length = length_from(self.variance, self.neighbours) if uniform else 0
        return critical_value(level, length, freedom)

    def limits(self, c: float) -> Limits:
        # Where no cluster happened to fall, one might have, and added as many rows at once as anywhere else.
        variance, at_once = self.effects * self.variance, np.max(self.effects, initial=0)
        below, above = (_reach(c, variance, at_once * row) for row in (self.fall, self.rise))
        return self.heights - below, self.heights + above


def _reach(c: float, variance: Array, row: Array) -> Array:
    """c standard errors where rows are many, and Poisson's limit where they are few (Gehrels' formula)."""
    return np.asarray(c * np.sqrt(variance + row**2) + (c**2 + 2) / 3 * row)


def _row_weights(histogram: Histogram, points: Array, loadings: "csr_array") -> Array:
    """The weight of a row near each point. An empty window borrows its neighbours'."""
    squared = loadings * loadings
    masses, squares = squared @ histogram.masses[:BINS], squared @ histogram.squares[:BINS]
    if not (seen := masses > 0).any():
        return np.full(len(points), histogram.squares.sum())
    return np.asarray(np.interp(points, points[seen], squares[seen] / masses[seen]))
