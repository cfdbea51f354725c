"""What the `fit` command writes beside the saved fit: the plot and the tables."""

from pathlib import Path

import matplotlib as mpl
import numpy as np

from ..applied.density.distribution import SeriesDensity
from ..applied.regression.fitting import SeriesRegression
from ..exhibits.fit_plots import plot_fit
from ..exhibits.style import STYLE, new_figure, render

ROWS = 1024
PERCENTILES = np.arange(1, 100) / 100


def write_outputs(fit: SeriesDensity | SeriesRegression, folder: Path, label: str, response: str) -> None:
    with mpl.rc_context(STYLE):
        figure, ax = new_figure("", "", height=3.6)
        plot_fit(fit, ax, label, response)
    # Even steps on the series' own scale are close together where the data are.
    x = fit.scale.from_unit(np.linspace(0, 1, ROWS))
    if isinstance(fit, SeriesDensity):
        x = np.union1d(x, list(fit.atoms))
        render(figure, folder / "density")
        _write_table(folder / "density.csv", x=x, pdf=fit.pdf(x), cdf=fit.cdf(x))
        _write_table(folder / "quantiles.csv", probability=PERCENTILES, quantile=fit.ppf(PERCENTILES))
    else:
        render(figure, folder / "regression")
        _write_table(folder / "regression.csv", x=x, mean=fit.predict(x))


def _write_table(path: Path, **columns: np.ndarray) -> None:
    np.savetxt(path, np.column_stack(list(columns.values())), "%s", ",", header=",".join(columns), comments="")
