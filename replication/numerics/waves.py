"""Sums of e^(iπqx) over a sample, and of waves over a grid, in O(n + J log J).

Within a narrow cell a wave is a polynomial in the offset from the cell's middle. So one pass that adds up
the powers of each point's offset, and one cosine or sine transform per power, give every frequency at once.
Run backwards, the same table turns a series into one polynomial per cell. Both agree with direct sums to 1e-12.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy import fft

from .checks import Array
from .polynomial import NODES, ORDER, through_nodes
from .power_sums import add_powers

Sample = Iterable[tuple[Array, Array | None]]
"""Points in [0, 1], in chunks of (x, weights). No weights means weights of 1.

Sums also take a stack of samples, with one in each row of x, and then return one result per row.
"""

NO_WEIGHTS = np.empty(0)

EVEN, ODD = 0, 1
"""About a cell's middle, a cosine has only even powers and a sine only odd ones."""
TAYLOR_TERMS = 20
"""A wave turns by under one radian in half a cell, and 1 / 20! is below rounding."""
MOST_CACHED_WAVES = 20_000
"""Their polynomials take 2 MB. Longer tables are made when they are needed, and freed."""


def cosine_sums(sample: Sample, highest: int, rows: int) -> Array:
    """Σ w cos πqx for q = 0 … highest, with shape (rows, highest + 1)."""
    return _cosine_sums(_power_sums(sample, highest, rows), highest)


def wave_sums(sample: Sample, highest: int, rows: int) -> Array:
    """The same for e^(iπqx), at twice the cost in transforms."""
    powers = _power_sums(sample, highest, rows)
    sines = _against_sines(powers.copy(), EVEN, highest) + _against_cosines(powers.copy(), ODD, highest)
    return _cosine_sums(powers, highest) + 1j * sines


def wave_cells(highest: int) -> int:
    """Equal cells that each hold at most a quarter of the fastest wave."""
    return int(fft.next_fast_len(2 * highest + 1, real=True))


def wave_pieces(amplitudes: Array) -> Array:
    """Re Σ a_q e^(iπqx) for each row a, as polynomials on equal cells: shape (rows, cells, ORDER)."""
    pieces = np.empty((len(amplitudes), wave_cells(amplitudes.shape[1] - 1), ORDER))
    pieces[:, :, EVEN::2] = _of_cosines(amplitudes.real, EVEN)
    pieces[:, :, ODD::2] = _of_sines(-amplitudes.real, ODD)
    if np.iscomplexobj(amplitudes):
        pieces[:, :, EVEN::2] -= _of_sines(amplitudes.imag, EVEN)
        pieces[:, :, ODD::2] -= _of_cosines(amplitudes.imag, ODD)
    return pieces


def _power_sums(sample: Sample, highest: int, rows: int) -> Array:
    powers = np.zeros((rows, fft.next_fast_len(int(1.6 * highest) + 2, real=True), ORDER))
    for x, weights in sample:
        add_powers(x.reshape(rows, -1), NO_WEIGHTS if weights is None else weights, powers)
    return powers


def _cosine_sums(powers: Array, highest: int) -> Array:
    """cos(m + h) = cos m cos h − sin m sin h, for the phase m at a cell's middle and h from there to the point."""
    return _against_cosines(powers, EVEN, highest) - _against_sines(powers, ODD, highest)


def _against_cosines(powers: Array, parity: int, highest: int) -> Array:
    """Σ cos m times cos h (EVEN) or sin h (ODD). It overwrites the powers that it reads."""
    transform = fft.dct(powers[:, :, parity::2], axis=1, overwrite_x=True)[:, : highest + 1]
    return np.einsum("rqp,qp->rq", transform, _polynomials(highest, powers.shape[1], parity)) / 2


def _against_sines(powers: Array, parity: int, highest: int) -> Array:
    """The same with sin m, whose transform starts at q = 1."""
    transform = fft.dst(powers[:, :, parity::2], axis=1, overwrite_x=True)[:, :highest]
    sums = np.zeros((len(powers), highest + 1))
    sums[:, 1:] = np.einsum("rqp,qp->rq", transform, _polynomials(highest, powers.shape[1], parity)[1:]) / 2
    return sums


def _of_cosines(amplitudes: Array, parity: int) -> Array:
    """Σ a_q cos m times cos h (EVEN) or sin h (ODD), in every cell."""
    highest = amplitudes.shape[1] - 1
    spectrum = amplitudes[:, :, None] * _polynomials(highest, wave_cells(highest), parity)
    spectrum[:, 1:] /= 2
    return fft.dct(spectrum, 3, wave_cells(highest), axis=1, overwrite_x=True)


def _of_sines(amplitudes: Array, parity: int) -> Array:
    highest = amplitudes.shape[1] - 1
    spectrum = amplitudes[:, 1:, None] / 2 * _polynomials(highest, wave_cells(highest), parity)[1:]
    return fft.dst(spectrum, 3, wave_cells(highest), axis=1, overwrite_x=True)


def _polynomials(highest: int, cells: int, parity: int) -> Array:
    """Row q is cos h (EVEN) or sin h (ODD), as coefficients of those powers of the offset s."""
    return (_cached_polynomials if highest <= MOST_CACHED_WAVES else _taylor_polynomials)(highest, cells, parity)


def _taylor_polynomials(highest: int, cells: int, parity: int) -> Array:
    """Taylor's series in h = as, with each high power of s replaced by the polynomial that interpolates it."""
    terms = [(-1) ** (m // 2) * NODES**m / math.factorial(m) for m in range(parity, TAYLOR_TERMS, 2)]
    turns = np.pi * np.arange(highest + 1)[:, None] / (2 * cells)
    polynomials, squares = np.zeros((highest + 1, ORDER // 2)), turns**2
    for term in through_nodes(np.array(terms))[::-1, parity::2]:
        polynomials *= squares
        polynomials += term
    polynomials *= turns**parity
    return polynomials


_cached_polynomials = lru_cache(maxsize=32)(_taylor_polynomials)
