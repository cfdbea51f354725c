"""Checks of single arguments. Every error names the argument and the mend."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Entry = TypeVar("Entry")


def is_number(value: Any) -> bool:
    """True for a finite real number. Python counts True as one, and we do not."""
    return isinstance(value, Real) and not isinstance(value, bool) and bool(abs(value) < math.inf)  # type: ignore[operator]


def whole_number(argument: str, value: Any, least: int, most: int) -> int:
    """`value` as an int; 1e4 counts as one."""
    if not (is_number(value) and least <= value <= most and value == int(value)):
        raise ValueError(f"{argument} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A question that offers the nearest choice, or nothing if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def plain_name(name: str) -> str:
    """'Smooth comb' and 'smooth-comb' both mean smooth_comb."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def name_of(thing: object) -> str:
    """What to call a user's function or object."""
    return str(getattr(thing, "name", getattr(thing, "__name__", type(thing).__name__)))


def look_up(argument: str, name: str, registry: Mapping[str, Entry]) -> Entry:
    if plain_name(name) not in registry:
        raise ValueError(
            f"Unknown {argument} {name!r}.{suggestion(name, registry)} Choose from: {', '.join(registry)}."
        )
    return registry[plain_name(name)]


def series_coefficients(argument: str, values: Any) -> Array:
    """A fresh vector of coefficients, constant first."""
    try:
        coefficients = np.array(values, dtype=float)
    except (TypeError, ValueError):
        coefficients = np.empty(0)
    # Past 10¹⁵ a spike of mass 1 is narrower than floating point can resolve.
    if coefficients.ndim != 1 or coefficients.size == 0 or not (np.abs(coefficients) <= 1e15).all():
        raise ValueError(
            f"{argument} must be a flat list of finite numbers, none above 1e15 in size, "
            "with the constant first, such as [1, 0.5, 0.2]."
        )
    return coefficients
