"""What the `fit` command writes beside the saved fit: the plot and the tables."""

from pathlib import Path

import matplotlib as mpl
import numpy as np

from ..exhibits.style import STYLE, new_figure, render
from ..fits.fit import Fit


def write_outputs(fit: Fit, folder: Path, label: str, response: str) -> None:
    with mpl.rc_context(STYLE):
        figure, ax = new_figure("", "", height=3.6)
        fit.plot(ax, label, response)
    render(figure, folder / fit.kind)
    for name, columns in fit.tables().items():
        _write_table(folder / f"{name}.csv", **columns)


def _write_table(path: Path, **columns: np.ndarray) -> None:
    np.savetxt(path, np.column_stack(list(columns.values())), "%s", ",", header=",".join(columns), comments="")
