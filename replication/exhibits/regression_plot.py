"""A fitted regression over the means of its binned data."""

import numpy as np
from matplotlib.axes import Axes

from ..applied.regression.fitting import SeriesRegression
from .style import BLUE, GREY, as_text


def draw_regression(fit: SeriesRegression, ax: Axes, label: str, response: str) -> None:
    edges = fit.scale.to_unit(fit.data.bin_edges)
    ax.plot(x := fit.scale.from_unit(np.linspace(0, 1, 2000)), fit.predict(x), color=BLUE, label="fit")
    ax.plot(fit.scale.from_unit((edges[1:] + edges[:-1]) / 2), fit.data.bin_heights, ".", color=GREY, label="bin means")
    ax.set(xlabel=as_text(label), ylabel=as_text(response))
    if fit.scale.stretches:
        ax.set_xscale("asinh", linear_width=abs(fit.scale.stretches[0][0]) + fit.scale.stretches[0][1])
        ax.set_xlim(fit.support())
