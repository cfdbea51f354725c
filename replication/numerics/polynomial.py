"""Compiled operations on one polynomial a[0] + a[1] s + a[2] s² + … for s in [−1, 1]."""

import numpy as np

from .checks import Array
from .compilation import compiled_helper

ORDER = 12
"""Coefficients per polynomial. Twelve follow a quarter of a cosine wave to 1e-13."""

NODES = -np.cos(np.pi * (np.arange(ORDER) + 0.5) / ORDER)
"""Chebyshev nodes, where interpolation is nearly the best approximation."""


def through_nodes(values: np.ndarray) -> np.ndarray:
    """The polynomials that take each row of `values` at NODES."""
    return np.ascontiguousarray(np.linalg.solve(np.vander(NODES, increasing=True), values.T).T)


@compiled_helper
def value_at(a: Array, s: float) -> float:
    total = 0.0
    for p in range(len(a) - 1, -1, -1):
        total = total * s + a[p]
    return total


@compiled_helper
def swing(a: Array) -> float:
    """A bound on how far the polynomial strays from a[0]."""
    total = 0.0
    for p in range(1, len(a)):
        total += abs(a[p])
    return total


@compiled_helper
def crossing(a: Array, level: float, left: float, right: float) -> float:
    """Where a polynomial that is monotone on [left, right] meets `level`: Newton's method in a bracket."""
    at_left, at_right = value_at(a, left) - level, value_at(a, right) - level
    if at_left == 0 or at_right == 0 or (at_left < 0) == (at_right < 0):
        return left if abs(at_left) <= abs(at_right) else right
    s = left + (right - left) * at_left / (at_left - at_right)
    for _ in range(100):
        value, slope = 0.0, 0.0
        for p in range(len(a) - 1, -1, -1):
            slope = slope * s + value
            value = value * s + a[p]
        if (value < level) == (at_left < 0):
            left = s
        else:
            right = s
        step = (value - level) / slope
        if value == level or right - left < 1e-15:
            break
        if left <= s - step <= right:
            s -= step
            if abs(step) < 1e-11:
                break
        else:
            s = (left + right) / 2
    return s


@compiled_helper
def roots(a: Array, derivatives: Array, found: Array) -> int:
    """Write every sign change of the polynomial into `found`, in order, and return their number.

    A polynomial is monotone between the roots of its derivative. So differentiate until a derivative
    plainly has no root, then climb back. No dip can be missed, however narrow. `derivatives` is scratch space.
    """
    depth = 0
    for p in range(ORDER):
        derivatives[0, p] = a[p]
    while abs(derivatives[depth, 0]) < swing(derivatives[depth, : ORDER - depth]):
        depth += 1
        for p in range(ORDER - depth):
            derivatives[depth, p] = (p + 1) * derivatives[depth - 1, p + 1]
    count = 0
    for level in range(depth - 1, -1, -1):
        derivative = derivatives[level, : ORDER - level]
        turns, count, left = count, 0, -1.0
        for turn in range(turns + 1):
            right = found[turn] if turn < turns else 1.0
            if (value_at(derivative, left) < 0) != (value_at(derivative, right) < 0):
                found[count] = crossing(derivative, 0.0, left, right)
                count += 1
            left = right
    return count


@compiled_helper
def restrict(a: Array, left: float, right: float) -> None:
    """Rewrite the polynomial, in place, so that [−1, 1] covers what [left, right] did."""
    middle, half_width = (left + right) / 2, (right - left) / 2
    scale = 1.0
    for done in range(ORDER):
        for p in range(ORDER - 2, done - 1, -1):
            a[p] += middle * a[p + 1]
        a[done] *= scale
        scale *= half_width
