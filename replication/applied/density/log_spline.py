"""A positive density from binned masses: a penalised Poisson fit of its logarithm (ours).

The penalty is on third differences, so a normal tail costs nothing. One strength is chosen by its evidence.
It is then eased where the fit bends more than that strength expects, and raised where it bends less.
"""

from dataclasses import dataclass

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled, compiled_helper

THIRD_DIFFERENCE = np.array([-1.0, 3.0, -3.0, 1.0])
BAND = len(THIRD_DIFFERENCE)

WIDTHS = 0.7 * 1.35 ** np.arange(13)
"""The smoothing widths tried, in bins where the data are. At wider ones, rounding shows in the fit."""
ROUNDS, NEIGHBOURHOOD, LOYALTY = 4, 0.4, 0.1
"""Of the local strengths: updates, and the degrees of freedom that each is read from and that back the global one."""
FLOOR_ROWS = 0.01
"""Rows spread over the whole scale, so that no point of it has density zero."""


@dataclass(frozen=True)
class LogSpline:
    """By bin: the density on [0, 1], and the leverage, which is how much of a change in the bin's mass it follows."""

    density: Array
    leverage: Array
    row_mass: Array
    """The probability that one row stands for in each bin."""


def fit_log_spline(mass: Array, squares: Array) -> LogSpline:
    """From the mass in equal bins, and the variance of that mass."""
    row_mass, total = _row_mass(mass, squares), mass.sum()
    rows = mass / row_mass
    logs, leverage = _fit(rows, np.log(row_mass), float(rows @ rows / rows.sum()))
    fitted = np.exp(logs) + FLOOR_ROWS * row_mass / len(mass)
    return LogSpline(fitted * len(mass) / fitted.sum(), leverage, row_mass / total)


