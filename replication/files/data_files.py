"""Reading numeric columns from CSV, TSV, Excel, Stata and Parquet files."""

import csv
import io
import itertools
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..numerics.checks import Array, suggestion
from .cell_numbers import parse_numbers
from .headers import HEAD_ROWS, header_score, positions

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_columns(
    path: str | Path, names: list[str], encoding: str = "utf-8", decimal: str | None = None, sheet: str | None = None
) -> list[Array]:
    """The named columns as floats, with NaN for missing cells. Only those columns are converted."""
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    try:
        if path.suffix.lower() in EXCEL:
            columns = _read_excel(path, names, decimal, sheet)
        elif path.suffix.lower() == ".dta":
            columns = _read_stata(path, names, decimal)
        elif path.suffix.lower() in (".parquet", ".pq"):
            columns = _read_parquet(path, names, decimal)
        else:
            columns = _read_text(path, names, encoding, decimal)
    except (ValueError, LookupError, OSError, csv.Error, struct.error, pa.ArrowException) as error:
        raise ValueError(f"{path.name}: {error}") from None
    return columns


def _read_text(path: Path, names: list[str], encoding: str, decimal: str | None) -> list[Array]:
    with pa.input_stream(path) as stream:
        # Numbers are ASCII, so bytes of another encoding do no harm in the columns that we skip.
        head = stream.read(1 << 20).decode(encoding, errors="replace").removeprefix("\ufeff")
    if "\0" in head:
        raise ValueError("It is not UTF-8 text. For Excel's Unicode text, add --encoding utf-16.")
    candidates = []
    for delimiter in ";\t,|":  # a lone column ties, and must not be split at its decimal commas
        reader = csv.reader(io.StringIO(head[:130_000], newline=""), delimiter=delimiter)
        candidates += [(row, delimiter, reader.line_num) for row in itertools.islice(reader, HEAD_ROWS) if row]
    if not candidates:
        raise ValueError("It is empty.")
    header, delimiter, line = max(candidates, key=lambda candidate: header_score(candidate[0], names))
    wanted = [str(place) for place in positions(header, names)]

    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.strip(f' \t"{delimiter}') else "skip"

    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(skip_rows=line, column_names=[*map(str, range(len(header)))], encoding=encoding),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=len(header) > 1,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=sorted(set(wanted)), column_types=dict.fromkeys(wanted, "string")
            ),
        )
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise ValueError("A needed column is not UTF-8 text. Try --encoding cp1252.") from None
        raise ValueError(f"The rows below the header on line {line} do not fit it. {error}") from None
    point_is_likely = delimiter != ";" or len(header) == 1
    return [
        _without_total(parse_numbers(table[place], name, decimal, point_is_likely), name)
        for place, name in zip(wanted, names, strict=True)
    ]


def _read_excel(path: Path, names: list[str], decimal: str | None, sheet: str | None) -> list[Array]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_path(path)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise ValueError(f"There is no sheet {sheet!r}.{suggestion(sheet, workbook.sheet_names)}")
        wanted = [sheet] if sheet else workbook.sheet_names
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in wanted}
    except CalamineError as error:
        raise ValueError(f"It cannot be read as a workbook: {error}") from None
    headers = {}
    for name, cells in sheets.items():
        rows = [[str(cell).removesuffix(".0") for cell in row] for row in cells.to_python(nrows=HEAD_ROWS)]
        headers[name] = max(enumerate(rows), key=lambda row: header_score(row[1], names), default=(0, []))
    scores = {name: header_score(header, names) for name, (_, header) in headers.items()}
    if len(holding := [name for name in sheets if scores[name][0] == len(set(names))]) > 1:
        raise ValueError(f"The sheets {', '.join(map(repr, holding))} all have that column. Choose one with --sheet.")
    chosen = max(scores, key=scores.__getitem__)
    line, header = headers[chosen]
    places, body = positions(header, names), sheets[chosen].to_python()[line + 1 :]
    columns = []
    for place, name in zip(places, names, strict=True):
        column = [row[place] for row in body]
        # A cell that holds a number has no decimal mark to misread, so only text is parsed.
        parsed = parse_numbers(
            pa.chunked_array([["" if isinstance(c, int | float) else str(c) for c in column]], "string"), name, decimal
        )
        numbers = [cell if isinstance(cell, int | float) else other for cell, other in zip(column, parsed, strict=True)]
        columns.append(_without_total(np.array(numbers, dtype=float), name))
    return columns


def _read_stata(path: Path, names: list[str], decimal: str | None) -> list[Array]:
    import pandas as pd

    # Value labels are left unread: two codes may share one, which pandas would refuse.
    reader = pd.read_stata(path, iterator=True, convert_categoricals=False, convert_dates=False)
    with reader, np.errstate(all="ignore"):
        header = list(reader.variable_labels())
        wanted = [header[place] for place in positions(header, names)]
        frame = reader.read(columns=list(dict.fromkeys(wanted)))
    return _typed_columns(pa.Table.from_pandas(frame), wanted, decimal)


def _read_parquet(path: Path, names: list[str], decimal: str | None) -> list[Array]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        header = file.schema_arrow.names
        wanted = [header[place] for place in positions(header, names)]
        return _typed_columns(file.read(list(dict.fromkeys(wanted))), wanted, decimal)


def _typed_columns(table: pa.Table, names: list[str], decimal: str | None) -> list[Array]:
    def as_floats(name: str) -> Array:
        kind = table[name].type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return np.asarray(table[name].cast(pa.float64(), safe=False).to_numpy())
        return parse_numbers(table[name].cast(pa.string()), name, decimal)

    return [as_floats(name) for name in names]


def _without_total(column: Array, name: str) -> Array:
    """Refuse a spreadsheet's total row, which would pass for an outlier."""
    values = column[np.isfinite(column)]
    if (
        len(values) > 5
        and np.isclose(values[-1], values[:-1].sum(), rtol=1e-4, atol=0)
        and values[-1] != 0
        and values[-1] not in values[:-1]
    ):
        raise ValueError(f"The last value of {name!r}, {values[-1]:g}, is the total of the others. Delete that row.")
    return column
