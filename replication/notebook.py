"""What a notebook needs besides the mathematics: its parameters checked, and its exhibits shown and saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import matplotlib as mpl
from IPython.display import display
from matplotlib.figure import Figure

from .exhibits.style import BLUE, GREY, GUIDE, PALE, STYLE, TRUTH, VERMILION, new_figure, render, rule_style
from .numerics.checks import suggestion
from .runs.extension_parameters import ExtensionParameters
from .runs.parameters import OTHER_NAMES, Parameters, Settings

__all__ = [
    "BLUE",
    "GREY",
    "GUIDE",
    "PALE",
    "TRUTH",
    "VERMILION",
    "new_figure",
    "rule_style",
    "start",
    "start_extension",
]

Kind = TypeVar("Kind", bound=Settings)
PLUMBING = ("out", "checkpoint")


@dataclass(frozen=True)
class Run(Generic[Kind]):
    parameters: Kind
    out: Path | None

    def show(self, figure: Figure, name: str) -> None:
        png = render(figure, self.out and self.out / "figures" / name)
        display({"image/png": png, "text/plain": f"<figure {name}>"}, raw=True)

    def table(self, table: Any, name: str, digits: int = 3) -> None:
        from .exhibits.tables import formatted, to_latex  # not every notebook needs pandas

        text = formatted(table, digits)
        display({"text/html": text.to_html(index=False), "text/plain": text.to_string(index=False)}, raw=True)
        if self.out is not None:
            self.save(table, name)
            (self.out / "tables" / f"{name}.tex").write_text(to_latex(table, digits) + "\n", encoding="utf-8")

    def save(self, table: Any, name: str) -> None:
        """Write a table that is too long to show."""
        from .exhibits.tables import write_csv

        if self.out is not None:
            (self.out / "tables").mkdir(parents=True, exist_ok=True)
            write_csv(table, self.out / "tables" / f"{name}.csv")


def start(namespace: dict[str, Any]) -> Run[Parameters]:
    """Check the values that the parameters cell, or papermill, has left in `namespace`."""
    return _start(Parameters, namespace)


def start_extension(namespace: dict[str, Any]) -> Run[ExtensionParameters]:
    return _start(ExtensionParameters, namespace)


def _start(kind: type[Kind], namespace: dict[str, Any]) -> Run[Kind]:
    mpl.rcParams.update(STYLE)
    given = {name: namespace[name] for name in kind.names() if name in namespace}
    # papermill only warns of a misspelt name. After the first call, other variables are the notebook's own.
    if not isinstance(namespace.get("run"), Run):
        for name, value in namespace.items():
            is_plain = isinstance(value, str | int | float | list) and not name.startswith("_")
            if is_plain and name not in PLUMBING and (suggestion(name, kind.names()) or name.lower() in OTHER_NAMES):
                given[name] = value
    out = namespace.get("out")
    return Run(kind.read(given), Path(out) if out else None)
