"""`estimate_regression`, and the fit that it returns."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from ..applied.inputs import NanPolicy, Support
from ..applied.regression.fitting import fit_regression
from ..applied.regression.model import SeriesRegression
from ..applied.regression.tables import Table, name_of, read_tables
from ..exhibits.summaries import MOST_LISTED, Summary, data_lines, listed, rounded, summary_of, support_lines
from ..files.saved_fits import Record
from ..numerics.threads import one_blas_thread
from ..series.bases import BasisLike
from .fit import Fit
from .regression_record import fields_from, record_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TABLE_ROWS = 1024
NEXT_LINE = "\n" + " " * 13
"""Goes on with an entry of the summary."""


class Regression(Fit, SeriesRegression):
    __doc__ = SeriesRegression.__doc__

    kind = "regression"

    def summary(self) -> Summary:
        lines = data_lines(self.data)
        if self.uncertainty is not None and self.uncertainty.clusters is not None:
            lines["clusters"] = f"{self.clusters:,}, worth {self.uncertainty.clusters:,.0f} of equal size"
        lines |= self._component_lines() if self.curve is None else self._curve_lines()
        if self.controls.controls:
            lines["controls"] = self._control_lines()
        lines["residual"] = f"standard deviation {self.residual_sd:.4g}, R² {self.r_squared:.3f}"
        if reason := self.why_no_band():
            lines["no band"] = reason
        return summary_of(f"Regression (our extension): {self.basis.name} series, rule {self.rule}", lines)

    def _control_lines(self) -> str:
        """The first few coefficients, one on each line. Those of controls with many levels come last."""
        effects = self.control_effects(None if self.why_no_band() else 0.95)
        widths = [len(control.means) for control in self.controls.controls]
        effects = effects.iloc[np.argsort(np.repeat(widths, widths) > MOST_LISTED, kind="stable")]
        lines = [
            f"{row['control']}: {row['estimate']:.4g}"
            + (f", standard error {row['std_error']:.2g}" if "std_error" in row else "")
            for row in effects.head(MOST_LISTED).to_dict("records")
        ]
        if len(effects) > MOST_LISTED:
            lines.append(f"and {len(effects) - MOST_LISTED:,} more")
        return NEXT_LINE.join(lines)

    def _curve_lines(self) -> dict[str, str]:
        indices = listed([str(index) for index in self.selected])
        kept = f"{len(self.selected):,} of {self.cutoff:,} by the LASSO: {indices}"
        if self.rule == "adaptive":
            kept += f"{NEXT_LINE}the fit adds a trend, and the other terms shrunken"
        return support_lines(self.support(), self.scale) | {"terms kept": kept}

    def _component_lines(self) -> dict[str, str]:
        used = f"{len(self._in_use()):,} of {len(self.regressors):,} regressors"
        sizes = [f"{name}: {rounded(size, 2)}" for name, size in self.sizes.items()]
        return {"kept": NEXT_LINE.join([f"{used}, in parts of these standard deviations", *sizes]) if sizes else used}

    def plot(self, ax: "Axes | None" = None, label: str = "x", response: str = "y", band: bool = True) -> "Axes":
        """Draw the curve and its band over the binned data, and return the Matplotlib axes.

        With several regressors, draw each kept component in a new figure, and return the first of its axes.
        """
        from ..exhibits.canvas import styled_axes  # Matplotlib is slow to import
        from ..exhibits.regression_plot import draw_components, draw_regression
        from ..exhibits.style import STYLE, add_legend

        response = self.response if response == "y" else response
        if self.curve is None:
            if ax is not None:
                raise ValueError("Several regressors need a panel each, so plot makes its own figure. Leave out ax.")
            import matplotlib.pyplot as plt  # only here, since it chooses a window system

            ax = draw_components(self, figure := plt.figure(), response, band and not self.why_no_band())
            with plt.rc_context(STYLE):
                add_legend(figure)
            return ax
        with styled_axes(ax) as ax:
            label = self.curve.name if label == "x" else label
            draw_regression(self, ax, label, response, band and not self.why_no_band())
        return ax

    def figures(self, label: str = "x", response: str = "y") -> "dict[str, Figure]":
        if self.curve is not None:
            return super().figures(label, response)
        from matplotlib.figure import Figure  # slow to import

        from ..exhibits.regression_plot import draw_components

        draw_components(
            self, figure := Figure(), self.response if response == "y" else response, not self.why_no_band()
        )
        return {self.kind: figure}

    def tables(self) -> "dict[str, pd.DataFrame]":
        level = None if self.why_no_band() else 0.95
        tables = (
            {"components": self._component_table(level)}
            if self.curve is None
            else {"regression": self._curve_table(level)}
        )
        return tables | ({"controls": self.control_effects(level)} if self.controls.controls else {})

    def _curve_table(self, level: float | None) -> "pd.DataFrame":
        import pandas as pd  # slow to import, and a fit does not need it

        x = self.scale.from_unit(np.linspace(0, 1, TABLE_ROWS))
        if level is None:
            return pd.DataFrame({"x": x, "mean": self.predict(x), "slope": self.slope(x)})
        means, slopes = self.band(x, level), self.band(x, level, slope=True)
        table = means.rename(columns={"estimate": "mean"})
        return table.assign(slope=slopes["estimate"], slope_lower=slopes["lower"], slope_upper=slopes["upper"])

    def _component_table(self, level: float | None) -> "pd.DataFrame":
        import pandas as pd  # slow to import, and a fit does not need it

        parts = [self.component(name, level=level).assign(component=name) for name in self.kept]
        columns = ["component", "x", "x2", "estimate", *(["lower", "upper"] if level else [])]
        return (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).reindex(columns=columns)

    def to_record(self) -> Record:
        return record_of(self)

    @classmethod
    def from_record(cls, record: Record, own_basis: BasisLike | None) -> Self:
        return cls(**fields_from(record, own_basis))


def estimate_regression(
    x: Table,
    y: ArrayLike,
    support: Support | None = None,
    weights: ArrayLike | None = None,
    basis: BasisLike = "cosine",
    rule: str = "adaptive",
    cutoff: int | str | None = None,
    nan_policy: NanPolicy = "raise",
    *,
    controls: "Table | None" = None,
    clusters: ArrayLike | None = None,
) -> Regression:
    """Estimate E[y | x] by a series LASSO. This is our extension: the paper gives no regression estimator.

    x         one column, or a table of regressors. A table gets a series for each column that matters, and
              products of pairs where the data call for them. Text and pandas categories are categorical.
    rule      "post_lasso" selects terms with a penalty robust to heteroskedasticity, and refits them by least
              squares. "adaptive" goes on to shrink the remaining terms, which smooth functions need, and allows
              for noise that changes along x or has heavy tails.
    cutoff    the number of terms for each regressor: 200 by default, and at most 2,000
    controls  a table of columns that enter linearly, and are never shrunk. The fit is reported at their means.
    clusters  one label for each row, where rows with the same label are not independent

    The other arguments are those of `estimate_density`. docs/regression.md has the method and its limits.

    >>> import numpy as np
    >>> rng = np.random.default_rng(1)
    >>> x = rng.uniform(0, 6, 5000)
    >>> fit = estimate_regression(x, np.sin(x) + rng.normal(0, 0.3, 5000))
    >>> fit.predict([1.57, 4.71]).round(1)
    array([ 1., -1.])
    >>> print(f"{fit.slope(np.pi):.0f}")
    -1
    """
    rows, names, control_names = read_tables(x, y, controls, weights, clusters, nan_policy)
    with one_blas_thread():
        return fit_regression(Regression, rows, names, control_names, name_of(y, "y"), support, basis, rule, cutoff)
