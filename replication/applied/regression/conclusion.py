"""After the last round: the estimate, and the rougher fit about which its band lies."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ...numerics.checks import Array
from .blocks import Block, Mean
from .equations import FREE, NEGLIGIBLE, Equations
from .goodness import means_of
from .noise import Noise
from .priors import POWERS, Prior
from .rounds import Problem, Round, stacked
from .search import Keys
from .uncertainty import Uncertainty, uncertainty_of, with_plain_controls

MORE_TERMS = 6.0
"""The band's fit keeps so many terms past those that the data show, but no more than ∛n.

With fewer it misses the steep end of √x. With more it is over 1.3 times as wide as binsreg's on two humps.
"""
MOST_HARM = 0.03
"""The squared residuals may rise by this share to keep smoothing out of the controls. Confounding needs less."""
SLIGHT = 0.05
"""Terms with less prior variance than this add next to nothing to a band."""


def conclude(problem: Problem, last: Round, unit: float) -> tuple[Mean, Array, Uncertainty]:
    """The estimate, without terms that neither it nor its band uses, the means of its terms, and its uncertainty."""
    fitted, more_terms = problem.variances(last.priors), min(MORE_TERMS, problem.effective_rows ** (1 / 3))
    rough = {block.keys: _rougher(block, last.priors[block.keys], more_terms) for block in last.mean.blocks[1:]}
    blocks = [_shortened(block, fitted[block.keys] + rough[block.keys]) for block in last.mean.blocks[1:]]
    blocks = [problem.controls, *blocks]
    equations, prior, rough_prior = last.equations.among(blocks), stacked(blocks, fitted), stacked(blocks, rough)
    linear, held = np.zeros(len(prior)), _single_controls(problem, len(prior))
    if problem.controls.controls:
        linear[equations.controls] = _roughest(last, rough)[equations.controls]
    beta, rough_beta = (equations.solve(one * ~held, linear * held) for one in (prior, rough_prior))

    if held.any():
        beta = _as_far_as_harmless(equations.plain, equations.solve(prior), beta)

    mean_of_y, means = means_of(problem.rows, blocks)
    lift = _lift(equations.weighted, equations.without_controls(prior) * (rough_prior > 0), means)
    beta, centre = (one + (mean_of_y - last.excess - means @ one) * lift for one in (beta, rough_beta))
    beta, centre[equations.controls] = equations.with_controls_refitted(prior * ~held, beta), linear[equations.controls]
    shift = centre - beta
    beta[0] += last.excess

    rough_mean = Mean(tuple(blocks), rough_beta)
    under = partial(uncertainty_of, problem, last, rough_prior, means, lift)
    uncertainty = under(equations.weighted, replace(last.noise, mean=rough_mean))
    if equations.plain is not equations.weighted:
        plain = under(equations.plain, Noise(rough_mean))
        uncertainty = with_plain_controls(uncertainty, plain, equations, rough_prior)
    return Mean(tuple(blocks), beta), means, replace(uncertainty, shift=shift, unit=unit)


def _rougher(block: Block, prior: Prior, more_terms: float) -> Array:
    """The estimate's prior, and the steepest smooth one with more terms, which frees those and few others."""
    rough = np.minimum(prior.variances + ((prior.detail + more_terms) / block.orders) ** max(POWERS), FREE)
    return np.where(rough > SLIGHT, rough, 0)


def _shortened(block: Block, variances: Array) -> Block:
    return block.reaching(int(block.orders[variances > NEGLIGIBLE].max(initial=1)))


def _roughest(last: Round, rough: Mapping[Keys, Array]) -> Array:
    """The fit that gives single controls their coefficients, and about which all controls' intervals lie.

    What smoothing leaves out leaks into any control that moves with x. So this fit is a rough one, and is not made
    smoother for clusters, which may do a control's standard error no harm.
    """
    variances = {keys: np.minimum(last.effects[keys] * some, FREE) for keys, some in rough.items()}
    return last.equations.plain.solve(stacked(last.mean.blocks, variances))


def _as_far_as_harmless(equations: Equations, joint: Array, unbiased: Array) -> Array:
    """From the fit in which the controls follow the curve, towards that in which the rough fit decides them.

    A control that the regressors all but determine is wild in the rough fit, and the smooth curve cannot cancel it.
    """
    before, after = (np.append(-1, beta) @ equations.products @ np.append(-1, beta) for beta in (joint, unbiased))
    allowed = MOST_HARM * max(before, 0)
    return joint + (unbiased - joint) * (np.sqrt(allowed / (after - before)) if after - before > allowed else 1.0)


def _single_controls(problem: Problem, size: int) -> Array:
    """Marks the controls that the rough fit decides.

    Fixed effects may name units within which x barely varies. In a rough fit they would be wild, and only its wild
    curve could cancel them. So they are fitted together with the estimate's curve.
    """
    return np.pad(problem.controls.single & problem.adaptive, (0, size - problem.controls.size))


def _lift(equations: Equations, prior: Array, means: Array) -> Array:
    """The change in the coefficients that raises the mean of the fitted values by 1, at the least cost in fit.

    Weights estimated from skewed noise discount just the rows that are large, and so pull a fit down.
    This restores the mean of y, as in least squares, and does so mostly where the noise is high.
    """
    terms, covariance = equations.posterior(prior)
    lift = np.zeros(len(means))
    lift[terms] = covariance @ means[terms]
    return lift / (means @ lift)
