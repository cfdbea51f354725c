"""From clean rows to a fitted regression."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...numerics.checks import Array, look_up
from ...series.bases import Basis, BasisLike, get_basis
from ...series.cutoffs import terms_for
from ..inputs import LARGEST, Support, support_bounds
from ..rows import Chunk, DataSummary, Rows
from .blocks import Controls, Curve, Mean
from .clusters import Clusters
from .conclusion import conclude
from .confounders import confounders
from .controls import check_identified, describe_controls
from .goodness import binned_means, component_sizes, effective_rows, mean_squares
from .model import SeriesRegression
from .passes import length, subsample
from .regressors import Axis, Categories, Regressor, describe_axis, levels_of
from .rounds import Problem, fit_in_rounds
from .search import MOST_TERMS, Search

DEFAULT_CUTOFF, MOST_CUTOFF = 200, 2_000
PILOT_ROWS, PILOT_VALUES = 1 << 14, 1 << 23
"""The subsample on which the noise is studied has this many rows, unless it would hold more values than that."""

Kind = TypeVar("Kind", bound=SeriesRegression)


@dataclass(frozen=True)
class Response:
    """The fit is to (y − centre) / spread. If y takes two values, those are the limits of its mean."""

    centre: float
    spread: float
    limits: tuple[float, float]

    def standardise(self, chunk: Chunk) -> Chunk:
        return chunk | {"y": (chunk["y"] - self.centre) / self.spread}

    def in_own_units(self, beta: Array) -> Array:
        return np.append(self.centre + self.spread * beta[0], self.spread * beta[1:])


def fit_regression(
    kind: type[Kind],
    rows: Rows,
    names: Mapping[str, str],
    control_names: Mapping[str, str],
    response_name: str,
    support: Support | None,
    basis: BasisLike,
    rule: str,
    cutoff: int | str | None,
) -> Kind:
    """See `replication.estimate_regression`. Names are by their keys in the rows."""
    basis, bounds = get_basis(basis), support_bounds(support)
    adaptive = look_up("regression rule", str(rule), {"adaptive": True, "post_lasso": False})
    terms = terms_for(DEFAULT_CUTOFF if cutoff is None else cutoff, rows.size, basis)
    if terms > MOST_CUTOFF:
        raise ValueError(f"A regression takes a cutoff of at most {MOST_CUTOFF:,}, not {terms:,}.")
    if np.isfinite(bounds).any() and (len(names) > 1 or not names.keys() & rows.numbers.keys()):
        raise ValueError("support is for one numeric regressor. Several are each flat past their data.")
    controls = describe_controls(rows, control_names)
    regressors, response = _describe_regressors(rows, names, basis, terms, bounds), _describe_response(rows)
    axis = regressors[0] if len(names) == 1 and isinstance(regressors[0], Axis) else None

    problem = _pose(rows.through(response.standardise), regressors, axis, controls, adaptive, terms)
    last = fit_in_rounds(problem)
    check_identified(last.equations.plain, problem.curve)
    if problem.search is not None and problem.search.crowded:
        warnings.warn(f"The fit reached its limit of {MOST_TERMS:,} terms, and left out some.", stacklevel=3)
    mean, term_means, uncertainty = conclude(problem, last, response.spread)

    limits = response.standardise({"y": np.array(response.limits)})["y"]
    left_over, variation = mean_squares(problem.rows, mean, limits)
    edges, centres, heights = binned_means(problem.rows, problem.pilot, mean, axis) if axis else np.empty((3, 0))
    worth = problem.effective_rows if rows.weighted else None
    return kind(
        mean=Mean(mean.blocks, response.in_own_units(mean.beta)),
        term_means=term_means,
        regressors=tuple(names.values()),
        selections={block.name: block.numbered(last.priors[block.keys].selected) for block in mean.blocks[1:]},
        sizes=component_sizes(mean, problem.pilot, response.spread),
        response=response_name,
        clusters=len(rows.labels["clusters"].levels) if problem.clusters else None,
        basis=basis,
        cutoff=terms,
        bounds=bounds,
        limits=response.limits,
        rule="adaptive" if adaptive else "post_lasso",
        residual_sd=math.sqrt(left_over) * response.spread,
        r_squared=1 - left_over / variation if variation > 0 else math.nan,
        data=DataSummary(rows.size, rows.dropped, worth, edges, response.centre + response.spread * heights),
        bin_centres=centres,
        uncertainty=uncertainty,
    )


def _pose(
    rows: Rows, regressors: Sequence[Regressor], lone: Axis | None, controls: Controls, adaptive: bool, cutoff: int
) -> Problem:
    pilot = subsample(rows, min(PILOT_ROWS, PILOT_VALUES // len(regressors))).at(slice(None))
    clusters = Clusters(rows) if "clusters" in rows.labels else None
    worth, curve, search = effective_rows(rows), Curve(lone, reach=lone.terms - 1) if lone else None, None
    if lone is None:
        required = confounders(regressors, controls, pilot, worth * length(pilot) / rows.size) if adaptive else []
        search = Search(regressors, pilot, [(regressor.key,) for regressor in required])
    return Problem(rows, pilot, worth, clusters, controls, curve, search, adaptive, cutoff)


def _describe_regressors(
    rows: Rows, names: Mapping[str, str], basis: Basis, terms: int, bounds: tuple[float, float]
) -> list[Regressor]:
    """Among several, a constant column is passed over, like any other that explains nothing."""
    regressors: list[Regressor] = []
    for key, name in names.items():
        if key in rows.labels:
            regressors += [Categories(name, key, levels)] if len(levels := levels_of(rows, key)) > 1 else []
        elif len(names) == 1 or rows.numbers[key].min() < rows.numbers[key].max():
            regressors.append(describe_axis(rows, name, key, basis, terms, bounds))
    if not regressors:
        raise ValueError("Every column of x is constant. A regression needs one that varies.")
    return regressors


def _describe_response(rows: Rows) -> Response:
    pilot = Rows({"y": rows.numbers["y"]}).pilot("y")
    assert pilot is not None
    if max(-pilot.least, pilot.most) > LARGEST:
        raise ValueError("y is at the edge of floating point. Change its units.")
    two_valued = ((pilot.values == pilot.least) | (pilot.values == pilot.most)).all()
    limits = (pilot.least, pilot.most) if two_valued else (-math.inf, math.inf)
    return Response(float(pilot.values[len(pilot.values) // 2]), pilot.most - pilot.least or 1.0, limits)
