"""An independent replication of Lucas Z. Zhang, *Approximate Sparsity Class and Minimax Estimation*."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that `minimax-series --help` does not wait for Numba or pandas.
_HOMES = {
    "estimate_density": "fits",
    "estimate_regression": "fits",
    "project": "fits",
    "load_fit": "fits",
    "Density": "fits",
    "Regression": "fits",
    "get_basis": "series.bases",
    "Estimates": "series.coefficients",
    "sample_estimates": "applied.density.fitting",
    "run_study": "simulation.study",
    "get_target": "simulation.catalogue",
    "read_columns": "files.data_files",
    "to_latex": "exhibits.tables",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
