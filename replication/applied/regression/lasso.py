"""The LASSO of Belloni, Chen, Chernozhukov and Hansen (2012), from the normal equations alone."""

import math
from statistics import NormalDist

import numpy as np
from scipy import linalg

from ...numerics.checks import Array

RIDGE = 1e-9
"""Added to the Gram matrix, so that terms which the design cannot tell apart still have one solution."""
LEAST_NOISE = 1e-10
"""As a share of the variance of y. Below it, residuals are rounding in the equations."""
MOST_REFITS = 8
STEPS_PER_TERM = 30


def lasso(gram: Array, moments: Array, penalties: Array) -> Array:
    """The b that minimises bᵀGb / 2 − mᵀb + Σ λⱼ |bⱼ|.

    Its fitted values are the shortest vector whose scores all lie within ±λ. Lawson and Hanson solve that
    least-distance problem by non-negative least squares, exactly and in finitely many steps, however collinear G is.
    """
    if (np.abs(moments) <= penalties).all():
        return np.zeros(len(moments))
    from scipy.optimize import nnls  # slow to import, and densities do not need it

    size, unit = len(moments), np.abs(moments).max()
    root = linalg.cholesky(gram + RIDGE * np.eye(size), check_finite=False)
    limits = np.append(moments - penalties, -moments - penalties) / unit
    try:
        sides, _ = nnls(np.block([[root, -root], [limits]]), np.eye(size + 1)[-1], maxiter=STEPS_PER_TERM * size)
    except RuntimeError as error:
        raise ValueError(f"The LASSO on {size:,} terms did not reach its solution. Try a lower cutoff.") from error
    return unit * (sides[:size] - sides[size:]) / (1 - limits @ sides)


def post_lasso(products: Array, loadings: Array, rows: float, choices: int) -> Array:
    """Least squares on the terms that the LASSO selects, and zero elsewhere. `products` has y first.

    Term j is penalised by 1.1 Φ⁻¹(1 − γ / 2J) standard errors of its score, where γ = 0.1 / ln n and J counts the
    `choices`. The score's variance is loadingⱼ Gⱼⱼ σ², and σ² is refitted, from y's own variance on, until it
    settles. A term of loading 0 is not a candidate.
    """
    level = -1.1 * NormalDist().inv_cdf(0.1 / math.log(max(rows, 3)) / (2 * choices))
    usable = np.flatnonzero((np.diag(products)[1:] > RIDGE) & (loadings > 0))
    gram, moments = products[np.ix_(1 + usable, 1 + usable)], products[0, 1 + usable]
    beta, noise = np.zeros(len(loadings)), products[0, 0]
    for _ in range(MOST_REFITS):
        variances = loadings[usable] * np.diag(gram) * max(noise, LEAST_NOISE * products[0, 0])
        chosen = np.flatnonzero(lasso(gram, moments, level * np.sqrt(variances)))
        beta[:] = 0
        beta[usable[chosen]] = np.linalg.solve(
            gram[np.ix_(chosen, chosen)] + RIDGE * np.eye(len(chosen)), moments[chosen]
        )
        previous, noise = noise, products[0, 0] - beta @ products[0, 1:]
        if noise > 0.9 * previous:  # the penalties would move by under 5%
            break
    return beta
