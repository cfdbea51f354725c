"""Orthonormal bases of L²[0, 1], by name or as the user's own object."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ...numerics.checks import Array, look_up, name_of
from ...numerics.piecewise import gauss_rule
from ...numerics.waves import Sample
from .basis import Basis
from .haar import Haar
from .legendre import Legendre
from .trigonometric import Cosine, Fourier

__all__ = ["BASES", "Basis", "BasisLike", "Cosine", "Sample", "get_basis"]

BASES: dict[str, Basis] = {basis.name: basis for basis in (Cosine(), Fourier(), Legendre(), Haar())}


class HasEvaluate(Protocol):
    def evaluate(self, x: Array, terms: int, /) -> Array: ...


BasisLike = str | HasEvaluate | type[HasEvaluate] | Callable[[Array, int], Array]


class OwnBasis(Basis):
    """Wraps a user's function (x, terms) -> matrix."""

    def __init__(self, function: Callable[[Array, int], Array], name: str) -> None:
        self.function, self.name = function, name

    def evaluate(self, x: Array, terms: int) -> Array:
        values = np.asarray(self.function(x.copy(), terms), dtype=float)
        if values.shape != (len(x), terms):
            raise ValueError(
                f"it must return one row per point and one column per term, {(len(x), terms)}, not {values.shape}"
            )
        return values


def get_basis(basis: BasisLike) -> Basis:
    """A basis from a name, a function (x, terms) -> matrix, or an object with such an `evaluate` method.

    >>> get_basis("cosine").evaluate(np.array([0.0]), 3).round(3)
    array([[1.   , 1.414, 1.414]])
    """
    if isinstance(basis, str):
        return look_up("basis", basis, BASES)
    if isinstance(basis, type):
        basis = basis()
    if not isinstance(basis, Basis):
        function = getattr(basis, "evaluate", basis)
        if not callable(function):
            raise ValueError(
                f"basis must be one of {', '.join(BASES)}, or have a method evaluate(x, terms), not {basis!r}."
            )
        basis = OwnBasis(function, name_of(basis))
    if type(basis) not in map(type, BASES.values()):
        _check_orthonormal(basis)
    return basis


def _check_orthonormal(basis: Basis, terms: int = 16) -> None:
    """Every formula here assumes it, and would be silently wrong without it."""
    x, weights = gauss_rule(basis.mesh(terms))
    if not np.allclose(basis.evaluate(x, terms)[:, 0], 1, rtol=0, atol=1e-9):
        raise ValueError(f"basis {basis.name!r} must have the constant 1 as its first function.")
    gram = basis.gram([(x, weights)], terms)
    i, j = np.unravel_index(np.abs(gram - np.eye(terms)).argmax(), gram.shape)
    if abs(gram[i, j] - (i == j)) > 1e-7:
        raise ValueError(
            f"basis {basis.name!r} must be orthonormal on [0, 1], but the product of its functions {i} and {j} "
            f"integrates to {gram[i, j]:.6g}, not {int(i == j)}."
        )
