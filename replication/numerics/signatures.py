"""Types for users' editors: what a seed may be, and that a method gives a float for a number."""

from collections.abc import Callable, Sequence
from typing import Protocol, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from .checks import Array

Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class ScalarOrArray(Protocol):
    @overload
    def __call__(self, x: float, /, **options: object) -> float: ...

    @overload
    def __call__(self, x: ArrayLike, /, **options: object) -> Array: ...


def scalar_or_array(method: Callable[..., Array]) -> ScalarOrArray:
    """For a method that keeps the shape of its first argument. At run time it changes nothing."""
    return cast(ScalarOrArray, method)
