"""The one pass over the data: Σ w sᵖ in each of many equal cells, s being a point's offset from its cell's middle."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from .checks import Array
from .compilation import compiled
from .polynomial import ORDER

RUN = 256
"""Points whose cells are looked up together. Their cells and offsets then stay in the fastest cache."""


@compiled
def add_powers(x: Array, weights: Array, powers: Array) -> None:
    """Add each row of x to its table in `powers`, of shape (rows, cells, ORDER). Empty weights are weights of 1."""
    cells, weighted = powers.shape[1], len(weights) > 0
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
                _add_to_cell(table[places[i]], weights[start + i] if weighted else 1.0, offsets[i])


def _add_to_cell(sums: Array, weight: float, s: float) -> None:
    sums += weight * s ** np.arange(ORDER)


@overload(_add_to_cell, strict=False)
def _when_compiled(sums: Any, weight: Any, s: Any) -> Callable[[Any, Any, Any], Any]:
    return lambda sums, weight, s: _add_in_lanes(sums, weight, s)


def _define_in_lanes(_: Any, sums: Any, weight: Any, s: Any) -> Any:
    """`_add_to_cell` in LLVM, four powers at a time.

    Numba will not vectorise so short a loop, and this saves a third of the pass (`make bench ONLY=power_sums`).
    """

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

    return types.void(sums, weight, s), emit


_add_in_lanes: Any = intrinsic(_define_in_lanes)
