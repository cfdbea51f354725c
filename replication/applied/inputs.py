"""Users' columns, checked and made numeric. Nothing here changes an input, or copies one without need."""

import math
import sys
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.checks import Array
from ..numerics.threads import on_threads
from .rows import ROWS_PER_THREAD, Labels, Rows

LARGEST = 1e300

NanPolicy = Literal["raise", "omit"]
Support = Sequence[float | None] | Array
"""(lower, upper). Either may be None or infinite."""


def clean_rows(
    numbers: Mapping[str, ArrayLike],
    nan_policy: NanPolicy,
    weights: ArrayLike | None = None,
    labels: Mapping[str, ArrayLike] | None = None,
) -> Rows:
    """Rows with every number finite, every label present and every weight positive."""
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}.")
    first = next(iter(numbers))
    given = {**numbers, **({} if weights is None else {"weights": weights}), **(labels or {})}
    coded = {name: as_labels(name, values) for name, values in (labels or {}).items()}
    arrays = {name: coded[name].codes if name in coded else as_numbers(name, given[name]) for name in given}
    _check_aligned(given, arrays)
    size, keep = len(arrays[first]), None
    for name, values in arrays.items():
        if name in coded or not _surely_finite(values):
            present = values >= 0 if name in coded else np.isfinite(values)
            _check_missing(name, size - int(np.count_nonzero(present)), size, nan_policy)
            keep = present if keep is None else keep & present
    if "weights" in arrays:
        keep = _with_positive_weight(arrays["weights"], keep)
    if keep is not None and not keep.all():
        arrays = {name: values[keep] for name, values in arrays.items()}
        coded = {name: _without_unused(Labels(arrays[name], labels.levels)) for name, labels in coded.items()}
    used = len(arrays[first])
    if used < 2:
        raise ValueError(f"{first} has only {used} usable value. At least two are needed.")
    if "weights" in arrays:
        _check_spread_out(arrays["weights"])
    return Rows({name: values for name, values in arrays.items() if name not in coded}, coded, size - used)


def as_labels(name: str, values: ArrayLike) -> Labels:
    """Codes into the sorted distinct values, with −1 where a value is missing."""
    import pandas as pd  # slow to import, and most fits have no labels

    if (dimensions := np.ndim(values)) != 1:
        hint = "Pass the column itself, not its name." if isinstance(values, str) else "Only one grouping is offered."
        raise ValueError(f"{name} must be one column of labels, but has {dimensions} dimensions. {hint}")
    codes, levels = pd.Series(values, copy=False).factorize(sort=True)
    return Labels(codes.astype(np.int32), np.asarray(levels))


def _without_unused(labels: Labels) -> Labels:
    used = np.bincount(labels.codes, minlength=len(labels.levels)) > 0
    return Labels((np.cumsum(used, dtype=np.int32) - 1)[labels.codes], labels.levels[used])


def _surely_finite(values: Array) -> bool:
    """A quick test, which may say no to finite values so large that their sum overflows."""

    def total(part: range) -> float:
        with np.errstate(all="ignore"):
            return float(values[part.start : part.stop].sum())

    return values.dtype.kind != "f" or math.isfinite(sum(on_threads(total, len(values), ROWS_PER_THREAD)))


def _check_missing(name: str, missing: int, size: int, nan_policy: NanPolicy) -> None:
    if missing == size:
        raise ValueError(f"All {size:,} values of {name} are missing (NaN, infinite or NA).")
    if missing and nan_policy == "raise":
        raise ValueError(
            f"{name} has {missing:,} missing or infinite values among {size:,}. "
            "Pass nan_policy='omit' to drop those rows."
        )


def as_numbers(name: str, values: Any) -> np.ndarray:
    """A one-dimensional array of any real type, with NaN for None, NA and masked entries."""
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
        if array.dtype == object and array.ndim:
            absent = getattr(sys.modules.get("pandas"), "NA", None)
            array = np.reshape([math.nan if v is None or v is absent else v + 0 for v in array.flat], array.shape)
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must hold numbers only. Convert it first, as pandas.to_numeric does.") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}. Convert it first.")
    if array.size == 0:
        raise ValueError(f"{name} is empty. At least two values are needed.")
    if array.ndim == 0 or array.size != max(array.shape):
        raise ValueError(f"{name} must be one column of numbers, but has shape {array.shape}.")
    return array.reshape(-1)


def support_bounds(support: Support | None) -> tuple[float, float]:
    """(lower, upper), infinite where unknown."""
    try:
        lower, upper = (None, None) if support is None else support
        bounds = (-math.inf if lower is None else float(lower), math.inf if upper is None else float(upper))
    except (TypeError, ValueError):
        bounds = (math.nan, math.nan)
    if not bounds[0] < bounds[1] or any(LARGEST < abs(bound) < math.inf for bound in bounds):
        raise ValueError(
            f"support must be (lower, upper) with lower < upper, such as (0, 1) or (0, np.inf), not {support!r}."
        )
    return bounds


def check_range(x: np.ndarray, least: float, most: float, bounds: tuple[float, float]) -> None:
    if least == most:
        raise ValueError(f"All {len(x):,} values of x are equal ({least!r}). An estimate needs values that vary.")
    if max(-least, most) > LARGEST or most - least < 1 / LARGEST:
        raise ValueError(f"x runs from {least:g} to {most:g}, at the edge of floating point. Change its units.")
    with np.errstate(over="ignore"):  # single precision stores 99.9 as 99.9000015, which is still within 99.9
        lower, upper = np.array(bounds, dtype=x.dtype if x.dtype.kind == "f" else float).astype(float)
    if least < lower or most > upper:
        outside = np.count_nonzero((x < lower) | (x > upper))
        raise ValueError(
            f"{outside:,} of the {len(x):,} values of x lie outside support=({bounds[0]:g}, {bounds[1]:g}): "
            f"they run from {least!r} to {most!r}. Widen the support, or drop them first."
        )


def _check_aligned(given: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    first, *others = given
    for name in others:
        if len(arrays[name]) != len(arrays[first]):
            raise ValueError(
                f"{name} has {len(arrays[name]):,} values but {first} has {len(arrays[first]):,}. "
                "Give one for each row."
            )
    check_same_index(given)


def check_same_index(given: Mapping[str, Any]) -> None:
    """Of those that are pandas objects of one length. Rows are matched by place, which would pair the wrong ones."""
    indexes: dict[str, Any] = {
        name: index for name, values in given.items() if hasattr(index := getattr(values, "index", None), "equals")
    }
    for (first, before), (name, index) in pairwise(indexes.items()):
        if len(index) == len(before) > 1 and not index.equals(before):
            raise ValueError(f"{name} and {first} have different pandas indexes. Align them, or pass arrays.")


def _with_positive_weight(weights: np.ndarray, keep: np.ndarray | None) -> np.ndarray:
    keep = np.ones(len(weights), dtype=bool) if keep is None else keep
    if negative := np.count_nonzero(keep & (weights < 0)):
        raise ValueError(f"weights are sampling weights and cannot be negative, but {negative:,} of them are.")
    keep &= weights > 0
    if np.count_nonzero(keep) < 2:
        raise ValueError("weights are all zero, or all on one point. At least two rows need a positive weight.")
    return keep


def _check_spread_out(weights: np.ndarray) -> None:
    if weights.max() > 0.99 * weights.sum(dtype=float):
        raise ValueError("weights put over 99% of their total on one point. They are read as sampling weights.")
