"""A column read in chunks and on threads, so that a pass over it needs little memory."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from ..numerics.checks import Array

CHUNK = 1 << 16
ROWS_PER_THREAD = 1 << 18
PILOT_SIZE = 1 << 15
GOLDEN_RATIO = (5**0.5 - 1) / 2

Chunk = tuple[Array, Array | None]
Result = TypeVar("Result")


class Sieve(Protocol):
    def rest(self, x: Array, weights: Array | None) -> Chunk: ...


@dataclass(frozen=True)
class Pilot:
    """The exact range of a column, and a sorted subsample (all of a short column) that shows its shape."""

    least: float
    most: float
    size: int
    values: Array
    weights: Array | None


@dataclass(frozen=True)
class Column:
    """Values and weights, less the rows that the sieves catch."""

    values: np.ndarray
    weights: np.ndarray | None = None
    sieves: tuple[Sieve, ...] = ()

    def without(self, sieve: Sieve) -> "Column":
        return replace(self, sieves=(*self.sieves, sieve))

    def on_threads(self, function: Callable[[range], Result]) -> list[Result]:
        """Call `function` on consecutive ranges of rows, one range per thread."""
        size = len(self.values)
        threads = max(1, min(os.cpu_count() or 1, 4, size // ROWS_PER_THREAD))
        parts = [range(size * i // threads, size * (i + 1) // threads) for i in range(threads)]
        if threads == 1:
            return [function(parts[0])]
        with ThreadPoolExecutor(threads - 1) as pool:
            others = pool.map(function, parts[1:])
            return [function(parts[0]), *others]

    def is_finite(self) -> bool:
        """A quick test, which may say no to finite values so large that their sum overflows."""

        def total(rows: range) -> float:
            with np.errstate(all="ignore"):
                return float(self.values[rows.start : rows.stop].sum())

        return self.values.dtype.kind != "f" or math.isfinite(sum(self.on_threads(total)))

    def chunks(self, rows: range) -> Iterator[Chunk]:
        for start in rows[::CHUNK]:
            part = slice(start, min(start + CHUNK, rows.stop))
            x = np.ascontiguousarray(self.values[part], dtype=float)
            weights = None if self.weights is None else self.weights[part].astype(float) / self._largest_weight
            for sieve in self.sieves:
                x, weights = sieve.rest(x, weights)
            if len(x):
                yield x, weights

    def pilot(self, share_left: float = 1.0) -> Pilot | None:
        """None if the sieves catch every row. `share_left` guesses the share that they let through."""
        stride = max(1.0, len(self.values) * share_left / PILOT_SIZE)
        steps = np.arange(min(CHUNK, len(self.values)) // stride + 1)
        # One row from each stride, at an irregular place, so that a panel's period cannot line up with it.
        picks = (np.floor(steps * stride) + np.modf(steps * GOLDEN_RATIO)[0] * int(stride)).astype(np.intp)

        def survey(rows: range) -> list[tuple]:
            found = []
            for x, weights in self.chunks(rows):
                picked = picks[: picks.searchsorted(len(x))]
                found.append((x.min(), x.max(), len(x), x[picked], None if weights is None else weights[picked]))
            return found

        found = [chunk for part in self.on_threads(survey) for chunk in part]
        if not found:
            return None
        leasts, mosts, sizes, picked_values, picked_weights = zip(*found, strict=True)
        extent = float(min(leasts)), float(max(mosts)), sum(sizes)
        values = np.concatenate(picked_values)
        if self.weights is None:
            return Pilot(*extent, np.sort(values), None)
        order = np.argsort(values)
        return Pilot(*extent, values[order], np.concatenate(picked_weights)[order])

    @cached_property
    def _largest_weight(self) -> float:
        """Weights are divided by this, so that their squares cannot overflow."""
        return 1.0 if self.weights is None else float(self.weights.max())
