"""A fitted regression: one curve over the means of its binned data, or a panel for each component."""

import math
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..applied.regression.blocks import Block
from ..applied.regression.model import SeriesRegression
from ..applied.regression.reading import by_detail
from ..applied.regression.regressors import Axis
from ..numerics.checks import Array
from .style import BLUE, GREY, PALE, STYLE, WIDTH, as_text

if TYPE_CHECKING:
    import pandas as pd

EMPTY: dict[str, Any] = {"facecolor": (PALE, 0.5), "edgecolor": "white", "linewidth": 2, "zorder": 0}
"""The white edge marks the rows between two gaps."""
POINTS = 1000
MOST_PANELS, MOST_NAMED_LEVELS = 24, 12


def draw_regression(fit: SeriesRegression, ax: Axes, label: str, response: str, band: bool) -> None:
    assert fit.curve is not None
    axis = fit.curve.axis
    x = np.union1d(axis.grid(POINTS), axis.gaps)
    ax.plot(x, fit.predict(x), color=BLUE, label="fit")
    ax.plot(fit.bin_centres, fit.data.bin_heights, ".", color=GREY, label="bin means")
    if band:
        table = fit.band(x)
        _fill(ax, table, color=BLUE, label="95% uniform band")
        _frame(ax, table, np.append(table["estimate"], fit.data.bin_heights))
    _lay_out(ax, axis)
    held = " (controls at their means)" if fit.controls.controls else ""
    ax.set(xlabel=as_text(label), ylabel=as_text(response) + held)


def draw_components(fit: SeriesRegression, figure: Figure, response: str, band: bool) -> Array:
    blocks = fit.mean.blocks[1:][:MOST_PANELS]
    columns = 2 if len(blocks) == 4 else min(max(len(blocks), 1), 3)
    rows = max(math.ceil(len(blocks) / columns), 1)
    with mpl.rc_context(STYLE):
        figure.set_size_inches(WIDTH, 0.5 + 1.9 * rows)
        figure.set_layout_engine("constrained")
        axes = np.array([figure.add_subplot(rows, columns, place + 1) for place in range(max(len(blocks), 1))])
        for ax, block in zip(axes, blocks, strict=False):
            _draw_component(ax, block, fit.component(block.name, level=0.95 if band else None))
        if not blocks:
            axes[0].set_title("No regressor was kept")
        if len(fit.kept) > len(blocks):
            figure.suptitle(f"The first {len(blocks)} of {len(fit.kept)} components")
        figure.supylabel(as_text(f"effect on {response}"), fontsize="medium")
    return axes


def _draw_component(ax: Axes, block: Block, table: "pd.DataFrame") -> None:
    """A product is drawn along one regressor, at a few values of the other."""
    along, *held = by_detail(block)
    if along is not block.regressors[0]:
        table = table.rename(columns={"x": "x2", "x2": "x"})
    parts = table.groupby("x2", sort=False) if held else [(None, table)]
    for place, (_, part) in enumerate(parts):
        color = f"C{place}"
        if isinstance(along, Axis):
            ax.plot(part["x"], part["estimate"], color=color)
            if "lower" in part:
                _fill(ax, part, color=color)
        else:
            _draw_levels(ax, part, color, 0.08 * place)
    if held:
        names = [as_text(f"{value:.3g}" if isinstance(value, float) else str(value)) for value, _ in parts]
        handles = [mpl.lines.Line2D([], [], color=f"C{place}") for place in range(len(names))]
        ax.legend(handles, names, title=as_text(held[0].name), fontsize=7, title_fontsize=7, handlelength=1)
    if isinstance(along, Axis):
        _lay_out(ax, along)
        if "lower" in table:
            _frame(ax, table, table["estimate"].to_numpy())
    ax.set_xlabel(as_text(along.name))


def _draw_levels(ax: Axes, table: "pd.DataFrame", color: str, offset: float) -> None:
    places = np.arange(len(table))
    ax.plot(places + offset, table["estimate"], "o", color=color)
    if "lower" in table:
        ax.vlines(places + offset, table["lower"], table["upper"], color=color, alpha=0.5)
    if len(table) <= MOST_NAMED_LEVELS:
        names = [as_text(str(level)[:12]) for level in table["x"]]
        ax.set_xticks(places, names, rotation=45 if sum(map(len, names)) > 24 else 0)


def _fill(ax: Axes, table: "pd.DataFrame", color: str, label: str | None = None) -> None:
    ax.fill_between(table["x"], table["lower"], table["upper"], color=color, label=label, alpha=0.2, linewidth=0)


def _frame(ax: Axes, table: "pd.DataFrame", heights: Array) -> None:
    """A band that flares where there are few rows may leave the frame, and does not flatten the curve."""
    room = max(np.nanmax(heights) - np.nanmin(heights), 3 * (table["upper"] - table["lower"]).quantile(0.1)) / 2
    lowest = min(max(table["lower"].min(), np.nanmin(heights) - room), np.nanmin(heights))
    highest = max(min(table["upper"].max(), np.nanmax(heights) + room), np.nanmax(heights))
    if highest > lowest:
        ax.set_ylim(lowest - (highest - lowest) / 30, highest + (highest - lowest) / 30)


def _lay_out(ax: Axes, axis: Axis) -> None:
    """Shade where there are no data. The steps of a lattice are not shaded: they are no wider than is usual for it."""
    scale = axis.scale
    wide = np.diff(scale.to_unit(axis.gaps.ravel()))[::2] > 1.5 / (axis.terms - 1)
    empty = [(scale.lower, axis.ends[0]), *axis.gaps[wide], (axis.ends[1], scale.upper)]
    for place, (left, right) in enumerate((left, right) for left, right in empty if left < right):
        ax.axvspan(left, right, label=None if place else "no data", **EMPTY)
    if scale.stretches:
        ax.set_xscale("asinh", linear_width=abs(scale.stretches[0][0]) + scale.stretches[0][1])
        ax.set_xlim(scale.lower, scale.upper)
