"""Columns as a file holds them, and their reading as numbers or as labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..numerics.checks import Array
from . import margins
from .cell_numbers import SIGNS_OF_MISSING, parse_numbers, tidied

MISSING_LABELS = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", *SIGNS_OF_MISSING]
"""Fewer than for numbers: none may be a kind of insurance, and Nan is a province."""
_AMOUNT = r"^[-+($€£¥ ]*[.,]?\d[\d.,' ]*(e[-+]?\d+)?[)%$€£¥ ]*$"
_CODE = r"^\s*(0\d+|\d{16,})\s*$"  # as numbers, 007 would be 7, and long ids would lose their last digits


@dataclass
class Table:
    """The wanted columns of a file, by the names that they were asked for."""

    cells: dict[str, pa.ChunkedArray]
    lines: Array | range
    """Where each row stands in the file."""
    unit: str = "row"
    totals: Array | None = None
    """The rows that are called totals. None for formats that people do not type into."""
    stored_numbers: dict[str, Array] = field(default_factory=dict)
    """Of a workbook's cells, those that hold a number, which has no decimal mark to misread. NaN for the rest."""
    categories: Callable[[str], pd.Categorical | None] = lambda name: None
    """A column's labels, if the file itself declares it to be categorical."""
    has_decimal_commas: bool = False
    """Whether the rest of the file suggests so."""
    remarks: list[str] = field(default_factory=list)
    """What was set aside, for the user to read."""

    def numbers(self, name: str, decimal: str | None = None, keep_totals: bool = False) -> Array:
        """Floats, with NaN for missing cells."""
        cells, kind = self.cells[name], self.cells[name].type
        if pa.types.is_temporal(kind):
            raise ValueError(
                f"Column {name!r} holds dates or durations, which are not numbers. "
                "Save a plain number in the unit that you mean, such as days or years."
            )
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            values = np.asarray(cells.cast(pa.float64(), safe=False).to_numpy())
        else:
            values = self._parsed(name, decimal)
        if self.totals is not None and not keep_totals:
            self._refuse_totals(name, values, self.totals)
        return values

    def labels(self, name: str) -> pd.Categorical:
        """The cells as they are written, so that 007 is not 7. Labels that are all numbers are in numerical order."""
        if (declared := self.categories(name)) is not None:
            return declared
        text = pc.utf8_trim_whitespace(self._text(name))
        if (row := pc.index(pc.match_substring(text, "\ufffd"), True).as_py()) >= 0:
            raise ValueError(f"{self._describe(name, row)}, which is not UTF-8. Try --encoding cp1252.")
        text = pc.if_else(pc.is_in(text, pa.array(MISSING_LABELS)), None, text)
        levels = pc.unique(text).drop_null().sort()
        if pc.all(pc.match_substring_regex(levels, r"^-?\d+(\.\d+)?$")).as_py():
            levels = levels.take(pc.sort_indices(levels.cast(pa.float64())))
        codes = pc.index_in(text, levels).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, levels.to_pylist())

    def is_categorical(self, name: str) -> bool:
        """Declared so, or words alone, or codes. Words among numbers are neither, and `numbers` names the first."""
        if self.categories(name) is not None:
            return True
        if self.cells[name].type not in (pa.string(), pa.large_string()):
            return False
        text = tidied(pc.unique(self.cells[name])).drop_null()
        if not pc.any(pc.match_substring_regex(text, _AMOUNT)).as_py():
            return len(text) > 0
        is_whole = pc.all(pc.utf8_is_digit(text)).as_py()
        return bool(is_whole and pc.any(pc.match_substring_regex(text, _CODE)).as_py())

    def _text(self, name: str) -> pa.ChunkedArray:
        try:
            return self.cells[name].cast(pa.string())
        except pa.ArrowException:
            raise ValueError(f"Column {name!r} holds {self.cells[name].type}, not numbers or text.") from None

    def _parsed(self, name: str, decimal: str | None) -> Array:
        text, stored = self._text(name), self.stored_numbers.get(name)
        if stored is not None:
            text = pc.if_else(np.isnan(stored), text, "0")
        values = parse_numbers(
            text, lambda row: self._describe(name, row), decimal, point_is_likely=not self.has_decimal_commas
        )
        return values if stored is None else np.where(np.isnan(stored), values, stored)

    def _refuse_totals(self, name: str, values: Array, named: Array) -> None:
        """They would pass for outliers."""
        way_past = "Delete such rows, or give --keep-totals if they are data."
        if (named := named[np.isfinite(values[named])]).size:
            raise ValueError(f"{self._describe(name, named[0])}, which is called a total or a statistic. {way_past}")
        if (row := margins.unnamed_total(values)) is not None:
            raise ValueError(f"{self._describe(name, row)}, which is the total of the others. {way_past}")

    def _describe(self, name: str, row: int) -> str:
        cell = str(self.cells[name][row].as_py())[:60]
        return f"Column {name!r} holds {cell!r} in {self.unit} {self.lines[row]:,}"


def note_remarks(notes: Sequence[margins.Row], unit: str) -> list[str]:
    return [
        f"{unit.title()} {note.line:,} is a note, and was skipped: {' '.join(note.cells).strip()[:60]!r}"
        for note in notes
    ]
