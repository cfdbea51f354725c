"""Fits as versioned JSON. docs/formats.md describes the fields."""

import json
import math
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..applied.density.distribution import SeriesDensity, Source
from ..applied.inputs import support_bounds
from ..applied.regression.fitting import SeriesRegression
from ..applied.scale import Scale
from ..series.bases import BASES, Basis, get_basis
from .storage import check_version, write_atomically

FORMAT_VERSION = 1


def save(fit: SeriesDensity | SeriesRegression, path: Path) -> None:
    record = {"format_version": FORMAT_VERSION, "kind": "density" if isinstance(fit, SeriesDensity) else "regression"}
    write_atomically(path, json.dumps(record | _plain(fit), indent=1, allow_nan=False) + "\n")


def load(path: Path, basis: Any) -> SeriesDensity | SeriesRegression:
    try:
        record = json.loads(path.read_bytes())
        check_version(record["format_version"], FORMAT_VERSION)
        return _fit_from(record, basis)
    except KeyError as error:
        raise ValueError(f"{path} is not a saved fit: it has no field {error}.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} cannot be read as a saved fit: {error}") from None


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, Basis):
        return {"name": value.name, "built_in": type(value) is type(BASES.get(value.name))}
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return _plain(list(value.items()))
    if isinstance(value, np.ndarray | list | tuple):
        return [_plain(item) for item in (value.tolist() if isinstance(value, np.ndarray) else value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _fit_from(record: dict[str, Any], own_basis: Any) -> SeriesDensity | SeriesRegression:
    if not record["basis"]["built_in"] and own_basis is None:
        raise ValueError(f"it uses your own basis {record['basis']['name']!r}. Pass it: load_fit(path, basis=...).")
    source = record["source"]
    if source is not None:
        source = Source(**source | {name: np.array(source[name], dtype=float) for name in ("bin_edges", "bin_heights")})
    scale = record["scale"]
    shared = {
        "coefficients": np.asarray_chkfinite(record["coefficients"], dtype=float),
        "basis": get_basis(record["basis"]["name"] if record["basis"]["built_in"] else own_basis),
        "scale": Scale(*support_bounds((scale["lower"], scale["upper"])), tuple(map(tuple, scale["stretches"]))),
        "rule": record["rule"],
        "source": source,
    }
    if record["kind"] == "density":
        return SeriesDensity(**shared, threshold=record["threshold"], atoms=dict(record["atoms"]))
    return SeriesRegression(
        **shared,
        trend=np.array(record["trend"], dtype=float),
        selected=np.array(record["selected"], dtype=int),
        bounds=support_bounds(record["bounds"]),
        residual_sd=record["residual_sd"],
        r_squared=math.nan if record["r_squared"] is None else record["r_squared"],
    )
