"""The estimate that a density's band is built around: a local cubic, in a window too narrow to bias it much.

The fit itself will not do. It trades bias against variance, so its bias is as large as its noise and unknown.
A cubic through the histogram is linear in the data, so its variance is known, even at the ends of the support.
Its window is chosen as in Lepski's method: wherever a window and one twice as wide disagree by more than chance,
the wider one is plainly biased, and the band takes the narrower. That divides a smooth bias by up to 2⁴.

The constants were tuned at n = 1,000 to 40,000, on the test bed, on `random_mixture` with seeds 1 to 20, and on
normal, exponential, beta and gamma densities, some of them truncated.
"""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ...numerics.checks import Array
from .histogram import BINS, CENTRES, EDGES, Histogram, ratio

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEGREE = 3
"""A parabola is the same in the middle, but its bias at the ends falls only as h³."""
RUNGS = 0.5 * 2 ** (-np.arange(15) / 2)
"""The half-widths that are tried, from half the scale down to four bins."""
WIDEST = 1.7
"""The half-width where no bias shows, in standard deviations of the data. Windows that hold all the data agree
with one another even when they are biased, so this must stay well short of them."""
MARGIN = 0.85
"""The window used, as a share of the narrower of two that disagree."""
WIDENING = 0.15
"""How fast the window may widen again with distance from a disagreement."""
LOCAL_BAR = 3.6
"""A gap between two windows is plain if it has this many standard errors, or more on fine rungs, which have more
places to look. With the next, it narrows the band of a flat density in about one sample in twenty."""
OVERALL_BAR = 3.3
"""The same for all the gaps on a rung together, as a normal score. It catches ripples that are plain nowhere."""
STEPS_PER_WINDOW = 8
"""The band is computed at this many points in each half-width, and is a straight line between them."""


def local_cubics(points: Array, windows: Array) -> "csr_array":
    """Loadings whose means estimate the density at `points`: least squares on the bins, with biweight weights."""
    from scipy.sparse import csr_array  # slow to import, and a fit without its band does not need it

    first, last = (np.searchsorted(CENTRES, points + side * windows) for side in (-1, 1))
    starts = np.append(0, np.cumsum(last - first))
    row = np.repeat(np.arange(len(points)), last - first)
    bins = np.arange(len(row)) + (first - starts[:-1])[row]
    offset = (CENTRES[bins] - points[row]) / windows[row]
    terms = [(1 - offset**2) ** 2]
    for _ in range(2 * DEGREE):
        terms.append(terms[-1] * offset)
    moments = np.column_stack([np.add.reduceat(term, starts[:-1]) for term in terms])
    powers = np.arange(DEGREE + 1)
    intercept = np.linalg.solve(moments[:, powers[:, None] + powers], 1.0 * (powers == 0))
    values = BINS * sum(intercept[row, power] * terms[power] for power in powers)
    return csr_array((values, bins, starts), shape=(len(points), BINS))


def points_along(windows: Array) -> tuple[Array, Array]:
    """Points from 0 to 1, close together where the window is narrow, and the window at each."""
    steps = np.append(0, np.cumsum(np.maximum(STEPS_PER_WINDOW / windows, 64) / BINS))
    points = np.interp(np.linspace(0, steps[-1], round(steps[-1]) + 1), steps, EDGES)
    return points, np.interp(points, CENTRES, windows)


def choose_windows(histogram: Histogram, finest: float = 0.0, design_effects: Array | float = 1.0) -> Array:
    """The half-width in each bin. Clusters multiply the variance on each rung by its design effect."""
    ladder, masses = _ladder(), histogram.masses[:BINS]
    spread = float(np.sqrt(np.cov(CENTRES, aweights=masses, ddof=0)))
    variance = histogram.variance(ladder.gaps) * np.broadcast_to(design_effects, RUNGS.shape)[ladder.rung]
    z_squared = ratio(histogram.mean(ladder.gaps) ** 2, variance, 0.0) * (finest <= RUNGS)[ladder.rung]
    places = np.log(np.maximum(spread / RUNGS, 1))  # the log of the number of places to look, on each rung

    plain = z_squared > LOCAL_BAR**2 + 2 * places[ladder.rung]
    rough = _overall_scores(z_squared, ladder.rung) > OVERALL_BAR + 0.3 * places
    windows = np.full(BINS, min([WIDEST * spread, *(MARGIN * RUNGS[rough])]))
    for rung in np.unique(ladder.rung[plain]):
        distance = _distance_to(ladder.points[plain & (ladder.rung == rung)])
        windows = np.minimum(windows, MARGIN * RUNGS[rung] + WIDENING * (distance - RUNGS[rung]).clip(0))
    # Far from every row a narrow window would only make the upper limit high.
    return np.asarray(np.maximum(windows, _distance_to(CENTRES[masses > 0])).clip(RUNGS[-1]))


@dataclass(frozen=True)
class _Ladder:
    """For points along every rung, the gap between the cubics in that window and in one twice as wide."""

    points: Array
    rung: Array
    gaps: "csr_array"


@cache
def _ladder() -> _Ladder:
    counts = (3 / RUNGS).astype(int) + 1
    points = np.concatenate([np.linspace(0, 1, count) for count in counts])
    rung = np.repeat(np.arange(len(RUNGS)), counts)
    return _Ladder(points, rung, local_cubics(points, RUNGS[rung]) - local_cubics(points, 2 * RUNGS[rung]))


def _overall_scores(z_squared: Array, rung: Array) -> Array:
    """Each rung's mean z² as a normal score (Wilson and Hilferty). Three overlapping gaps count as two."""
    counts = np.bincount(rung, z_squared > 0).clip(1)
    mean = np.bincount(rung, np.minimum(z_squared, 9)) / counts  # one plain gap is the local test's business
    variance = 2 / 9 / (counts / 1.5)
    return np.asarray((np.cbrt(mean) - 1 + variance) / np.sqrt(variance))


def _distance_to(points: Array) -> Array:
    """From each bin to the nearest of these sorted points."""
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, CENTRES)
    return np.asarray(np.abs(CENTRES - points[nearest]))
