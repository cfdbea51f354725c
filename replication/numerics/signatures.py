"""Telling type checkers that a method gives a float for a number, and an array for anything else."""

from collections.abc import Callable
from typing import Protocol, cast, overload

from numpy.typing import ArrayLike

from .checks import Array


class ScalarOrArray(Protocol):
    @overload
    def __call__(self, x: float, /, **options: object) -> float: ...

    @overload
    def __call__(self, x: ArrayLike, /, **options: object) -> Array: ...


def scalar_or_array(method: Callable[..., Array]) -> ScalarOrArray:
    """For a method that keeps the shape of its first argument. At run time it changes nothing."""
    return cast(ScalarOrArray, method)
