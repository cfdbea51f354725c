"""The decisions about a column, which groups can share: its atoms, its rounding and its scale (ours)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...numerics.checks import Array
from ..inputs import as_numbers
from ..scale import Scale
from .extent import scale_for
from .tally import Tally
from .ties import Ties

Atoms = Iterable[float] | float


@dataclass(frozen=True)
class Decisions:
    """A `rounding` of None is whatever the tally shows. `terms_needed` follow the most crowded part of the scale."""

    atoms: Array
    rounding: float | None
    scale: Scale
    terms_needed: float = 0

    def continuous_part(self, tally: Tally) -> Ties | None:
        rest = tally[~np.isin(tally.values, self.atoms)] if len(self.atoms) else tally
        return Ties.of(rest, self.rounding) if len(rest.values) else None


def decide(
    tally: Tally, atoms: Array, rounding: float | None, bounds: tuple[float, float], terms: int
) -> tuple[Decisions, Ties | None]:
    """The decisions that go with these atoms, and this tally's continuous part under them."""
    if len(atoms) == len(tally.values) - 1 and not rounding:  # one value is no continuous part
        atoms = tally.values
    decisions = Decisions(atoms, rounding, Scale(float(tally.values[0]), float(tally.values[-1])))
    if (ties := decisions.continuous_part(tally)) is None:
        return decisions, None
    return Decisions(atoms, rounding, *scale_for(ties, atoms, rounding, bounds, terms)), ties


def given_atoms(atoms: Atoms, tally: Tally, precision: np.dtype) -> Array:
    given = np.atleast_1d(list(atoms) if isinstance(atoms, Iterable) else atoms)
    if given.dtype == bool:
        raise ValueError(f"atoms must be values of x, such as [0], or [] for none, not {atoms!r}.")
    given = as_numbers("atoms", given) if given.size else given
    stored = given.astype(precision) if precision.kind == "f" else given
    if len(absent := given[~np.isin(stored, tally.values)]):
        raise ValueError(f"atoms must be values of x, but no row has x = {absent[0]:.15g}.")
    return np.isin(tally.values, stored)


def as_written(atoms: Array, precision: np.dtype) -> Array:
    """Single precision stores 99.9 as 99.9000015. The atom goes at the lower, so that the cdf at either includes it."""
    return np.minimum(atoms, atoms.astype(precision).astype(str).astype(float)) if precision.kind == "f" else atoms
