"""The bins that a fit is drawn over. They count the rows where they are, so that they can contradict the fit."""

import math

import numpy as np

from ...numerics.checks import Array
from ..scale import Scale
from .tally import Tally

MOST_BINS = 100


def histogram(tally: Tally, scale: Scale) -> tuple[Array, Array]:
    """Edges, and the mass between them. Bins are equal on the series' scale, but for one in each far tail."""
    so_far = np.append(0, np.cumsum(tally.mass))
    shares = np.array([0.002, 0.25, 0.75, 0.998])
    low, first, third, high = scale.to_unit(tally.values[np.searchsorted(so_far[1:], shares * so_far[-1])])
    start, stop = max(low, first - 6 * (third - first)) - 0.02, min(high, third + 6 * (third - first)) + 0.02
    bins = min(2 * math.isqrt(int(tally.rows.sum())), MOST_BINS)
    u, width = np.linspace(max(start, 0), min(stop, 1), bins + 1, retstep=True)
    edges = _between_values(scale.from_unit(u[(width / 2 < u) & (u < 1 - width / 2)]), tally)
    edges = np.union1d(edges[(scale.lower < edges) & (edges < scale.upper)], [scale.lower, scale.upper])
    return edges, np.diff(so_far[np.append(np.searchsorted(tally.values, edges[:-1]), len(tally.values))])


def _between_values(edges: Array, tally: Tally) -> Array:
    """Moves edges to halfway between the values of a lattice. Else some bins would hold one step more than others."""
    if len(tally.values) < 3 or tally.rows @ (tally.copies > 1) < tally.rows.sum() / 2:
        return edges
    gaps = np.diff(tally.values)
    gap = np.clip(np.searchsorted(tally.values, edges) - 1, 0, len(gaps) - 1)
    beside = np.pad(gaps, 1, mode="reflect")
    is_step = gaps[gap] < 1.5 * np.maximum(beside[gap], beside[gap + 2])
    return np.where(is_step, tally.values[gap] + gaps[gap] / 2, edges)
