"""Tables whose cells have types: workbooks, and Stata, Parquet and Feather files."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..numerics.checks import suggestion
from .cell_numbers import has_decimal_comma
from .headers import HEAD_ROWS, find_header, header_score, positions
from .margins import MOST_NOTES, Row, named_totals, split_notes
from .table import Table, note_remarks

Readable = Path | bytes
"""A file, or what a compressed one held."""


def read_workbook(source: Readable, names: Sequence[str], sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_object(_opened(source))
        if sheet is not None and sheet not in workbook.sheet_names:
            raise ValueError(f"There is no sheet {sheet!r}.{suggestion(sheet, workbook.sheet_names)}")
        wanted = [sheet] if sheet else workbook.sheet_names
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in wanted}
    except CalamineError as error:
        raise ValueError(f"It cannot be read as a workbook: {error}") from None
    headers = {}
    for name, cells in sheets.items():
        rows = [[*map(_shown, row)] for row in cells.to_python(nrows=HEAD_ROWS)] or [[]]
        headers[name] = (at := find_header(rows, names), rows[at])
    scores = {name: header_score(header, names) for name, (_, header) in headers.items()}
    if len(holding := [name for name in sheets if scores[name][0] == len(set(names))]) > 1:
        raise ValueError(f"The sheets {', '.join(map(repr, holding))} all have that column. Choose one with --sheet.")
    chosen = max(scores, key=scores.__getitem__)
    at, header = headers[chosen]
    places, (top, _) = positions(header, names), sheets[chosen].start or (0, 0)
    body = sheets[chosen].to_python(preserve_errors=True)[at + 1 :]
    return _sheet_table(body, range(top + at + 2, top + at + 2 + len(body)), places, len(header))


def _sheet_table(body: list[Any], lines: range, places: dict[str, int], width: int) -> Table:
    last = zip(lines[-2 * MOST_NOTES :], body[-2 * MOST_NOTES :], strict=True)
    tail = [Row(line, [*map(_shown, row)]) for line, row in last]
    last_rows, notes = split_notes(tail, width)
    size = len(body) - len(tail) + len(last_rows)
    columns = {name: [row[place] for row in body[:size]] for name, place in places.items()}
    return Table(
        {name: pa.chunked_array([[*map(_shown, column)]], pa.string()) for name, column in columns.items()},
        lines[:size],
        totals=named_totals(pa.chunked_array([[_shown(row[0]) for row in body[:size]]], pa.string())),
        has_decimal_commas=has_decimal_comma(_shown(cell) for row in body[:HEAD_ROWS] for cell in row),
        stored_numbers={
            name: np.array([cell if type(cell) in (int, float) else np.nan for cell in column], float)
            for name, column in columns.items()
        },
        remarks=note_remarks(notes, "row"),
    )


def _shown(cell: Any) -> str:
    """A workbook's cell as text. Errors such as #REF! have theirs as a `value`."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(getattr(cell, "value", cell))


def read_stata(source: Readable, names: Sequence[str]) -> Table:
    def read(columns: list[str], dates: bool = False, labels: bool = False) -> pd.DataFrame:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=UserWarning):
            return pd.read_stata(_opened(source), columns=columns, convert_dates=dates, convert_categoricals=labels)

    def value_labels(name: str) -> pd.Categorical | None:
        """Only if every code has a label, and its own. A few labels mark special values, as in 99 = refused."""
        try:
            column = read([wanted[name]], labels=True).iloc[:, 0].array
        except ValueError:
            return None
        is_labelled = isinstance(column, pd.Categorical) and column.categories.inferred_type == "string"
        return column if is_labelled else None

    with np.errstate(all="ignore"), pd.read_stata(_opened(source), iterator=True) as reader:
        wanted = _spellings(list(reader.variable_labels()), names)
    frame = read(sorted(set(wanted.values())), dates=True)
    for column in frame.select_dtypes("datetime"):
        stored = read([column])[column]
        if np.array_equal(frame[column].dt.year, stored, equal_nan=True):  # a yearly date is just the year
            frame[column] = stored
    return replace(_arrow_table(pa.Table.from_pandas(frame), wanted), categories=cache(value_labels))


def read_parquet(source: Readable, names: Sequence[str]) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(_opened(source)) as file:
        wanted = _spellings(file.schema_arrow.names, names)
        return _arrow_table(file.read(sorted(set(wanted.values()))), wanted)


def read_feather(source: Readable, names: Sequence[str]) -> Table:
    from pyarrow.feather import read_table

    with pa.ipc.open_file(_opened(source)) as file:
        wanted = _spellings(file.schema.names, names)
    return _arrow_table(read_table(_opened(source), sorted(set(wanted.values()))), wanted)


def _arrow_table(table: pa.Table, wanted: dict[str, str]) -> Table:
    def factor(name: str) -> pd.Categorical | None:
        if not pa.types.is_dictionary(cells[name].type):
            return None
        return cells[name].to_pandas().array.remove_unused_categories().rename_categories(str)

    cells = {name: table[column] for name, column in wanted.items()}
    return Table(cells, range(1, len(table) + 1), categories=factor)


def _spellings(header: list[str], names: Sequence[str]) -> dict[str, str]:
    """Each name as the file spells it."""
    return {name: header[place] for name, place in positions(header, names).items()}


def _opened(source: Readable) -> str | io.BytesIO:
    return io.BytesIO(source) if isinstance(source, bytes) else str(source)
