"""A column's continuous part as weighted points on [0, 1]: all that an estimator sees of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled


@dataclass(frozen=True)
class Points:
    """Each point's mass, and the variance of that mass."""

    u: Array
    mass: Array
    squares: Array

    @cached_property
    def equal_rows(self) -> bool:
        """Whether the masses are counts of independent rows."""
        return np.array_equal(self.mass, self.squares)

    def noisier(self, factor: float) -> "Points":
        return self if factor == 1 else Points(self.u, self.mass, self.squares * factor)

    def binned(self, bins: int) -> tuple[Array, Array]:
        """Mass and variance at the middles of equal bins. Each point is shared by two, or a lattice would beat."""
        places = self.u * bins - 0.5
        mass = shared_linearly(places, self.mass, bins)
        return mass, mass if self.equal_rows else shared_linearly(places, self.squares, bins)


@compiled
def shared_linearly(places: Array, amounts: Array, size: int) -> Array:
    """Totals at 0 … size − 1, with each amount shared between the two nearest so that its mean stays put."""
    totals, below, kept, passed_on = np.zeros(size + 1), 0, 0.0, 0.0
    for i in range(len(places)):
        place = min(max(places[i], 0.0), size - 1.0)
        if int(place) != below:  # places mostly come in order, and a run of them is quicker to add up in registers
            totals[below] += kept
            totals[below + 1] += passed_on
            below, kept, passed_on = int(place), 0.0, 0.0
        kept += amounts[i] * (below + 1 - place)
        passed_on += amounts[i] * (place - below)
    totals[below] += kept
    totals[below + 1] += passed_on
    return totals[:size]
