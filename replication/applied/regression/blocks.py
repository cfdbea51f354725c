"""The design, in named blocks of columns. Here a design has one row for each term, and one column for each data row.

A penalised block gives each term an order, which says how small it is expected to be, and lists them from low to
high. It holds only those up to its reach, so a longer block starts with the terms of a shorter one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, Self

import numpy as np

from ...numerics.checks import Array
from ..rows import Chunk
from .passes import RowFunction, length, pieces, summed
from .regressors import Axis, Categories, Regressor, indicators
from .tables import Level

FURTHEST_PRODUCT, MOST_IN_PRODUCT = 64, 128
"""The highest order in a product of two regressors, and its most terms. Time grows with the cube of all terms."""


@dataclass(frozen=True, eq=False)
class Block:
    reach: int = field(default=1, kw_only=True)
    may_be_scattered: ClassVar[bool] = True
    """Whether a prior may free a few terms and all but drop the rest."""

    @property
    def regressors(self) -> tuple[Regressor, ...]:
        return ()

    @property
    def name(self) -> str:
        return " × ".join(regressor.name for regressor in self.regressors)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The columns that it reads. They identify the block, whatever its reach."""
        return tuple(regressor.key for regressor in self.regressors)

    @cached_property
    def orders(self) -> Array:
        raise NotImplementedError

    @property
    def size(self) -> int:
        return len(self.orders)

    @property
    def lines(self) -> tuple[int, ...]:
        """Terms that are straight lines, which a prior may leave free."""
        return ()

    @property
    def first_selectable(self) -> int:
        """The LASSO chooses among the terms from this one on."""
        return 0

    def numbered(self, selected: Array) -> Array:
        """The selected terms, counting from 1. For a curve those are their indices in the basis."""
        return np.flatnonzero(selected[self.first_selectable :]) + 1

    def reaching(self, order: int) -> Self:
        """The same block with terms up to this order, or as near as it can get."""
        return self

    def design(self, chunk: Chunk) -> Array:
        raise NotImplementedError

    def function(self, beta: Array) -> RowFunction:
        """Σ βⱼ zⱼ at each row."""
        return lambda chunk: np.concatenate([beta @ self.design(piece) for piece in pieces(chunk, self.size)])

    def sums(self, chunk: Chunk, weights: Array) -> Array:
        """Σ w zⱼ and Σ w zⱼ², with shape (2, size)."""
        total = np.zeros((2, self.size))
        for piece in pieces({key: chunk[key] for key in self.keys} | {"weights": weights}, self.size):
            design = self.design(piece)
            total += design @ piece["weights"], design**2 @ piece["weights"]
        return total


@dataclass(frozen=True, eq=False)
class Curve(Block):
    """A function of one numeric regressor: its trend, and then the basis from φ₁ to φ_reach."""

    axis: Axis

    @property
    def regressors(self) -> tuple[Regressor, ...]:
        return (self.axis,)

    @cached_property
    def orders(self) -> Array:
        return np.append([1, 1, 2, 1][: self.axis.trend_size], np.arange(1, self.reach + 1))

    @property
    def lines(self) -> tuple[int, ...]:
        return (0, 3) if self.axis.scale.stretches else (0,)

    @property
    def first_selectable(self) -> int:
        return self.axis.trend_size

    def reaching(self, order: int) -> Self:
        return replace(self, reach=min(order, self.axis.terms - 1))

    def trend(self, chunk: Chunk) -> tuple[Array, Array]:
        """The regressor on [0, 1], and the design without its waves."""
        u = self.axis.scale.to_unit(x := chunk[self.axis.key])
        return u, self.axis.trend(x, u)

    def design(self, chunk: Chunk) -> Array:
        u, trend = self.trend(chunk)
        return np.vstack([trend, self.axis.waves(u, self.reach)])

    def function(self, beta: Array) -> RowFunction:
        series = self.axis.basis.curve(np.append(0, beta[self.axis.trend_size :]))

        def at(chunk: Chunk) -> Array:
            u, trend = self.trend(chunk)
            return beta[: len(trend)] @ trend + series(u)

        return at

    def sums(self, chunk: Chunk, weights: Array) -> Array:
        u, trend = self.trend(chunk)
        waves = self.axis.basis.sums([(u, weights)], self.reach + 1)[0, :, 1:]
        return np.hstack([[trend @ weights, np.square(trend, out=trend) @ weights], waves])


