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
from .ties import Ties

MOST_CLUSTERED_ATOMS = 1000
"""Only the heaviest atoms get a design effect of their own, since memory grows with the square of their number."""
FINEST_AMONG_TIES = 0.25
"""Spreading irregular heaps leaves small spikes, which are not the density's. So the band's windows stop at this
share of the detail that the plain coefficients amount to."""


def clustering_of(rows: Rows, scale: Scale, atoms: Tally) -> Clustering | None:
    """None for independent rows."""
    if "clusters" not in rows.labels:
        return None
    heaviest = np.argsort(-atoms.mass, kind="stable")[:MOST_CLUSTERED_ATOMS]
    return Clustering.of(rows, Slots(scale, np.sort(atoms.values[heaviest])))


def noisier_estimates(estimates: Estimates, clustering: Clustering | None, least: float = 1.0) -> Estimates:
    """With each coefficient's variance raised by its design effect, which is taken to be at `least` so large."""
    if clustering is None:
        return estimates
    effects = clustering.effect_on_term(np.arange(estimates.cutoff)).clip(least)
    return replace(
        estimates,
        variance=estimates.variance * effects,
        covariance=lambda: estimates.covariance() * np.sqrt(np.outer(effects, effects)),
    )


def noisier_points(points: Points, estimates: Estimates, clustering: Clustering | None, least: float) -> Points:
    """The log spline takes one design effect: that of the finest detail which the plain coefficients amount to."""
    if clustering is None:
        return points
    return replace(points, squares=points.squares * clustering.effect_on_term(plain_terms(estimates)).clip(least))


def plain_terms(estimates: Estimates) -> int:
    return int(np.count_nonzero(np.abs(estimates.theta) > 3 * estimates.standard_error))


def uncertainty_of(
    points: Points | None, atoms: Tally, scale: Scale, bounds: tuple[float, float], clustering: Clustering | None
) -> Uncertainty:
    """For a column without ties in its continuous part, or without that part."""
    return _independent(points, atoms, scale, bounds).clustered(clustering)


def uncertainty_among_ties(
    ties: Ties,
    points: Points,
    estimates: Estimates,
    atoms: Tally,
    scale: Scale,
    bounds: tuple[float, float],
    clustering: Clustering | None,
) -> Uncertainty:
    uncertainty = _independent(points, atoms, scale, bounds)
    if ties.spread_share > ties.tally.noise:
        in_bins = np.bincount(Slots(scale, np.empty(0)).of(ties.tally.values), ties.tally.mass, BINS)
        recorded = np.append(in_bins, atoms.mass)
        uncertainty = replace(uncertainty, recorded=recorded / recorded.sum())
    if not ties.plain:
        uncertainty = replace(uncertainty, finest=FINEST_AMONG_TIES / max(plain_terms(estimates), 4))
    return uncertainty.clustered(clustering)


def _independent(points: Points | None, atoms: Tally, scale: Scale, bounds: tuple[float, float]) -> Uncertainty:
    mass, squares = np.zeros((2, BINS)) if points is None else points.binned(BINS)
    histogram = Histogram.from_sums(np.append(mass, atoms.mass), np.append(squares, atoms.squares))
    ends = atoms.values.min(initial=scale.lower), atoms.values.max(initial=scale.upper)
    # Data that stop at zero are bounded by it, as the fit takes them to be.
    lower, upper = (0.0 if end == 0 else bound for end, bound in zip(ends, bounds, strict=True))
    return Uncertainty(Slots(scale, atoms.values), histogram, (lower, upper))
