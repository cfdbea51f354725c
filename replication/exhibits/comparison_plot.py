"""The difference of two densities with its band, and the differences of their atoms' probabilities."""

import pandas as pd
from matplotlib.axes import Axes

from .band_plot import shade, whiskers
from .style import BLACK, GUIDE, as_text


def draw_difference(ax: Axes, band: pd.DataFrame, label: str, name: str) -> None:
    """The table may lack its limits."""
    ax.plot(band["x"], band["estimate"], color=BLACK, label="difference of the fits")
    if "lower" in band:
        shade(ax, band, GUIDE["color"])
    ax.margins(x=1 / 30)
    _finish(ax, label, name, "difference in density")


def draw_atom_differences(ax: Axes, table: pd.DataFrame, label: str, name: str) -> None:
    ax.plot(table["x"], table["estimate"], "o", color=BLACK, label="difference of the fits")
    if "lower" in table:
        whiskers(ax, table, GUIDE["color"], ax.transData)
    _finish(ax, label, name, "difference in probability")


def _finish(ax: Axes, label: str, name: str, quantity: str) -> None:
    ax.axhline(0, **GUIDE)
    ax.set(title=as_text(name), xlabel=as_text(label), ylabel=quantity)
