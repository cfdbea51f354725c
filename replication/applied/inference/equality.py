"""A test that several groups have one distribution, with power against broad and narrow differences alike.

The pooled rows are cut into classes of about equal mass, and so the test sees only ranks. It looks at them in
several ways: through the first 1, 2, 4, … cosines (Neyman's smooth test, which is the paper's series on the
ranks), and through the one run of classes that differs most. The statistic is the smallest of those p-values, and
its own p-value comes from repeating all this on draws of the noise under the null.
"""

import numpy as np

from ...numerics.checks import Array
from ..rows import Rows
from .clusters import cluster_tables
from .histogram import Histogram, Slots, ratio

DRAWS = 1999
"""So the least p-value is 0.0005, and one near 0.05 has a simulation error of 0.005."""
MOST_CLASSES = 128
ROWS_PER_CLASS = 10
"""Effective rows of the smallest group. With fewer, the weight of a class's rows would be too rough."""
NEIGHBOURS = 4
"""Classes on each side whose weights stand in for those of a thin class."""
MOST_COSINES = 16
"""Finer detail is left to the runs."""
MOST_BLOCKS = 1024
"""More clusters than this are pooled at random into as many blocks, which are independent too."""


def p_value_of_equality(slotted: Rows, slots: Slots, histograms: list[Histogram], totals: Array) -> float:
    """`histograms` are those of the rows in each group, and `totals` their total weights."""
    sizes = np.array([histogram.effective_rows for histogram in histograms])
    pooled = np.average([histogram.masses for histogram in histograms], axis=0, weights=sizes)
    members = _classes(slots, pooled, int(np.clip(sizes.min() / ROWS_PER_CLASS, 4, MOST_CLASSES)))
    if members.shape[1] < 2:
        return 1.0
    shares, null = np.array([histogram.masses for histogram in histograms]) @ members, pooled @ members
    # The data seed the draws: one fixed seed would repeat its simulation error in every test, and bias the size.
    generator = np.random.default_rng(shares.astype(np.float32).view(np.uint32).ravel())
    if "clusters" in slotted.labels:
        noise = _flipped_clusters(slotted, members, totals, generator)
    else:
        squares = np.array([histogram.squares for histogram in histograms]) @ members
        noise = _dealt_again(shares, squares, null, generator)
    noise -= noise.sum(axis=2, keepdims=True) * null  # each group's shares add up to 1
    outcomes = np.concatenate([shares[None], noise])
    gaps = outcomes - np.average(outcomes, axis=1, weights=sizes, keepdims=True)
    statistics = _statistics(gaps, null, floored="clusters" in slotted.labels)
    least = np.min([_as_extreme(statistic) for statistic in statistics], axis=0)
    return float(np.mean(least <= least[0]))


def _classes(slots: Slots, pooled: Array, count: int) -> Array:
    """A table of slots by classes, with 1 where the slot is in the class. No class is empty."""
    order = slots.in_order()
    order = order[pooled[order] > 0]
    middles = np.cumsum(pooled[order]) - pooled[order] / 2
    classes = np.unique(np.floor(middles * count + 1e-9), return_inverse=True)[1]
    members = np.zeros((len(slots), classes[-1] + 1))
    members[order, classes] = 1
    return members


def _dealt_again(shares: Array, squares: Array, null: Array, generator: np.random.Generator) -> Array:
    """Each class's effective rows, dealt out to the groups at random. Without weights it is nearly a permutation."""
    weight = _row_weights(shares, squares).clip(1e-15)
    expected = (null / weight).T
    total = expected.sum(axis=1, keepdims=True)
    rows, chances = total.round().clip(1), expected / total
    counts = generator.multinomial(rows.astype(int), chances[:, None], (len(null), DRAWS))
    return np.asarray(weight * (counts.transpose(1, 2, 0) - (rows * chances).T) * np.sqrt(total / rows).T)


def _row_weights(shares: Array, squares: Array) -> Array:
    """Σw² / Σw in each class, drawn towards its neighbours' where rows are few: its own noise would bias the size."""
    place = np.arange(shares.shape[1])
    near = np.abs(place[:, None] - place) <= NEIGHBOURS
    usual = np.where(shares @ near > 0, ratio(squares @ near, shares @ near, 0.0), squares.sum(axis=1, keepdims=True))
    borrowed = 2 * NEIGHBOURS * ROWS_PER_CLASS * usual
    return ratio(squares + borrowed * usual, shares + borrowed, 0.0)


def _flipped_clusters(slotted: Rows, members: Array, totals: Array, generator: np.random.Generator) -> Array:
    """The wild cluster bootstrap: each cluster's rows count with a random sign, the same in every group."""
    from scipy import sparse  # slow to import, and only clusters and bands need it

    to_classes = sparse.kron(sparse.diags_array(1 / totals), members, format="csr")
    blocks = np.zeros((min(len(slotted.labels["clusters"].levels), MOST_BLOCKS), to_classes.shape[1]))
    for table in cluster_tables(slotted, to_classes.shape[0]):
        found = (table @ to_classes).tocoo()
        block_of = generator.permutation(table.shape[0]) % len(blocks)
        np.add.at(blocks, (block_of[found.row], found.col), found.data)
    signs = generator.choice([-1.0, 1.0], (DRAWS, len(blocks)))
    return np.asarray(signs @ blocks).reshape(DRAWS, len(totals), -1)


def _statistics(gaps: Array, null: Array, floored: bool) -> list[Array]:
    """From each group's gaps in each class, for the data (first) and every draw."""
    classes = len(null)
    ranks = np.cumsum(null) - null / 2
    cosines = np.cos(np.pi * np.outer(ranks, np.arange(1, min(MOST_COSINES, classes - 1) + 1)))
    smooth = np.cumsum(_squared_scores(gaps, cosines, null, floored), axis=1)
    terms = 2 ** np.arange(smooth.shape[1].bit_length())
    return [*smooth[:, terms - 1].T, _squared_scores(gaps, _runs(classes), null, floored).max(axis=1)]


def _runs(classes: int) -> Array:
    """Indicators of runs of 1, 2, 4, … classes, up to an eighth of them, each overlapping the last by half."""
    place = np.arange(classes)[:, None]
    runs = []
    for length in (2**power for power in range(max(classes // 8, 1).bit_length())):
        starts = np.arange(0, classes, max(length // 2, 1))
        runs.append((starts <= place) & (place < starts + length))
    return np.hstack(runs).astype(float)


def _squared_scores(gaps: Array, features: Array, null: Array, floored: bool) -> Array:
    """Each feature's squared gap over its variance among the draws, added up over the groups.

    Flipped clusters show little noise just where a group happens to have few rows, which would make that chance
    look certain. So their variances are `floored` at what the features' average design effect implies.
    """
    total, of_one_row = np.zeros((len(gaps), features.shape[1])), null @ features**2 - (null @ features) ** 2
    for group in range(gaps.shape[1]):
        squares = (gaps[:, group] @ features) ** 2
        variances = squares[1:].mean(axis=0)
        if floored:
            variances = np.maximum(variances, of_one_row * variances.sum() / of_one_row.sum())
        total += squares / (variances + 1e-24)  # groups that are copies differ only by rounding
    return total


def _as_extreme(statistic: Array) -> Array:
    """For each outcome, how many are at least as large, counting as ties those that differ by rounding."""
    return len(statistic) - np.searchsorted(np.sort(statistic), statistic - 1e-6)
