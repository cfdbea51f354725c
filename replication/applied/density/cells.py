"""Taking the rows in given cells out of a column, and putting heaps back as a smooth mass."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled
from ...numerics.piecewise import cell_of, guide_to
from ...numerics.waves import NO_WEIGHTS
from ..rows import Chunk, Rows
from ..scale import Scale


@dataclass(frozen=True)
class Cells:
    """Sorted, disjoint intervals [left, right)."""

    left: Array
    right: Array

    @classmethod
    def at(cls, points: Array) -> "Cells":
        return cls(points, np.nextafter(points, np.inf))

    @cached_property
    def edges(self) -> Array:
        """The ends of all cells. They cut the line into stretches, of which `inside` marks the cells."""
        return np.concatenate([[-np.inf], np.union1d(self.left, self.right), [np.inf]])

    @cached_property
    def inside(self) -> np.ndarray:
        return np.isin(self.edges[:-1], self.left)

    def rest(self, chunk: Chunk, totals: Array | None = None) -> Chunk:
        """The rows outside every cell."""
        totals = np.zeros((len(self.inside), 3)) if totals is None else totals
        kept = np.empty((2, len(chunk["x"])))
        count = _sift(self.edges, self.inside, chunk["x"], chunk.get("weights", NO_WEIGHTS), totals, kept)
        return {name: values[:count] for name, values in zip(("x", "weights"), kept, strict=True) if name in chunk}

    def totals(self, rows: Rows) -> Array:
        """Σw, Σw² and Σw (x − left edge) in every stretch. The last is infinite in the first stretch."""

        def total(chunks: Iterator[Chunk]) -> Array:
            totals = np.zeros((len(self.inside), 3))
            for chunk in chunks:
                self.rest(chunk, totals)
            return totals

        return rows.add_up(total)

    def spread_evenly(self, values: Array, lower: float, upper: float) -> Array:
        """A sorted sample with the values in each cell spaced out across it."""
        stretch = np.searchsorted(self.edges, values, side="right") - 1
        edges = self.edges[1:-1]
        spaced = np.interp(np.arange(len(values)) + 0.5, np.searchsorted(values, edges), edges.clip(lower, upper))
        return np.where(self.inside[stretch], spaced, values)

    def spread_smoothly(self, rows: Rows, scale: Scale, terms: int) -> tuple[Array, Array, Array]:
        """Points in [0, 1], with w and w², that give each cell its mass under one continuous density.

        Rounding leaves the cdf right only at the ends of the cells, so it is interpolated through them.
        """
        from scipy.interpolate import PchipInterpolator  # slow to import, and only heaped data need it

        ends, first = np.unique(scale.to_unit(self.edges[1:-1]), return_index=True)
        so_far = self._totals_so_far(rows)[np.append(0, np.append(first[2:] - 1, -1))]
        grid = np.union1d(ends, np.linspace(ends[0], ends[-1], 8 * terms))
        middles = (grid[1:] + grid[:-1]) / 2
        stretch = np.searchsorted(scale.to_unit(self.edges), middles, side="right") - 1
        inside = self.inside[np.minimum(stretch, len(self.inside) - 1)]
        masses = np.diff(PchipInterpolator(ends, so_far)(grid), axis=0)[inside]
        return middles[inside], masses[:, 0].copy(), masses[:, 1].copy()

    def totals_by_cell(self, rows: Rows) -> Array:
        """Σw in each cell, as `spread_smoothly` shares it out."""
        return np.diff(self._totals_so_far(rows)[:, 0])[self.inside[1:-1]]

    def _totals_so_far(self, rows: Rows) -> Array:
        """Σw and Σw² below each edge. Between two cells they are averaged from the middle of one to the
        middle of the other, so that it does not matter on which side of the edge a lesser heap falls."""
        edges, widths = self.edges[1:-1], np.diff(self.edges)
        margin = np.where(self.inside[:-1] & self.inside[1:], 0.499 * np.minimum(widths[:-1], widths[1:]), 0)
        probes = np.union1d(edges - margin, edges + margin)
        totals = Cells(probes[:-1], probes[1:]).totals(rows)
        start = np.searchsorted(probes, edges - margin)
        weight, squares, moment = totals[start + 1].T
        share = 1 - np.divide(moment, 2 * margin * weight, out=np.ones(len(edges)), where=margin * weight > 0)
        return np.cumsum(totals[:, :2], axis=0)[start] + np.column_stack([weight, squares]) * share[:, None]


@compiled
def _sift(edges: Array, inside: np.ndarray, x: Array, weights: Array, totals: Array, kept: Array) -> int:
    guide, scale = guide_to(edges, len(x))
    count = 0
    for i in range(len(x)):
        stretch, weight = np.uint64(cell_of(edges, guide, scale, x[i])), weights[i] if len(weights) else 1.0
        totals[stretch, 0] += weight
        totals[stretch, 1] += weight * weight
        totals[stretch, 2] += weight * (x[i] - edges[stretch])
        kept[0, count], kept[1, count] = x[i], weight
        count += 0 if inside[stretch] else 1
    return count
