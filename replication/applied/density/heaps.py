"""Finding rounding and heaping: repeated values that stand for the stretch of the line around them (ours).

Every repeated value starts with the cell that reaches halfway to the next one. Heaps can heap in turn, whole
dollars on fifties and fifties on hundreds, so the greater heaps then take over the cells of the lesser.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import xlogy

from ...numerics.checks import Array
from .atoms import is_towering

FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1])
"""It measures zigzags, and is blind to slope and curvature."""


def find_heaps(values: Array) -> tuple[Array, Array]:
    """The left and right ends of the cells that the heaps of a sorted sample stand for."""
    distinct, counts = np.unique(values, return_counts=True)
    centres, counts = distinct[counts > 1], counts[counts > 1]
    if len(centres) < 2:
        return np.empty(0), np.empty(0)
    while len(centres) >= 7:
        lesser = _within_runs(_plain_peaks(counts - 1), centres, counts, values)
        if not lesser.any():
            lesser = _dwarfed(centres, counts, values)
        if not lesser.any():
            lesser = _within_runs(_alternating_peaks(counts), centres, counts, values)
        if not 0 < np.count_nonzero(lesser) < len(centres) - 1:
            break
        centres, counts = centres[~lesser], counts[~lesser]
    left, right = _cells(centres, counts, values)
    in_cell = np.searchsorted(values, right) - np.searchsorted(values, left)
    # Only heaps that a series could see are worth smoothing: chance ties and very fine rounding are not.
    noticeable = counts - 1 >= in_cell * min(2 / math.sqrt(len(values)), 0.5)
    quarter = max(len(values) // 4, 1)
    wide = right - left > (values[quarter:] - values[:-quarter]).min() / 500
    return left[noticeable & wide], right[noticeable & wide]


def overdispersion(rows: Array, widths: Array) -> float:
    """How much more the cells' densities zigzag than independent rows would make them: 1 or more.

    Irregular heaps, and rows that repeat one person, leave such zigzags. They are noise, and not shape.
    """
    if len(rows) < 9:
        return 1.0
    widths = widths / np.median(widths)
    observed = np.convolve(rows / widths, FOURTH_DIFFERENCE, "valid") ** 2 * widths[2:-2]
    expected = np.convolve(rows / widths / widths, FOURTH_DIFFERENCE**2, "valid") * widths[2:-2]
    return max(float(observed.sum() / expected.sum()), 1.0)


def _cells(centres: Array, counts: np.ndarray, values: Array) -> tuple[Array, Array]:
    """Halfway to the next heap on each side, except that a heap beside a void does not spread across it."""
    gaps = np.diff(centres)
    before, after = np.append(gaps[0], gaps), np.append(gaps, gaps[-1])
    middles = np.concatenate([[centres[0] - gaps[0] / 2], centres[:-1] + gaps / 2, [centres[-1] + gaps[-1] / 2]])
    between = np.searchsorted(values, centres[1:]) - np.searchsorted(values, centres[:-1], side="right")
    usual = np.sort(sliding_window_view(np.pad(gaps, 3, mode="symmetric"), 7), axis=1)[:, -3]
    void = (10 * between < np.maximum(counts[1:], counts[:-1])) & (gaps > 2.5 * usual)
    left = np.where(np.append(False, void), centres - np.minimum(before, after) / 2, middles[:-1])
    return left, np.where(np.append(void, False), centres + np.minimum(before, after) / 2, middles[1:])


def _within_runs(is_peak: np.ndarray, centres: Array, counts: np.ndarray, values: Array) -> np.ndarray:
    """Marks the values that lie within a regular run of peaks."""
    peaks = np.flatnonzero(is_peak)
    if len(peaks) < 3:
        return np.zeros(len(centres), dtype=bool)
    gaps = np.diff(centres[peaks])
    usual = np.median(sliding_window_view(np.pad(gaps, 2, mode="reflect"), 5), axis=1)
    rows, pair = np.diff(np.searchsorted(values, centres[peaks])), counts[peaks[1:]] + counts[peaks[:-1]]
    # Smoothing must not blur much more of the data than the heaps themselves hold.
    bridged = (gaps < 3.2 * usual) & (rows <= np.maximum(1.5 * pair, np.minimum(25 * pair, len(values) / 6)))
    if np.count_nonzero(bridged) < 2:
        return np.zeros(len(centres), dtype=bool)
    before, after = np.append(0, gaps * bridged), np.append(gaps * bridged, 0)
    # The first and last peaks of a run reach as far outwards as inwards.
    return _near(centres, counts, peaks, np.where(before > 0, before, after), np.where(after > 0, after, before))


def _dwarfed(centres: Array, counts: np.ndarray, values: Array) -> np.ndarray:
    """Marks the values that lie nearer to a peak than any heap of half its size does."""
    peaks = np.flatnonzero(is_towering(counts))
    peaks = peaks[np.argsort(-counts[peaks], kind="stable")[:500]]
    rows = np.maximum(counts[peaks], np.minimum(25 * counts[peaks], len(values) // 8))
    first = np.searchsorted(values, centres[peaks])
    below, above = np.maximum(first - rows, 0), np.minimum(first + counts[peaks] + rows, len(values) - 1)
    reach = np.maximum(centres[peaks] - values[below], values[above] - centres[peaks])
    for i, peak in enumerate(peaks):
        distances = np.abs(centres[2 * counts > counts[peak]] - centres[peak])
        reach[i] = distances[distances > 0].min(initial=reach[i])
    return _near(centres, counts, peaks, reach, reach)


def _near(centres: Array, counts: np.ndarray, peaks: np.ndarray, below: Array, above: Array) -> np.ndarray:
    """Marks the smaller values within most of the given distances below and above each peak."""
    starts = np.searchsorted(centres, centres[peaks] - 0.8 * below)
    stops = np.searchsorted(centres, centres[peaks] + 0.8 * above, side="right")
    marked = np.zeros(len(centres), dtype=bool)
    for peak, start, stop in zip(peaks, starts, stops, strict=True):
        marked[start:stop] |= counts[start:stop] < counts[peak]
    return marked


def _plain_peaks(counts: np.ndarray) -> np.ndarray:
    """Counts that stand far above their eight neighbours, by a likelihood-ratio test."""
    total = sliding_window_view(np.pad(counts, 4, mode="reflect"), 9).sum(axis=1)
    others = total - counts
    deviance = 2 * (xlogy(counts, 9 * counts / total) + xlogy(others, 9 / 8 * others / total))
    return (deviance > 14) & (8 * counts > others) & _without_shoulders(counts)


def _alternating_peaks(counts: np.ndarray) -> np.ndarray:
    """The high counts of a stretch that zigzags more than chance allows, even if no one peak is significant."""
    variance = np.convolve(counts, FOURTH_DIFFERENCE**2, "valid")
    z = np.pad(np.convolve(counts, FOURTH_DIFFERENCE, "valid") / np.sqrt(variance), 2)
    zigzag = np.convolve(np.minimum(z**2, 9), np.ones(7), "same") > 30
    return (z > 0.5) & zigzag & _without_shoulders(counts)


def _without_shoulders(counts: np.ndarray) -> np.ndarray:
    """A real mode lifts its neighbours too, and a heap does not."""
    far_left, left, _, right, far_right = sliding_window_view(np.pad(counts, 2, mode="reflect"), 5).T
    return np.asarray(2 * counts - left - right > 2 * np.maximum(left + right - far_left - far_right, 0))
