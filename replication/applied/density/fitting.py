"""From a column to a fitted density: count it, decide its ties and scale, take its coefficients, apply the rule."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ...numerics.checks import is_number
from ...series.rule_catalogue import RULES
from ..inputs import check_range
from ..rows import Rows
from ..scale import Scale
from .atoms import find_atoms, missed_atoms, with_missed
from .blend import blended_heights, with_mean_of, within_reach
from .decisions import Atoms, Decisions, as_written, decide, given_atoms
from .distribution import SeriesDensity
from .estimates import estimates_of, exact_estimates
from .method import Method
from .noise import clustering_of, noisier_estimates, noisier_points, uncertainty_among_ties, uncertainty_of
from .points import Points
from .summaries import data_summary, tie_summary
from .tally import Tally, tally_of
from .ties import Ties

Fitted = TypeVar("Fitted", bound=SeriesDensity)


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
    chosen = find_atoms(tally, not rounding) if atoms is None else given_atoms(atoms, tally, rows.numbers["x"].dtype)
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
                astray = missed_atoms(unclustered.cdf, own, np.isin(own.values, decisions.atoms))
                missed[np.isin(tally.values, own.values[astray])] = True
        if not missed.any():
            return fits
        chosen = with_missed(tally, chosen, missed)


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
    values = as_written(tally.values[is_atom], rows.numbers["x"].dtype)
    atoms = dict(zip(values.tolist(), (tally.mass[is_atom] / total).tolist(), strict=True))
    data = data_summary(rows, tally, ties.tally if ties else None, decisions.scale)
    clustering = clustering_of(rows, decisions.scale, tally[is_atom])
    if ties is None:
        uncertainty = uncertainty_of(None, tally[is_atom], decisions.scale, bounds, clustering)
        return kind(
            np.ones(1), method.basis, decisions.scale, method.rule.name, None, atoms, data, uncertainty=uncertainty
        )
    # Clusters say which rows depend on one another, so the band guesses no copies. The smoothing still does.
    found, ties = ties, replace(ties, copies=1.0) if clustering else ties
    size, terms = int(ties.tally.rows.sum()), method.terms
    if method.own_cutoff:  # about 4√n terms to choose among, or more for crowded data
        terms = min(terms, 1 << math.ceil(math.log2(max(128, 4 * math.sqrt(size), decisions.terms_needed))))
    points = ties.points(decisions.scale, terms)
    estimates = noisier_estimates(estimates_of(points, ties.tally, method.basis, terms), clustering, found.mean_copies)
    if method.rule is RULES["adaptive"]:
        estimates = replace(estimates, overdispersion=ties.roughness)
    uncertainty = uncertainty_among_ties(found, points, estimates, tally[is_atom], decisions.scale, bounds, clustering)
    coefficients, threshold = method.rule(estimates)
    heights = None
    if method.blended:
        points = noisier_points(points.noisier(ties.roughness), estimates, clustering, found.mean_copies)
        blend = blended_heights(points, estimates, coefficients, fast_waves=ties.plain and clustering is None)
        heights = with_mean_of(ties.tally, within_reach(blend, points, decisions.scale), decisions.scale)
    return kind(
        np.trim_zeros(coefficients, "b") if method.own_cutoff else coefficients,
        method.basis,
        decisions.scale,
        method.rule.name,
        None if math.isnan(threshold) else float(threshold),
        atoms,
        data,
        tie_summary(ties),
        heights,
        uncertainty,
    )


def _fit_as_the_paper(kind: type[Fitted], rows: Rows, tally: Tally, scale: Scale, method: Method) -> Fitted:
    """The rule on the rows as they are, with no atom, heap or stretch."""
    no_atoms = tally[np.empty(0, int)]
    clustering = clustering_of(rows, scale, no_atoms)
    estimates = noisier_estimates(exact_estimates(rows, scale, method.basis, method.terms), clustering)
    coefficients, threshold = method.rule(estimates)
    threshold = None if math.isnan(threshold) else float(threshold)
    data = data_summary(rows, tally, tally, scale)
    points = Points(scale.to_unit(tally.values), tally.mass, tally.squares)
    uncertainty = uncertainty_of(points, no_atoms, scale, (scale.lower, scale.upper), clustering)
    return kind(coefficients, method.basis, scale, method.rule.name, threshold, {}, data, uncertainty=uncertainty)
