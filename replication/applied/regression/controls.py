"""The linear controls: their means, and a check that each has a coefficient to find."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import lapack

from ...numerics.checks import Array
from ..rows import Chunk, Rows
from .blocks import Control, Controls, Curve
from .equations import Equations
from .passes import add_up_reading, weights_of
from .regressors import levels_of

MOST_CONTROLS = 1_000
COLLINEAR = 1e-9
"""A control that keeps less of its variance, given those before it, has no coefficient of its own."""


def describe_controls(rows: Rows, names: Mapping[str, str]) -> Controls:
    levels = {key: levels_of(rows, key) for key in names if key in rows.labels}
    count = len(names) + sum(len(found) - 2 for found in levels.values())
    if count > MOST_CONTROLS:
        raise ValueError(f"The controls come to {count:,} columns, and the most is {MOST_CONTROLS:,}.")
    if names and count + 2 >= rows.size:
        raise ValueError(f"The controls come to {count:,} columns, which is too many for {rows.size:,} rows.")
    return Controls(
        tuple(Control(name, key, levels.get(key), *_means_and_spreads(rows, key)) for key, name in names.items())
    )


def _means_and_spreads(rows: Rows, key: str) -> tuple[Array, Array]:
    if key in rows.labels:
        if (count := len(rows.labels[key].levels)) == 1:
            raise _constant(key)
        totals = add_up_reading(rows, [key], lambda chunk: np.bincount(chunk[key], weights_of(chunk), count))
        shares = totals[1:] / totals.sum()
        return shares, np.sqrt(shares * (1 - shares))
    least, most = float(rows.numbers[key].min()), float(rows.numbers[key].max())
    if least == most:
        raise _constant(key)

    def add(chunk: Chunk) -> Array:
        weights, u = weights_of(chunk), (chunk[key] - least) / (most - least)
        return np.array([weights.sum(), weights @ u, weights @ u**2])

    weight, first, second = add_up_reading(rows, [key], add)
    mean = first / weight
    return np.array([least + (most - least) * mean]), (most - least) * np.sqrt([second / weight - mean**2])


def _constant(key: str) -> ValueError:
    return ValueError(f"{key} is constant. The regression has a constant already, so leave it out.")


def check_identified(equations: Equations, curve: Curve | None) -> None:
    """Refuse a control that the earlier ones make up, alone or with the trend of a lone `curve`."""
    controls = equations.blocks[0]
    assert isinstance(controls, Controls)
    if controls.size == 1:
        return
    own = np.arange(1, controls.size)
    suspects = {"is a combination of the earlier controls. Leave one out.": np.array([0])}
    if curve is not None:
        cause = (
            f"and the earlier controls make up a line or a polynomial in {curve.name}, which leaves its curve nothing "
            f"to fit. Leave out any control that is a function of {curve.name}, or within which it does not vary."
        )
        suspects[cause] = np.append(0, controls.size + np.arange(curve.axis.trend_size))
    for cause, known in suspects.items():
        cross = equations.gram[np.ix_(known, own)]
        explained = cross.T @ np.linalg.lstsq(equations.gram[np.ix_(known, known)], cross, 1e-12)[0]
        if failed := lapack.dpotrf(equations.gram[np.ix_(own, own)] - explained - COLLINEAR * np.eye(len(own)))[1]:
            raise ValueError(f"control {controls.labels[failed - 1]!r} {cause}")
