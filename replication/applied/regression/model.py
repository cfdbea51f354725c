"""A fitted regression: its predictions, slopes, components and bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ...numerics.checks import Array, suggestion
from ...series.bases import Basis
from ..inference.bands import NoBandError, band_table
from ..inputs import check_same_index
from ..rows import Chunk, DataSummary
from ..scale import Scale
from .blocks import Block, Controls, Curve, Mean, places
from .passes import RowFunction, length, pieces
from .reading import GRID_POINTS, bridged, decoded, derivative, far_out, grid_of, missing, read_rows, within_ends
from .regressors import Axis, Regressor
from .tables import LONE, Table, has_names
from .uncertainty import Uncertainty

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class SeriesRegression:
    """E[y | x] as a constant, linear controls, a series for each regressor kept, and products of pairs.

    regressors   the names of all that were offered; `kept` names the components of the fit, largest first
    sizes        the standard deviation of each component over the rows
    residual_sd  the root of the mean squared residual, under the sampling weights if there are any
    r_squared    the share of the variance of y that the fit explains, controls included

    With one numeric regressor it also has:

    coefficients  of the basis on `scale`, constant first
    trend         of the Legendre polynomials of degree 1, 2 and 3 there, and then of x itself if the scale is
                  stretched; zeros under rule="post_lasso"
    selected      the indices that the LASSO selected, the constant included
    """

    mean: Mean
    term_means: Array
    regressors: tuple[str, ...]
    selections: dict[str, Array]
    sizes: dict[str, float]
    response: str
    clusters: int | None
    basis: Basis
    cutoff: int
    bounds: tuple[float, float]
    limits: tuple[float, float]
    rule: str
    residual_sd: float
    r_squared: float
    data: DataSummary
    bin_centres: Array
    uncertainty: Uncertainty | None

    @overload
    def predict(self, x: float, *, controls: "Table | None" = None) -> float: ...
    @overload
    def predict(self, x: Table, *, controls: "Table | None" = None) -> Array: ...
    def predict(self, x: Table, *, controls: "Table | None" = None) -> float | Array:
        """The fitted mean, with the controls at their means unless they are given.

        Columns of a table are matched by name. A missing value gives NaN, as does one outside a given support.
        The fit is flat past the data at an end not given, and crosses a gap in them in a straight line.
        """
        chunk = self._read("x", x)
        check_same_index({"x": x, "controls": controls})
        offset = 0.0 if controls is None else self._controls_at(controls, length(chunk))
        return self._shaped_like(x, (self._unlimited_at(chunk) + offset).clip(*self.limits))

    @overload
    def slope(self, at: float, *, along: str | None = None) -> float: ...
    @overload
    def slope(self, at: Table, *, along: str | None = None) -> Array: ...
    def slope(self, at: Table, *, along: str | None = None) -> float | Array:
        """The derivative of `predict`, in units of y per unit of x. With several regressors, name one as `along`."""
        return self._shaped_like(at, derivative(self._mean_at, self._axis_along(along))(self._read("at", at)))

    def band(
        self, at: "Table | None" = None, level: float = 0.95, uniform: bool = True, *, slope: bool | str = False
    ) -> "pd.DataFrame":
        """A band for the true mean: a table of x, estimate, lower and upper, in the order of `at`.

        uniform  whether it holds along the whole curve at once, or at each point alone. With several regressors,
                 `at` is a table, x is the number of its row, and a uniform band holds at all those rows at once.
        slope    True for the derivative's band; with several regressors, the name of the one to differentiate along

        Well past the data its limits are infinite.
        """
        if at is not None:
            chunk = self._read("at", at)
        elif self.curve is not None:
            chunk = grid_of(self.curve)
        else:
            raise ValueError("With several regressors, band needs a table of rows. For one's own curve, use component.")
        value: RowFunction = self._mean_at
        design: RowFunction = self._design_at
        limits = self.limits
        if slope:
            axis = self._axis_along(slope if isinstance(slope, str) else None)
            if axis is None:
                raise NoBandError(
                    f"{slope!r} was not kept, so its slope has no band. For an interval, make it a control."
                )
            if len(axis.values):  # between a few values the slope is that of the line which joins them
                design = partial(bridged, design, [axis])
            value, design, limits = derivative(value, axis), derivative(design, axis), (-np.inf, np.inf)
        lower, upper = self._interval(design, chunk, self._in_use(), level, uniform, self.curve).clip(*limits)
        x = np.arange(length(chunk)) if self.curve is None else chunk[self.curve.axis.key]
        return band_table(x, value(chunk), lower, upper)

    def component(
        self, name: str, at: "Table | None" = None, level: float | None = 0.95, uniform: bool = True
    ) -> "pd.DataFrame":
        """One of the `kept` components, less its mean over the rows, with its band: x, estimate, lower, upper.

        A product is read at a table that holds both its regressors, and the second is returned as x2.
        With level=None there is no band.
        """
        if name not in self.kept:
            raise ValueError(f"No component is called {name!r}.{suggestion(name, self.kept)} It has {list(self.kept)}.")
        index = [block.name for block in self.mean.blocks].index(name, 1)
        block, place = self.mean.blocks[index], places(self.mean.blocks)[index]

        def design(chunk: Chunk) -> Array:
            rows = np.zeros((len(self.mean.beta), length(chunk)))
            rows[place] = block.design(within_ends(block.regressors, chunk)) - self.term_means[place, None]
            return rows

        chunk = (
            grid_of(block)
            if at is None
            else read_rows("at", at, [one.name for one in block.regressors], block.regressors)
        )
        estimate = self._block_at(index, chunk) - self.mean.beta[place] @ self.term_means[place]
        estimate[missing(chunk)] = np.nan
        x, *second = (decoded(regressor, chunk) for regressor in block.regressors)
        if level is None:
            table = band_table(x, estimate, estimate, estimate)[["x", "estimate"]]
        else:
            along = block if isinstance(block, Curve) or (second and at is None) else None
            table = band_table(x, estimate, *self._interval(design, chunk, block.regressors, level, uniform, along))
        if second:
            table.insert(1, "x2", second[0])
        return table

    def control_effects(self, level: float | None = 0.95) -> "pd.DataFrame":
        """The controls' coefficients, with robust standard errors and intervals, or without them if level=None.

        Each level of a categorical control is set against its first.
        """
        import pandas as pd  # slow to import, and a fit does not need it

        own, spreads = (
            slice(1, self.controls.size),
            np.concatenate([[], *(one.spreads for one in self.controls.controls)]),
        )
        table = pd.DataFrame({"control": self.controls.labels, "estimate": (estimate := self.mean.beta[own] / spreads)})
        if level is None:
            return table
        uncertainty = self._uncertainty()
        error = uncertainty.unit * np.sqrt(np.diag(uncertainty.robust)[own]) / spreads
        centre = estimate + uncertainty.unit * uncertainty.shift[own] / spreads
        half = uncertainty.critical(level) * error
        lower, upper = np.minimum(centre - half, estimate), np.maximum(centre + half, estimate)
        return table.assign(std_error=error, lower=lower, upper=upper)

    def why_no_band(self) -> str:
        """Nothing, if there is one."""
        try:
            self._uncertainty().critical(0.95)
        except NoBandError as error:
            return str(error)
        return ""

    @property
    def kept(self) -> tuple[str, ...]:
        return tuple(self.sizes)

    @property
    def controls(self) -> Controls:
        assert isinstance(self.mean.blocks[0], Controls)
        return self.mean.blocks[0]

    @property
    def curve(self) -> Curve | None:
        """The block of a lone numeric regressor."""
        last = self.mean.blocks[-1]
        return last if len(self.regressors) == 1 and isinstance(last, Curve) else None

    @property
    def scale(self) -> Scale:
        return self._lone("scale").axis.scale

    @property
    def coefficients(self) -> Array:
        curve = self._lone("coefficients")
        waves = self.mean.beta[self.controls.size + curve.axis.trend_size :]
        return np.concatenate([self.mean.beta[:1], waves, np.zeros(self.cutoff - 1 - curve.reach)])

    @property
    def trend(self) -> Array:
        return self.mean.beta[self.controls.size :][: self._lone("trend").axis.trend_size]

    @property
    def selected(self) -> Array:
        return np.append(0, self.selections[self._lone("selected").name])

    def support(self) -> tuple[float, float]:
        scale = self._lone("support").axis.scale
        return scale.lower, scale.upper

    def _lone(self, wanted: str) -> Curve:
        if self.curve is None:
            raise AttributeError(f"Only a fit with one numeric regressor has `{wanted}`. See `kept` and `component`.")
        return self.curve

    def _uncertainty(self) -> Uncertainty:
        if self.uncertainty is None:
            raise NoBandError(
                "This fit was saved by release 0.1.0, which kept no standard errors. A band needs a refit."
            )
        return self.uncertainty

    def _in_use(self) -> list[Regressor]:
        return list({regressor.key: regressor for block in self.mean.blocks for regressor in block.regressors}.values())

    def _axis_along(self, name: str | None) -> Axis | None:
        """None for a regressor that was not kept, along which the fit is flat."""
        if name is None and self.curve is not None:
            return self.curve.axis
        if name is None:
            raise ValueError(
                "A slope is taken along one regressor. Name it: slope(at, along=...), band(at, slope=...)."
            )
        if name not in self.regressors:
            raise ValueError(f"No regressor is called {name!r}.{suggestion(name, self.regressors)}")
        found = next((regressor for regressor in self._in_use() if regressor.name == name), None)
        if found is not None and not isinstance(found, Axis):
            raise ValueError(f"{name!r} is categorical, so it has no slope. See component({name!r}).")
        return found

    def _read(self, argument: str, table: Any) -> Chunk:
        if self.curve is not None and self.curve.axis.key == LONE and np.shape(table)[1:] == (1,):
            table = np.asarray(table)  # one bare column was fitted, so any one will do
        return read_rows(argument, table, self.regressors, self._in_use())

    def _shaped_like(self, x: Any, values: Array) -> float | Array:
        """Points of one regressor may come in any shape, or as a scalar."""
        return values if self.curve is None or has_names(x) else values.reshape(np.shape(x))[()]

    def _controls_at(self, table: Table, rows: int) -> Array:
        if not (controls := self.controls.controls):
            raise ValueError("This fit has no controls.")
        chunk = read_rows("controls", table, [control.name for control in controls], controls)
        if length(chunk) not in (1, rows):
            raise ValueError(f"controls has {length(chunk):,} rows but x has {rows:,}. Give one for each row.")
        return np.where(missing(chunk), np.nan, self.mean.functions[0](chunk) - self.mean.beta[0])

    def _block_at(self, index: int, chunk: Chunk) -> Array:
        regressors, function = self.mean.blocks[index].regressors, self.mean.functions[index]
        return np.concatenate(
            [bridged(function, regressors, within_ends(regressors, piece)) for piece in pieces(chunk, 8)]
        )

    def _unlimited_at(self, chunk: Chunk) -> Array:
        mean = np.where(missing(chunk), np.nan, self.mean.beta[0])
        for index in range(1, len(self.mean.blocks)):
            mean += self._block_at(index, chunk)
        if self.curve is not None:
            x = chunk[self.curve.axis.key]
            mean[(x < self.bounds[0]) | (x > self.bounds[1])] = np.nan
        return mean

    def _mean_at(self, chunk: Chunk) -> Array:
        return self._unlimited_at(chunk).clip(*self.limits)

    def _design_at(self, chunk: Chunk) -> Array:
        """Not bridged, so that a band opens across a gap as wide as the series is free to swing there."""
        controls = np.zeros((self.controls.size, length(chunk)))
        controls[0] = 1
        chunk = within_ends(self._in_use(), chunk)
        return np.vstack([controls, *(block.design(chunk) for block in self.mean.blocks[1:])])

    def _interval(
        self,
        design: RowFunction,
        chunk: Chunk,
        regressors: Sequence[Regressor],
        level: float,
        uniform: bool,
        along: Block | None,
    ) -> Array:
        """Lower and upper limits. Uniform ones hold all `along` a block if there is one, and else at these rows."""
        uncertainty, beta = self._uncertainty(), self.mean.beta
        if uniform and along is not None:
            critical = uncertainty.critical(level, path=design(grid_of(along, max(GRID_POINTS, 4 * along.reach))))
        else:
            critical = uncertainty.critical(level, points=length(chunk) if uniform else 1)
        limits = np.hstack([uncertainty.interval(beta, design(piece), critical) for piece in pieces(chunk, len(beta))])
        limits[:, far_out(regressors, chunk)] = [[-np.inf], [np.inf]]
        return limits
