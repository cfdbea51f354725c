"""Series regression (ours: the paper proves the rate, Theorem 3.2(i), and gives no estimator).

The basis is not orthonormal under the design, so coefficients cannot be thresholded one at a time. Everything
works instead from the Gram matrix, which `Basis.gram` builds without an n × J matrix.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from numpy.polynomial.legendre import legval, legvander
from numpy.typing import ArrayLike

from ...numerics.checks import Array, look_up
from ...numerics.piecewise import Piecewise, keeping_shape
from ...series.bases import Basis, Sample, get_basis
from ...series.coefficients import means_and_variances
from ...series.cutoffs import terms_for
from ..inputs import LARGEST, check_range, support_bounds
from ..rows import Chunk, DataSummary, Rows
from ..scale import Scale, choose_scale, known_or
from .selection import TREND_DEGREE, NormalEquations, post_lasso, shrink

DEFAULT_TERMS, MOST_TERMS = 200, 2_000
LOADING_ROUNDS = 8


@dataclass(frozen=True, eq=False, repr=False)
class SeriesRegression:
    """E[y | x] as a series plus a polynomial trend, both on `scale`.

    coefficients  of the basis, constant first
    trend         of the Legendre polynomials of degree 1, 2, …; zeros under rule="post_lasso"
    selected      the indices that the LASSO selected, the constant included
    """

    coefficients: Array
    trend: Array
    selected: np.ndarray
    basis: Basis
    scale: Scale
    bounds: tuple[float, float]
    rule: str
    residual_sd: float
    r_squared: float
    data: DataSummary

    def predict(self, x: ArrayLike) -> Any:
        """The fitted mean. It is NaN outside a given support, and flat past the data at an end not given."""

        def inside(x: Array) -> Array:
            u = self.scale.to_unit(x.clip(self.scale.lower, self.scale.upper))
            mean = self._curve(u) + legval(2 * u - 1, np.append(0, self.trend))
            return np.where((x < self.bounds[0]) | (x > self.bounds[1]), np.nan, mean)

        return keeping_shape(inside, x)

    def support(self) -> tuple[float, float]:
        return self.scale.lower, self.scale.upper

    @cached_property
    def _curve(self) -> Piecewise:
        return self.basis.curve(self.coefficients)


Fitted = TypeVar("Fitted", bound=SeriesRegression)


def fit_regression(kind: type[Fitted], rows: Rows, support: Any, basis: Any, rule: str, cutoff: Any) -> Fitted:
    """See `replication.estimate_regression`."""
    basis, bounds = get_basis(basis), support_bounds(support)
    adaptive = look_up("regression rule", str(rule), {"adaptive": True, "post_lasso": False})
    size = rows.size
    terms = terms_for(DEFAULT_TERMS if cutoff is None else cutoff, size, basis)
    if terms > MOST_TERMS:
        raise ValueError(f"A regression takes a cutoff of at most {MOST_TERMS:,}, not {terms:,}.")
    pilot, y_pilot = rows.pilot("x"), rows.pilot("y")
    assert pilot is not None and y_pilot is not None
    check_range(rows.numbers["x"], pilot.least, pilot.most, bounds)
    if max(-y_pilot.least, y_pilot.most) > LARGEST:
        raise ValueError("y is at the edge of floating point. Change its units.")
    scale = Scale(*known_or(bounds, (pilot.least, pilot.most)))
    if adaptive and len(distinct := np.unique(pilot.values)) > 1:
        scale = choose_scale(distinct, scale.lower, scale.upper, terms)
    centre, spread = float(np.median(y_pilot.values)), y_pilot.most - y_pilot.least or 1.0

    def standardise(chunk: Chunk) -> Chunk:
        weights = chunk.get("weights", np.ones(len(chunk["x"])))
        return {"u": scale.to_unit(chunk["x"]), "y": (chunk["y"] - centre) / spread, "weights": weights}

    data = rows.through(standardise)
    equations = _normal_equations(data, basis, terms)
    beta, selected = _select(data, basis, equations)
    if adaptive:
        beta = shrink(equations, beta, selected)
    left_over, variation = equations.mean_squared_residual(beta), equations.variance
    beta = beta * spread
    beta[0] += centre
    edges, means = _binned_means(data)
    bins = scale.from_unit(edges), centre + spread * means
    return kind(
        beta[:terms],
        beta[terms:],
        selected,
        basis,
        scale,
        bounds,
        "adaptive" if adaptive else "post_lasso",
        math.sqrt(left_over) * spread,
        1 - left_over / variation if variation > 0 else math.nan,
        DataSummary(size, rows.dropped, equations.n if rows.weighted else None, *bins),
    )


_columns = itemgetter("u", "y", "weights")


def _reweighted_sum(
    data: Rows, total: Callable[[Sample], Array], weight: Callable[[Array, Array, Array], Array]
) -> Array:
    return data.add_up(lambda chunks: total((u, weight(u, y, w)) for u, y, w in map(_columns, chunks)))


def _normal_equations(data: Rows, basis: Basis, terms: int) -> NormalEquations:
    """Weighted mean products of the regressors [basis, trend] and y."""

    def few_products(chunks: Iterator[Chunk]) -> Array:
        total = np.zeros((TREND_DEGREE + 2, TREND_DEGREE + 2))
        for u, y, w in map(_columns, chunks):
            columns = np.vstack([legvander(2 * u - 1, TREND_DEGREE).T[1:], y, np.sqrt(w)])
            total += (columns * w) @ columns.T
        return total

    def with_basis(column: Callable[[Array, Array], Array]) -> Array:
        return _reweighted_sum(data, lambda sample: basis.sums(sample, terms)[0, 0], lambda u, y, w: w * column(u, y))

    def trend(degree: int) -> Callable[[Array, Array], Array]:
        return lambda u, _: legval(2 * u - 1, np.eye(degree + 1)[degree])

    gram = _reweighted_sum(data, lambda sample: basis.gram(sample, terms), lambda u, y, w: w)
    cross = np.array([*(with_basis(trend(d)) for d in range(1, TREND_DEGREE + 1)), with_basis(lambda _, y: y)])
    few = data.add_up(few_products)
    products = np.block([[gram, cross.T], [cross, few[:-1, :-1]]]) / gram[0, 0]
    return NormalEquations(
        products[:-1, :-1], products[:-1, -1], products[-1, -1], gram[0, 0] ** 2 / few[-1, -1], gram[0, 0]
    )


def _select(data: Rows, basis: Basis, equations: NormalEquations) -> tuple[Array, np.ndarray]:
    """Post-LASSO, with each term's penalty re-estimated from the residuals until the selection settles."""
    terms = equations.terms
    selected = np.zeros(1, dtype=int)
    beta = equations.least_squares(selected)
    means = np.stack([equations.gram[0, :terms]] * 2)
    for _ in range(LOADING_ROUNDS):
        curve = basis.curve(beta[:terms])
        sums = _reweighted_sum(
            data,
            lambda sample: basis.sums(sample, terms)[0],
            lambda u, y, w, fitted=curve: (w * (y - fitted(u))) ** 2,  # type: ignore[misc]
        )
        if sums[0, 0] <= 1e-18 * equations.total_weight:  # an exact fit
            break
        score_errors = np.sqrt(means_and_variances(means, sums)[1] * sums[0, 0]) / equations.total_weight
        previous, (beta, selected) = selected, post_lasso(equations, score_errors)
        if np.array_equal(selected, previous):
            break
    return beta, selected


def _binned_means(data: Rows, bins: int = 40) -> tuple[Array, Array]:
    """The mean of y in equal bins of the scale, for the plot. NaN in an empty bin."""

    def by_bin(sample: Sample) -> Array:
        return sum((np.bincount((u * bins).astype(int).clip(0, bins - 1), w, bins) for u, w in sample), np.zeros(bins))

    mass, total = _reweighted_sum(data, by_bin, lambda u, y, w: w), _reweighted_sum(data, by_bin, lambda u, y, w: w * y)
    means = np.divide(total, mass, out=np.full(bins, np.nan), where=mass > 0)
    return np.linspace(0, 1, bins + 1), means
