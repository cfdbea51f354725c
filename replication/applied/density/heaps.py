"""What the repeated values that are not atoms stand for (ours).

Evenly spaced repeats are rounding, and each stands for the interval halfway to its neighbours. Where some are
favoured, as hundreds are among fifties, their excess stands for the interval halfway to the next favourites.
Any other repeat is one draw, copied. Rows that are not repeated stay where they are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...numerics.checks import Array
from ...numerics.compilation import compiled
from .tally import Tally

WINDOW = 15
"""Neighbours that vote on whether a value is on a lattice. Random gaps pass one vote in ten, and half almost never."""
PLAIN_PEAK = 3.5
"""Standard errors by which a lone favourite must stand above its neighbours."""
MOST_REACH = 25
"""On each side, an irregular heap passes at most this many rows for each of its own, and a tenth of the column."""


@dataclass(frozen=True)
class Heaps:
    """Disjoint intervals in order, and the rows, Σw and Σw² that each stands for: one row of `totals` each."""

    left: Array
    right: Array
    totals: Array


def find_heaps(tally: Tally) -> tuple[Heaps | None, Heaps | None, Array, float]:
    """The rounded and the favoured heaps, the share of each value that stays, and the copies of a draw that stays."""
    staying, repeated = np.ones(len(tally.values)), np.flatnonzero(tally.copies > 1)
    if len(repeated) < 3:
        return None, None, staying, 1.0
    ties, favoured, rounded = tally[repeated], None, None
    excess = _surplus(tally.rows, repeated, tally.values) / ties.rows
    if np.count_nonzero(excess) >= 3:
        favoured = _favoured_heaps(ties[excess > 0], excess[excess > 0], tally)
        staying[repeated] -= excess
    on_lattice = _evenly_spaced(tally.values)[repeated] | _evenly_spaced(ties.values)
    copies = np.ones(len(staying))
    copies[repeated] = np.where(on_lattice, 1, ties.rows * staying[repeated])
    if len(spread := repeated[on_lattice]) >= 2:
        rounded = heaps_around(tally[spread], staying[spread])
        staying[spread] = 0
    if tally.merged.any() and (exact := _local_mean(tally.merged, WINDOW) == 0).any():
        # A long column's copies can be counted only in its tails, where one stray heap would sway a mean.
        copies[:] = np.quantile(copies[exact], 0.5, weights=tally.rows[exact], method="inverted_cdf")
    return rounded, favoured, staying, float(np.average(copies, weights=tally.rows * staying + 1e-9))


def heaps_around(tally: Tally, shares: Array) -> Heaps:
    return Heaps(*_intervals(tally.values), _totals(tally, shares))


def heaps_at_step(tally: Tally, step: float) -> Heaps:
    """Every row as rounded to a lattice with this step, which passes through the commonest value."""
    origin = tally.values[tally.rows.argmax()]
    places, starts = np.unique(np.round((tally.values - origin) / step), return_index=True)
    totals = np.add.reduceat(_totals(tally), starts)
    return Heaps(origin + (places - 0.5) * step, origin + (places + 0.5) * step, totals)


def _evenly_spaced(values: Array) -> Array:
    """Marks where most gaps are one, two or three times the next. The slack allows for logarithms of round numbers."""
    gaps = np.diff(values)
    ratios = np.maximum(gaps[1:], gaps[:-1]) / np.maximum(np.minimum(gaps[1:], gaps[:-1]), 1e-300)
    even = (ratios < 1.12) | (np.abs(ratios - 2) < 0.06) | (np.abs(ratios - 3) < 0.09)
    return np.pad(_local_mean(even, WINDOW) > 0.5, 1, mode="edge")


def _surplus(counts: Array, at: Array, values: Array | None = None) -> Array:
    """What the counts at these places hold above what their neighbours suggest, or 0 where chance could explain it.

    The neighbours suggest a slope, a smooth mode and the top of a jump. Where the counts zigzag throughout,
    every high one has a surplus, though none may be significant alone.
    """
    around = np.clip(at + np.arange(-4, 5)[:, None], 0, len(counts) - 1)
    logs = np.log(counts[around])
    if values is not None:  # past a long gap, the true neighbours are empty places of a finer lattice
        gaps = np.diff(values[around], axis=0)
        long = gaps[3:5] > 4 * np.where(gaps > 0, gaps, np.inf).min(axis=0)
        logs[2:4], logs[5:7] = np.where(long[:, None], logs.min(axis=0), [logs[2:4], logs[5:7]])
    far_left, left, own, right, far_right = logs[2:7]
    smooth = np.maximum((left + right) / 2, (4 * (left + right) - far_left - far_right) / 6)
    slope = np.clip(0, *np.sort([own - far_left, far_right - own], axis=0)) / 2  # the gentler side's
    expected = np.exp(np.max([smooth, left + slope, right - slope], axis=0))
    z = (np.sqrt(counts[at]) - np.sqrt(expected)) / np.sqrt(3 / 8)
    zigzag = _local_mean(np.abs(z) > 1.8, WINDOW) > 0.45
    return np.where(z > np.where(zigzag, 0.5, PLAIN_PEAK), counts[at] - np.exp(smooth), 0)


def _favoured_heaps(ties: Tally, shares: Array, tally: Tally) -> Heaps:
    """The favourites' excess, gathered at the greatest of them."""
    totals, all_ranks = _totals(ties, shares), np.cumsum(tally.rows) - tally.rows / 2
    ranks, size = np.interp(ties.values, tally.values, all_ranks), float(tally.rows.sum())
    kept = _greatest(totals[:, 0], ranks, size)
    place = np.interp(ties.values, ties.values[kept], np.arange(len(kept)))
    totals = np.column_stack([shared_linearly(place, column.copy(), len(kept)) for column in totals.T])
    gathered = np.diff(kept) > 1  # gaps that the excess came from are filled again, however long
    left, right = _intervals(ties.values[kept], gathered)
    regular = _evenly_spaced(ties.values[kept]) if len(kept) > 2 else False
    reach = np.where(regular, size, np.minimum(MOST_REACH * totals[:, 0], size / 10))
    below, above = (np.interp(ranks[kept] + step, all_ranks, tally.values, -np.inf, np.inf) for step in (-reach, reach))
    left = np.where(np.append(False, gathered), left, np.maximum(left, below))
    return Heaps(left, np.where(np.append(gathered, False), right, np.minimum(right, above)), totals)


