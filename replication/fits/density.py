"""`estimate_density`, `project`, and the fit that they return."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from ..applied.density.distribution import SeriesDensity
from ..applied.density.fitting import fit_density
from ..applied.inputs import NanPolicy, Support, clean_rows
from ..applied.scale import Scale
from ..exhibits.summaries import Summary, data_lines, digits_for, listed, rounded, summary_of, support_lines
from ..files.saved_fits import Record, basis_from, basis_record, data_from, scale_from
from ..numerics.checks import Array, series_coefficients
from ..numerics.threads import one_blas_thread
from ..series.bases import BasisLike, get_basis
from ..series.rule_catalogue import RuleLike
from .fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLE_ROWS = 1024
PERCENTILES = np.arange(1, 100) / 100


class Density(Fit, SeriesDensity):
    __doc__ = SeriesDensity.__doc__

    kind = "density"

    def summary(self) -> Summary:
        title = f"Density: {self.basis.name} series" + (f", rule {self.rule}" if self.rule else "")
        lines = data_lines(self.data) | support_lines(self.support(), self.scale)
        return summary_of(title, lines | _density_lines(self, digits_for(*self.support())))

    def plot(self, ax: "Axes | None" = None, label: str = "x", response: str = "y") -> "Axes":
        from ..exhibits.canvas import styled_axes  # Matplotlib is slow to import
        from ..exhibits.density_plot import draw_density

        with styled_axes(ax) as ax:
            draw_density(self, ax, label)
        return ax

    def tables(self) -> dict[str, dict[str, Array]]:
        # Even steps on the series' own scale are close together where the data are.
        x = np.union1d(self.scale.from_unit(np.linspace(0, 1, TABLE_ROWS)), list(self.atoms))
        return {
            "density": {"x": x, "pdf": self.pdf(x), "cdf": self.cdf(x)},
            "quantiles": {"probability": PERCENTILES, "quantile": self.ppf(PERCENTILES)},
        }

    def to_record(self) -> Record:
        return {
            "coefficients": self.coefficients,
            "basis": basis_record(self.basis, len(self.coefficients)),
            "scale": self.scale,
            "rule": self.rule,
            "threshold": self.threshold,
            "atoms": list(self.atoms.items()),
            "source": self.data,
        }

    @classmethod
    def from_record(cls, record: Record, own_basis: BasisLike | None) -> Self:
        return cls(
            np.asarray_chkfinite(record["coefficients"], dtype=float),
            basis_from(record["basis"], own_basis),
            scale_from(record["scale"]),
            record["rule"],
            record["threshold"],
            dict(record["atoms"]),
            record["source"] and data_from(record["source"]),
        )


def estimate_density(
    x: ArrayLike,
    support: Support | None = None,
    weights: ArrayLike | None = None,
    basis: BasisLike = "cosine",
    rule: RuleLike = "adaptive",
    cutoff: int | str | None = None,
    nan_policy: NanPolicy = "raise",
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
        return fit_density(Density, clean_rows({"x": x}, nan_policy, weights), support, basis, rule, cutoff)


def project(coefficients: ArrayLike, basis: BasisLike = "cosine") -> Density:
    """The P-algorithm's limit (Definition 4.1): the density on [0, 1] nearest in L² to the series.

    That is max(0, Σ θⱼ φⱼ + c), with the one c that gives mass 1. The constant comes first.

    >>> round(project([1, 1.2, 0.9]).shift, 9)
    -0.193669896
    """
    basis, theta = get_basis(basis), series_coefficients("coefficients", coefficients)
    if len(theta) > basis.most_terms:
        raise ValueError(f"The {basis.name} basis takes at most {basis.most_terms:,} coefficients.")
    return Density(theta, basis, Scale(0.0, 1.0))


def _density_lines(fit: SeriesDensity, digits: int) -> dict[str, str]:
    lines = {"atoms": listed([f"{value:.{digits}g} ({100 * mass:.3g}%)" for value, mass in fit.atoms.items()])}
    if fit.data is not None and fit.data.heaps:
        lines["heaping"] = f"heaped or rounded on {fit.data.heaps:,} values, each smoothed over its cell"
    size = np.abs(fit.coefficients)
    if fit.rule == "adaptive" and fit.data is not None:
        # Shrinkage leaves no term exactly zero, so count those that matter next to the noise.
        kept = np.count_nonzero(size > 0.5 / np.sqrt(fit.data.effective_rows or fit.data.rows))
        lines["terms kept"] = f"{kept:,} of {len(size):,}, the rest shrunk nearly to zero"
    else:
        lines["terms kept"] = f"{np.count_nonzero(size):,} of {len(size):,}"
    if fit.threshold is not None:
        lines["threshold"] = f"{fit.threshold:.4g}"
    lines["shift"] = f"{fit.shift:.3g}"
    lines["deciles"] = ", ".join(rounded(value, digits - 2) for value in fit.ppf(np.arange(1, 10) / 10))
    return lines
