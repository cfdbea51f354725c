"""The P-algorithm (Definition 4.1; Gajek 1986): the L² projection of a series onto the densities.

Gajek clips at zero, subtracts the excess mass, and repeats. Dividing each subtraction by the length of the
positive part makes it a Newton step towards the same limit, max(0, f̃ + c). The mass is convex in c, so the
steps never overshoot, and each removes a fixed share of the excess at least.
"""

import numpy as np

from ..numerics.checks import Array
from ..numerics.compilation import compiled, compiled_helper
from ..numerics.piecewise import Piecewise, place_in_cell
from ..numerics.polynomial import ORDER, restrict, roots, swing, value_at


def project_curve(series: Piecewise) -> tuple[Piecewise, float]:
    """The density max(0, series + c) and the shift c, for a series of mass 1."""
    edges, polynomials, shift = project_pieces(series.edges, series.polynomials)
    return Piecewise(edges, polynomials), shift


@compiled
def project_pieces(edges: Array, polynomials: Array) -> tuple[Array, Array, float]:
    shift, step = 0.0, 0.0
    while True:
        edges, polynomials = _lower_and_clip(edges, polynomials, step)
        mass, length = 0.0, 0.0
        for cell in range(len(polynomials)):
            height = 0.0
            for p in range(0, ORDER, 2):
                height += polynomials[cell, p] / (p + 1)
            mass += height * (edges[cell + 1] - edges[cell])
            length += (height != 0) * (edges[cell + 1] - edges[cell])
        if not mass > 1 + 1e-11:
            return edges, polynomials, shift
        # A hair short of Newton's step, so that rounding cannot push a tall plateau below zero.
        step = (mass - 1) / length * (1 - 1e-9)
        shift -= step


@compiled_helper
def _lower_and_clip(edges: Array, polynomials: Array, step: float) -> tuple[Array, Array]:
    """max(0, f − step), with cells cut at its roots and each run of zero cells merged into one."""
    capacity = len(polynomials)
    for cell in range(len(polynomials)):
        capacity += ORDER * (abs(polynomials[cell, 0] - step) < swing(polynomials[cell]))
    new_edges, pieces = np.empty(capacity + 1), np.empty((capacity, ORDER))
    scratch = np.empty((ORDER + 2, ORDER))
    lowered, cuts = scratch[ORDER], scratch[ORDER + 1]
    new_edges[0], count, was_zero = edges[0], 0, False
    for cell in range(len(polynomials)):
        for p in range(ORDER):
            lowered[p] = polynomials[cell, p]
        lowered[0] -= step
        crossings = roots(lowered, scratch, cuts) if abs(lowered[0]) < swing(lowered) else 0
        for cut in range(crossings + 1):
            start, end = new_edges[count], edges[cell + 1]
            if cut < crossings:
                end = min(end, edges[cell] + (cuts[cut] + 1) / 2 * (end - edges[cell]))
            if end <= start:
                continue
            left, right = place_in_cell(edges, cell, start), place_in_cell(edges, cell, end)
            # Two places, because one could be a point where the polynomial only touches zero.
            is_zero = value_at(lowered, (left + right) / 2) + value_at(lowered, 0.3 * left + 0.7 * right) <= 0
            if not (is_zero and was_zero):
                for p in range(ORDER):
                    pieces[count, p] = 0.0 if is_zero else lowered[p]
                if crossings and not is_zero:
                    restrict(pieces[count], left, right)
                count += 1
            new_edges[count], was_zero = end, is_zero
    return new_edges[: count + 1], pieces[:count]
