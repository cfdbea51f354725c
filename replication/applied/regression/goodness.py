"""How well a fit follows its rows, under the sampling weights alone: for the summary and the plot."""

from collections.abc import Sequence

import numpy as np

from ...numerics.checks import Array
from ...numerics.piecewise import Piecewise
from ..rows import Chunk, Rows
from .blocks import Block, Mean
from .passes import add_up_reading, weights_of
from .regressors import Axis

MOST_BINS, FEWEST_IN_BIN = 40, 3
WIDE_GAP = 0.25
"""As a share of [0, 1]. A bin across it would put its mean where there are no rows."""


def effective_rows(rows: Rows) -> float:
    """Kish's (Σw)² / Σw²."""
    if not rows.weighted:
        return rows.size
    weight, squares = add_up_reading(
        rows, [], lambda chunk: np.array([chunk["weights"].sum(), (chunk["weights"] ** 2).sum()])
    )
    return float(weight**2 / squares)


def means_of(rows: Rows, blocks: Sequence[Block]) -> tuple[float, Array]:
    """The mean of y, and of each term."""

    def add(chunk: Chunk) -> Array:
        weights = weights_of(chunk)
        return np.concatenate([[weights @ chunk["y"]], *(block.sums(chunk, weights)[0] for block in blocks)])

    totals = add_up_reading(rows, (key for block in blocks for key in block.keys), add)
    return float(totals[0] / totals[1]), totals[1:] / totals[1]  # the first term is the constant


def mean_squares(rows: Rows, mean: Mean, limits: Array) -> tuple[float, float]:
    """The mean squared residual, and the variance of y."""

    def add(chunk: Chunk) -> Array:
        weights, y = weights_of(chunk), chunk["y"]
        return np.array([weights.sum(), weights @ (y - mean(chunk).clip(*limits)) ** 2, weights @ y, weights @ y**2])

    weight, left_over, first, second = add_up_reading(rows, mean.keys, add)
    return float(left_over / weight), float(second / weight - (first / weight) ** 2)


def component_sizes(mean: Mean, pilot: Chunk, unit: float) -> dict[str, float]:
    """The standard deviation of each component over the rows of the pilot, largest first."""
    sizes = {
        block.name: unit * float(np.sqrt(np.cov(function(pilot), aweights=pilot.get("weights"), ddof=0)))
        for block, function in zip(mean.blocks[1:], mean.functions[1:], strict=True)
    }
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def binned_means(rows: Rows, pilot: Chunk, mean: Mean, axis: Axis) -> tuple[Array, Array, Array]:
    """Bins of x with equal numbers of rows, ties aside: their edges, and the means of x and of y less the controls."""
    count = min(MOST_BINS, max(rows.size // FEWEST_IN_BIN, 2))
    u = np.sort(axis.scale.to_unit(pilot[axis.key]))
    cuts = u.searchsorted(u[np.arange(1, count) * len(u) // count - 1], "right")
    cuts = np.union1d(cuts[cuts < len(u)], np.flatnonzero(np.diff(u) > WIDE_GAP) + 1)
    edges = np.union1d([0, 1], (u[cuts - 1] + u[cuts]) / 2)
    bin_of = Piecewise(edges, np.arange(len(edges) - 1.0)[:, None])

    def add(chunk: Chunk) -> Array:
        weights, x = weights_of(chunk), chunk[axis.key]
        y, bins = chunk["y"] - mean.functions[0](chunk) + mean.beta[0], bin_of(axis.scale.to_unit(x)).astype(np.intp)
        columns = weights, weights * (x - axis.scale.lower), weights * y
        return np.array([np.bincount(bins, column, len(edges) - 1) for column in columns])

    weight, x_total, y_total = add_up_reading(rows, mean.keys, add)
    used = weight > 0
    return axis.scale.from_unit(edges), axis.scale.lower + x_total[used] / weight[used], y_total[used] / weight[used]
