"""A fit over its binned data."""

from typing import Any

import matplotlib as mpl
import numpy as np

from ..applied.density.distribution import SeriesDensity
from ..applied.regression.fitting import SeriesRegression
from .style import BLUE, GREY, PALE, STYLE, VERMILION, WIDTH, as_text

MOST_ATOMS_NAMED = 4


def plot_fit(fit: SeriesDensity | SeriesRegression, ax: Any, label: str, response: str) -> Any:
    with mpl.rc_context(STYLE):
        own_axes = ax is None
        if own_axes:
            import matplotlib.pyplot as plt  # only here, since it chooses a window system

            _, ax = plt.subplots(figsize=(WIDTH, 3.4), layout="constrained")
        ax.set_xlabel(as_text(label))
        if isinstance(fit, SeriesDensity):
            _draw_density(fit, ax)
        else:
            _draw_regression(fit, ax, as_text(response))
        if own_axes:
            ax.legend()
    return ax


def _draw_density(fit: SeriesDensity, ax: Any) -> None:
    lower, upper = _view(fit)
    if fit.source is not None and len(fit.source.bin_heights):
        ax.stairs(fit.source.bin_heights, fit.source.bin_edges, fill=True, color=PALE, label="data")
    start, stop = fit.scale.to_unit(np.array([lower, upper]))
    x = fit.scale.from_unit(np.linspace(start, stop, 2000))
    ax.plot(x, fit.pdf(x), color=BLUE, label="continuous part" if fit.atoms else "fit")
    for place, (value, mass) in enumerate(sorted(fit.atoms.items(), key=lambda atom: -atom[1])):
        name = f"atom at {value:.6g}: {100 * mass:.3g}%" if place < MOST_ATOMS_NAMED else None
        ax.axvline(value, color=VERMILION, linestyle="--", linewidth=1, label=name)
    margin = (upper - lower) / 50
    ax.set(xlim=(lower - margin, upper + margin), ylim=(0, None), ylabel="density")
    if (hidden := fit.cdf(lower - margin) + fit.sf(upper + margin)) > 0.001:
        ax.set_xlabel(f"{ax.get_xlabel()}  ({100 * hidden:.1f}% of the mass lies beyond the plot)")


def _view(fit: SeriesDensity) -> tuple[float, float]:
    """The whole support, unless long tails would squeeze the body of the density into a line."""
    lower, upper = fit.support()
    if not (fit.scale.stretches or fit.atoms) or len(fit.coefficients) == 1:
        return lower, upper
    first, third = fit.scale.from_unit(fit.unit_quantile(np.array([0.25, 0.75])))
    return max(lower, first - 5 * (third - first)), min(upper, third + 5 * (third - first))


def _draw_regression(fit: SeriesRegression, ax: Any, response: str) -> None:
    edges = fit.scale.to_unit(fit.source.bin_edges)
    ax.plot(x := fit.scale.from_unit(np.linspace(0, 1, 2000)), fit.predict(x), color=BLUE, label="fit")
    ax.plot(
        fit.scale.from_unit((edges[1:] + edges[:-1]) / 2), fit.source.bin_heights, ".", color=GREY, label="bin means"
    )
    ax.set_ylabel(response)
    if fit.scale.stretches:
        ax.set_xscale("asinh", linear_width=abs(fit.scale.stretches[0][0]) + fit.scale.stretches[0][1])
        ax.set_xlim(fit.support())
