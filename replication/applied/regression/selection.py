"""Choosing and shrinking regression terms, from the normal equations alone (ours)."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy import linalg

from ...numerics.checks import Array

TREND_DEGREE = 3
"""Cosines are flat at both ends. A cubic trend beside them lets a fit have slopes there."""


@dataclass(frozen=True)
class NormalEquations:
    """Weighted means of zzᵀ, zy and y², where z is the basis followed by the trend. `n` is the effective size."""

    gram: Array
    moments: Array
    mean_square: float
    n: float
    total_weight: float

    @property
    def terms(self) -> int:
        return len(self.moments) - TREND_DEGREE

    @property
    def variance(self) -> float:
        return max(self.mean_square - self.moments[0] ** 2, 0.0)

    def centred(self) -> tuple[Array, Array]:
        """The equations of the other regressors, once the constant is partialled out."""
        means = self.gram[0, 1:]
        return self.gram[1:, 1:] - np.outer(means, means), self.moments[1:] - means * self.moments[0]

    def least_squares(self, selected: np.ndarray) -> Array:
        beta = np.zeros(len(self.moments))
        beta[selected] = np.linalg.lstsq(self.gram[np.ix_(selected, selected)], self.moments[selected], 1e-10)[0]
        return beta

    def mean_squared_residual(self, beta: Array) -> float:
        return max(float(self.mean_square - 2 * beta @ self.moments + beta @ self.gram @ beta), 0.0)


def post_lasso(equations: NormalEquations, score_errors: Array) -> tuple[Array, np.ndarray]:
    """The LASSO of Belloni, Chen, Chernozhukov and Hansen (2012), then least squares on what it selects.

    Term j is penalised by 1.1 Φ⁻¹(1 − γ / 2J) standard errors of its own score, with γ = 0.1 / ln n.
    Those standard errors are robust to heteroskedasticity.
    """
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and densities do not need it
    from sklearn.linear_model import lars_path_gram

    gram, moments = equations.centred()
    level = -1.1 * NormalDist().inv_cdf(0.1 / math.log(max(equations.n, 3)) / (2 * equations.terms))
    penalties = level * score_errors[1:]
    usable = np.flatnonzero((np.diag(gram)[: len(penalties)] > 1e-9) & (penalties > 0))
    chosen = np.empty(0, dtype=int)
    if len(usable):
        # The solver has one penalty for all terms, so rescale them, and y so that this penalty is 1.
        typical = float(np.median(penalties[usable]))
        loadings = np.maximum(penalties[usable] / typical, 1e-3)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # it drops a duplicate term, as we want
            _, _, lasso = lars_path_gram(
                moments[usable] / loadings / typical,
                gram[np.ix_(usable, usable)] / np.outer(loadings, loadings),
                n_samples=1,
                alpha_min=1.0,
                method="lasso",
                max_iter=10 * len(usable),
                return_path=False,
            )
        chosen = usable[np.abs(lasso) > 1e-9] + 1  # a term that has just left the path keeps a rounding error
    selected = np.append(0, chosen)
    return equations.least_squares(selected), selected


def shrink(equations: NormalEquations, beta: Array, selected: np.ndarray) -> Array:
    """The regression twin of the `adaptive` rule: posterior means, averaged over priors by marginal likelihood.

    A prior gives term j the variance (τ / j)ᵖ σ² / n. Half of the priors also set the LASSO's terms free,
    at the price of naming them. Those win when large terms are out of order, and the others when f is smooth.
    """
    if equations.variance <= 1e-20:
        return beta
    gram, moments = equations.centred()
    evidence, means = [], []
    for signal_to_noise, log_prior in _priors(equations, beta, selected):
        used = np.flatnonzero(signal_to_noise > 1e-4)
        root = np.sqrt(np.minimum(signal_to_noise[used], 1e10))  # past that, rounding in the Gram matrix shows
        factor = linalg.cholesky(
            np.eye(len(used)) + gram[np.ix_(used, used)] * np.outer(root, root), check_finite=False
        )
        half = linalg.solve_triangular(factor, root * moments[used], trans="T", check_finite=False)
        left_over = max(equations.variance - half @ half, 1e-12 * equations.variance)
        evidence.append(log_prior - np.log(np.diag(factor)).sum() - (equations.n - 1) / 2 * math.log(left_over))
        means.append(np.zeros(len(moments)))
        means[-1][used] = root * linalg.solve_triangular(factor, half, check_finite=False)
    slopes = np.average(means, axis=0, weights=np.exp(np.array(evidence) - max(evidence)))
    return np.append(equations.moments[0] - equations.gram[0, 1:] @ slopes, slopes)


def _priors(equations: NormalEquations, beta: Array, selected: np.ndarray) -> Iterator[tuple[Array, float]]:
    """Each prior's variances in units of σ² / n, for all regressors but the constant, and its log weight."""
    terms, count = equations.terms, len(selected) - 1
    noise = max(equations.mean_squared_residual(beta), 1e-12 * equations.variance) / equations.n
    order = np.append(np.arange(1, terms), [1, 1, 2])  # the trend's terms rank with the first waves
    free, line = beta[1:] ** 2 / noise, np.zeros(len(order))
    line[terms - 1] = equations.variance / noise
    price = math.log(math.comb(terms - 1, count)) + count
    for tau in 0.5 * 1.4 ** np.arange(math.log(8 * terms) / math.log(1.4)):
        for power in (4, 8):
            profile = (tau / order) ** power
            yield profile + line, 0.0
            if count:
                yield profile + free, -price
