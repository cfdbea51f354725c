"""Numbers from cells of text, in either decimal convention. Where both fit, the user is asked."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..numerics.checks import Array

MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", *(f".{chr(c)}" for c in range(97, 123))]
"""In lower case. Stata writes . and .a to .z."""


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '\x{{a0}}\x{{202f}}]\d{{3}})+)"
    return rf"^[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_numbers(cells: pa.ChunkedArray, name: str, decimal: str | None, point_is_likely: bool = True) -> Array:
    """NaN where a cell is missing. `point_is_likely` lets 1.234 be read without asking."""
    if decimal == "." or (decimal is None and point_is_likely):
        try:  # the common case, at a tenth of the cost
            return _as_floats(pc.if_else(pc.is_in(cells, pa.array(["", ".", "NA"])), None, cells))
        except pa.ArrowInvalid:
            pass
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "−", "-")
    text = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
    fits = {mark: pc.match_substring_regex(text, PATTERNS[mark]) for mark in (decimal or ".,")}
    readings = [_read(text, mark) for mark, fit in fits.items() if pc.all(fit, min_count=0).as_py()]
    if not readings:
        row = pc.index(max(fits.values(), key=lambda fit: pc.sum(fit).as_py()), False).as_py()
        raise ValueError(
            f"Column {name!r} holds {cells[row].as_py()[:60]!r} in data row {row + 1:,}, which is not a number "
            "written like the others. Correct that cell, or empty it."
        )
    if len(readings) == 2 and not np.array_equal(readings[0], readings[1], equal_nan=True):
        row = int(np.argmax(np.abs(readings[0] - readings[1]) > 0))
        if "," in text[row].as_py() or not point_is_likely:
            raise ValueError(
                f"Column {name!r} is ambiguous: {cells[row].as_py()!r} in data row {row + 1:,} could be "
                f"{readings[0][row]:g} or {readings[1][row]:g}. Give the decimal mark: --decimal . or --decimal ,"
            )
    return readings[0]


def _read(text: pa.ChunkedArray, decimal: str) -> Array:
    digits = pc.replace_substring_regex(text, rf"[^0-9a-z+\-{decimal}]", "")
    return _as_floats(pc.replace_substring(digits, ",", "."))


def _as_floats(text: pa.ChunkedArray) -> Array:
    return np.asarray(pc.cast(text, pa.float64()).to_numpy())
