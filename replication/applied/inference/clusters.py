"""Rows that come in clusters: how much noisier their means are than those of independent rows.

The variance of a mean of a(X) is estimated by G / (G − 1) · Σ (Σ w (a − ā))², where the inner sum is over the
rows of one cluster, and the outer over the G clusters. Its ratio to the variance of the same rows taken as
independent is the design effect.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...numerics.checks import Array
from ..rows import Chunk, Rows
from .bands import effective_clusters
from .histogram import BINS, CENTRES, Histogram, Loadings, Slots, ratio

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ROWS_AT_ONCE = 1 << 20
"""Rows are sorted into their clusters this many at a time, which takes about 50 MB."""
CLUSTERS_AT_ONCE = 1 << 11
FREQUENCIES = 256
"""Cosines whose design effect is measured. The fastest has eight bins to a wave, and stands for all past it."""


@dataclass(frozen=True)
class Clustering:
    """`products` is the sum over clusters of ssᵀ, where s holds a cluster's share of the weight in each slot."""

    slots: Slots
    independent: Histogram
    products: Array
    clusters: int
    effective_clusters: float

    @classmethod
    def of(cls, rows: Rows, slots: Slots) -> "Clustering":
        slotted = in_slots(rows, slots)
        products, totals = np.zeros((len(slots), len(slots))), []
        for table in cluster_tables(slotted, len(slots)):
            _add_products(table, products)
            totals.append(table.sum(axis=1))
        weights = np.concatenate(totals)
        count = int(np.count_nonzero(weights))
        products *= count / max(count - 1, 1) / weights.sum() ** 2
        independent = Histogram.from_sums(*slot_sums(slotted, len(slots)))
        return cls(slots, independent, products, count, effective_clusters(weights))

    def variance(self, loadings: Loadings) -> Array:
        used, mean = slice(loadings.shape[1]), self.independent.mean(loadings)
        square = (loadings * (loadings @ self.products[used, used])).sum(axis=1)
        cross = loadings @ self.products[used].sum(axis=1)
        return np.asarray(square - 2 * mean * cross + mean**2 * self.products.sum())

    def design_effects(self, loadings: Loadings) -> Array:
        """At least 1: an estimate below that is more often noise than a real gain from clustering."""
        independent = self.independent.variance(loadings)
        # A function that is the same on every row has no variance, but for rounding.
        independent[independent < 1e-9 * self.independent.mean(loadings) ** 2 / self.independent.effective_rows] = 0
        return ratio(self.variance(loadings), independent, 1.0).clip(1)

    def effect_on_term(self, index: Array | int) -> Array:
        """For terms of a series on the continuous part. In every basis, term j varies about as fast as cos(πju)."""
        return np.asarray(self._by_frequency[np.clip(index, 1, FREQUENCIES) - 1])

    @cached_property
    def _by_frequency(self) -> Array:
        """For cos(πju) from j = 1, each averaged with its neighbours."""
        waves = np.cos(np.pi * np.outer(np.arange(1, FREQUENCIES + 1), CENTRES))
        masses = self.independent.masses[:BINS]
        waves -= ratio(waves @ masses, masses.sum(), 0.0)[:, None]  # so that the atoms' share does not enter
        return np.convolve(np.pad(self.design_effects(waves), 2, mode="symmetric"), np.full(5, 1 / 5), "valid")


def in_slots(rows: Rows, slots: Slots) -> Rows:
    """The rows with a column "slots", which runs on from one group to the next if there are groups."""

    def step(chunk: Chunk) -> Chunk:
        weights = chunk["weights"] if rows.weighted else np.ones(len(chunk["x"]))
        return chunk | {"slots": slots.of(chunk["x"]) + len(slots) * chunk.get("groups", 0), "weights": weights}

    return rows.through(step)


def slot_sums(slotted: Rows, width: int) -> Array:
    """Σw and Σw² in each slot."""

    def total(chunks: Iterator[Chunk]) -> Array:
        sums = np.zeros((2, width))
        for chunk in chunks:
            sums += [np.bincount(chunk["slots"], chunk["weights"] ** power, width) for power in (1, 2)]
        return sums

    return slotted.add_up(total)


def cluster_tables(slotted: Rows, width: int) -> Iterator["csr_array"]:
    """Σw by cluster and slot, for one run of clusters after another. Each run takes a pass, to bound the memory."""
    from scipy.sparse import csr_array  # slow to import, and only clusters and bands need it

    clusters = slotted.labels["clusters"]
    passes = math.ceil(slotted.size / ROWS_AT_ONCE)
    ends = np.unique(np.linspace(0, len(clusters.levels), passes + 1).astype(int))
    for first, last in zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True):
        found = [chunk for part in _in_clusters(slotted, first, last).gather(list) for chunk in part]
        if found:
            codes, slots, weights = (np.concatenate([chunk[name] for chunk in found]) for name in _KEPT)
            yield csr_array((weights, (codes - first, slots)), shape=(last - first, width))


def in_blocks(table: "csr_array") -> Iterator["csr_array"]:
    """So few clusters at a time that a dense row for each takes little memory."""
    return (table[start : start + CLUSTERS_AT_ONCE] for start in range(0, table.shape[0], CLUSTERS_AT_ONCE))


_KEPT = ("clusters", "slots", "weights")


def _in_clusters(slotted: Rows, first: int, last: int) -> Rows:
    def select(chunk: Chunk) -> Chunk:
        inside = np.flatnonzero((first <= chunk["clusters"]) & (chunk["clusters"] < last))
        return {name: values[inside] for name, values in chunk.items()}

    selected = replace(slotted, steps=(select, *slotted.steps))  # first, to spare the other steps most rows
    return selected.through(lambda chunk: {name: chunk[name] for name in _KEPT})


def _add_products(table: "csr_array", products: Array) -> None:
    # A sparse product costs the square of a cluster's occupied slots, and a dense one is quicker past about 60.
    if table.nnz < 60 * table.shape[0]:
        products += (table.T @ table).toarray()
        return
    for block in in_blocks(table):
        dense = block.toarray()
        products += dense.T @ dense
