"""The rows at a table's ends that are not data: notes under it, and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..numerics.checks import Array

MOST_NOTES = 50
LEAST_ADDENDS = 5
"""With fewer values that are not zero, a count often equals the sum of the others by chance."""
ROUNDING = 1e-4
"""A total that is shown to five digits is within this share of the sum."""

_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?\s*", re.I)
_NOTE = re.compile(r"\W*(©|\(c\) |copyright (©|\(c\)|\d{4})|(data )?(sources?|notes?) ?:)", re.I)
_TOTAL = re.compile(r"\W*((grand |overall )?totals?|sum|mean|average)\W*", re.I)
_STATISTIC = re.compile(r"\W*(median|min(imum)?|max(imum)?|sd|std\.?( ?dev)?|count|n)\W*", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_blank(row: Row) -> bool:
    return not "".join(row.cells).strip()


def split_notes(rows: list[Row], width: int) -> tuple[list[Row], list[Row]]:
    """The table's rows, and the notes under them, which start at a line that says so or cannot be a row."""
    start = len(rows)
    for i in reversed(range(len(rows))[-MOST_NOTES:]):
        cells = rows[i].cells
        has_number = any(map(is_number, cells))
        if _says_note(rows[i]) or (len(cells) != width and not has_number and not is_blank(rows[i])):
            start = i
        elif has_number or sum(bool(cell.strip()) for cell in cells) > 1:
            break
    if start < len(rows) and any(len(row.cells) == width and _says_note(row) for row in rows[:start]):
        return rows, []  # the first column itself is one of notes
    return rows[:start], [row for row in rows[start:] if not is_blank(row)]


def named_totals(values: Array, lines: Array | range, ends: Sequence[Row]) -> list[int]:
    """The places of the first and last values in rows called Total or Mean, or Median or Max beside those."""
    totals, statistics = _lines_called(_TOTAL, ends), _lines_called(_STATISTIC, ends)
    present, places = np.flatnonzero(np.isfinite(values)), set()
    for order in (present, present[::-1]):
        run = list(takewhile(lambda place: lines[place] in totals | statistics, order))
        if any(lines[place] in totals for place in run):  # alone, SD may be a state and Max a person
            places.update(run)
    return sorted(places)


def adds_up(values: Array, places: list[int]) -> bool:
    """Whether one of the values at `places` is the sum or the mean of those elsewhere."""
    others = np.delete(values, places)
    others = others[np.isfinite(others)]
    return others.size > 1 and bool(np.isclose(values[places, None], [others.sum(), others.mean()], ROUNDING, 0).any())


def unnamed_total(values: Array) -> int | None:
    """The place of a value that is the sum of those above it, and is last but for a mean; or the same, upside down."""
    present = np.flatnonzero(np.isfinite(values))
    for order in (present, present[::-1]):
        column = values[order]
        for end in (len(column) - 1, len(column) - 2):
            if end >= LEAST_ADDENDS and _is_total(column[end], column[:end]):
                return int(order[end])
    return None


def _is_total(value: float, addends: Array) -> bool:
    is_sum = value != 0 and np.isclose(value, addends.sum(), ROUNDING, 0)
    return bool(is_sum and np.count_nonzero(addends) >= LEAST_ADDENDS and value not in addends)


def _lines_called(pattern: re.Pattern[str], rows: Sequence[Row]) -> set[int]:
    """A word that comes again is a category, as where sex is Male, Female or Total."""
    called = {(row.line, cell.strip()) for row in rows for cell in row.cells if pattern.fullmatch(cell)}
    times = Counter(word for _, word in called)
    return {line for line, word in called if times[word] == 1}


def _says_note(row: Row) -> bool:
    return bool(_NOTE.match(" ".join(row.cells).replace("\ufffd", "©", 1)))  # Windows' © is not UTF-8
