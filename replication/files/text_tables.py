"""Tables in text files.

Arrow reads each block in which every line is one whole row. It is fast, but it cannot name a line, and lets an open
quote swallow the rest of a file. So Python's `csv` reads the other blocks, and the last, where notes are.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..numerics.checks import Array
from .cell_numbers import has_decimal_comma
from .headers import HEAD_ROWS, find_header, header_score, positions
from .margins import MOST_NOTES, Row, is_blank, is_number, named_totals, split_notes
from .table import Table, note_remarks

BLOCK = 1 << 20
SEPARATORS = ";\t,| "
"""A lone column ties, and goes to the first, so that it is not split at its decimal commas."""
ROW_NAMES = "The header is one name short, so each row's first field was read as its name, as R writes them."


@dataclass(frozen=True)
class Header:
    """How a file would start, if it had this separator."""

    separator: str
    names: list[str]
    """With an empty name for a column of row names, or after a separator that ends each row."""
    last_line: int
    first_rows: list[Row]
    has_row_names: bool
    fits_rows: bool

    @property
    def width(self) -> int:
        return len(self.names)


def read_text(stream: TextIO, names: Sequence[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), BLOCK))
    head = _next_block(stream).removeprefix("\ufeff")
    if "\0" in head:
        raise ValueError(
            "It is not UTF-8 text. If it is Excel's Unicode text, add --encoding utf-16. "
            "If it is a workbook, or a Stata or Parquet file, give it its usual extension."
        )
    lines = io.StringIO(head).readlines()
    header = _best_header(lines, names)
    places = positions(header.names, names)
    body = _Body(header, sorted(set(places.values())), stream)
    block = _next_block(stream, start="".join(lines[header.last_line :]))
    while block:
        if len(block) < BLOCK or not body.add_plain(block):
            body.add_records(block)
        block = _next_block(stream)
    columns = {place: pa.chunked_array(chunks, pa.string()) for place, chunks in body.chunks.items()}
    has_semicolons = header.separator == ";" and header.width > 1
    return Table(
        {name: columns[place] for name, place in places.items()},
        np.concatenate(body.lines),
        unit="line",
        totals=named_totals(columns[0]),
        has_decimal_commas=has_semicolons or has_decimal_comma(cell for row in header.first_rows for cell in row.cells),
        remarks=[ROW_NAMES] * header.has_row_names + note_remarks(body.notes, "line"),
    )


def _next_block(stream: TextIO, start: str = "") -> str:
    """Whole lines, with fewer than BLOCK characters only at the end of the file."""
    return start + stream.read(max(BLOCK - len(start), 0)) + stream.readline()


def _best_header(lines: list[str], names: Sequence[str]) -> Header:
    def merit(header: Header) -> tuple[int, bool, bool, int]:
        found, words = header_score(header.names, names)
        return found, header.width > 1 and header.fits_rows, header.separator != " ", words

    headers = [header for separator in SEPARATORS if (header := _header(lines, separator, names))]
    if not headers:
        raise ValueError("It is empty." if not "".join(lines).strip() else "It does not start like a table.")
    return max(headers, key=merit)


def _header(lines: list[str], separator: str, names: Sequence[str]) -> Header | None:
    records: list[tuple[Row, list[str]]] = []
    with suppress(ValueError):  # if this is the separator, the body's reader will come to the same stray quote
        records.extend(islice(_records(lines, separator, 0), 2 * HEAD_ROWS))
    if not (records := [(row, source) for row, source in records if not is_blank(row)]):
        return None
    at = find_header([row.cells for row, _ in records[:HEAD_ROWS]], names)
    (line, header), source = records[at]
    rows = [row for row, _ in records[at + 1 :]]
    width = mode(len(row.cells) for row in rows) if rows else len(header)
    usual = [row.cells for row in rows if len(row.cells) == width]
    if separator == " " and width == 1:  # spaces split any title into words, but not the rows below it
        return None
    surplus = header[width:] + [cell for row in usual for cell in row[len(header) :]]
    has_row_names = False
    if len(header) > 1 and not "".join(surplus).strip():
        header = (header + [""] * width)[:width]
    elif width == len(header) + 1 and _has_row_names(header, usual, [source, records[at + 1][1]], separator):
        header, has_row_names = ["", *header], True
    return Header(separator, header, line + len(source) - 1, rows, has_row_names, width == len(header))


def _has_row_names(header: list[str], rows: list[list[str]], sources: list[list[str]], separator: str) -> bool:
    """R gives its row names no heading. But an extra field may also come from a decimal comma, or a space in a cell."""
    names = [row[0] for row in rows]
    if len(set(names)) < len(names):
        return False
    if separator == "\t" or all(source[0].startswith('"') for source in sources):
        return True
    if separator == " " and len(header) == 1:  # 1 105, 2 115, … are not thousands
        return len(names) > 2 and names == [str(count + 1) for count in range(len(names))]
    return separator == " " and all(is_number(cell) or cell == "NA" for row in rows for cell in row[1:])


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.expandtabs().strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(lines: Iterable[str], separator: str, lines_above: int) -> Iterator[tuple[Row, list[str]]]:
    """Each row, and the lines that it was read from."""
    source: list[str] = []

    def tapped() -> Iterator[str]:
        for line in lines:
            source.append(line)
            yield line

    try:
        for cells in _reader(tapped(), separator):
            yield Row(lines_above + 1, cells), source
            lines_above, source = lines_above + len(source), []
    except csv.Error:  # a cell has grown past all reason
        raise _stray_quote(lines_above + 1) from None


def _stray_quote(line: int) -> ValueError:
    return ValueError(
        f"A quote that opens in line {line:,} runs on over lines that look like rows. "
        "Delete it if it is stray, or else put that cell on one line."
    )


class _Body:
    """The rows below the header, gathered a block at a time."""

    def __init__(self, header: Header, places: list[int], stream: TextIO) -> None:
        self.separator, self.width, self.stream = header.separator, header.width, stream
        self.lines_read = header.last_line
        self.places = places
        self.chunks: dict[int, list[pa.Array]] = {place: [] for place in [0, *places]}  # the first names totals
        self.lines: list[Array] = [np.empty(0, int)]
        self.notes: list[Row] = []

    def add_plain(self, block: str) -> bool:
        """Add the block if each of its lines is a row, or is empty."""
        if self.separator == " " or ('"' in block and f'{self.separator} "' in block):
            return False  # Arrow does not skip spaces
        last_row = self.separator.join("0" * self.width)  # which a quote left open would swallow
        data = (block.removesuffix("\n") + f"\n{last_row}\n").encode()
        wanted = [*map(str, self.chunks)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data), column_names=[*map(str, range(self.width))]
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=self.width > 1),
                pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, "string")),
            )
        except pa.ArrowInvalid:
            return False
        lengths = np.diff(np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")), prepend=-1)[:-1] - 1
        lines = np.flatnonzero((lengths > 0) | (self.width == 1))
        if len(table) != len(lines) + 1:
            return False
        for place, chunks in self.chunks.items():
            chunks += table[str(place)][:-1].chunks
        self.lines.append(self.lines_read + 1 + lines)
        self.lines_read += len(lengths)
        return True

    def add_records(self, block: str) -> None:
        """Add any block, reading on past its end to finish a row. Or name the line that is wrong."""
        lines = io.StringIO(block).readlines()
        records = self._checked(chain(lines, self.stream))
        end, rows = self.lines_read + len(lines), []
        for row in records:
            rows.append(row)
            if self.lines_read >= end:
                break
        further = list(islice(records, MOST_NOTES))
        rows += further
        if len(further) < MOST_NOTES:  # the file has ended
            rows, self.notes = split_notes(rows, self.width)
        self._add(rows)

    def _checked(self, lines: Iterable[str]) -> Iterator[Row]:
        for row, source in _records(lines, self.separator, self.lines_read):
            if len(source) > 1 and self._swallows_rows(source):
                raise _stray_quote(row.line)
            self.lines_read += len(source)
            yield row

    def _swallows_rows(self, source: list[str]) -> bool:
        """Whether a quote is badly closed, or two stray ones have paired up over lines that are rows themselves."""
        try:
            list(_reader(source, self.separator, strict=True))
        except csv.Error:
            return True
        rows = [row for row in _reader((line.replace('"', "'") for line in source), self.separator) if row]
        if any(len(row) < self.width for row in rows):
            return False
        return sum(any(is_number(row[place].strip("'")) for place in self.places) for row in rows) > 1

    def _is_misfit(self, row: Row) -> bool:
        return len(row.cells) != self.width and not is_blank(row)

    def _add(self, rows: list[Row]) -> None:
        if misfit := next(filter(self._is_misfit, rows), None):
            raise ValueError(
                f"Line {misfit.line:,} has {len(misfit.cells):,} field(s), but the table has {self.width:,}: "
                f"{self.separator.join(misfit.cells)[:80]!r}. Each column needs a name, and each row a field for it. "
                f"A cell that holds {self.separator!r} needs quotes."
            )
        if self.width == 1:  # an empty line is then a missing value
            rows = [Row(line, cells[:1] or [""]) for line, cells in rows]
        rows = [row for row in rows if len(row.cells) == self.width]
        for place, chunks in self.chunks.items():
            chunks.append(pa.array([row.cells[place] for row in rows], pa.string()))
        self.lines.append(np.array([row.line for row in rows], int))
