"""From a tally to weighted points on [0, 1] (ours). Groups can share a `Layout`, and be laid out on it one by one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...numerics.checks import Array
from ..scale import Scale, choose_scale, known_or, terms_to_follow
from .heaps import Heaps, find_heaps, heaps_around, heaps_at_step, shared_linearly
from .tally import Tally

MOST_QUANTILES = 8192
"""The scale is chosen from this many."""


@dataclass(frozen=True)
class Points:
    """The continuous part on [0, 1]: each point's mass, and the variance of that mass."""

    u: Array
    mass: Array
    squares: Array

    def binned(self, bins: int) -> tuple[Array, Array]:
        """Mass and variance at the middles of equal bins. Each point is shared by two, or a lattice would beat."""
        places = np.clip(self.u * bins - 0.5, 0, bins - 1)
        return shared_linearly(places, self.mass, bins), shared_linearly(places, self.squares, bins)


@dataclass(frozen=True)
class Ties:
    """A column's continuous part: the share of each value that stays, the copies of each draw, and the heaps."""

    tally: Tally
    staying: Array
    copies: float = 1.0
    rounded: Heaps | None = None
    favoured: Heaps | None = None

    @classmethod
    def of(cls, tally: Tally, rounding: float | None) -> "Ties":
        ones = np.ones(len(tally.values))
        if rounding:
            return cls(tally, 0 * ones, rounded=heaps_at_step(tally, rounding))
        rounded, favoured, staying, copies = find_heaps(tally)
        return cls(tally, staying, copies, rounded, favoured) if rounding is None else cls(tally, ones, copies)

    @property
    def heaps(self) -> list[Heaps]:
        return [heaps for heaps in (self.rounded, self.favoured) if heaps]

    @cached_property
    def spread_share(self) -> float:
        return float(self.tally.rows @ (1 - self.staying) / self.tally.rows.sum())

    @property
    def mean_copies(self) -> float:
        """Over all rows, where `copies` is over those that stay."""
        return 1 + (self.copies - 1) * (1 - self.spread_share)

    @property
    def plain(self) -> bool:
        """Whether ties are rare. What spreading leaves of them could pass for a fast wave."""
        return self.spread_share < 0.05 and self.mean_copies < 1.05

    def points(self, scale: Scale, terms: int) -> Points:
        """The rows that stay, and the heaps on a grid that is fine enough for this many terms."""
        u, staying, all_heaps = scale.to_unit(self.tally.values), self.staying, self.heaps
        grid = np.linspace(0, 1, int(np.clip(8 * terms, 1024, 1 << 17)) + 1)
        merged = np.flatnonzero(self.tally.merged & (self.tally.rows > 3))
        if len(merged) > 1 and len(coarse := merged[np.gradient(u[merged]) > 2 * grid[1]]) > 1:
            # The scale has magnified some bins of a long column, and they would show as a lattice.
            heaps, staying = heaps_around(self.tally[coarse], staying[coarse]), staying.copy()
            all_heaps, staying[coarse] = [*all_heaps, replace(heaps, totals=heaps.totals * [1, 1, self.copies])], 0
        stays = u, self.tally.mass * staying, self.tally.squares * staying * self.copies
        if not all_heaps:
            return Points(*stays)
        mass, squares = np.transpose(sum(_spread(heaps, scale, grid) for heaps in all_heaps))
        return Points(*map(np.append, stays, ((grid[1:] + grid[:-1]) / 2, mass, squares)))

    def quantiles(self, lower: float, upper: float) -> Array:
        """Evenly spaced ones, with heaps spread. Rows and weights count half each: detail matters where either is."""
        tally = self.tally
        per_unit = np.array([0.5 / tally.rows.sum(), 0.5 / tally.mass.sum()])
        stays = (per_unit[0] * tally.rows + per_unit[1] * tally.mass) * self.staying
        x, cdf = np.concatenate([[lower], tally.values, [upper]]), np.pad(np.cumsum(stays) - stays / 2, 1, mode="edge")
        for ends, so_far in map(_cumulative, self.heaps):
            cdf += np.interp(x, ends.clip(lower, upper), so_far[:, :2] @ per_unit)
        count = int(np.clip(round(tally.rows.sum() / self.copies), 2, MOST_QUANTILES))
        return np.interp((np.arange(count) + 0.5) / count, cdf, x)


