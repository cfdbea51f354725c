"""From a column to a fitted density: lay it out, take its coefficients, apply the rule."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...numerics.checks import Array
from ...series.bases import Basis, Sample, get_basis
from ...series.coefficients import Estimates, covariance_about, means_and_variances, terms_for
from ...series.rules import RULES, get_rule
from ..inputs import check_range, clean_rows, support_bounds
from ..rows import Column, Pilot
from ..scale import Scale
from .distribution import SeriesDensity, Source
from .preparation import Layout, lay_out

PAPER_CUTOFF = 200


def fit_density(
    x: Any, support: Any, weights: Any, basis: Any, rule: Any, cutoff: Any, nan_policy: str
) -> SeriesDensity:
    """See `replication.estimate_density`."""
    basis, rule, bounds = get_basis(basis), get_rule(rule), support_bounds(support)
    rows = clean_rows({"x": x}, weights, nan_policy)
    column = Column(rows.columns[0], rows.weights)
    size, adaptive = len(column.values), rule is RULES["adaptive"]
    own_cutoff = adaptive and cutoff is None
    if own_cutoff:
        cutoff = 2048 if basis.most_terms > 2048 else 512  # the ceiling; polynomials cost J², not J log J
    terms = terms_for(PAPER_CUTOFF if cutoff is None else cutoff, size, basis)
    rule.check_terms(terms)
    pilot = column.pilot()
    assert pilot is not None
    check_range(column.values, pilot.least, pilot.most, bounds)

    if adaptive or not all(map(math.isfinite, bounds)):
        layout = lay_out(column, pilot, bounds, terms)
    else:
        layout = Layout(column, pilot, Scale(*bounds))  # the paper's estimator and nothing else
    coefficients, threshold, effective_rows = np.ones(1), math.nan, None
    if layout.pilot is not None:
        estimates = _estimates(layout, basis, min(terms, _room(layout, layout.pilot)) if own_cutoff else terms)
        effective_rows = None if weights is None else estimates.n
        if adaptive:
            estimates = replace(estimates, n=estimates.n / layout.overdispersion)
        coefficients, threshold = rule(estimates)
    return SeriesDensity(
        np.trim_zeros(coefficients, "b") if own_cutoff else coefficients,
        basis,
        layout.scale,
        rule.name,
        None if math.isnan(threshold) else float(threshold),
        layout.atoms,
        Source(size, rows.dropped, effective_rows, *_histogram(layout), len(layout.heaps.left) if layout.heaps else 0),
    )


def sample_estimates(x: Any, cutoff: int | str = PAPER_CUTOFF, basis: Any = "cosine") -> Estimates:
    """The sample coefficients (20) and their variances, for points in [0, 1]: what a rule is given.

    >>> sample_estimates([0.0, 0.5], cutoff=2).theta.round(4)
    array([1.    , 0.7071])
    """
    basis, (values,) = get_basis(basis), clean_rows({"x": x}, None, "raise").columns
    check_range(values, float(values.min()), float(values.max()), (0, 1))
    return _estimates(Layout(Column(values), None, Scale(0, 1)), basis, terms_for(cutoff, len(values), basis))


def _room(layout: Layout, pilot: Pilot) -> int:
    """The terms among which the adaptive rule chooses: about 4√n, or more for crowded data."""
    room = 1 << math.ceil(math.log2(max(128, 4 * math.sqrt(pilot.size), layout.terms_needed)))
    if layout.heaps is None or len(layout.heaps.rest(pilot.values, None)[0]) > 0.01 * len(pilot.values):
        return room
    # Rounded data say nothing at the frequency of their own grid, so the series stops short of it.
    widths = layout.scale.to_unit(layout.heaps.right) - layout.scale.to_unit(layout.heaps.left)
    return min(room, max(8, int(1.5 / max(np.quantile(widths, 0.1), 1e-6))))


def _estimates(layout: Layout, basis: Basis, terms: int) -> Estimates:
    column, heaped = layout.column, None
    if layout.heaps is not None:
        heaped = layout.heaps.spread_smoothly(column, layout.scale, terms)
        column = column.without(layout.heaps)

    def add_up(total: Callable[[Sample], Array], power: int) -> Array:
        """A sum over all rows, with the weights raised to `power`."""

        def over(rows: range) -> Array:
            chunks = column.chunks(rows)
            return total((layout.scale.to_unit(x), None if w is None else w**power) for x, w in chunks)

        parts = column.on_threads(over)
        return np.sum(parts if heaped is None else [*parts, total([(heaped[0], heaped[power])])], axis=0)

    def sums(sample: Sample) -> Array:
        return basis.sums(sample, terms)[0]

    first = add_up(sums, 1)
    second = first if column.weights is None else add_up(sums, 2)
    theta, variance = means_and_variances(first, second)
    n = float(first[0, 0] ** 2 / second[0, 0])
    return Estimates(
        theta,
        variance,
        round(n) if column.weights is None else n,
        basis,
        lambda: covariance_about(theta, add_up(lambda sample: basis.gram(sample, terms), 2)),
    )


def _histogram(layout: Layout) -> tuple[Array, Array]:
    """The pilot's continuous part in bins that are equal on the series' scale."""
    if layout.pilot is None:
        return np.empty(0), np.empty(0)
    values, weights = layout.pilot.values, layout.pilot.weights
    edges = layout.scale.from_unit(np.linspace(0, 1, min(2 * math.isqrt(len(values)), 100) + 1))
    if layout.heaps is not None:  # an edge inside a heap's cell would draw a comb
        stretch = np.searchsorted(layout.heaps.edges, edges[1:-1], side="right") - 1
        edges[1:-1] = np.where(layout.heaps.inside[stretch], layout.heaps.edges[stretch], edges[1:-1])
    edges = np.unique(np.append(edges.clip(layout.scale.lower), layout.scale.upper))
    ranks = np.append(np.searchsorted(values, edges[:-1]), len(values))
    masses = np.diff(ranks if weights is None else np.append(0, np.cumsum(weights))[ranks])
    return edges, masses / masses.sum() / np.diff(edges) * (1 - sum(layout.atoms.values()))
