"""A column's continuous part as weighted points on [0, 1]: all that an estimator sees of it."""

from dataclasses import dataclass

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled


@dataclass(frozen=True)
class Points:
    """Each point's mass, and the variance of that mass."""

    u: Array
    mass: Array
    squares: Array

    def binned(self, bins: int) -> tuple[Array, Array]:
        """Mass and variance at the middles of equal bins. Each point is shared by two, or a lattice would beat."""
        places = np.clip(self.u * bins - 0.5, 0, bins - 1)
        return shared_linearly(places, self.mass, bins), shared_linearly(places, self.squares, bins)


@compiled
def shared_linearly(places: Array, amounts: Array, size: int) -> Array:
    """Totals at 0 … size − 1, with each amount shared between the two nearest so that its mean stays put."""
    totals = np.zeros(size + 1)
    for i, place in enumerate(places):
        totals[int(place)] += amounts[i] * (int(place) + 1 - place)
        totals[int(place) + 1] += amounts[i] * (place - int(place))
    return totals[:size]
