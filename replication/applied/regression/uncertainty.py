"""How sure a regression is.

Shrinkage trades bias for variance, so a band about the estimate itself covers too little. Ours lies about a rougher
fit, whose bias is small beside its standard error. That error is the larger of two. The robust one, a
sandwich, is right for any noise and any clustering, but is too small where a few rows decide the fit, as their
residuals vanish. The modelled one holds there, but trusts the model of the noise. Both include the bias that is left.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...numerics.checks import Array
from ..inference.bands import NoBandError, check_level, critical_value, degrees_of_freedom, path_length
from ..rows import Chunk
from .equations import Equations, TwoWeightings, sum_of_products
from .noise import Noise
from .passes import add_up_reading, summed, weights_of
from .rounds import Problem, Round

BIAS_SHARE = 1 / 8
"""The truth is taken to have this share of the band's prior variance, as the estimate's prior does near 20 terms."""
LEAST_FREEDOM = 5
"""With fewer degrees of freedom, a uniform band is many times as wide as the data."""
FEWEST_LEFT = 0.25
"""The share of the clusters that a fit is taken to leave, at the least."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Two covariances of the rougher fit's `terms`, and its `shift` from the estimate, in multiples of `unit`.

    freedom  the degrees of freedom that the residuals, or the clusters, have left
    """

    terms: Array
    robust: Array
    modelled: Array
    freedom: float
    clusters: float | None
    shift: Array
    unit: float

    def interval(self, beta: Array, design: Array, critical: float) -> Array:
        """The lower and upper limit at each column of the design, for the estimate `beta`."""
        used = design[self.terms]
        variances = np.maximum(*((used * (matrix @ used)).sum(axis=0) for matrix in (self.robust, self.modelled)))
        centre, half = (beta + self.unit * self.shift) @ design, critical * self.unit * np.sqrt(variances.clip(0))
        return np.array([centre - half, centre + half])

    def critical(self, level: float, path: Array | None = None, points: int = 1) -> float:
        """For a band along the columns of the design `path`, or at so many points by Bonferroni's bound."""
        length = 0.0 if path is None else path_length(path[self.terms].T, self.robust)
        freedom = min(degrees_of_freedom(self.clusters), self.freedom)
        if freedom < LEAST_FREEDOM:
            raise NoBandError(
                f"A band or interval needs {LEAST_FREEDOM} rows more than the fit uses up, and there are too few "
                "(rows of unequal weight count as fewer)."
            )
        return critical_value(1 - (1 - check_level(level)) / max(points, 1), length, freedom)


def with_plain_controls(
    weighted: Uncertainty, plain: Uncertainty, equations: TwoWeightings, prior: Array
) -> Uncertainty:
    """The noise of the weighted fit at given controls, plus that of the plain controls, which the rest follow."""
    own, bread = equations.controls, equations.weighted.posterior(prior)[1]
    follow, at_given = np.linalg.solve(bread[own, own], bread[own]).T, np.eye(len(bread))
    at_given[:, own] -= follow
    robust, modelled = (
        at_given @ first @ at_given.T + follow @ second[own, own] @ follow.T
        for first, second in ((weighted.robust, plain.robust), (weighted.modelled, plain.modelled))
    )
    return replace(weighted, robust=(robust + robust.T) / 2, modelled=(modelled + modelled.T) / 2)