@dataclass(frozen=True)
class Layout:
    """The decisions about a column: its atoms, its rounding (None: as found), its scale, and the terms needed."""

    atoms: Array
    rounding: float | None
    scale: Scale
    terms_needed: float = 0

    def continuous_part(self, tally: Tally) -> Ties | None:
        rest = tally[~np.isin(tally.values, self.atoms)] if len(self.atoms) else tally
        return Ties.of(rest, self.rounding) if len(rest.values) else None


def choose_layout(
    tally: Tally, atoms: Array, rounding: float | None, bounds: tuple[float, float], terms: int
) -> tuple[Layout, Ties | None]:
    """The layout with these atoms, and this tally's continuous part under it."""
    if len(atoms) == len(tally.values) - 1 and not rounding:  # one value is no continuous part
        atoms = tally.values
    layout = Layout(atoms, rounding, Scale(float(tally.values[0]), float(tally.values[-1])))
    if (ties := layout.continuous_part(tally)) is None:
        return layout, None
    least, most = float(ties.tally.values[0]), float(ties.tally.values[-1])
    below, above = (rounding / 2, rounding / 2) if rounding else _margins(ties)
    walls = np.append(atoms, 0.0)  # data that stop at zero, or at an atom, are taken to be bounded by it
    guess = walls[walls <= least].max(initial=least - below), walls[walls >= most].min(initial=most + above)
    lower, upper = known_or(bounds, guess)
    lower, upper = min(lower, least), max(upper, most)  # single precision can leave a row a hair outside
    quantiles = ties.quantiles(lower, upper)
    scale = choose_scale(quantiles, lower, upper, terms)
    return replace(layout, scale=scale, terms_needed=terms_to_follow(quantiles, scale)), ties


def _margins(ties: Ties) -> Array:
    """How far below and above the data new draws could fall.

    At a sharp edge that is the mean outer gap, or half a step past a repeated value. Where the outer eight draws
    lie much further apart than the middle half, the tail is thinning, and the margin grows to their length.
    """
    values, rows = ties.tally.values, ties.tally.rows
    gaps = np.array([np.diff(values[:4]), np.diff(values[-4:])])
    at_edge = np.where(rows[[0, -1]] == 1, gaps.mean(axis=1), gaps.min(axis=1) / 2)
    ranks = np.cumsum(rows)
    share = min(8 * ties.mean_copies / ranks[-1], 0.25)
    low, first, third, high = values[np.searchsorted(ranks, ranks[-1] * np.array([share, 0.25, 0.75, 1 - share]))]
    outer, as_in_the_middle = np.array([low - values[0], values[-1] - high]), 2 * share * (third - first)
    return np.maximum(at_edge, np.minimum(outer, 2 * (outer - 1.5 * as_in_the_middle)))


def _spread(heaps: Heaps, scale: Scale, grid: Array) -> Array:
    """Σw and Σw² between the grid's points. Rounding leaves the cdf right only at the ends of its intervals."""
    from scipy.interpolate import PchipInterpolator  # slow to import, and only heaped data need it

    ends, so_far = _cumulative(heaps)
    u = scale.to_unit(ends)
    u[-1] += 1e-12  # so that two ends remain, however narrow the heaps are
    kept = np.flatnonzero(np.append(True, np.diff(u) > 1e-13))
    if len(kept) > 4:  # an interval that a bound cuts short joins the next, or it would make a spike
        kept = np.delete(
            kept,
            [
                place
                for place, cut in (
                    (1, ends[0] < 1.5 * scale.lower - ends[1] / 2),
                    (-2, ends[-1] > 1.5 * scale.upper - ends[-2] / 2),
                )
                if cut
            ],
        )
    so_far[kept[-1]] = so_far[-1]
    cdf = PchipInterpolator(u[kept], so_far[kept, 1:])(np.append(grid[:-1], 2).clip(u[0], u[kept[-1]]))
    return np.diff(cdf, axis=0).clip(0)


def _cumulative(heaps: Heaps) -> tuple[Array, Array]:
    """The ends of the intervals in order, and the totals below each."""
    so_far = np.cumsum(np.pad(heaps.totals, ((1, 0), (0, 0))), axis=0)
    ends = np.column_stack([heaps.left, heaps.right]).ravel()
    return np.maximum.accumulate(ends), np.repeat(so_far, 2, axis=0)[1:-1]