def _greatest(counts: Array, ranks: Array, size: float) -> Array:
    """Favourites have favourites in turn. Each takes over the lesser ones beside it, for as long as any stands out."""
    kept = np.arange(len(counts))
    while len(kept) >= 3:
        own, span = counts[kept], ranks[kept[2:]] - ranks[kept[:-2]]
        surplus, taken = _surplus(own, np.arange(len(kept))), np.zeros(len(kept), bool)
        tallest = sliding_window_view(np.pad(own, 3), 3).max(axis=1)
        in_trough = 4 * own[1:-1] < np.minimum(tallest[1:-5], tallest[5:-1])
        for side in (slice(2, None), slice(None, -2)):
            lead = np.where(in_trough, own[side] - own[1:-1], surplus[side])
            taken[1:-1] |= (own[1:-1] < own[side] - lead / 2) & (span < 2 * np.minimum(MOST_REACH * lead, size / 10))
        if not taken.any():
            break
        kept = kept[~taken]
    return kept


def _intervals(centres: Array, filled: Array | bool = False) -> tuple[Array, Array]:
    """Halfway to the next centre on each side, but only half a usual step into a void."""
    gaps = np.diff(centres)
    usual = np.sort(sliding_window_view(np.pad(gaps, 3, mode="reflect"), 7), axis=1)[:, -3]
    halves = np.where((gaps > 2.5 * usual) & ~np.asarray(filled), usual, gaps) / 2
    return centres - np.append(halves[0], halves), centres + np.append(halves, halves[-1])


def _totals(tally: Tally, shares: Array | float = 1.0) -> Array:
    return (np.array([tally.rows, tally.mass, tally.squares]) * shares).T


def _local_mean(values: Array, window: int) -> Array:
    """Over the `window` nearest entries, or over all if they are fewer."""
    window, so_far = min(window, len(values)), np.append(0, np.cumsum(values))
    means = (so_far[window:] - so_far[:-window]) / window
    return np.pad(means, (window // 2, (window - 1) // 2), mode="edge")


@compiled
def shared_linearly(places: Array, amounts: Array, size: int) -> Array:
    """Totals at 0 … size − 1, with each amount shared between the two nearest so that its mean stays put."""
    totals = np.zeros(size + 1)
    for i, place in enumerate(places):
        totals[int(place)] += amounts[i] * (int(place) + 1 - place)
        totals[int(place) + 1] += amounts[i] * (place - int(place))
    return totals[:size]
