"""Tables as text, HTML, CSV and LaTeX. Users' text stays text in each."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from ..numerics.checks import is_number

ERROR_COLUMNS = ("se", "sd", "tolerance")
"""Two digits are all that these deserve."""

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def formatted(table: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
    """Every cell as text. A column of fractions shows `digits` significant digits of a typical value."""
    return pd.DataFrame(
        {
            _heading(name): _column_text(column, 2 if name in ERROR_COLUMNS else digits)
            for name, column in _flat(table).items()
        }
    )


def to_latex(table: pd.DataFrame, digits: int = 3) -> str:
    r"""A `tabular` to \input into any document. It needs no package.

    >>> print(to_latex(pd.DataFrame({"rule": ["keep_all"], "mise": [0.012345]})))
    \begin{tabular}{lr}
    \hline
    {rule} & {mise} \\
    \hline
    {keep\_all} & {0.0123} \\
    \hline
    \end{tabular}
    """
    text = formatted(table, digits)
    alignment = "".join("l" if column.str.contains(r"[^\d.,e+-]").any() else "r" for _, column in text.items())
    # The braces keep a cell that starts with [ or * from being read as an option of the line break before it.
    head, *rows = (" & ".join(f"{{{cell.translate(_LATEX)}}}" for cell in row) + r" \\" for row in [text, *text.values])
    return "\n".join(
        [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """All digits are kept. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def harmless(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    columns = {
        harmless(_heading(name)): column if pd.api.types.is_numeric_dtype(column) else column.map(harmless)
        for name, column in _flat(table).items()
    }
    pd.DataFrame(columns).to_csv(path, index=False, lineterminator="\n")


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A named index, as pivoting leaves, is part of the table."""
    return table.reset_index() if any(name is not None for name in table.index.names) else table


def _heading(name: Any) -> str:
    return (
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else f"{name:,}" if is_number(name) else str(name)
    )


def _column_text(column: pd.Series, digits: int) -> list[str]:
    if pd.api.types.is_integer_dtype(column):
        return [f"{value:,}" for value in column]
    if not pd.api.types.is_float_dtype(column):
        return [str(value) for value in column]
    sizes = sorted(abs(value) for value in column if 0 < abs(value) < math.inf) or [1]
    typical, smallest = (math.floor(math.log10(size)) for size in (sizes[len(sizes) // 2], sizes[0]))
    decimals = max(digits - 1 - typical, digits - 2 - smallest, 0)
    while 0 < decimals <= 8 and all(round(size, decimals - 1) == size for size in sizes):
        decimals -= 1  # values that were rounded already gain no false zeros
    style = f".{digits - 1}e" if decimals > 8 else f",.{decimals}f"
    return ["" if math.isnan(value) else f"{value:{style}}" for value in column]