@dataclass(frozen=True, eq=False)
class Effects(Block):
    """One shrunken effect for each level of a categorical regressor."""

    categories: Categories
    may_be_scattered = False  # it would report most levels as equal

    @property
    def regressors(self) -> tuple[Regressor, ...]:
        return (self.categories,)

    @cached_property
    def orders(self) -> Array:
        return self.categories.factor_orders(1)

    def design(self, chunk: Chunk) -> Array:
        return self.categories.factors(chunk, 1)


@dataclass(frozen=True, eq=False)
class Product(Block):
    """A function of two regressors: products of their centred factors, whose orders multiply."""

    pair: tuple[Regressor, Regressor]
    centres: tuple[Array, Array]

    @property
    def regressors(self) -> tuple[Regressor, ...]:
        return self.pair

    @cached_property
    def orders(self) -> Array:
        return self._all_orders[self._factors]

    @property
    def lines(self) -> tuple[int, ...]:
        return (0,) if all(regressor.levels is None for regressor in self.pair) else ()

    def reaching(self, order: int) -> Self:
        longer = replace(self, reach=min(order, FURTHEST_PRODUCT))
        if longer.size <= MOST_IN_PRODUCT:
            return longer
        return replace(self, reach=max(int(longer.orders[MOST_IN_PRODUCT]) - 1, 1))

    def design(self, chunk: Chunk) -> Array:
        first, second = (regressor.factors(chunk, self.reach) for regressor in self.pair)
        first -= self.centres[0][: len(first), None]
        second -= self.centres[1][: len(second), None]
        return first[self._factors[0]] * second[self._factors[1]]

    @cached_property
    def _all_orders(self) -> Array:
        return np.outer(*(regressor.factor_orders(self.reach) for regressor in self.pair))

    @cached_property
    def _factors(self) -> tuple[Array, ...]:
        """Which two factors make each term."""
        orders = self._all_orders
        return np.unravel_index(orders.argsort(axis=None, kind="stable")[: np.sum(orders <= self.reach)], orders.shape)


@dataclass(frozen=True, eq=False)
class Control:
    """A number, or an indicator for each level but the first, less its mean and over its standard deviation."""

    name: str
    key: str
    levels: tuple[Level, ...] | None
    means: Array
    spreads: Array

    @property
    def labels(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}[{level}]" for level in self.levels[1:]]

    def design(self, chunk: Chunk) -> Array:
        values = chunk[self.key][None] if self.levels is None else indicators(chunk[self.key], len(self.levels))[1:]
        return (values - self.means[:, None]) / self.spreads[:, None]


@dataclass(frozen=True, eq=False)
class Controls(Block):
    """The one block that is not penalised: the constant, and then the controls."""

    controls: tuple[Control, ...] = ()

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(control.key for control in self.controls)

    @cached_property
    def orders(self) -> Array:
        return np.zeros(1 + sum(len(control.means) for control in self.controls), dtype=int)

    @property
    def labels(self) -> list[str]:
        return [label for control in self.controls for label in control.labels]

    @property
    def single(self) -> Array:
        """Marks the terms of numeric and two-level controls. More levels are taken for fixed effects."""
        widths = np.array([len(control.means) for control in self.controls], dtype=int)
        return np.append(False, np.repeat(widths == 1, widths))

    def design(self, chunk: Chunk) -> Array:
        constant = np.ones((1, length(chunk)))
        return (
            np.vstack([constant, *(control.design(chunk) for control in self.controls)]) if self.controls else constant
        )


def whole_block(regressor: Regressor) -> Block:
    return Curve(regressor, reach=regressor.terms - 1) if isinstance(regressor, Axis) else Effects(regressor)


def places(blocks: Sequence[Block]) -> list[slice]:
    """Where each block's terms lie among those of all."""
    stops = accumulate(block.size for block in blocks)
    return [slice(stop - block.size, stop) for block, stop in zip(blocks, stops, strict=True)]


@dataclass(frozen=True, eq=False)
class Mean:
    """Blocks with their coefficients: a function of the rows. The controls come first."""

    blocks: tuple[Block, ...]
    beta: Array

    def __call__(self, chunk: Chunk) -> Array:
        return summed(function(chunk) for function in self.functions)

    @property
    def keys(self) -> list[str]:
        return [key for block in self.blocks for key in block.keys]

    @cached_property
    def functions(self) -> list[RowFunction]:
        return [block.function(self.beta[place]) for block, place in zip(self.blocks, places(self.blocks), strict=True)]

    def __getstate__(self) -> dict[str, object]:
        return {"blocks": self.blocks, "beta": self.beta}  # without the cached functions
