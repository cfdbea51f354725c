"""A regression as the fields of its saved file, and back. docs/formats.md describes them."""

import math
from dataclasses import fields
from typing import Any

import numpy as np

from ..applied.inputs import support_bounds
from ..applied.regression.blocks import Block, Control, Controls, Curve, Effects, Mean, Product
from ..applied.regression.model import SeriesRegression
from ..applied.regression.regressors import Axis, Categories, Regressor
from ..applied.regression.tables import LONE
from ..applied.regression.uncertainty import Uncertainty
from ..files.saved_fits import Record, basis_from, basis_record, data_from, scale_from
from ..numerics.checks import Array
from ..series.bases import Basis, BasisLike

PLAIN = (
    "regressors",
    "response",
    "clusters",
    "sizes",
    "cutoff",
    "rule",
    "residual_sd",
    "r_squared",
    "term_means",
    "bounds",
    "limits",
    "bin_centres",
)
COVARIANCES = ("robust", "modelled")


def record_of(fit: SeriesRegression) -> Record:
    components = [
        {
            "regressors": [_regressor_record(regressor) for regressor in block.regressors],
            "reach": block.reach,
            "centres": getattr(block, "centres", None),
            "selected": fit.selections[block.name],
        }
        for block in fit.mean.blocks[1:]
    ]
    return {name: getattr(fit, name) for name in PLAIN} | {
        "basis": basis_record(fit.basis, fit.cutoff),
        "source": fit.data,
        "controls": fit.controls.controls,
        "components": components,
        "beta": fit.mean.beta,
        "uncertainty": fit.uncertainty and _uncertainty_record(fit.uncertainty),
    }


def fields_from(record: Record, own_basis: BasisLike | None) -> dict[str, Any]:
    record = _upgraded(record) if record["format_version"] == 1 else record
    basis = basis_from(record["basis"], own_basis)
    components = [_block_from(component, basis) for component in record["components"]]
    mean = Mean((Controls(tuple(map(_control_from, record["controls"]))), *components), _numbers(record["beta"]))
    if len(mean.beta) != sum(block.size for block in mean.blocks):
        raise ValueError("its coefficients do not match its terms")
    selections = [np.array(component["selected"], dtype=int) for component in record["components"]]
    lowest, highest = record["limits"]
    return {name: record[name] for name in PLAIN} | {
        "mean": mean,
        "term_means": _numbers(record["term_means"]),
        "regressors": tuple(record["regressors"]),
        "selections": {block.name: selected for block, selected in zip(components, selections, strict=True)},
        "basis": basis,
        "bounds": support_bounds(record["bounds"]),
        "limits": (-math.inf, math.inf) if lowest is None else (lowest, highest),
        "r_squared": math.nan if record["r_squared"] is None else record["r_squared"],
        "data": data_from(record["source"]),
        "bin_centres": _numbers(record["bin_centres"]),
        "uncertainty": record["uncertainty"] and _uncertainty_from(record["uncertainty"]),
    }


def _upgraded(old: Record) -> Record:
    """Format version 1 held one curve, with a cubic trend, no gaps and no standard errors."""
    scale, (constant, *waves) = scale_from(old["scale"]), old["coefficients"]
    axis = {"name": LONE, "key": LONE, "scale": old["scale"], "terms": 1 + len(waves)}
    axis |= {"ends": [scale.lower, scale.upper], "gaps": [], "typical": [], "values": []}
    beta = [constant, *old["trend"], *([0] if scale.stretches else []), *waves]
    edges = scale.to_unit(_numbers(old["source"]["bin_edges"]))
    return old | {
        "regressors": [LONE],
        "response": "y",
        "clusters": None,
        "sizes": {LONE: None},
        "cutoff": 1 + len(waves),
        "limits": [None, None],
        "controls": [],
        "components": [{"regressors": [axis], "reach": len(waves), "selected": old["selected"][1:]}],
        "beta": beta,
        "term_means": [0] * len(beta),
        "bin_centres": scale.from_unit((edges[1:] + edges[:-1]) / 2),
        "uncertainty": None,
    }


def _regressor_record(regressor: Regressor) -> Record:
    return {field.name: getattr(regressor, field.name) for field in fields(regressor) if field.name != "basis"}


def _regressor_from(record: Record, basis: Basis) -> Regressor:
    if "levels" in record:
        return Categories(record["name"], record["key"], tuple(record["levels"]))
    lower, upper = record["ends"]
    gaps, typical, values = (_numbers(record[name]) for name in ("gaps", "typical", "values"))
    scale = scale_from(record["scale"])
    return Axis(
        record["name"],
        record["key"],
        basis,
        scale,
        record["terms"],
        (lower, upper),
        gaps.reshape(-1, 2),
        typical,
        values,
    )


def _block_from(record: Record, basis: Basis) -> Block:
    first, *second = (_regressor_from(regressor, basis) for regressor in record["regressors"])
    if second:
        first_centres, second_centres = map(_numbers, record["centres"])
        return Product((first, second[0]), (first_centres, second_centres), reach=record["reach"])
    return Curve(first, reach=record["reach"]) if isinstance(first, Axis) else Effects(first)


def _control_from(record: Record) -> Control:
    levels = record["levels"] and tuple(record["levels"])
    return Control(record["name"], record["key"], levels, _numbers(record["means"]), _numbers(record["spreads"]))


def _uncertainty_record(uncertainty: Uncertainty) -> Record:
    """Of each covariance, only the lower triangle."""
    lower = np.tril_indices(len(uncertainty.terms))
    return vars(uncertainty) | {name: getattr(uncertainty, name)[lower] for name in COVARIANCES}


def _uncertainty_from(record: Record) -> Uncertainty:
    arrays: Record = {"terms": np.array(record["terms"], dtype=int), "shift": _numbers(record["shift"])}
    lower = np.tril_indices(size := len(record["terms"]))
    for name in COVARIANCES:
        arrays[name] = matrix = np.empty((size, size))
        matrix[lower] = matrix.T[lower] = _numbers(record[name])
    return Uncertainty(**record | arrays)


def _numbers(values: Any) -> Array:
    return np.asarray_chkfinite(values, dtype=float)