def _row_mass(mass: Array, squares: Array) -> Array:
    """Σw² / Σw near each bin. A bin's mass, divided by this, varies as a Poisson count does."""
    filled = np.flatnonzero((mass > 0) & (squares > 0))
    window = np.hanning(2 * max(len(filled) // 12, 4) + 3)[1:-1]
    nearby = [np.convolve(sums[filled], window)[len(window) // 2 :][: len(filled)] for sums in (squares, mass)]
    return np.exp(np.interp(np.arange(len(mass)), filled, np.log(nearby[0] / nearby[1])))


@compiled
def _fit(rows: Array, offset: Array, typical: float) -> tuple[Array, Array]:
    """The log masses and the leverages, where `rows` is Poisson with log mean (log mass − offset)."""
    factor, strengths = np.empty((len(rows), BAND)), np.empty(len(rows) - BAND + 1)
    logs = np.log(rows + 0.1) + offset
    best, best_logs, strength = -np.inf, logs, 0.0
    for width in WIDTHS:
        strengths[:] = typical * width**6
        evidence = _maximise(rows, offset, strengths, logs, factor)
        if evidence > best:
            best, best_logs, strength = evidence, logs.copy(), strengths[0]
        elif evidence < best - 8:
            break
    strengths[:], logs = strength, best_logs
    _maximise(rows, offset, strengths, logs, factor)
    for _ in range(ROUNDS):
        _localise(strengths, logs, _inverse_band(factor), strength, typical * WIDTHS[-1] ** 6)
        _maximise(rows, offset, strengths, logs, factor)
    return logs, _inverse_band(factor)[:, 0] * np.exp(logs - offset)


@compiled_helper
def _bend(logs: Array, i: int) -> float:
    return logs[i + 3] - logs[i] - 3 * (logs[i + 2] - logs[i + 1])


@compiled_helper
def _maximise(rows: Array, offset: Array, strengths: Array, logs: Array, factor: Array) -> float:
    """Newton's method, in place. Leaves the Hessian's factor, and returns Laplace's log evidence."""
    gradient, step, objective = np.empty(len(rows)), np.empty(len(rows)), 0.0
    for _ in range(50):
        factor[:], objective = 0.0, 0.0
        for i in range(len(rows)):
            mean = np.exp(max(logs[i] - offset[i], -40.0))
            factor[i, 0], gradient[i] = mean, rows[i] - mean
            objective += rows[i] * logs[i] - mean
        for i, strength in enumerate(strengths):
            bend = _bend(logs, i)
            objective -= strength * bend * bend / 2
            factor[i, 0] += 1e-13 * strength  # or rounding would ruin the factor across a long empty stretch
            for a in range(BAND):
                gradient[i + a] -= strength * bend * THIRD_DIFFERENCE[a]
                for b in range(a, BAND):
                    factor[i + a, b - a] += strength * THIRD_DIFFERENCE[a] * THIRD_DIFFERENCE[b]
        factor[-1, 0] *= 1 + 1e-13
        _solve(factor, gradient, step)
        gain = 0.0
        for i in range(len(rows)):
            gain += gradient[i] * step[i] / 2
            logs[i] += step[i]
            if step[i] > 1:  # exp overshoots upwards, so rise no further than just past the data
                logs[i] = min(logs[i], max(logs[i] - step[i], np.log(rows[i] + 0.1) + offset[i]) + 1)
        objective += gain
        if gain < 0.05:
            break
    return objective + (len(strengths) * np.log(strengths[0]) - np.log(factor[:, 0]).sum()) / 2


@compiled_helper
def _solve(band: Array, right: Array, x: Array) -> None:
    """Solves Ax = right, where band[i, a] is A[i, i + a]. It leaves A's factors LDLᵀ in `band`, with D in column 0."""
    size = len(x)
    x[:] = right
    for i in range(size):
        inverse = 1 / band[i, 0]
        for a in range(1, BAND):
            if i + a < size:
                ratio = band[i, a] * inverse
                for b in range(a, BAND):
                    band[i + a, b - a] -= ratio * band[i, b]
                band[i, a] = ratio
                x[i + a] -= ratio * x[i]
        x[i] *= inverse
    for i in range(size - 1, -1, -1):
        for a in range(1, BAND):
            if i + a < size:
                x[i] -= band[i, a] * x[i + a]


@compiled_helper
def _inverse_band(factor: Array) -> Array:
    """The band of A⁻¹, from its factors, by Takahashi's recursion."""
    inverse = np.zeros((len(factor) + BAND, BAND))
    for i in range(len(factor) - 1, -1, -1):
        for b in range(BAND - 1, -1, -1):
            total = 1 / factor[i, 0] if b == 0 else 0.0
            for a in range(1, BAND):
                total -= factor[i, a] * inverse[i + min(a, b), abs(a - b)]
            inverse[i, b] = total
    return inverse[: len(factor)]


@compiled_helper
def _localise(strengths: Array, logs: Array, covariance: Array, overall: float, most: float) -> None:
    """MacKay's update, degrees of freedom ÷ squared bends, with both summed over a neighbourhood."""
    size = len(strengths)
    freedom, bends = np.empty(size), np.empty(size)
    for i in range(size):
        variance = 0.0
        for a in range(BAND):
            for b in range(BAND):
                variance += THIRD_DIFFERENCE[a] * THIRD_DIFFERENCE[b] * covariance[i + min(a, b), abs(a - b)]
        freedom[i], bends[i] = min(max(1 - strengths[i] * variance, 0.0), 1.0), _bend(logs, i) ** 2
    decay = np.exp(-freedom / NEIGHBOURHOOD)
    near_freedom, near_bends = _two_sided_sums(freedom, decay), _two_sided_sums(bends, decay)
    for i in range(size):
        strengths[i] = min(max((near_freedom[i] + LOYALTY) / (near_bends[i] + LOYALTY / overall), 1e-6 * overall), most)


@compiled_helper
def _two_sided_sums(values: Array, decay: Array) -> Array:
    sums, from_left, from_right = np.empty(len(values)), 0.0, 0.0
    for i in range(len(values)):
        sums[i] = from_left = from_left * decay[i] + values[i]
    for i in range(len(values) - 1, -1, -1):
        sums[i] += from_right * decay[i]
        from_right = from_right * decay[i] + values[i]
    return sums