def uncertainty_of(
    problem: Problem, last: Round, prior: Array, means: Array, lift: Array, equations: Equations, noise: Noise
) -> Uncertainty:
    """The small-sample factors are those of Stata and statsmodels, with shrunken terms counted by their shares."""
    rows, clusters = problem.effective_rows, None if problem.clusters is None else problem.clusters.effective
    blocks, (terms, bread) = equations.blocks, equations.posterior(prior)
    meat, variance, (variance_of_mean, variance_of_excess) = _meat(problem, noise)
    variance /= last.worth
    shares = np.vecdot(bread, gram := equations.gram[np.ix_(terms, terms)])
    meat, owners = meat[np.ix_(terms, terms)], np.repeat(np.arange(len(blocks)), [one.size for one in blocks])[terms]
    slow = np.array([last.effects.get(block.keys, 1.0) for block in blocks])[owners]
    own = slow if clusters is None else _own_effects(owners, rows * np.vecdot(bread, meat), variance * shares)
    # A term that is constant within clusters uses up a whole one, and one that varies freely within them none.
    freedom, clusters_left = max(rows - shares.sum(), 1.0), max(1 - shares @ (slow - 1) / rows, FEWEST_LEFT)
    slow_errors, errors = np.sqrt(variance / freedom * (1 + (np.array([slow, own]) - 1) / clusters_left))
    small_sample = rows / freedom
    if clusters is not None:
        small_sample = (rows - 1) / freedom * clusters / max(clusters - 1, 1)
        freedom = min(freedom, max((clusters - 1) * clusters_left, LEAST_FREEDOM))
    shrunk = bread / prior[terms]
    bias = BIAS_SHARE * (shrunk * slow_errors**2) @ bread  # the prior is in units of the slow waves' errors
    robust = small_sample * bread @ meat @ bread + bias
    scaling = _scaling(gram, errors, problem.controls.size)
    modelled = scaling @ (bread - shrunk @ bread) @ scaling.T + bias
    blind = _within_one_cluster(problem)
    robust[blind, blind] = np.maximum(robust[blind, blind], modelled[blind, blind])
    # The lift gives the fit's mean the variance of y's mean.
    added = max(small_sample * variance_of_mean - means[terms] @ robust @ means[terms], 0)
    lifted = added * np.outer(lift[terms], lift[terms])
    lifted[0, 0] += variance_of_excess
    robust, modelled = ((matrix + matrix.T) / 2 + lifted for matrix in (robust, modelled))
    return Uncertainty(terms, robust, modelled, freedom, clusters, np.zeros(len(prior)), 1.0)


def _within_one_cluster(problem: Problem) -> Array:
    """The controls that set a single cluster against others. Its residuals add up to 0, so a sandwich sees no noise."""
    marks = [np.zeros(1, bool)]
    for control in problem.controls.controls:
        alone = np.zeros(1 + len(control.means), bool)
        if problem.clusters and control.levels:
            alone = problem.clusters.alone_in(control.key)
        marks.append(alone[1:] | alone[0])
    return np.flatnonzero(np.concatenate(marks))


def _scaling(gram: Array, errors: Array, controls: int) -> Array:
    """Multiplies each coefficient's noise by its error, and moves the controls' to match.

    Terms are not centred, so much of a coefficient's noise cancels against the constant's. It must go on doing so.
    """
    scaling, first, rest = np.diag(errors), slice(controls), slice(controls, None)
    scaling[first, rest] = np.linalg.solve(gram[first, first], gram[first, rest]) * (errors[0] - errors[rest])
    return scaling


def _own_effects(owners: Array, clustered: Array, independent: Array) -> Array:
    """Each term's design effect: that of its block's fitted values, from the terms' parts in their two variances.

    The effect that smoothed the estimate would be too large. It is that of the slowest waves, and where x varies
    within clusters, their noise cancels in the faster ones. The controls, block 0, are left to the sandwich.
    """
    between, within = (np.bincount(owners, parts)[owners] for parts in (clustered, independent))
    return np.divide(between, within, out=np.ones(len(owners)), where=(owners > 0) & (within > 0)).clip(1)


def _meat(problem: Problem, noise: Noise) -> tuple[Array, float, Array]:
    """The covariance of the mean scores, the variance of the noise, and those of the mean residual and excess."""
    blocks, size = noise.mean.blocks, len(noise.mean.beta)

    def parts(chunk: Chunk) -> tuple[Array, list[Array], list[Array]]:
        """Each row's pull on the fit, what is simply added up, and what is added in squares as the scores are."""
        (weights, residuals, excess), sampling = noise.split(chunk), weights_of(chunk)
        pulls = weights * residuals
        return pulls, [weights, pulls * residuals, sampling], [sampling * residuals, sampling * excess]

    def flattened(added: Iterable[Array], squared: Iterable[Array], meat: Array) -> Array:
        return np.append([*map(np.sum, added), *(values @ values for values in squared)], meat)

    def by_rows(chunk: Chunk) -> Array:
        pulls, added, squared = parts(chunk)
        return flattened(added, squared, sum_of_products(blocks, chunk, pulls, pulls**2)[1:, 1:])

    def scores(chunk: Chunk) -> Array:
        pulls, added, squared = parts(chunk)
        return np.vstack([*added, *squared, *(block.design(chunk) * pulls for block in blocks)])

    def by_clusters(sums: Array) -> Array:
        return flattened(sums[:3], sums[3:5], sums[5:] @ sums[5:].T)

    if problem.clusters is None:
        totals = add_up_reading(problem.rows, noise.keys, by_rows)
    else:
        totals = summed(map(by_clusters, problem.clusters.totals(noise.keys, scores, 5 + size)))
    weight, squares, sampling_weight = totals[:3]
    return totals[5:].reshape(size, size) / weight**2, squares / weight, totals[3:5] / sampling_weight**2
