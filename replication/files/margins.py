"""The rows of a table that are not data: notes under it, and totals."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..numerics.checks import Array

MOST_NOTES = 50
MOST_TOTALS = 1 / 4
"""A larger share of rows called Total is a category, as where sex is Male, Female or Total."""
LEAST_ADDENDS, LEAST_TOTAL = 5, 100
"""A smaller whole number, or a sum of fewer, often equals the sum of the others by chance."""
ROUNDING = 1e-4
"""A total that is shown to five digits is within this share of the sum."""

_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?\s*", re.I)
_NOTE = re.compile(r"\s*([©\ufffd] |©|\(c\) |copyright (.|\(c\)|\d{4})\W|(data )?(sources?|notes?) ?:)", re.I)
_TOTAL = r"(?i)^\s*((grand |sub-?)?totals?\b|(sum|mean|average|median|observations|std\.? ?dev)\W*$)"


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_blank(row: Row) -> bool:
    return not "".join(row.cells).strip()


def split_notes(rows: list[Row], width: int) -> tuple[list[Row], list[Row]]:
    """The table's rows, and the notes under them, which start at a line that says so or is not cut into fields."""
    start = len(rows)
    for i in reversed(range(len(rows))[-MOST_NOTES:]):
        cells = rows[i].cells
        has_number = any(map(is_number, cells))
        if _NOTE.match(" ".join(cells) + " ") or (len(cells) == 1 < width and not has_number):
            start = i
        elif has_number or (len(cells) == width and "".join(cells[1:]).strip()):
            break
    if start < len(rows) and any(len(row.cells) == width and _NOTE.match(row.cells[0]) for row in rows[:start]):
        return rows, []  # the first column itself is one of notes
    return rows[:start], [row for row in rows[start:] if not is_blank(row)]


def named_totals(first_cells: pa.ChunkedArray) -> Array:
    """The rows that are called Total, Mean or the like."""
    rows = np.flatnonzero(pc.match_substring_regex(first_cells, _TOTAL))
    return rows if len(rows) <= max(MOST_TOTALS * len(first_cells), 1) else rows[:0]


def unnamed_total(values: Array) -> int | None:
    """The row whose value is the sum of those above it, and is last but for a mean; or the same, upside down."""
    present = np.flatnonzero(np.isfinite(values))
    for order in (present, present[::-1]):
        column = values[order]
        for end in (len(column) - 1, len(column) - 2):
            if end >= LEAST_ADDENDS and _is_total(column[end], column[:end]):
                return int(order[end])
    return None


def _is_total(value: float, addends: Array) -> bool:
    is_telling = abs(value) >= LEAST_TOTAL or value % 1
    return bool(is_telling and np.isclose(value, addends.sum(), ROUNDING, 0) and value not in addends)
