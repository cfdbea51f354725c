"""Where a column's continuous part begins and ends, and how its scale is stretched in between (ours)."""

import numpy as np

from ...numerics.checks import Array
from ..scale import Scale, choose_scale, known_or, terms_to_follow
from .ties import Ties

MOST_QUANTILES = 8192
"""The scale is chosen from this many."""


def scale_for(
    ties: Ties, atoms: Array, rounding: float | None, bounds: tuple[float, float], terms: int
) -> tuple[Scale, float]:
    """The scale, and how many terms follow its most crowded part."""
    least, most = float(ties.tally.values[0]), float(ties.tally.values[-1])
    below, above = (rounding / 2, rounding / 2) if rounding else _margins(ties)
    walls = np.append(atoms, 0.0)  # data that stop at zero, or at an atom, are taken to be bounded by it
    guess = walls[walls <= least].max(initial=least - below), walls[walls >= most].min(initial=most + above)
    lower, upper = known_or(bounds, guess)
    lower, upper = min(lower, least), max(upper, most)  # single precision can leave a row a hair outside
    quantiles = _quantiles(ties, lower, upper)
    scale = choose_scale(quantiles, lower, upper, terms)
    return scale, terms_to_follow(quantiles, scale)


def _margins(ties: Ties) -> Array:
    """How far below and above the data new draws could fall.

    At a sharp edge that is the mean outer gap, or half a step past a repeated value. Where the outer eight draws
    lie much further apart than the middle half, the tail is thinning, and the margin grows to their length.
    """
    values, rows = ties.tally.values, ties.tally.rows
    gaps = np.array([np.diff(values[:4]), np.diff(values[-4:])])
    at_edge = np.where(rows[[0, -1]] == 1, gaps.mean(axis=1), gaps.min(axis=1) / 2)
    ranks = np.cumsum(rows)
    share = min(8 * ties.mean_copies / ranks[-1], 0.25)
    low, first, third, high = values[np.searchsorted(ranks, ranks[-1] * np.array([share, 0.25, 0.75, 1 - share]))]
    outer, as_in_the_middle = np.array([low - values[0], values[-1] - high]), 2 * share * (third - first)
    return np.maximum(at_edge, np.minimum(outer, 2 * (outer - 1.5 * as_in_the_middle)))


def _quantiles(ties: Ties, lower: float, upper: float) -> Array:
    """Evenly spaced ones, with heaps spread. Rows and weights count half each: detail matters where either is."""
    tally = ties.tally
    per_unit = np.array([0.5 / tally.rows.sum(), 0.5 / tally.mass.sum()])
    stays = (per_unit[0] * tally.rows + per_unit[1] * tally.mass) * ties.staying
    x, cdf = np.concatenate([[lower], tally.values, [upper]]), np.pad(np.cumsum(stays) - stays / 2, 1, mode="edge")
    for ends, so_far in (heaps.cumulative() for heaps in ties.heaps):
        cdf += np.interp(x, ends.clip(lower, upper), so_far[:, :2] @ per_unit)
    count = int(np.clip(round(tally.rows.sum() / ties.copies), 2, MOST_QUANTILES))
    return np.interp((np.arange(count) + 0.5) / count, cdf, x)
