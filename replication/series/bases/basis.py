"""What the estimator asks of a basis. Only `evaluate` is required; the rest are direct formulas to override."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ...numerics.checks import Array
from ...numerics.piecewise import Piecewise, approximate, points_in_cells
from ...numerics.polynomial import NODES, ORDER, through_nodes
from ...numerics.waves import Sample

MOST_VALUES = 1 << 21
"""The size of the largest table of basis functions that is held at once."""


class Basis:
    """An orthonormal basis of L²[0, 1] whose first function is the constant 1."""

    name = "basis"
    most_terms = 2_000

    def evaluate(self, x: Array, terms: int) -> Array:
        """The first `terms` functions at the points x: one row per point."""
        raise NotImplementedError

    def condense(self, sample: Sample, terms: int) -> Sample:
        """Weighted points over which any product of two basis functions has the sample's sum."""
        return sample

    def sums(self, sample: Sample, terms: int, rows: int = 1) -> Array:
        """Σ w φⱼ(x) and Σ w φⱼ(x)², with shape (rows, 2, terms)."""
        totals = np.zeros((rows, 2, terms))
        for stack, stack_weights in sample:
            for total, x in zip(totals, stack.reshape(rows, -1), strict=True):
                for values, weights in self._tables([(x, stack_weights)], terms):
                    total[0] += weights @ values
                    total[1] += np.einsum("i,ij,ij->j", weights, values, values)
        return totals

    def gram(self, sample: Sample, terms: int) -> Array:
        """The matrix Σ w φᵢ(x) φⱼ(x)."""
        total = np.zeros((terms, terms))
        for values, weights in self._tables(sample, terms):
            total += (values.T * weights) @ values
        return total

    def mesh(self, terms: int) -> Array:
        """Edges of cells on which the first `terms` functions are polynomials to rounding error."""
        return _mesh_by_halving(self, terms)

    def pieces(self, coefficients: Array) -> Array:
        """One series per row, as polynomials on the mesh: shape (rows, cells, ORDER)."""
        rows, terms = coefficients.shape
        # BLAS rounds a product's last few rows differently, unless they are padded.
        padded = np.pad(coefficients, ((0, -rows % 8), (0, 0)))
        cells, step = len(self.mesh(terms)) - 1, max(1, MOST_VALUES // (terms * ORDER))
        parts = [padded @ _function_pieces(self, terms, start, start + step) for start in range(0, cells, step)]
        return np.concatenate([part[:rows] for part in parts], axis=1).reshape(rows, cells, ORDER)

    def curve(self, coefficients: Array) -> Piecewise:
        """The series Σ θⱼ φⱼ as a function."""
        used = coefficients[: max(1, len(np.trim_zeros(coefficients, "b")))]
        return Piecewise(self.mesh(len(used)), self.pieces(used[None])[0])

    def signature(self, terms: int) -> Array:
        """A few numbers that tell this basis from another: an irregular blend of its functions, at irregular points."""
        return self.evaluate(np.sqrt(np.arange(2, 9) + 0.1) % 1, terms) @ _blend(terms)

    def _tables(self, sample: Sample, terms: int) -> Iterator[tuple[Array, Array]]:
        step = max(1, MOST_VALUES // terms)
        for x, weights in self.condense(sample, terms):
            for start in range(0, len(x), step):
                part = slice(start, start + step)
                yield (self.evaluate(x[part], terms), np.ones(len(x[part])) if weights is None else weights[part])


def _blend(terms: int) -> Array:
    """Irregular, so that no two functions or jumps cancel."""
    return np.cos(np.arange(terms) ** 2.0) / terms


@lru_cache(maxsize=32)
def _mesh_by_halving(basis: Basis, terms: int) -> Array:
    def blended(x: Array) -> Array:
        return np.concatenate([values @ _blend(terms) for values, _ in basis._tables([(x, None)], terms)])

    try:
        return approximate(blended, np.linspace(0, 1, 2 ** terms.bit_length() + 1)).edges
    except ValueError as error:
        raise ValueError(f"basis {basis.name!r} cannot be used: {error}.") from None


@lru_cache(maxsize=8)
def _function_pieces(basis: Basis, terms: int, start: int, stop: int) -> Array:
    """Row j holds φⱼ as polynomials on cells `start` to `stop` of the mesh."""
    edges = basis.mesh(terms)[start : stop + 1]
    values = basis.evaluate(points_in_cells(edges[:-1], edges[1:], NODES).ravel(), terms)
    return through_nodes(values.T.reshape(-1, ORDER)).reshape(terms, -1)
