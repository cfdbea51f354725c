"""Sums of e^(iπqx) over a sample, and of waves over a grid, in O(n + J log J).

Within a narrow cell a wave is a polynomial in the offset from the cell's middle. So one pass that adds up
the powers of each point's offset, and one FFT per power, give every frequency at once. Run backwards, the
same table turns a series into one polynomial per cell. Both agree with direct sums to about 1e-12.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from scipy import fft

from .checks import Array
from .compilation import compiled
from .polynomial import NODES, ORDER, through_nodes

Sample = Iterable[tuple[Array, Array | None]]
"""Points in [0, 1], in chunks of (x, weights). No weights means weights of 1.

Sums also take a stack of samples, with one in each row of x, and then return one result per row.
"""

NO_WEIGHTS = np.empty(0)
RUN = 256


@lru_cache(maxsize=16)
def _wave_polynomials(highest: int, cells: int) -> np.ndarray:
    """Row q is e^(iπqx) on the first cell, as a polynomial."""
    return through_nodes(np.exp(1j * np.pi * np.outer(np.arange(highest + 1), (NODES + 1) / (2 * cells))))


def wave_sums(sample: Sample, highest: int, rows: int) -> np.ndarray:
    """Σ w e^(iπqx) for q = 0 … highest, with shape (rows, highest + 1)."""
    cells = fft.next_fast_len(int(1.6 * highest) + 2, real=True)
    powers = np.zeros((rows, 2 * cells, ORDER))  # the second half stays zero: the waves have period 2
    for x, weights in sample:
        _add_powers(x.reshape(rows, -1), NO_WEIGHTS if weights is None else weights, powers)
    return np.vecdot(fft.rfft(powers, axis=1)[:, : highest + 1], _wave_polynomials(highest, cells))


def wave_cells(highest: int) -> int:
    """Equal cells that each hold at most a quarter of the fastest wave."""
    return int(fft.next_fast_len(2 * highest + 1, real=True))


def wave_pieces(amplitudes: np.ndarray) -> Array:
    """Re Σ a_q e^(iπqx) for each row a, as polynomials on equal cells: shape (rows, cells, ORDER)."""
    highest = amplitudes.shape[1] - 1
    cells = wave_cells(highest)
    spectrum = amplitudes[:, :, None] * _wave_polynomials(highest, cells)
    spectrum[:, 1:] /= 2
    return np.ascontiguousarray(fft.irfft(spectrum, 2 * cells, axis=1, norm="forward")[:, :cells])


def _define_row_update(_: Any, row: Any, weight: Any, s: Any) -> Any:
    """row[p] += weight · sᵖ for every p, four lanes at a time. Numba will not vectorise so short a loop."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, weight, s = arguments
        lanes = ir.VectorType(ir.DoubleType(), 4)

        def vector(*values: Any) -> Any:
            result = ir.Constant(lanes, None)
            for lane, value in enumerate(values):
                result = builder.insert_element(result, value, ir.IntType(32)(lane))
            return result

        one, square = ir.DoubleType()(1), builder.fmul(s, s)
        powers = builder.fmul(vector(*[weight, builder.fmul(weight, s)] * 2), vector(one, one, square, square))
        fourth = vector(*[builder.fmul(square, square)] * 4)
        start = builder.bitcast(context.make_array(signature.args[0])(context, builder, array).data, lanes.as_pointer())
        for group in range(ORDER // 4):
            place = builder.gep(start, [ir.IntType(32)(group)])
            builder.store(builder.fadd(builder.load(place, align=8, typ=lanes), powers), place, align=8)
            powers = builder.fmul(powers, fourth)

    return types.void(row, weight, s), emit


_add_powers_to_row: Any = intrinsic(_define_row_update)


@compiled
def _add_powers(x: Array, weights: Array, powers: Array) -> None:
    cells, weighted = powers.shape[1] // 2, len(weights) > 0
    places, offsets = np.empty(RUN, np.uint32), np.empty(RUN)
    for row in range(len(x)):
        table = powers[row]
        for start in range(0, x.shape[1], RUN):
            run = x[row, start : start + RUN]
            # Two loops take half the time of one, because the first can then be vectorised.
            for i in range(len(run)):
                cell = min(np.uint32(np.int32(run[i] * cells)), np.uint32(cells - 1))
                places[i], offsets[i] = cell, 2 * (run[i] * cells - np.int32(cell)) - 1
            for i in range(len(run)):
                _add_powers_to_row(table[places[i]], weights[start + i] if weighted else 1.0, offsets[i])
