"""The estimators as users meet them: the functions, and fits that can describe, draw and save themselves."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from .applied.density.distribution import SeriesDensity
from .applied.density.fitting import fit_density
from .applied.regression.fitting import SeriesRegression, fit_regression
from .applied.scale import Scale
from .exhibits.summaries import describe
from .files import saved_fits
from .numerics.checks import series_coefficients
from .numerics.threads import one_blas_thread
from .series.bases import get_basis


class _Presentable:
    def summary(self: Any) -> str:
        """The fit in a few lines of text."""
        return describe(self)

    def plot(self: Any, ax: Any = None, label: str = "x", response: str = "y") -> Any:
        """Draw the fit over its binned data, and return the Matplotlib axes."""
        from .exhibits.fit_plots import plot_fit  # Matplotlib is slow to import

        return plot_fit(self, ax, label, response)

    def save(self: Any, path: str | Path) -> None:
        """Write versioned JSON, which `load_fit` reads."""
        saved_fits.save(self, Path(path))

    def __repr__(self) -> str:
        return self.summary()

    def __getstate__(self: Any) -> dict[str, Any]:
        return _fields(self)  # without the cached tables


class Density(_Presentable, SeriesDensity):
    __doc__ = SeriesDensity.__doc__


class Regression(_Presentable, SeriesRegression):
    __doc__ = SeriesRegression.__doc__


def estimate_density(
    x: Any,
    support: Any = None,
    weights: Any = None,
    basis: Any = "cosine",
    rule: Any = "adaptive",
    cutoff: int | str | None = None,
    nan_policy: str = "raise",
) -> Density:
    """Estimate a density by an orthonormal series: max(0, Σ θ̃ⱼ φⱼ + c), with θ̃ from `rule`.

    x           one column of numbers: a list, an array or a pandas Series
    support     (lower, upper). Either may be None or infinite, and is then found from the data.
    weights     sampling weights, one per row. The variances are those of a weighted mean.
    basis       "cosine", "fourier", "legendre", "haar", or an object with evaluate(x, terms)
    rule        "adaptive" (ours), "paper" (equations 21 and 28), another name, or a function of `Estimates`
    cutoff      the number of terms J, or a power of n such as "n^0.5". By default "adaptive" chooses
                its own, and the other rules take the paper's 200.
    nan_policy  "raise", or "omit" to drop rows with NaN, infinity or NA

    Mass points, heaping and heavy tails are found and allowed for, except that a rule other than "adaptive"
    on a finite support is applied exactly as the paper would. Rows are taken to be independent.

    >>> import numpy as np
    >>> x = np.random.default_rng(1).exponential(size=10_000)
    >>> fit = estimate_density(x, support=(0, np.inf))
    >>> print(f"{fit.pdf(0):.1f} {fit.pdf(-1):.1f} {fit.ppf(0.5):.1f}")
    1.0 0.0 0.7
    """
    with one_blas_thread():
        return Density(**_fields(fit_density(x, support, weights, basis, rule, cutoff, nan_policy)))


def project(coefficients: Any, basis: Any = "cosine") -> Density:
    """The P-algorithm's limit (Definition 4.1): the density on [0, 1] nearest in L² to the series.

    That is max(0, Σ θⱼ φⱼ + c), with the one c that gives mass 1. The constant comes first.

    >>> round(project([1, 1.2, 0.9]).shift, 9)
    -0.193669896
    """
    basis, theta = get_basis(basis), series_coefficients("coefficients", coefficients)
    if len(theta) > basis.most_terms:
        raise ValueError(f"The {basis.name} basis takes at most {basis.most_terms:,} coefficients.")
    return Density(theta, basis, Scale(0.0, 1.0))


def estimate_regression(
    x: Any,
    y: Any,
    support: Any = None,
    weights: Any = None,
    basis: Any = "cosine",
    rule: str = "adaptive",
    cutoff: int | str | None = None,
    nan_policy: str = "raise",
) -> Regression:
    """Estimate E[y | x] by a series LASSO. This is our extension: the paper gives no regression estimator.

    rule    "post_lasso" selects terms with a penalty robust to heteroskedasticity, and refits them by least
            squares. "adaptive" goes on to shrink the remaining terms, which smooth functions need.
    cutoff  the number of terms: 200 by default, and at most 2,000

    The other arguments are those of `estimate_density`.

    >>> import numpy as np
    >>> rng = np.random.default_rng(1)
    >>> x = rng.uniform(0, 6, 5000)
    >>> fit = estimate_regression(x, np.sin(x) + rng.normal(0, 0.3, 5000))
    >>> fit.predict([1.57, 4.71]).round(1)
    array([ 1., -1.])
    """
    with one_blas_thread():
        return Regression(**_fields(fit_regression(x, y, support, weights, basis, rule, cutoff, nan_policy)))


def load_fit(path: str | Path, basis: Any = None) -> Density | Regression:
    """Read a fit that `save` wrote. Pass `basis` only if the fit used one of your own."""
    fit = saved_fits.load(Path(path), basis)
    return Density(**_fields(fit)) if isinstance(fit, SeriesDensity) else Regression(**_fields(fit))


def _fields(fit: Any) -> dict[str, Any]:
    return {field.name: getattr(fit, field.name) for field in fields(fit)}
