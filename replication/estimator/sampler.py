"""Inverse-transform sampling from a piecewise density, at a few nanoseconds a draw."""

import numpy as np
from numpy.typing import ArrayLike

from .checks import Array
from .piecewise import Piecewise, quantile_of
from .polynomial import compiled

CELLS = 4096
TOLERANCE = 1e-10


class Sampler:
    """The quantile function as a table of cubics, with |F(x) − u| below 1e-9.

    Where the density jumps or nears zero, no cubic is good enough. Those cells of the table hold NaN, and
    the few draws that land in them are solved for exactly.
    """

    def __init__(self, density: Piecewise) -> None:
        self.density = density
        starts = np.arange(CELLS)[:, None]
        nodes, probes = np.array([0, 0.25, 0.75, 1]), np.array([0.1, 0.4, 0.5, 0.6, 0.9])
        quantiles = density.quantile((starts + nodes) / CELLS)
        self.cubics = np.linalg.solve(np.vander(nodes, increasing=True), quantiles.T).T.copy()
        guesses = np.polynomial.polynomial.polyval(probes, self.cubics.T)
        error = np.abs(density.integral(np.clip(guesses, 0, 1)) - (starts + probes) / CELLS).max(axis=1)
        self.cubics[error > TOLERANCE] = np.nan
        self.cubics[[0, -1]] = np.nan  # so that no draw strays outside [0, 1]

    def __call__(self, u: ArrayLike) -> Array:
        """The x with F(x) = u, for each u in [0, 1]."""
        u = np.array(u, dtype=float, order="C")
        if not ((u >= 0) & (u <= 1)).all():
            raise ValueError("u must lie in [0, 1]: it is a probability.")
        self.overwrite(u.reshape(-1))
        return u

    def overwrite(self, u: Array) -> None:
        """Turn a vector of uniform draws into draws from the density, in place."""
        _transform(self.cubics, *self.density.quantile_tables, u)


@compiled()
def _transform(cubics: Array, edges: Array, integrals: Array, totals: Array, u: Array) -> None:
    for i in range(len(u)):
        scaled = u[i] * CELLS
        cell = np.uint64(min(int(scaled), CELLS - 1))
        t = scaled - np.int64(cell)
        x = cubics[cell, 0] + t * (cubics[cell, 1] + t * (cubics[cell, 2] + t * cubics[cell, 3]))
        u[i] = quantile_of(edges, integrals, totals, u[i]) if np.isnan(x) else x
