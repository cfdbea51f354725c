"""A fitted density over its binned data."""

import numpy as np
from matplotlib.axes import Axes

from ..applied.density.distribution import SeriesDensity
from .style import BLUE, PALE, VERMILION, as_text

MOST_ATOMS_NAMED = 4


def draw_density(fit: SeriesDensity, ax: Axes, label: str) -> None:
    ax.set_xlabel(as_text(label))
    lower, upper = _view(fit)
    if fit.data is not None and len(fit.data.bin_heights):
        ax.stairs(fit.data.bin_heights, fit.data.bin_edges, fill=True, color=PALE, label="data")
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
