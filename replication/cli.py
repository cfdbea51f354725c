"""The minimax-series command. Each command imports only what it needs, so that help and errors come at once."""

import argparse
import gc
import re
import sys
from pathlib import Path
from typing import Any

NOT_MATCHED, REFUSED, INTERRUPTED = 1, 2, 130


def main(arguments: list[str] | None = None) -> int:
    # argparse takes -inf and -1e3 for options, unless something comes before the minus.
    words = [
        f" {word}" if re.fullmatch(r"-(inf|[\d.]+e.+)", word, re.I) else word for word in arguments or sys.argv[1:]
    ]
    options = _parser().parse_args(words)
    gc.set_threshold(100_000)  # collecting while the big libraries load costs a tenth of the start-up
    # If JupyterLab is installed, jsonschema spends a second building this parser, which notebooks never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        return int(options.command(options))
    except ValueError as error:
        print(f"minimax-series: {error}", file=sys.stderr)
    except OSError as error:
        print(f"minimax-series: cannot use {error.filename or 'a file'}: {error.strerror or error}.", file=sys.stderr)
    except KeyboardInterrupt:
        print("\nminimax-series: interrupted. The same command resumes a study where it stopped.", file=sys.stderr)
        return INTERRUPTED
    return REFUSED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minimax-series",
        description="An independent replication of Zhang's Approximate Sparsity Class and Minimax Estimation.",
    )
    commands = parser.add_subparsers(required=True, title="commands", metavar="COMMAND")
    replicate = commands.add_parser(
        "replicate",
        help="run the study and the five notebooks",
        epilog="parameters: target, basis, rules, sample_sizes, replications, cutoff, seed, workers, scheduler",
    )
    extensions = commands.add_parser("extensions", help="run the four notebooks that go beyond the paper")
    fit = commands.add_parser("fit", help="estimate a density, or a regression, from a column of a file")
    for command in (replicate, extensions):
        command.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a parameter")
        command.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of parameters; --set wins")
    extensions.add_argument("--only", action="append", default=[], metavar="NUMBER", help="one notebook, such as 07")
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
    for command, function in ((replicate, _replicate), (extensions, _extensions), (fit, _fit)):
        command.add_argument("--out", type=Path, metavar="FOLDER", help="by default, a folder of its own in results/")
        command.set_defaults(command=function)
    return parser


def _cutoff(text: str) -> float | str:
    return text if text.lower().startswith("n") else float(text)


def _given(options: argparse.Namespace) -> dict[str, Any]:
    from .runs.parameters import read_config
    from .runs.parsing import split_settings

    return (read_config(options.config) if options.config else {}) | split_settings(options.set)


def _replicate(options: argparse.Namespace) -> int:
    from .runs.parameters import Parameters

    parameters = Parameters.read(_given(options))
    from .runs.commands import replicate

    return 0 if replicate(parameters, options.out) else NOT_MATCHED


def _extensions(options: argparse.Namespace) -> int:
    from .runs.extension_parameters import ExtensionParameters

    parameters = ExtensionParameters.read(_given(options))
    from .runs.commands import extensions

    extensions(parameters, " ".join(options.only).replace(",", " ").split(), options.out)
    return 0


def _fit(options: argparse.Namespace) -> int:
    from .files.data_files import read_columns
    from .files.storage import checksum
    from .fits.density import estimate_density
    from .fits.regression import estimate_regression
    from .runs.run_folder import RunFolder, default_folder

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

    from .runs.fit_outputs import write_outputs

    reading = {"data": checksum(options.file), "sheet": options.sheet, "decimal": options.decimal}
    identity = reading | named | choices | {"support": options.support and [str(end) for end in options.support]}
    folder = RunFolder(options.out or default_folder(f"fit {options.column}", identity), identity)
    with folder.claimed():
        fit.save(folder.staging / "fit.json")
        (folder.staging / "summary.txt").write_text(fit.summary() + "\n", encoding="utf-8")
        write_outputs(fit, folder.staging, options.column, options.response or "")
    folder.announce("regression.png" if "y" in named else "density.png")
    return 0
