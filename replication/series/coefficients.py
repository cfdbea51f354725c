"""The sample coefficients (20) and their variances: all that a rule sees of the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..numerics.checks import Array
from .bases import Basis


@dataclass(frozen=True)
class Truth:
    """The target's own coefficients θⱼ and the variances of φⱼ(X). Only a simulation knows them."""

    theta: Array
    variance: Array
    tail: float
    """Σθⱼ² over all the terms past these."""

    def first(self, terms: int) -> "Truth":
        return Truth(self.theta[:terms], self.variance[:terms], self.tail + float(np.sum(self.theta[terms:] ** 2)))

    def linear_mise(self, n: float, terms: int) -> float:
        """Equation (19): the MISE of the plain series with this many terms, before any projection."""
        kept = self.first(terms)
        return float(kept.variance.sum() / n + kept.tail)


@dataclass(frozen=True)
class Estimates:
    """The first J sample coefficients, constant first.

    theta       θ̂ⱼ, the mean of φⱼ(X)
    variance    v̂ⱼ, the mean of (φⱼ(X) − θ̂ⱼ)², with divisor n
    rows        the number of observations
    covariance  call it for the J × J covariance matrix of φ(X)
    truth       set in simulations only

    The paper's observations are equal and independent, and both of these factors on the variance are then 1.

    weighting_effect  of unequal weights: rows · Σw² / (Σw)²
    overdispersion    of observations that depend on one another
    """

    theta: Array
    variance: Array
    rows: int
    basis: Basis
    covariance: Callable[[], Array]
    truth: Truth | None = None
    weighting_effect: float = 1
    overdispersion: float = 1

    @property
    def effective_rows(self) -> float:
        """(Σw)² / Σw², the number of equal rows that the weighted ones are worth."""
        return self.rows / self.weighting_effect

    @property
    def n(self) -> float:
        """The n of the formulas, with which Var θ̂ⱼ = v̂ⱼ / n."""
        inflation = self.weighting_effect * self.overdispersion
        return self.rows if inflation == 1 else self.rows / inflation

    @property
    def cutoff(self) -> int:
        return int(self.theta.shape[-1])

    @property
    def standard_error(self) -> Array:
        return np.sqrt(self.variance / self.n)


def means_and_variances(sums: Array, squared_weight_sums: Array | None = None) -> tuple[Array, Array]:
    """θ̂ and v̂ from `Basis.sums`.

    With sampling weights, Var θ̂ⱼ ≈ Σw²(φⱼ − θ̂ⱼ)² / (Σw)², so the variance is taken under the weights w².
    """
    theta = sums[..., 0, :] / sums[..., 0, :1]
    spread = sums if squared_weight_sums is None else squared_weight_sums
    mean, mean_square = np.moveaxis(spread / spread[..., :1, :1], -2, 0)
    variance = np.maximum(mean_square - 2 * theta * mean + theta**2, 0)
    variance[..., 0] = 0
    return theta, variance


def covariance_about(theta: Array, gram: Array) -> Array:
    """The mean of (φ − θ̂)(φ − θ̂)ᵀ, from `Basis.gram`."""
    second = gram / gram[0, 0]
    return second - np.outer(theta, second[0]) - np.outer(second[0] - theta, theta)
