"""What the `fit` command writes. Each kind of result brings its own figures and tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import pandas as pd
from matplotlib.figure import Figure

from ..exhibits.style import render
from ..exhibits.tables import write_csv
from ..fits.fit import Fit
from ..numerics.checks import Array


class Result(Protocol):
    """A fit, or a comparison of fits. The keys are the names of files, so they are never users' text."""

    def summary(self) -> str: ...

    def figures(self, label: str, response: str) -> Mapping[str, Figure]: ...

    def tables(self) -> Mapping[str, Mapping[str, Array] | pd.DataFrame]: ...

    def files(self) -> Mapping[str, Fit]: ...


def write_outputs(result: Result, folder: Path, label: str, response: str) -> str:
    """Returns the name of the main figure."""
    for name, fit in result.files().items():
        fit.save(folder / f"{name}.json")
    for name, table in result.tables().items():
        write_csv(pd.DataFrame(table), folder / f"{name}.csv")
    figures = result.figures(label, response)
    for name, figure in figures.items():
        render(figure, folder / name)
    return f"{next(iter(figures))}.png"
