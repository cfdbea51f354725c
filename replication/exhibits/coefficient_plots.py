"""Coefficients against their position j, drawn so that the positions can be read."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..numerics.checks import Array
from .style import BLACK, GREY, GUIDE, VERMILION, log_scale, new_figure

MOST_LABELS = 10
LABEL_OFFSETS = [(9, 7), (-9, -7), (-9, 7), (9, -7)]
LABEL_ROOM = 10.5
"""In points: a label keeps this far from the other labels and their dots."""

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
        ax.set_xlabel(xlabel)
        log_scale(ax, "y")
        if positions.max() > 3 * MOST_LABELS:
            log_scale(ax, "x")
        else:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        _label(ax, places[:MOST_LABELS], sizes[:MOST_LABELS], positions[:MOST_LABELS])
    return figure


def draw_selection(ax: Axes, theta_hat: Array, kept: np.ndarray, threshold: float, theta: Array, noise: float) -> None:
    """Sample coefficients as dots, and as rings the true ones that exceed `noise`, a standard error."""
    j, size, real = np.arange(1, len(theta) + 1), np.abs(theta_hat), np.abs(theta) > noise
    ax.plot(j[~kept], size[~kept], ".", color=GREY, label="dropped")
    ax.plot(j[kept], size[kept], "o", color=VERMILION, label="kept")
    ax.plot(j[real], np.abs(theta[real]), "o", color=BLACK, fillstyle="none", ms=8, mew=0.7, label="true")
    ax.axhline(threshold, label="threshold", **GUIDE)
    largest = np.argsort(-np.abs(theta).round(12), kind="stable")[: min(real.sum(), MOST_LABELS)]
    log_scale(ax, "xy")
    ax.set(xlabel="position j", ylabel="size of the coefficient", ylim=(noise / 10, 2.5 * max(1, threshold)))
    _label(ax, j[largest], np.abs(theta[largest]), j[largest])


def _label(ax: Axes, x: np.ndarray, y: Array, positions: np.ndarray) -> None:
    """Write each position beside its point, where there is room. Call it once the scales are set."""
    ax.autoscale_view()
    spots = ax.transData.transform(np.column_stack([x, y])) * 72 / ax.figure.dpi
    taken = list(spots)
    for point, spot, j in zip(zip(x, y, strict=True), spots, positions, strict=True):
        for offset in LABEL_OFFSETS:
            if np.linalg.norm(spot + offset - np.array(taken), axis=1).min() > LABEL_ROOM:
                ax.annotate(str(j), point, offset, textcoords="offset points", ha="center", va="center", fontsize=8)
                taken.append(spot + offset)
                break
