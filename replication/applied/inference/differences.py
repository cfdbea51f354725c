"""Differences between groups that were fitted on one scale: a band for their densities, and intervals for atoms."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from ...numerics.checks import Array
from ..rows import Rows
from .bands import NoBandError, critical_value
from .clusters import cluster_tables, in_blocks
from .curves import Curve, Limits
from .histogram import BINS, Histogram, Slots, ratio
from .uncertainty import DISCRETE, Uncertainty
from .windows import local_cubics, points_along

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Group:
    """A group as its fit sees it, as its rows fall in the common slots, and its total weight."""

    uncertainty: Uncertainty
    rows: Histogram
    total: float


@dataclass(frozen=True)
class Difference:
    """One group less another. It has no `curves` if both are discrete.

    Each group spreads its own heaps, and two may read the same heaps differently. So with heaps there is a second
    curve, from the rows as they were recorded, and the band takes in the limits of both.
    """

    sides: tuple[Uncertainty, Uncertainty]
    curves: tuple[Curve, ...]
    atoms: Curve

    @property
    def rougher(self) -> Uncertainty:
        """The side with fewer rows or clusters. Using its degrees of freedom for both errs on the safe side."""
        return min(self.sides, key=lambda side: side.units)

    def density_limits(self, x: Array, level: float, uniform: bool) -> Limits:
        if not self.curves:
            raise NoBandError(DISCRETE)
        for side in self.sides:
            side.check_resolved()
        c = self.curves[0].multiplier(level, uniform, self.rougher.freedom)
        lowers, uppers = zip(*(self.rougher.limits_at(x, curve, c) for curve in self.curves), strict=True)
        return np.min(lowers, axis=0), np.max(uppers, axis=0)

    def atom_limits(self, level: float) -> Limits:
        lower, upper = self.atoms.limits(critical_value(level, freedom=self.rougher.freedom))
        return lower.clip(-1), upper.clip(max=1)


def differences_of(groups: list[Group], slotted: Rows, slots: Slots) -> dict[tuple[int, int], Difference]:
    """For each pair of groups, the later less the earlier."""
    from scipy import sparse  # slow to import, and a fit without its band does not need it

    differences, loadings = {}, {}
    for pair in ((later, earlier) for earlier, later in combinations(range(len(groups)), 2)):
        first, second = (groups[place] for place in pair)
        curves, cubics = _curves_between(first, second)
        cubics.resize(cubics.shape[0], len(slots))
        atoms = _atoms_of(first.rows, slots) - _atoms_of(second.rows, slots)
        differences[pair] = Difference((first.uncertainty, second.uncertainty), curves, atoms)
        loadings[pair] = sparse.vstack([slots.at_each_atom(), cubics], format="csr")
    if "clusters" not in slotted.labels:
        return differences
    effects = _design_effects(groups, slotted, loadings)
    return {pair: _with_effects(difference, effects[pair]) for pair, difference in differences.items()}


def _curves_between(first: Group, second: Group) -> tuple[tuple[Curve, ...], "csr_array"]:
    """Both sides get the same windows, so that shared rows cancel. A bias matters next to the smaller side's noise."""
    sides = first.uncertainty, second.uncertainty
    fewest = min(side.histogram.effective_rows for side in sides)
    own = [side.windows(side.histogram.effective_rows / fewest) for side in sides if side.is_continuous]
    if not own:
        return (), sides[0].slots.at_each_atom()[:0]
    points, windows = points_along(np.min(own, axis=0))
    cubics = local_cubics(points, windows)
    pairs = [(sides[0].histogram, sides[1].histogram)]
    if any(side.recorded is not None for side in sides):
        pairs.append((first.rows, second.rows))
    curve_of = partial(Curve.of, points=points, windows=windows, loadings=cubics)
    return tuple(curve_of(minuend) - curve_of(subtrahend) for minuend, subtrahend in pairs), cubics


def _atoms_of(rows: Histogram, slots: Slots) -> Curve:
    masses, none = rows.masses[BINS:], np.zeros(len(slots.atoms))
    weight = ratio(rows.squares[BINS:], masses, float(rows.squares.sum()))
    # A share varies more as it moves towards a half, from either side.
    rise, fall = (weight * (side * (1 - 2 * masses)).clip(0) for side in (1, -1))
    return Curve(slots.atoms, masses, rows.variance(slots.at_each_atom()), none, rise, fall)


def _design_effects(
    groups: list[Group], slotted: Rows, loadings: dict[tuple[int, int], "csr_array"]
) -> dict[tuple[int, int], Array]:
    """These may be well below 1: a cluster with rows in both groups moves both the same way."""
    width = len(groups[0].rows.masses)
    variances = {pair: np.zeros(functions.shape[0]) for pair, functions in loadings.items()}
    for table in cluster_tables(slotted, len(groups) * width):
        for block in in_blocks(table):
            parts = [block[:, place * width : (place + 1) * width] for place in range(len(groups))]
            for pair, functions in loadings.items():
                first, second = (_scores(parts[place], groups[place], functions) for place in pair)
                variances[pair] += ((first - second) ** 2).sum(axis=0)

    def independent(pair: tuple[int, int]) -> Array:
        return np.sum([groups[i].rows.variance(loadings[pair]) for i in pair], axis=0)

    return {pair: ratio(variances[pair], independent(pair), 1.0) for pair in loadings}


def _scores(table: "csr_array", group: Group, loadings: "csr_array") -> Array:
    """Σw (a − ā) over each cluster's rows in the group, with the correction for few clusters."""
    assert group.uncertainty.effects is not None
    clusters = group.uncertainty.effects.clusters
    sums = (table @ loadings.T).toarray() - np.outer(table.sum(axis=1), group.rows.mean(loadings))
    return np.asarray(sums * math.sqrt(clusters / max(clusters - 1, 1)) / group.total)


def _with_effects(difference: Difference, effects: Array) -> Difference:
    on_atoms, on_curve = np.split(effects, [len(difference.atoms.points)])
    curves = tuple(replace(curve, effects=on_curve) for curve in difference.curves)
    return replace(difference, curves=curves, atoms=replace(difference.atoms, effects=on_atoms))
