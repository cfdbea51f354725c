"""A fitted density over its binned data, with its atoms as stems against an axis of probability."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from ..applied.density.distribution import SeriesDensity
from ..numerics.checks import Array
from .band_plot import Intervals, draw_atom_intervals, draw_band
from .style import PALE, STYLE, as_text

COLOURS = STYLE["axes.prop_cycle"].by_key()["color"]
MOST_ATOMS_NAMED = 4
FIT, STEMS = "density fit", "atoms' probabilities"
"""Ids on what is drawn, by which a later fit on the same axes finds the earlier ones."""


def draw_density(
    fit: SeriesDensity,
    ax: Axes,
    label: str,
    name: str | None,
    intervals: Intervals | None,
    among: Sequence[SeriesDensity] = (),
) -> None:
    """Adds a fit to the axes. One that joins others gets the next colour, and all of them a legend.

    Fits `among` which it is compared share its scale. They share one view too, and their data would only clutter it.
    """
    earlier = [line for line in ax.lines if line.get_gid() == FIT]
    colour, (lower, upper) = COLOURS[len(earlier) % len(COLOURS)], _common_view(among or [fit])
    x = np.empty(0) if fit.discrete else points_in_view(among or [fit])
    (line,) = ax.plot(x, fit.pdf(x), color=colour, gid=FIT, label=as_text(name or "fit"))
    if not among and fit.data is not None and len(fit.data.bin_heights):
        look = {"color": colour, "alpha": 0.15} if earlier else {"color": PALE, "label": "data"}
        ax.stairs(fit.data.bin_heights, fit.data.bin_edges, fill=True, **look)
    if intervals is not None:
        draw_band(ax, intervals, x, colour, labelled=not earlier)
    margin = (upper - lower) / 30
    lower, upper = lower - margin, upper + margin
    if earlier:
        lower, upper = min(lower, ax.get_xlim()[0]), max(upper, ax.get_xlim()[1])
    ax.set_xlim(lower, upper)
    if not (fit.discrete and earlier):
        ax.set_ylabel("probability" if fit.discrete else "density")
    if fit.atoms:
        stems = ax if ax.get_ylabel() == "probability" else _probability_axes(ax)
        _draw_atoms(fit, stems, colour, len(earlier), intervals)
    ax.autoscale(axis="y")
    ax.set_ylim(bottom=0)
    hidden = fit.cdf(lower) + fit.sf(upper)
    ax.set_xlabel(as_text(label) + (f"  ({100 * hidden:.1f}% of the mass is off the axis)" if hidden > 0.001 else ""))
    if earlier:
        for number, each in enumerate([*earlier, line], start=1):
            if each.get_label() == "fit":
                each.set_label(f"fit {number}")
        ax.legend()


def points_in_view(fits: Sequence[SeriesDensity]) -> Array:
    scale = fits[0].scale
    start, stop = scale.to_unit(np.array(_common_view(fits)))
    return scale.from_unit(np.linspace(start, stop, 2000))


def _draw_atoms(fit: SeriesDensity, ax: Axes, colour: str, earlier: int, intervals: Intervals | None) -> None:
    lower, upper = ax.get_xlim()
    values, masses = np.array(sorted(fit.atoms.items(), key=lambda atom: -atom[1])).T
    # Later fits stand a little to the right, so that stems at the same value do not hide one another.
    nudged = ax.transData + ScaledTranslation(earlier * 4 / 72, 0, ax.figure.dpi_scale_trans)
    ax.vlines(values, 0, masses, color=colour, linewidth=1.4, transform=nudged)
    ax.plot(values, masses, "o", color=colour, transform=nudged)
    if intervals is not None:
        draw_atom_intervals(ax, intervals, colour, nudged)
    ax.update_datalim([(lower, 0), (lower, 1.12 * masses[0])])
    ax.autoscale(axis="y")
    ax.set_ylim(bottom=0)
    if fit.discrete and (values == values.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    for place, (value, mass) in enumerate(zip(values[: 0 if fit.discrete else MOST_ATOMS_NAMED], masses, strict=False)):
        if ((np.abs(values[:place] - value) < (upper - lower) / 4) & (masses[:place] < mass + masses[0] / 15)).any():
            continue  # its label would lie on a greater atom's
        inwards = 1 if value < (lower + upper) / 2 else -1
        ax.annotate(
            f"{100 * mass:.3g}% at {value:.6g}",
            (value, mass),
            xytext=(5 * inwards + 4 * earlier, 2),
            textcoords="offset points",
            horizontalalignment="left" if inwards > 0 else "right",
            color=colour,
            fontsize="small",
        )


def _probability_axes(ax: Axes) -> Axes:
    """The axis on the right. A probability is no height of a density, so it cannot share the left one."""
    for other in ax.get_shared_x_axes().get_siblings(ax):
        if other.get_gid() == f"{STEMS} {id(ax)}":
            return other
    right = ax.twinx()
    right.set(gid=f"{STEMS} {id(ax)}", ylabel="probability of an atom")
    right.spines["right"].set_visible(True)
    return right


def _common_view(fits: Sequence[SeriesDensity]) -> tuple[float, float]:
    lowers, uppers = zip(*map(_view, fits), strict=True)
    return min(lowers), max(uppers)


def _view(fit: SeriesDensity) -> tuple[float, float]:
    """Where the mass is. The axis goes on to an atom, or to the end of the support, unless that would squeeze it."""
    shares = np.array([0.005, 0.25, 0.75, 0.995])
    if fit.discrete:
        lower, upper = fit.ppf([0.001, 0.999])
        return (lower, upper) if lower < upper else fit.support()
    low, first, third, high = fit.scale.from_unit(fit.unit_quantile(shares))
    lower, upper = max(low, first - 6 * (third - first)), min(high, third + 6 * (third - first))
    marks = np.array([*fit.support(), *fit.atoms])
    reach = (upper - lower) * np.append([0.4, 0.4], np.full(len(fit.atoms), 2))
    near = marks[(lower - reach <= marks) & (marks <= upper + reach)]
    return near.min(initial=lower), near.max(initial=upper)
