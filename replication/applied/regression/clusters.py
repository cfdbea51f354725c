"""Rows that are independent only between clusters: those that the user names, or those that ties give away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...numerics.checks import Array
from ..inference.bands import effective_clusters
from ..rows import Chunk, Rows
from .blocks import Block
from .noise import Noise
from .passes import RowFunction, only, rows_at_once, summed
from .regressors import is_lattice

LOW_ORDER = 3
"""A block's design effect is that of its terms up to this order, which clustering harms most."""
FEWEST_VALUES, MOST_REPEATS = 100, 30
"""Ties suggest a panel if there are so many values, none with more rows. Otherwise they are a lattice."""
FEWEST_UNEVEN, LARGEST_UNIT = 20, 0.15
"""Uneven values that all repeat, such as states' taxes, are no lattice. So many will do, each with this share."""
FEW_ALONE = 0.02
"""With more of the rows at values of their own, the repeats are heaps in a continuous regressor."""


@dataclass(frozen=True, eq=False)
class Clusters:
    rows: Rows

    @cached_property
    def effective(self) -> float:
        weights = self.rows.numbers.get("weights")
        return effective_clusters(np.bincount(self._codes, None if weights is None else weights / weights.max()))

    def totals(self, keys: Sequence[str], scores: RowFunction, terms: int) -> Iterator[Array]:
        """The sums of `scores` within clusters, one cluster in each column, some clusters at a time."""
        rows, step = only(self.rows, keys), rows_at_once(terms)
        unfinished, last = np.zeros(terms), self._codes[self._order[0]]
        for start in range(0, rows.size, step):
            codes = self._codes[some := self._order[start : start + step]]
            totals = np.add.reduceat(scores(rows.at(some)), np.flatnonzero(np.diff(codes, prepend=-1)), axis=1)
            if codes[0] == last:
                totals[:, 0] += unfinished
            else:
                yield unfinished[:, None]
            yield totals[:, :-1]
            unfinished, last = totals[:, -1], codes[-1]
        yield unfinished[:, None]

    def design_effects(self, blocks: Sequence[Block], noise: Noise, pilot: Chunk) -> list[float]:
        """For each block, how many times clustering multiplies the variance of its scores."""
        if not blocks:
            return []
        short = [block.reaching(LOW_ORDER) for block in blocks]
        weights, starts = noise.split(pilot)[0], np.cumsum([0] + [block.size for block in short])
        centres = np.concatenate([block.sums(pilot, weights)[0] for block in short]) / weights.sum()
        independent = np.zeros(len(centres))

        def scores(chunk: Chunk) -> Array:
            weights, residuals, _ = noise.split(chunk)
            values = (np.vstack([block.design(chunk) for block in short]) - centres[:, None]) * (weights * residuals)
            independent[:] += np.vecdot(values, values)
            return values

        keys = [*noise.keys, *(key for block in blocks for key in block.keys)]
        clustered = summed(np.vecdot(totals, totals) for totals in self.totals(keys, scores, len(centres)))
        between, within = (np.add.reduceat(variances, starts[:-1]) for variances in (clustered, independent))
        return list(np.divide(between, within, out=np.ones(len(blocks)), where=within > 0).clip(1))

    def alone_in(self, key: str) -> Array:
        """Marks the levels of a categorical column whose rows all lie in one cluster."""
        labels = self.rows.labels[key]
        one_of_them = np.empty(len(labels.levels), self._codes.dtype)
        one_of_them[labels.codes] = self._codes
        return np.bincount(labels.codes[one_of_them[labels.codes] != self._codes], minlength=len(labels.levels)) == 0

    @property
    def _codes(self) -> Array:
        return self.rows.labels["clusters"].codes

    @cached_property
    def _order(self) -> Array:
        return self._codes.argsort(kind="stable")


def tied_units(x: Array, share: float) -> tuple[Array, Array] | None:
    """Each row's place among the distinct values, and which of those may be units. x is this `share` of all rows."""
    ordered = np.sort(x)
    if not FEWEST_UNEVEN < np.count_nonzero(ordered[1:] != ordered[:-1]) < len(x) - 1:
        return None
    values, group, counts = np.unique(x, return_inverse=True, return_counts=True)
    most = MOST_REPEATS * share * (len(values) > FEWEST_VALUES)
    if np.sum(counts == 1) < FEW_ALONE * len(x) and not is_lattice(values, counts):
        most = max(most, LARGEST_UNIT * len(x))
    return group, counts <= most


def effect_of_ties(units: tuple[Array, Array] | None, pulls: Array, share: float) -> float:
    """The design effect of rows that have the same x, from the weighted residuals of this `share` of all rows.

    A panel repeats a unit's x together with its noise. Taken as independent, the repeats would pass for detail.
    """
    if units is None:
        return 1.0
    group, is_unit = units
    sums, squares, fourths = (np.bincount(group, pulls**power)[is_unit] for power in (1, 2, 4))
    shared, error = sums @ sums - squares.sum(), np.sqrt(2 * max(squares @ squares - fourths.sum(), 0))
    return float(1 + shared / (pulls @ pulls) / share) if shared > 3 * error > 0 else 1.0
