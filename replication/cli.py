"""The minimax-series command. Each command imports only what it needs, so that help and errors come at once."""

import argparse
import gc
import re
import sys
from pathlib import Path
from typing import Any

from .runs import fit_command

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
    extensions = commands.add_parser("extensions", help="run the notebooks that go beyond the paper")
    fit = commands.add_parser("fit", help="estimate a density, or a regression, from a column of a file")
    for command in (replicate, extensions):
        command.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a parameter")
        command.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of parameters; --set wins")
    extensions.add_argument("--only", action="append", default=[], metavar="NUMBER", help="one notebook, such as 07")
    fit_command.add_arguments(fit)
    for command, function in ((replicate, _replicate), (extensions, _extensions), (fit, fit_command.run)):
        command.add_argument("--out", type=Path, metavar="FOLDER", help="by default, a folder of its own in results/")
        command.set_defaults(command=function)
    return parser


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

    extensions(parameters, options.only, options.out)
    return 0
