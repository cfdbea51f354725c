"""The `fit` command. The library is imported only when it runs, so that help and usage errors come at once."""

import argparse
from pathlib import Path
from typing import Any


def add_arguments(fit: argparse.ArgumentParser) -> None:
    """All but --out, which every command has."""
    fit.add_argument("file", type=Path, help="CSV, TSV, Excel, Stata or Parquet")
    fit.add_argument("--column", required=True, metavar="NAME", help="the variable x")
    fit.add_argument("--response", metavar="NAME", help="regress this column on x, in place of a density")
    fit.add_argument("--weights", metavar="NAME", help="a column of sampling weights")
    fit.add_argument("--support", nargs=2, type=float, metavar=("LO", "HI"), help="known bounds; inf is allowed")
    fit.add_argument("--basis", default="cosine", help="cosine (default), fourier, legendre or haar")
    fit.add_argument("--rule", default="adaptive", help="adaptive (default), paper, and others")
    fit.add_argument("--cutoff", type=_cutoff, help="terms, or n^0.5")
    fit.add_argument("--sheet", help="which sheet of a workbook, if several have the column")
    fit.add_argument("--encoding", default="utf-8", help="of a text file, such as cp1252 or utf-16")
    fit.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark, if the file is ambiguous")


def _cutoff(text: str) -> float | str:
    return text if text.lower().startswith("n") else float(text)


def run(options: argparse.Namespace) -> int:
    from ..files.data_files import read_columns
    from ..files.storage import checksum
    from ..fits.density import estimate_density
    from ..fits.regression import estimate_regression
    from .run_folder import RunFolder, default_folder

    named = {"x": options.column, "y": options.response, "weights": options.weights}
    named = {role: name for role, name in named.items() if name is not None}
    columns = read_columns(options.file, list(named.values()), options.encoding, options.decimal, options.sheet)
    choices = {name: getattr(options, name) for name in ("support", "basis", "rule", "cutoff")}
    estimate: Any = estimate_regression if "y" in named else estimate_density
    try:
        fit = estimate(**dict(zip(named, columns, strict=True)), **choices, nan_policy="omit")
    except ValueError as error:
        raise ValueError(
            f"{error} (Here {', '.join(f'{role} is {name!r}' for role, name in named.items())}.)"
        ) from None
    print(fit.summary(), flush=True)

    from .fit_outputs import write_outputs

    reading = {"data": checksum(options.file), "sheet": options.sheet, "decimal": options.decimal}
    identity = reading | named | choices | {"support": options.support and [str(end) for end in options.support]}
    folder = RunFolder(options.out or default_folder(f"fit {options.column}", identity), identity)
    with folder.claimed():
        (folder.staging / "summary.txt").write_text(fit.summary() + "\n", encoding="utf-8")
        figure = write_outputs(fit, folder.staging, options.column, options.response or "")
    folder.announce(figure)
    return 0
