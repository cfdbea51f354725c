"""The integrated squared error of projected series."""

import numpy as np

from ..numerics.checks import Array
from ..numerics.compilation import compiled, compiled_helper
from ..numerics.piecewise import GAUSS_NODES, GAUSS_WEIGHTS, place_in_cell
from ..numerics.polynomial import ORDER
from ..series.bases import Basis
from ..series.coefficients import Truth
from ..series.projection import project_pieces
from .targets import Target


def projected_errors(coefficients: Array, basis: Basis, target: Target, truth: Truth) -> tuple[Array, Array]:
    """The ISE and the shift c of each row's projection.

    Where a series is already nonnegative, Parseval's identity gives its ISE. The others are integrated.
    """
    terms = coefficients.shape[1]
    errors, shifts = ((coefficients - truth.theta) ** 2).sum(axis=1) + truth.tail, np.zeros(len(coefficients))
    # A short series needs only a coarse mesh. Each row's mesh depends on that row alone, and so does its result.
    lengths = terms - np.argmax(coefficients[:, ::-1] != 0, axis=1)
    sizes = np.minimum(2 ** np.ceil(np.log2(np.maximum(lengths, 16))).astype(int), terms)
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        pieces = basis.pieces(coefficients[rows, :size])
        _integrate_negative_rows(
            basis.mesh(size), pieces, target.curve.edges, target.curve.polynomials, rows, errors, shifts
        )
    return errors, shifts


@compiled
def _integrate_negative_rows(
    edges: Array, pieces: Array, true_edges: Array, true_pieces: Array, rows: np.ndarray, errors: Array, shifts: Array
) -> None:
    for i in range(len(rows)):
        new_edges, projected, shift = project_pieces(edges, pieces[i])
        if shift < 0:
            errors[rows[i]], shifts[rows[i]] = (_squared_distance(new_edges, projected, true_edges, true_pieces), shift)


@compiled_helper
def _squared_distance(f_edges: Array, f: Array, g_edges: Array, g: Array) -> float:
    """∫(f − g)², exactly, by Gauss's rule on every overlap of a cell of f with a cell of g."""
    total, i, j, left = 0.0, 0, 0, 0.0
    while i < len(f) and j < len(g):
        right = min(f_edges[i + 1], g_edges[j + 1])
        f_left, f_right = place_in_cell(f_edges, i, left), place_in_cell(f_edges, i, right)
        g_left, g_right = place_in_cell(g_edges, j, left), place_in_cell(g_edges, j, right)
        for node in range(ORDER):
            share = (GAUSS_NODES[node] + 1) / 2
            s, t = f_left + share * (f_right - f_left), g_left + share * (g_right - g_left)
            f_value, g_value = 0.0, 0.0
            for p in range(ORDER - 1, -1, -1):
                f_value, g_value = f_value * s + f[i, p], g_value * t + g[j, p]
            total += GAUSS_WEIGHTS[node] * (right - left) / 2 * (f_value - g_value) ** 2
        i, j, left = i + (right == f_edges[i + 1]), j + (right == g_edges[j + 1]), right
    return total
