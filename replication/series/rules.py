"""Rules turn sample coefficients into the coefficients of the estimate.

`paper` and `truncation` are the paper's two estimators. All the others are our additions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpstrf

from ..numerics.checks import Array, look_up, name_of
from .adaptive import posterior_mean
from .coefficients import Estimates, Truth

ALPHA = 0.05
"""The chance that `moderate_deviation` and `bootstrap` leave for some error to exceed the threshold."""

BOOTSTRAP_DRAWS = 1000

Selection = tuple[Array, Any]
"""The coefficients, and the threshold that chose them (NaN where no single threshold did)."""


def hard_threshold(theta: Array, threshold: Any) -> Selection:
    """Equations (21)–(23): keep a coefficient unchanged if its size is at least the threshold."""
    return np.where(np.abs(theta) >= np.expand_dims(threshold, -1), theta, 0.0), threshold


def paper_lambda(estimates: Estimates) -> Any:
    """Equation (28): λ = √(ln J / n) · Φ⁻¹(1 − 1 / (4J √(π ln J))) · maxⱼ √v̂ⱼ."""
    log_cutoff = math.log(estimates.cutoff)
    quantile = -NormalDist().inv_cdf(1 / (4 * estimates.cutoff * math.sqrt(math.pi * log_cutoff)))
    return math.sqrt(log_cutoff) * quantile * estimates.standard_error.max(axis=-1)


def paper(estimates: Estimates) -> Selection:
    """The paper's f*: hard thresholding at λ."""
    return hard_threshold(estimates.theta, paper_lambda(estimates))


def truncation(estimates: Estimates) -> Selection:
    """The paper's f̌ (31): the first ⌊n^¼⌋ terms, or all J if those are fewer."""
    return _first(estimates, math.isqrt(math.isqrt(round(estimates.n))))


def keep_all(estimates: Estimates) -> Selection:
    """The plain series (1): all J terms."""
    return _first(estimates, estimates.cutoff)


def moderate_deviation(estimates: Estimates) -> Selection:
    """Hard thresholding at Φ⁻¹(1 − α / 2J) · maxⱼ √(v̂ⱼ / n), as in Belloni et al. (2018)."""
    quantile = -NormalDist().inv_cdf(ALPHA / (2 * estimates.cutoff))
    return hard_threshold(estimates.theta, quantile * estimates.standard_error.max(axis=-1))


def universal(estimates: Estimates) -> Selection:
    """Hard thresholding of each coefficient at its own √(2 ln J · v̂ⱼ / n)."""
    thresholds = math.sqrt(2 * math.log(estimates.cutoff)) * estimates.standard_error
    return np.where(np.abs(estimates.theta) >= thresholds, estimates.theta, 0.0), np.nan


def soft(estimates: Estimates) -> Selection:
    """The LASSO itself: every coefficient moves towards zero by the paper's λ."""
    threshold = paper_lambda(estimates)
    size = np.maximum(np.abs(estimates.theta) - np.expand_dims(threshold, -1), 0)
    return np.sign(estimates.theta) * size, threshold


def bootstrap(estimates: Estimates) -> Selection:
    """Hard thresholding at the Gaussian multiplier bootstrap's 1 − α quantile of the largest error.

    Given the data, the multiplier sums are exactly normal with the sample's covariance, so they are drawn
    from that at a cost free of n. The draws are fixed, which makes the rule a function of the data alone.
    """
    factor, _, rank, _ = dpstrf(estimates.covariance(), tol=1e-10)  # pivoted, as the matrix is singular
    errors = _multipliers(estimates.cutoff)[:, :rank] @ np.triu(factor)[:rank]
    largest = np.quantile(np.abs(errors).max(axis=1), 1 - ALPHA)
    return hard_threshold(estimates.theta, largest / math.sqrt(estimates.n))


def adaptive(estimates: Estimates) -> Selection:
    """The posterior mean under a prior of approximate sparsity. See `adaptive.py`."""
    return posterior_mean(estimates), np.nan


def oracle(estimates: Estimates) -> Selection:
    """Infeasible: keep θ̂ⱼ exactly where that costs less than dropping it, θⱼ² > Var φⱼ(X) / n."""
    truth = _truth(estimates)
    return np.where(truth.theta**2 > truth.variance / estimates.n, estimates.theta, 0.0), np.nan


def best_truncation(estimates: Estimates) -> Selection:
    """Infeasible: as many leading terms as make the MISE (19) least."""
    truth = _truth(estimates)
    return _first(estimates, 1 + int(np.cumsum(truth.variance / estimates.n - truth.theta**2).argmin()))


def _first(estimates: Estimates, terms: int) -> Selection:
    return np.where(np.arange(estimates.cutoff) < terms, estimates.theta, 0.0), np.nan


def _truth(estimates: Estimates) -> Truth:
    if estimates.truth is None:
        raise ValueError("This rule needs the true density, so only run_study can use it. Try rule='adaptive'.")
    return estimates.truth


@lru_cache(maxsize=4)
def _multipliers(terms: int) -> Array:
    return np.random.default_rng(0).standard_normal((BOOTSTRAP_DRAWS, terms))


@dataclass(frozen=True)
class Rule:
    """A named rule. A `stacked` one accepts many samples at once, one per row."""

    name: str
    function: Callable[[Estimates], Any]
    stacked: bool = False
    most_terms: int = 1_000_000

    def __call__(self, estimates: Estimates) -> Selection:
        result = self.function(estimates)
        chosen, threshold = result if isinstance(result, tuple) else (result, np.nan)
        coefficients = np.array(chosen, dtype=float)
        if coefficients.shape != estimates.theta.shape or not (np.abs(coefficients) <= 1e15).all():
            raise ValueError(
                f"rule {self.name!r} must return {estimates.cutoff} finite coefficients, one for each in "
                "estimates.theta, or a pair (coefficients, threshold)."
            )
        coefficients[..., 0] = 1.0  # the constant is always kept, so the series has mass 1 (24)
        return coefficients, threshold if np.ndim(threshold) < coefficients.ndim else np.nan

    def check_terms(self, terms: int) -> None:
        if terms > self.most_terms:
            raise ValueError(f"rule {self.name!r} takes a cutoff of at most {self.most_terms:,}, not {terms:,}.")


RuleLike = str | Rule | Callable[[Estimates], ArrayLike | tuple[ArrayLike, float]]

RULES: dict[str, Rule] = {
    rule.name: rule
    for rule in (
        Rule("paper", paper, stacked=True),
        Rule("truncation", truncation, stacked=True),
        Rule("keep_all", keep_all, stacked=True),
        Rule("moderate_deviation", moderate_deviation, stacked=True),
        Rule("universal", universal, stacked=True),
        Rule("soft", soft, stacked=True),
        Rule("bootstrap", bootstrap, most_terms=2_000),
        Rule("adaptive", adaptive, stacked=True),
        Rule("oracle", oracle, stacked=True),
        Rule("best_truncation", best_truncation, stacked=True),
    )
}


def get_rule(rule: RuleLike) -> Rule:
    """A rule from a name, or from a function of `Estimates` that returns J coefficients."""
    if isinstance(rule, Rule):
        return rule
    if isinstance(rule, str):
        return look_up("rule", rule, RULES)
    if not callable(rule):
        raise ValueError(f"rule must be one of {', '.join(RULES)}, or a function of the estimates, not {rule!r}.")
    return Rule(name_of(rule), rule)
