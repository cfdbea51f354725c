"""What a fit's smoothing needs to know of its clusters, and what the fit keeps for its band (ours)."""

from dataclasses import replace

import numpy as np

from ...series.coefficients import Estimates
from ..inference.clusters import Clustering
from ..inference.histogram import BINS, Histogram, Slots
from ..inference.uncertainty import Uncertainty
from ..rows import Rows
from ..scale import Scale
from .points import Points
from .tally import Tally

MOST_CLUSTERED_ATOMS = 1000
"""Only the heaviest atoms get a design effect of their own, since memory grows with the square of their number."""


def clustering_of(rows: Rows, scale: Scale, atoms: Tally) -> Clustering | None:
    """None for independent rows."""
    if "clusters" not in rows.labels:
        return None
    heaviest = np.argsort(-atoms.mass, kind="stable")[:MOST_CLUSTERED_ATOMS]
    return Clustering.of(rows, Slots(scale, np.sort(atoms.values[heaviest])))


def noisier_estimates(estimates: Estimates, clustering: Clustering | None) -> Estimates:
    """With each coefficient's variance raised by its design effect."""
    if clustering is None:
        return estimates
    effects = clustering.effect_on_term(np.arange(estimates.cutoff))
    return replace(
        estimates,
        variance=estimates.variance * effects,
        covariance=lambda: estimates.covariance() * np.sqrt(np.outer(effects, effects)),
    )


def noisier_points(points: Points, estimates: Estimates, clustering: Clustering | None) -> Points:
    """The log spline takes one design effect: that of the finest detail which the plain coefficients amount to."""
    if clustering is None:
        return points
    return replace(points, squares=points.squares * clustering.effect_on_term(plain_terms(estimates)))


def plain_terms(estimates: Estimates) -> int:
    return int(np.count_nonzero(np.abs(estimates.theta) > 3 * estimates.standard_error))


def finest_among_ties(estimates: Estimates) -> float:
    """Spreading irregular heaps leaves small spikes, which are not the density's. So the band's windows stop a
    few rungs below the detail that the plain coefficients amount to."""
    return 0.25 / max(plain_terms(estimates), 4)


def uncertainty_of(
    points: Points | None,
    atoms: Tally,
    scale: Scale,
    bounds: tuple[float, float],
    clustering: Clustering | None,
    finest: float = 0.0,
) -> Uncertainty:
    mass, squares = np.zeros((2, BINS)) if points is None else points.binned(BINS)
    histogram = Histogram.from_sums(np.append(mass, atoms.mass), np.append(squares, atoms.squares))
    return Uncertainty.of(Slots(scale, atoms.values), histogram, bounds, finest, clustering)
