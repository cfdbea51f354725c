"""What every kind of fit can do."""

from abc import ABC, abstractmethod
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..exhibits.summaries import Summary
from ..files.saved_fits import Record, write_record
from ..numerics.checks import Array
from ..series.bases import BasisLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    def tables(self) -> dict[str, dict[str, Array]]:
        """The tables that the `fit` command writes, by name, each as its columns."""

    @abstractmethod
    def to_record(self) -> Record:
        """The fields of its saved file."""

    @classmethod
    @abstractmethod
    def from_record(cls, record: Record, own_basis: BasisLike | None) -> Self:
        """The fit in a saved file of any released format version."""

    def save(self, path: str | Path) -> None:
        """Write versioned JSON, which `load_fit` reads in this release and every later one."""
        write_record(Path(path), self.kind, self.to_record())

    def __repr__(self) -> str:
        return self.summary()

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without the cached tables
