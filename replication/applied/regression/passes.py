"""Passes over the rows that read only the columns they need, in pieces small enough for a design."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from ...numerics.checks import Array
from ..rows import GOLDEN_RATIO, Chunk, Rows

MOST_VALUES, FEWEST_ROWS = 1 << 19, 1 << 10
"""A piece of a design holds so many values, four megabytes, but enough rows for BLAS to be quick."""

RowFunction = Callable[[Chunk], Array]


def add_up_reading(rows: Rows, keys: Iterable[str], function: RowFunction) -> Array:
    """`Rows.add_up` of a function of one chunk, reading only y, the weights and the columns in `keys`."""
    return only(rows, keys).add_up(lambda chunks: summed(map(function, chunks)))


def summed(arrays: Iterable[Array]) -> Array:
    return reduce(np.add, arrays)


def only(rows: Rows, keys: Iterable[str]) -> Rows:
    wanted = {"y", "weights", *keys}
    numbers = {key: values for key, values in rows.numbers.items() if key in wanted}
    return replace(rows, numbers=numbers, labels={key: rows.labels[key] for key in rows.labels if key in wanted})


def subsample(rows: Rows, size: int) -> Rows:
    """Rows spread evenly but irregularly, so that a panel's period cannot line up with them."""
    if rows.size <= size:
        return rows
    picks = np.sort(np.arange(size) * GOLDEN_RATIO % 1 * rows.size).astype(np.intp)
    labels = {key: replace(labels, codes=labels.codes[picks]) for key, labels in rows.labels.items()}
    return replace(rows, numbers={key: values[picks] for key, values in rows.numbers.items()}, labels=labels)


def length(chunk: Chunk) -> int:
    return len(next(iter(chunk.values())))


def weights_of(chunk: Chunk) -> Array:
    return chunk["weights"] if "weights" in chunk else np.ones(length(chunk))


def rows_at_once(terms: int) -> int:
    return max(MOST_VALUES // terms, FEWEST_ROWS)


def pieces(chunk: Chunk, terms: int) -> Iterator[Chunk]:
    """The chunk in pieces for a design of so many terms. An empty chunk is one empty piece."""
    step = rows_at_once(terms)
    for start in range(0, max(length(chunk), 1), step):
        yield {key: values[start : start + step] for key, values in chunk.items()}
