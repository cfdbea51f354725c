"""How a real column is prepared for the series: its atoms, its heaps and its scale (ours)."""

from dataclasses import dataclass, field

import numpy as np

from ..rows import Pilot, Rows
from ..scale import Scale, choose_scale, known_or, terms_to_follow
from .atoms import find_atoms
from .cells import Cells
from .heaps import find_heaps, overdispersion


@dataclass(frozen=True)
class Preparation:
    """`rows` and `pilot` hold the continuous part. The pilot is None if there is none."""

    rows: Rows
    pilot: Pilot | None
    scale: Scale
    atoms: dict[float, float] = field(default_factory=dict)
    heaps: Cells | None = None
    terms_needed: float = 0

    @property
    def overdispersion(self) -> float:
        """The factor by which irregular heaps make the coefficients noisier than independent rows would."""
        if self.heaps is None or self.pilot is None:
            return 1.0
        rows = self.heaps.totals_by_cell(Rows({"x": self.pilot.values}))
        excess = overdispersion(rows, self.heaps.right - self.heaps.left) - 1
        # Never so much that the fit would lose the broad shape of the data.
        return min(1 + excess * rows.sum() / len(self.pilot.values), max(self.pilot.size / 300, 1))


def prepare(rows: Rows, pilot: Pilot, bounds: tuple[float, float], terms: int) -> Preparation:
    atoms: dict[float, float] = {}
    heaps, values = None, pilot.values
    if _has_ties(values):
        rows, rest, atoms = _take_out_atoms(rows, pilot)
        if rest is None:
            return Preparation(rows, None, Scale(pilot.least, pilot.most), atoms)
        pilot, values = rest, rest.values
    lower, upper = _padded_range(pilot)
    if _has_ties(values) and len((cells := Cells(*find_heaps(values))).left):
        heaps = cells
        lower, upper = min(lower, cells.left[0]), max(upper, cells.right[-1])
    # Data that stop at zero, or at a mass point, are taken to be bounded by it.
    walls = [0.0, *atoms]
    lower = max([lower, *(wall for wall in walls if wall <= pilot.least)])
    upper = min([upper, *(wall for wall in walls if wall >= pilot.most)])
    lower, upper = known_or(bounds, (lower, upper))
    if heaps is not None:
        values = heaps.spread_evenly(values, lower, upper)
    values = values[:: 1 + len(values) // 8192]
    scale = choose_scale(values, lower, upper, terms)
    return Preparation(rows, pilot, scale, atoms, heaps, terms_to_follow(values, scale))


def _has_ties(values: np.ndarray) -> bool:
    return bool((values[1:] == values[:-1]).any())


def _take_out_atoms(rows: Rows, pilot: Pilot) -> tuple[Rows, Pilot | None, dict[float, float]]:
    points = find_atoms(pilot.values)
    if not len(points):
        return rows, pilot, {}
    share_left = 1 - np.isin(pilot.values, points).sum() / (len(pilot.values) + 1)
    rest = rows.through(Cells.at(points).rest).pilot("x", share_left)
    if rest is not None and rest.least == rest.most:
        points, rest = np.union1d(points, [rest.least]), None
    cells = Cells.at(points)
    masses = cells.totals(rows)[:, 0]
    shares = masses[cells.inside] / masses.sum()
    return rows.through(cells.rest), rest, dict(zip(points.tolist(), shares.tolist(), strict=True))


def _padded_range(pilot: Pilot) -> tuple[float, float]:
    """The range, widened at each end by the mean gap between the outermost points.

    That is about where the next draw could fall: a hair past a sharp edge, and further out in a thin tail.
    """
    gaps = min(3, len(pilot.values) - 1)
    thinning = len(pilot.values) / pilot.size / max(gaps, 1)
    below, above = pilot.values[gaps] - pilot.least, pilot.most - pilot.values[-1 - gaps]
    return pilot.least - below * thinning, pilot.most + above * thinning
