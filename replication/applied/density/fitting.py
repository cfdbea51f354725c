"""From a column to a fitted density: prepare it, take its coefficients, apply the rule."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ...numerics.checks import Array
from ...series.bases import Basis, Sample, get_basis
from ...series.coefficients import Estimates, covariance_about, means_and_variances
from ...series.cutoffs import PAPER_CUTOFF, terms_for
from ...series.rule_catalogue import RULES, get_rule
from ..inputs import check_range, clean_rows, support_bounds
from ..rows import Chunk, DataSummary, Pilot, Rows
from ..scale import Scale
from .distribution import SeriesDensity
from .preparation import Preparation, prepare

Fitted = TypeVar("Fitted", bound=SeriesDensity)


def fit_density(kind: type[Fitted], rows: Rows, support: Any, basis: Any, rule: Any, cutoff: Any) -> Fitted:
    """See `replication.estimate_density`."""
    basis, rule, bounds = get_basis(basis), get_rule(rule), support_bounds(support)
    size, adaptive = rows.size, rule is RULES["adaptive"]
    own_cutoff = adaptive and cutoff is None
    if own_cutoff:
        cutoff = 2048 if basis.most_terms > 2048 else 512  # the ceiling; polynomials cost J², not J log J
    terms = terms_for(PAPER_CUTOFF if cutoff is None else cutoff, size, basis)
    rule.check_terms(terms)
    pilot = rows.pilot("x")
    assert pilot is not None
    check_range(rows.numbers["x"], pilot.least, pilot.most, bounds)

    if adaptive or not all(map(math.isfinite, bounds)):
        prepared = prepare(rows, pilot, bounds, terms)
    else:
        prepared = Preparation(rows, pilot, Scale(*bounds))  # the paper's estimator and nothing else
    coefficients, threshold, effective_rows = np.ones(1), math.nan, None
    if prepared.pilot is not None:
        estimates = _estimates(
            prepared, basis, min(terms, _terms_on_offer(prepared, prepared.pilot)) if own_cutoff else terms
        )
        effective_rows = estimates.effective_rows if rows.weighted else None
        if adaptive:
            estimates = replace(estimates, overdispersion=prepared.overdispersion)
        coefficients, threshold = rule(estimates)
    return kind(
        np.trim_zeros(coefficients, "b") if own_cutoff else coefficients,
        basis,
        prepared.scale,
        rule.name,
        None if math.isnan(threshold) else float(threshold),
        prepared.atoms,
        DataSummary(
            size, rows.dropped, effective_rows, *_histogram(prepared), len(prepared.heaps.left) if prepared.heaps else 0
        ),
    )


def sample_estimates(x: Any, cutoff: int | str = PAPER_CUTOFF, basis: Any = "cosine") -> Estimates:
    """The sample coefficients (20) and their variances, for points in [0, 1]: what a rule is given.

    >>> sample_estimates([0.0, 0.5], cutoff=2).theta.round(4)
    array([1.    , 0.7071])
    """
    basis, rows = get_basis(basis), clean_rows({"x": x}, "raise")
    values = rows.numbers["x"]
    check_range(values, float(values.min()), float(values.max()), (0, 1))
    return _estimates(Preparation(rows, None, Scale(0, 1)), basis, terms_for(cutoff, len(values), basis))


def _terms_on_offer(prepared: Preparation, pilot: Pilot) -> int:
    """The terms among which the adaptive rule chooses: about 4√n, or more for crowded data."""
    terms = 1 << math.ceil(math.log2(max(128, 4 * math.sqrt(pilot.size), prepared.terms_needed)))
    if prepared.heaps is None or len(prepared.heaps.rest({"x": pilot.values})["x"]) > 0.01 * len(pilot.values):
        return terms
    # Rounded data say nothing at the frequency of their own grid, so the series stops short of it.
    widths = prepared.scale.to_unit(prepared.heaps.right) - prepared.scale.to_unit(prepared.heaps.left)
    return min(terms, max(8, int(1.5 / max(np.quantile(widths, 0.1), 1e-6))))


def _estimates(prepared: Preparation, basis: Basis, terms: int) -> Estimates:
    rows, heaped = prepared.rows, None
    if prepared.heaps is not None:
        heaped = prepared.heaps.spread_smoothly(rows, prepared.scale, terms)
        rows = rows.through(prepared.heaps.rest)

    def over_all_rows(total: Callable[[Sample], Array], power: int) -> Array:
        """With the weights raised to `power`."""

        def over(chunks: Iterator[Chunk]) -> Array:
            return total(
                (prepared.scale.to_unit(c["x"]), c["weights"] ** power if rows.weighted else None) for c in chunks
            )

        return rows.add_up(over) + (0 if heaped is None else total([(heaped[0], heaped[power])]))

    def sums(sample: Sample) -> Array:
        return basis.sums(sample, terms)[0]

    first = over_all_rows(sums, 1)
    second = over_all_rows(sums, 2) if rows.weighted else first
    theta, variance = means_and_variances(first, second)
    size = rows.size if prepared.pilot is None else prepared.pilot.size
    return Estimates(
        theta,
        variance,
        size,
        basis,
        lambda: covariance_about(theta, over_all_rows(lambda sample: basis.gram(sample, terms), 2)),
        weighting_effect=size * float(second[0, 0] / first[0, 0] ** 2) if rows.weighted else 1,
    )


def _histogram(prepared: Preparation) -> tuple[Array, Array]:
    """The pilot's continuous part in bins that are equal on the series' scale."""
    if prepared.pilot is None:
        return np.empty(0), np.empty(0)
    values, weights = prepared.pilot.values, prepared.pilot.weights
    edges = prepared.scale.from_unit(np.linspace(0, 1, min(2 * math.isqrt(len(values)), 100) + 1))
    if prepared.heaps is not None:  # an edge inside a heap's cell would draw a comb
        stretch = np.searchsorted(prepared.heaps.edges, edges[1:-1], side="right") - 1
        edges[1:-1] = np.where(prepared.heaps.inside[stretch], prepared.heaps.edges[stretch], edges[1:-1])
    edges = np.unique(np.append(edges.clip(prepared.scale.lower), prepared.scale.upper))
    ranks = np.append(np.searchsorted(values, edges[:-1]), len(values))
    masses = np.diff(ranks if weights is None else np.append(0, np.cumsum(weights))[ranks])
    return edges, masses / masses.sum() / np.diff(edges) * (1 - sum(prepared.atoms.values()))
