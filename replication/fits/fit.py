"""What every kind of fit can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..exhibits.summaries import Summary
from ..files.saved_fits import Record, write_record
from ..numerics.checks import Array
from ..series.bases import BasisLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Fit(ABC):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    kind: ClassVar[str]
    """Its name in saved files, and that of its figure."""

    @abstractmethod
    def summary(self) -> Summary:
        """The fit in a few lines of text."""

    @abstractmethod
    def plot(self, ax: "Axes | None" = None, label: str = "x", response: str = "y") -> "Axes":
        """Draw the fit over its binned data, and return the Matplotlib axes."""

    @abstractmethod
    def tables(self) -> "Mapping[str, Mapping[str, Array] | pd.DataFrame]":
        """The tables that the `fit` command writes, by name, each as its columns."""

    @abstractmethod
    def to_record(self) -> Record:
        """The fields of its saved file."""

    @classmethod
    @abstractmethod
    def from_record(cls, record: Record, own_basis: BasisLike | None) -> Self:
        """The fit in a saved file of any released format version."""

    def figures(self, label: str = "x", response: str = "y") -> "dict[str, Figure]":
        """The figures that the `fit` command writes, by name."""
        from matplotlib import rc_context  # slow to import

        from ..exhibits.style import STYLE, new_figure

        with rc_context(STYLE):
            figure, ax = new_figure("", "", height=3.6)
            self.plot(ax, label, response)
        return {self.kind: figure}

    def files(self) -> "dict[str, Fit]":
        """The fits that the `fit` command saves, by name."""
        return {"fit": self}

    def save(self, path: str | Path) -> None:
        """Write versioned JSON, which `load_fit` reads in this release and every later one."""
        write_record(Path(path), self.kind, self.to_record())

    def __repr__(self) -> str:
        return self.summary()

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without the cached tables
