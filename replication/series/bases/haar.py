"""Haar wavelets. They are constant on dyadic cells, so cell counts give every moment."""

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled
from ...numerics.polynomial import ORDER
from ...numerics.waves import NO_WEIGHTS, Sample
from .basis import Basis


class Haar(Basis):
    """Function 2ˡ + k is +2^(l/2) on the left half of [k, k + 1] / 2ˡ and −2^(l/2) on the right half."""

    name = "haar"
    most_terms = 1_000_000

    def evaluate(self, x: Array, terms: int) -> Array:
        values = np.zeros((len(x), _cells(terms)))
        values[:, 0] = 1
        for level in range((terms - 1).bit_length()):
            half = np.minimum((x * (2 << level)).astype(int), (2 << level) - 1)
            values[np.arange(len(x)), (1 << level) + half // 2] = 2 ** (level / 2) * (1 - 2 * (half % 2))
        return values[:, :terms]

    def condense(self, sample: Sample, terms: int) -> Sample:
        cells = _cells(terms)
        return [((np.arange(cells) + 0.5) / cells, _counts(sample, cells, 1)[0])]

    def sums(self, sample: Sample, terms: int, rows: int = 1) -> Array:
        counts = _counts(sample, _cells(terms), rows)
        totals = np.empty((rows, 2, _cells(terms)))
        while (width := counts.shape[1] // 2) > 0:
            left, right = counts[:, ::2], counts[:, 1::2]
            counts = left + right
            totals[:, 0, width : 2 * width] = np.sqrt(width) * (left - right)
            totals[:, 1, width : 2 * width] = width * counts
        totals[:, :, 0] = counts
        return totals[:, :, :terms]

    def mesh(self, terms: int) -> Array:
        return np.linspace(0, 1, _cells(terms) + 1)

    def pieces(self, coefficients: Array) -> Array:
        rows, terms = coefficients.shape
        padded = np.pad(coefficients, ((0, 0), (0, _cells(terms) - terms)))
        heights = padded[:, :1]
        while (width := heights.shape[1]) < terms:
            step = np.sqrt(width) * padded[:, width : 2 * width]
            heights = np.stack([heights + step, heights - step], axis=2).reshape(rows, -1)
        return np.pad(heights[:, :, None], ((0, 0), (0, 0), (0, ORDER - 1)))


def _cells(terms: int) -> int:
    return 1 << (terms - 1).bit_length()


def _counts(sample: Sample, cells: int, rows: int) -> Array:
    counts = np.zeros((rows, cells))
    for x, weights in sample:
        _count(x.reshape(rows, -1), NO_WEIGHTS if weights is None else weights, counts)
    return counts


@compiled
def _count(x: Array, weights: Array, counts: Array) -> None:
    cells, weighted = counts.shape[1], len(weights) > 0
    for row in range(len(x)):
        for i in range(x.shape[1]):
            counts[row, min(np.uint64(np.int64(x[row, i] * cells)), np.uint64(cells - 1))] += (
                weights[i] if weighted else 1.0
            )
