"""From a column to a fitted density: count it, decide its ties and scale, take its coefficients, apply the rule."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...numerics.checks import Array, is_number
from ...series.bases import Basis, BasisLike, Cosine, Sample, get_basis
from ...series.coefficients import Estimates, covariance_about, means_and_variances
from ...series.cutoffs import PAPER_CUTOFF, terms_for
from ...series.rule_catalogue import RULES, Rule, RuleLike, get_rule
from ..inputs import as_numbers, check_range, clean_rows
from ..rows import Chunk, DataSummary, Rows
from ..scale import Scale
from .atoms import FEW, find_atoms
from .blend import blended_heights, with_mean_of
from .decisions import Decisions, decide
from .distribution import SeriesDensity, TieSummary
from .histogram import histogram
from .noise import clustering_of, noisier_estimates, noisier_points, uncertainty_among_ties, uncertainty_of
from .points import Points
from .tally import Tally, tally_of
from .ties import Ties

MOST_CDF_GAP = 0.05
"""At an observed value the default fit's cdf is within this, plus 1/√n, of the sample's."""

Fitted = TypeVar("Fitted", bound=SeriesDensity)
Atoms = Iterable[float] | float
Total = Callable[[Sample], Array]


@dataclass(frozen=True)
class Method:
    """How points on [0, 1] become a density. With `own_cutoff`, `terms` is only a ceiling."""

    basis: Basis
    rule: Rule
    terms: int
    own_cutoff: bool
    blended: bool

    @classmethod
    def of(cls, basis: BasisLike, rule: RuleLike | None, cutoff: int | str | None, size: int) -> "Method":
        chosen, basis = get_rule("adaptive" if rule is None else rule), get_basis(basis)
        own_cutoff = chosen is RULES["adaptive"] and cutoff is None
        if own_cutoff:
            cutoff = 2048 if basis.most_terms > 2048 else 512  # polynomials cost J², not J log J
        terms = terms_for(PAPER_CUTOFF if cutoff is None else cutoff, size, basis)
        chosen.check_terms(terms)
        return cls(basis, chosen, terms, own_cutoff, rule is None and own_cutoff and type(basis) is Cosine)


def fit_densities(
    kind: type[Fitted],
    rows: Rows,
    bounds: tuple[float, float],
    method: Method,
    atoms: Atoms | None = None,
    rounding: float | None = None,
    groups: Sequence[Rows] = (),
) -> list[Fitted]:
    """The fit of the rows, or one for each of their `groups`, with the scale and the atoms chosen on all the rows."""
    if rounding is not None and not (is_number(rounding) and rounding >= 0):
        raise ValueError(f"rounding must be the step that x was rounded to, or 0 for none, not {rounding!r}.")
    tally = tally_of(rows, method.terms)
    check_range(rows.numbers["x"], float(tally.values[0]), float(tally.values[-1]), bounds)
    parts = [(group, tally_of(group, method.terms)) for group in groups] or [(rows, tally)]
    overruled = atoms is not None or rounding is not None
    if method.rule is not RULES["adaptive"] and all(map(math.isfinite, bounds)) and not overruled:
        return [_fit_as_the_paper(kind, part, own, Scale(*bounds), method) for part, own in parts]
    chosen = find_atoms(tally, not rounding) if atoms is None else _given_atoms(atoms, tally, rows.numbers["x"].dtype)
    while True:
        decisions, ties = decide(tally, tally.values[chosen], rounding, bounds, method.terms)
        fits, missed = [], np.zeros(len(chosen), bool)
        for part, own in parts:
            continuous = decisions.continuous_part(own) if groups else ties
            fit = partial(fit_on, kind, tally=own, decisions=decisions, ties=continuous, method=method, bounds=bounds)
            fits.append(fit(part))
            if method.blended and not overruled and (own.copies > 1).any():
                # Few clusters make a fit very smooth, and that is no sign of an atom.
                unclustered = fit(replace(part, labels={})) if part.labels else fits[-1]
                astray = _missed(unclustered, own, np.isin(own.values, decisions.atoms))
                missed[np.isin(tally.values, own.values[astray])] = True
        if not missed.any():
            return fits
        chosen |= missed


def fit_on(
    kind: type[Fitted],
    rows: Rows,
    tally: Tally,
    decisions: Decisions,
    ties: Ties | None,
    method: Method,
    bounds: tuple[float, float],
) -> Fitted:
    """The fit of a tally, and of its continuous part `ties`, under decisions that are already made."""
    total, is_atom = tally.mass.sum(), np.isin(tally.values, decisions.atoms)
    values = _as_written(tally.values[is_atom], rows.numbers["x"].dtype)
    atoms = dict(zip(values.tolist(), (tally.mass[is_atom] / total).tolist(), strict=True))
    data = _data_summary(rows, tally, ties.tally if ties else None, decisions.scale)
    clustering = clustering_of(rows, decisions.scale, tally[is_atom])
    if ties is None:
        uncertainty = uncertainty_of(None, tally[is_atom], decisions.scale, bounds, clustering)
        return kind(
            np.ones(1), method.basis, decisions.scale, method.rule.name, None, atoms, data, uncertainty=uncertainty
        )
    # Clusters say which rows depend on one another, so with them no copies are guessed.
    found, ties = ties, replace(ties, copies=1.0) if clustering else ties
    size, terms = int(ties.tally.rows.sum()), method.terms
    if method.own_cutoff:  # about 4√n terms to choose among, or more for crowded data
        terms = min(terms, 1 << math.ceil(math.log2(max(128, 4 * math.sqrt(size), decisions.terms_needed))))
    points = ties.points(decisions.scale, terms)
    estimates = noisier_estimates(_estimates_of(points, ties.tally, method.basis, terms), clustering)
    if method.rule is RULES["adaptive"]:
        estimates = replace(estimates, overdispersion=ties.roughness)
    uncertainty = uncertainty_among_ties(found, points, estimates, tally[is_atom], decisions.scale, bounds, clustering)
    coefficients, threshold = method.rule(estimates)
    heights = None
    if method.blended:
        points = replace(points, squares=points.squares * ties.roughness)
        points = noisier_points(points, estimates, clustering)
        blend = blended_heights(points, estimates, coefficients, fast_waves=ties.plain and clustering is None)
        heights = with_mean_of(ties.tally, blend, decisions.scale)
    return kind(
        np.trim_zeros(coefficients, "b") if method.own_cutoff else coefficients,
        method.basis,
        decisions.scale,
        method.rule.name,
        None if math.isnan(threshold) else float(threshold),
        atoms,
        data,
        _tie_summary(ties),
        heights,
        uncertainty,
    )


def sample_estimates(x: ArrayLike, cutoff: int | str = PAPER_CUTOFF, basis: BasisLike = "cosine") -> Estimates:
    """The sample coefficients (20) and their variances, for points in [0, 1]: what a rule is given.

    >>> sample_estimates([0.0, 0.5], cutoff=2).theta.round(4)
    array([1.    , 0.7071])
    """
    basis, rows = get_basis(basis), clean_rows({"x": x}, "raise")
    values = rows.numbers["x"]
    check_range(values, float(values.min()), float(values.max()), (0, 1))
    return _exact_estimates(rows, Scale(0, 1), basis, terms_for(cutoff, len(values), basis))


def _fit_as_the_paper(kind: type[Fitted], rows: Rows, tally: Tally, scale: Scale, method: Method) -> Fitted:
    """The rule on the rows as they are, with no atom, heap or stretch."""
    no_atoms = tally[np.empty(0, int)]
    clustering = clustering_of(rows, scale, no_atoms)
    estimates = noisier_estimates(_exact_estimates(rows, scale, method.basis, method.terms), clustering)
    coefficients, threshold = method.rule(estimates)
    threshold = None if math.isnan(threshold) else float(threshold)
    data = _data_summary(rows, tally, tally, scale)
    points = Points(scale.to_unit(tally.values), tally.mass, tally.squares)
    uncertainty = uncertainty_of(points, no_atoms, scale, (scale.lower, scale.upper), clustering)
    return kind(coefficients, method.basis, scale, method.rule.name, threshold, {}, data, uncertainty=uncertainty)


def _exact_estimates(rows: Rows, scale: Scale, basis: Basis, terms: int) -> Estimates:
    def over_rows(total: Total, power: int) -> Array:
        def over(chunks: Iterator[Chunk]) -> Array:
            return total((scale.to_unit(c["x"]), c["weights"] ** power if rows.weighted else None) for c in chunks)

        return rows.add_up(over)

    return _estimates(over_rows, rows.size, rows.weighted, basis, terms)


def _estimates_of(points: Points, tally: Tally, basis: Basis, terms: int) -> Estimates:
    def over_points(total: Total, power: int) -> Array:
        return total([(points.u, points.mass if power == 1 else points.squares)])

    size = int(tally.rows.sum())
    return _estimates(over_points, size, not np.array_equal(points.mass, points.squares), basis, terms)


def _estimates(add_up: Callable[[Total, int], Array], size: int, weighted: bool, basis: Basis, terms: int) -> Estimates:
    """`add_up(total, power)` takes a total over the sample, with the weights raised to that power."""

    def sums(sample: Sample) -> Array:
        return basis.sums(sample, terms)[0]

    first = add_up(sums, 1)
    second = add_up(sums, 2) if weighted else first
    theta, variance = means_and_variances(first, second)
    return Estimates(
        theta,
        variance,
        size,
        basis,
        lambda: covariance_about(theta, add_up(lambda sample: basis.gram(sample, terms), 2)),
        weighting_effect=size * float(second[0, 0] / first[0, 0] ** 2) if weighted else 1,
    )


def _missed(fit: SeriesDensity, tally: Tally, atoms: Array) -> Array:
    """If smoothing has moved the cdf too far, marks the heaviest repeated value near the worst miss."""
    missed, open_to_it = np.zeros(len(atoms), bool), (tally.copies > 1) & ~atoms
    if open_to_it.any():
        cdf = np.cumsum(tally.mass) / tally.mass.sum()
        probes = np.minimum(np.searchsorted(cdf, np.linspace(0, 1, 1001)), len(cdf) - 1)
        probes = np.union1d(probes, np.maximum(probes - 1, 0))
        gaps = np.abs(fit.cdf(tally.values[probes]) - cdf[probes])
        near = open_to_it & (np.abs(cdf - cdf[probes[gaps.argmax()]]) <= 2 * gaps.max())
        if near.any() and gaps.max() + 0.001 > MOST_CDF_GAP + tally.noise:
            # If a few more atoms have not been enough, the column is too coarse to smooth at all.
            too_coarse = ~atoms if np.count_nonzero(tally.copies == 1) < len(atoms) / 2 else open_to_it
            missed[np.argmax(tally.mass * near) if atoms.sum() < 2 * FEW else too_coarse] = True
    return missed


def _given_atoms(atoms: Atoms, tally: Tally, precision: np.dtype) -> Array:
    given = np.atleast_1d(list(atoms) if isinstance(atoms, Iterable) else atoms)
    if given.dtype == bool:
        raise ValueError(f"atoms must be values of x, such as [0], or [] for none, not {atoms!r}.")
    given = as_numbers("atoms", given) if given.size else given
    stored = given.astype(precision) if precision.kind == "f" else given
    if len(absent := given[~np.isin(stored, tally.values)]):
        raise ValueError(f"atoms must be values of x, but no row has x = {absent[0]:.15g}.")
    return np.isin(tally.values, stored)


def _as_written(atoms: Array, precision: np.dtype) -> Array:
    """Single precision stores 99.9 as 99.9000015. The atom goes at the lower, so that the cdf at either includes it."""
    return np.minimum(atoms, atoms.astype(precision).astype(str).astype(float)) if precision.kind == "f" else atoms


def _tie_summary(ties: Ties) -> TieSummary:
    width = None
    if ties.heaps:
        widths, rows = np.hstack([[heaps.right - heaps.left, heaps.totals[:, 0]] for heaps in ties.heaps])
        width = float(np.quantile(widths, 0.5, weights=rows, method="inverted_cdf"))
    return TieSummary(
        int(np.count_nonzero(ties.staying < 1)), ties.spread_share, ties.mean_copies, width, ties.roughness
    )


def _data_summary(rows: Rows, tally: Tally, continuous: Tally | None, scale: Scale) -> DataSummary:
    total = tally.mass.sum()
    edges, masses = (np.empty(0), np.empty(0)) if continuous is None else histogram(continuous, scale)
    effective_rows = tally.noise**-2 if rows.weighted else None
    return DataSummary(rows.size, rows.dropped, effective_rows, edges, masses / total / np.diff(edges))
