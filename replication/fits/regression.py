"""`estimate_regression`, and the fit that it returns."""

import math
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from ..applied.inputs import NanPolicy, Support, clean_rows, support_bounds
from ..applied.regression.fitting import SeriesRegression, fit_regression
from ..exhibits.summaries import Summary, data_lines, listed, summary_of, support_lines
from ..files.saved_fits import Record, basis_from, basis_record, data_from, scale_from
from ..numerics.checks import Array
from ..numerics.threads import one_blas_thread
from ..series.bases import BasisLike
from .fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLE_ROWS = 1024


class Regression(Fit, SeriesRegression):
    __doc__ = SeriesRegression.__doc__

    kind = "regression"

    def summary(self) -> Summary:
        indices = listed([str(index) for index in self.selected])
        lines = data_lines(self.data) | support_lines(self.support(), self.scale)
        lines["terms kept"] = f"{len(self.selected):,} of {len(self.coefficients):,} by the LASSO: {indices}"
        lines["residual"] = f"standard deviation {self.residual_sd:.4g}, R² {self.r_squared:.3f}"
        return summary_of(f"Regression (our extension): {self.basis.name} series, rule {self.rule}", lines)

    def plot(self, ax: "Axes | None" = None, label: str = "x", response: str = "y") -> "Axes":
        from ..exhibits.canvas import styled_axes  # Matplotlib is slow to import
        from ..exhibits.regression_plot import draw_regression

        with styled_axes(ax) as ax:
            draw_regression(self, ax, label, response)
        return ax

    def tables(self) -> dict[str, dict[str, Array]]:
        x = self.scale.from_unit(np.linspace(0, 1, TABLE_ROWS))
        return {"regression": {"x": x, "mean": self.predict(x)}}

    def to_record(self) -> Record:
        plain = ("coefficients", "trend", "selected", "scale", "bounds", "rule", "residual_sd", "r_squared")
        record = {name: getattr(self, name) for name in plain}
        return record | {"basis": basis_record(self.basis, len(self.coefficients)), "source": self.data}

    @classmethod
    def from_record(cls, record: Record, own_basis: BasisLike | None) -> Self:
        return cls(
            np.asarray_chkfinite(record["coefficients"], dtype=float),
            np.array(record["trend"], dtype=float),
            np.array(record["selected"], dtype=int),
            basis_from(record["basis"], own_basis),
            scale_from(record["scale"]),
            support_bounds(record["bounds"]),
            record["rule"],
            record["residual_sd"],
            math.nan if record["r_squared"] is None else record["r_squared"],
            data_from(record["source"]),
        )


def estimate_regression(
    x: ArrayLike,
    y: ArrayLike,
    support: Support | None = None,
    weights: ArrayLike | None = None,
    basis: BasisLike = "cosine",
    rule: str = "adaptive",
    cutoff: int | str | None = None,
    nan_policy: NanPolicy = "raise",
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
    rows = clean_rows({"x": x, "y": y}, nan_policy, weights)
    with one_blas_thread():
        return fit_regression(Regression, rows, support, basis, rule, cutoff)
