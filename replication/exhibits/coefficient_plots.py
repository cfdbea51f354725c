"""Coefficients against their position j, drawn so that the positions can be read."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..numerics.checks import Array
from .style import BLACK, GREY, GUIDE, VERMILION, log_scale, new_figure

MOST_LABELS = 10
ROUNDING = 1e-10
"""A true coefficient below this is the quadrature's rounding error, and counts as zero."""


def under_the_envelope(theta: Array, A: float, k: float) -> Figure:
    """The sizes in their natural order and sorted, against A j⁻ᵏ. The largest are labelled with their position."""
    size = np.abs(theta).round(12)  # so that equal sizes are ranked by position on every machine
    positions = 1 + np.argsort(-size, kind="stable")[: np.count_nonzero(size > ROUNDING)]
    ranks, sizes = np.arange(1, len(positions) + 1), size[positions - 1]
    j = np.linspace(1, positions.max() + 1, 400)
    figure, axes = new_figure("", "size of the coefficient", columns=2, height=2.9, sharey=True)
    for ax, places, xlabel in zip(axes, [positions, ranks], ["position j", "rank"], strict=True):
        ax.plot(places, sizes, "o", label="coefficients, labelled with j")
        ax.plot(j, A / j**k, label="envelope", **GUIDE)
        _label(ax, places[:MOST_LABELS], sizes[:MOST_LABELS], positions[:MOST_LABELS])
        ax.set_xlabel(xlabel)
        if positions.max() > 3 * MOST_LABELS:
            log_scale(ax, "x")
        else:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    log_scale(axes[0], "y")
    return figure


def draw_selection(ax: Axes, theta_hat: Array, kept: np.ndarray, threshold: float, theta: Array, noise: float) -> None:
    """Sample coefficients as dots, and as rings the true ones that exceed `noise`, a standard error."""
    j, size, real = np.arange(1, len(theta) + 1), np.abs(theta_hat), np.abs(theta) > noise
    ax.plot(j[~kept], size[~kept], ".", color=GREY, label="dropped")
    ax.plot(j[kept], size[kept], "o", color=VERMILION, label="kept")
    ax.plot(j[real], np.abs(theta[real]), "o", color=BLACK, fillstyle="none", ms=8, mew=0.7, label="true")
    ax.axhline(threshold, label="threshold", **GUIDE)
    largest = np.argsort(-np.abs(theta).round(12), kind="stable")[: min(real.sum(), MOST_LABELS)]
    _label(ax, j[largest], np.abs(theta[largest]), j[largest])
    log_scale(ax, "xy")
    ax.set(xlabel="position j", ylabel="size of the coefficient", ylim=(noise / 10, 2.5 * max(1, threshold)))


def _label(ax: Axes, x: np.ndarray, y: Array, positions: np.ndarray) -> None:
    """Above and to the right of each point, unless a close neighbour is there."""
    for here, height, j in zip(x, y, positions, strict=True):
        crowded = np.any((here < x) & (x < 1.15 * here) & (height < y) & (y < 2 * height))
        offset, side = ((-6, -7), "right") if crowded else ((5, 3), "left")
        ax.annotate(str(j), (here, height), offset, textcoords="offset points", ha=side, fontsize=8)
