"""How sure a regression is.

Shrinkage trades bias for variance, so a band about the estimate itself covers too little. Ours lies about a rougher
fit, whose bias is small beside its standard error. That error is the larger of two. The robust one, a
sandwich, is right for any noise and any clustering, but is too small where a few rows decide the fit, as their
residuals vanish. The modelled one holds there, but trusts the model of the noise. Both include the bias that is left.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...numerics.checks import Array
from ..inference.bands import check_level, critical_value, degrees_of_freedom, path_length
from ..rows import Chunk
from .blocks import Block, Mean
from .equations import FREE, NEGLIGIBLE, sum_of_products
from .noise import Noise
from .passes import total
from .rounds import Problem, Round, stacked

ROUGHER = 8.0
"""The band's prior has this many times the variance of the estimate's, which lets in 1.3 to 1.7 times as many terms."""
LEAST_TAU = 5.0
"""It allows at least so many waves, even where the data show no curvature."""
FEWEST_LEFT = 0.25
"""The share of the clusters that a fit is taken to leave, at the least."""
SLIGHT = 0.05
"""Terms with less prior variance than this add next to nothing to a band."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The rougher fit, and two covariances of its `terms`, all in multiples of `unit` about the estimate.

    freedom  the degrees of freedom that the residuals, or the clusters, have left
    """

    shift: Array
    terms: Array
    robust: Array
    modelled: Array
    unit: float
    freedom: float
    clusters: float | None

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
        return critical_value(1 - (1 - check_level(level)) / max(points, 1), length, freedom)


def conclude(problem: Problem, last: Round, unit: float) -> tuple[Mean, Uncertainty]:
    """The estimate, without terms that neither it nor its band uses, and its uncertainty."""
    fitted = problem.variances(last.priors)
    rough = {block.keys: _rougher(block, last.priors[block.keys].variances) for block in last.mean.blocks[1:]}
    blocks = [_shortened(block, fitted[block.keys] + rough[block.keys]) for block in last.mean.blocks[1:]]
    equations = last.equations.among([problem.controls, *blocks])
    prior, rough_prior = stacked(equations.blocks, fitted), stacked(equations.blocks, rough)
    rough_beta, given = equations.solve(rough_prior), np.zeros(len(prior))
    if problem.adaptive:  # what smoothing leaves out would leak into any control that moves with x
        controls = slice(1, problem.controls.size)
        given[controls], prior[controls] = rough_beta[controls], 0
    beta = equations.solve(prior, given)
    last = replace(last, equations=equations, mean=Mean(equations.blocks, rough_beta))
    uncertainty = _uncertainty(problem, last, rough_prior, rough_beta - beta, unit)
    beta[0] += last.excess
    return Mean(equations.blocks, beta), uncertainty


def _uncertainty(problem: Problem, rough: Round, prior: Array, shift: Array, unit: float) -> Uncertainty:
    """The small-sample factors are those of Stata and statsmodels, with shrunken terms counted by their shares."""
    rows, clusters = problem.effective_rows, None if problem.clusters is None else problem.clusters.effective
    terms, bread = rough.equations.posterior(prior)
    meat, variance, excess_variance = _meat(problem, replace(rough.noise, mean=rough.mean))
    shares = np.vecdot(bread, rough.equations.gram[np.ix_(terms, terms)])
    freedom = max(rows - shares.sum(), 1.0)
    effects = np.repeat(
        [1, *(rough.effects[block.keys] for block in rough.mean.blocks[1:])],
        [block.size for block in rough.mean.blocks],
    )[terms]
    # A term that is constant within clusters uses up a whole one, and one that varies freely within them none.
    clusters_left = max(1 - shares @ (effects - 1) / rows, FEWEST_LEFT)
    errors = np.sqrt(variance / freedom * (1 + (effects - 1) / clusters_left))
    small_sample = rows / freedom
    if clusters is not None:
        small_sample = (rows - 1) / freedom * clusters / max(clusters - 1, 1)
        freedom = min(freedom, (clusters - 1) * clusters_left)
    bias = (bread / prior[terms]) @ bread / ROUGHER  # if the truth follows the estimate's own prior
    robust = small_sample * bread @ meat[np.ix_(terms, terms)] @ bread + bias * np.outer(errors, errors)
    robust[0, 0] += excess_variance
    modelled = (bread - (ROUGHER - 1) * bias) * np.outer(errors, errors)
    return Uncertainty(shift, terms, robust, modelled, unit, freedom, clusters)


def _rougher(block: Block, variances: Array) -> Array:
    rough = np.minimum(ROUGHER * variances + (LEAST_TAU / block.orders) ** 4, FREE)
    return np.where(rough > SLIGHT, rough, 0)


def _shortened(block: Block, variances: Array) -> Block:
    return block.reaching(int(block.orders[variances > NEGLIGIBLE].max(initial=1)))


def _meat(problem: Problem, noise: Noise) -> tuple[Array, float, float]:
    """The covariance of the mean scores, the variance of the noise, and that of the mean excess."""
    blocks, size = noise.mean.blocks, len(noise.mean.beta)
    if problem.clusters is None:

        def add(chunk: Chunk) -> Array:
            weights, residuals, excess = noise.split(chunk)
            meat = sum_of_products(blocks, chunk, residuals, (weights * residuals) ** 2)[1:, 1:]
            return np.append([weights.sum(), weights @ residuals**2, weights**2 @ excess**2], meat)

        totals = total(problem.rows, noise.keys, add)
        (weight, squares, excess_squares), meat = totals[:3], totals[3:].reshape(size, size)
    else:

        def scores(chunk: Chunk) -> Array:
            weights, residuals, excess = noise.split(chunk)
            design = np.vstack([block.design(chunk) for block in blocks])
            return np.vstack([weights, weights * residuals**2, weights * excess, design * (weights * residuals)])

        weight, squares, excess_squares, meat = 0.0, 0.0, 0.0, np.zeros((size, size))
        for totals in problem.clusters.totals(noise.keys, scores, 3 + size):
            weight, squares = weight + totals[0].sum(), squares + totals[1].sum()
            excess_squares += totals[2] @ totals[2]
            meat += totals[3:] @ totals[3:].T
    return meat / weight**2, squares / weight, excess_squares / weight**2
