"""Which repeated values keep a probability of their own (ours)."""

import math
from collections.abc import Callable

import numpy as np

from ...numerics.checks import Array
from .tally import Tally

MOST_CDF_GAP = 0.05
"""At an observed value the default fit's cdf is within this, plus 1/√n, of the sample's."""
HEAVY_SHARE = 0.1
"""Smoothing a value that holds more would move the cdf by over 0.05."""
LARGE_SHARE = 0.005
"""A value with less could be the last heap of a thinning tail."""
LEAST_COPIES = 5
"""Fewer copies are no evidence of a mass point."""
FEW = 4
"""So few values make no pattern: neither a lattice of heaps, nor a continuous part."""
MOST_ATOMS = 1000
"""A column with more distinct values is not discrete throughout."""


def find_atoms(tally: Tally, may_be_discrete: bool = True) -> Array:
    """Marks the values that are too heavy to smooth, and those that stand alone. A coarse lattice is all atoms."""
    atoms = np.zeros(len(tally.values), bool)
    if tally.copies.max() == 1:
        return atoms
    if may_be_discrete:
        while (heavy := _heavy(tally, atoms)).any():
            atoms |= heavy
        if _is_coarse(tally, atoms):
            return np.ones_like(atoms)
    copies = np.where(atoms, 1, tally.copies)
    atoms |= _without_peers(tally.values, copies, tally.rows.sum())
    for inwards in (slice(None), slice(None, None, -1)):
        atoms[inwards][_code_at_start(tally.values[inwards], copies[inwards], tally.rows[inwards])] = True
    return atoms


def missed_atoms(fitted_cdf: Callable[[Array], Array], tally: Tally, atoms: Array) -> Array:
    """If smoothing has moved the cdf too far, marks the heaviest repeated value near the worst miss."""
    missed, open_to_it = np.zeros(len(atoms), bool), (tally.copies > 1) & ~atoms
    if open_to_it.any():
        cdf = tally.mass_so_far / tally.mass.sum()
        probes = np.minimum(np.searchsorted(cdf, np.linspace(0, 1, 1001)), len(cdf) - 1)
        probes = np.union1d(probes, np.maximum(probes - 1, 0))
        gaps = np.abs(fitted_cdf(tally.values[probes]) - cdf[probes])
        near = open_to_it & (np.abs(cdf - cdf[probes[gaps.argmax()]]) <= 2 * gaps.max())
        if near.any() and gaps.max() + 0.001 > MOST_CDF_GAP + tally.noise:
            # If a few more atoms have not been enough, the column is too coarse to smooth at all.
            too_coarse = ~atoms if np.count_nonzero(tally.copies == 1) < len(atoms) / 2 else open_to_it
            missed[np.argmax(tally.mass * near) if atoms.sum() < 2 * FEW else too_coarse] = True
    return missed


def with_missed(tally: Tally, atoms: Array, missed: Array) -> Array:
    """Missed atoms were too heavy to smooth, so they too may show that the whole lattice is coarse."""
    return np.ones_like(atoms) if _is_coarse(tally, missed) else atoms | missed


def _heavy(tally: Tally, atoms: Array) -> Array:
    """Repeated values with over a tenth of the mass that is not yet in atoms. A small sample needs more."""
    mass = np.where(atoms, 0, tally.mass)
    noise = math.sqrt(tally.squares @ ~atoms)
    return (tally.copies > 1) & (mass > np.clip(1.5 * noise, HEAVY_SHARE * mass.sum(), 0.3 * mass.sum()))


def _is_coarse(tally: Tally, heavy: Array) -> bool:
    """Whether heavy values are many or have weighty neighbours, and the rest are few, on a lattice, or repeats."""
    rest, own = tally[~heavy], np.where(heavy, tally.mass, np.inf)
    beside_peer = (heavy[1:] & heavy[:-1]) | (3 * tally.mass[1:] > own[:-1]) | (3 * tally.mass[:-1] > own[1:])
    if len(heavy) > MOST_ATOMS or not (heavy.sum() > FEW or beside_peer.any()):
        return bool(heavy.any() and len(rest.values) <= FEW)
    steps = (rest.values - tally.values[heavy][0]) / np.diff(tally.values).min()
    on_lattice = np.abs(steps).max(initial=0) < 1e6 and np.allclose(steps, steps.round(), rtol=0, atol=1e-3)
    return len(rest.values) <= FEW or on_lattice or bool(rest.rows @ (rest.copies > 1) > rest.rows.sum() / 2)


def _without_peers(values: Array, copies: Array, size: float) -> Array:
    """A heap is one of many. These tower over their neighbours, and values of their size are few, or far away."""
    repeated, beside = np.flatnonzero(copies > 1), np.pad(copies, 1, mode="reflect")
    counts, alone = copies[repeated], np.zeros(len(copies), bool)
    near_size, any_size = len(counts) - 1 - np.searchsorted(np.sort(counts), [counts / 3, counts / 10])
    alone[repeated] = (near_size <= 1) | (any_size <= FEW)
    if len(large := repeated[counts > LARGE_SHARE * size]) > FEW:
        gaps = np.diff(values[large])
        alone[large] |= np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps)) > 20 * np.median(gaps)
    return alone & (copies >= np.maximum(LEAST_COPIES, 3 * np.minimum(beside[2:], beside[:-2])))


def _code_at_start(values: Array, copies: Array, rows: Array) -> list[int]:
    """A floor or a sentinel, with few rows beyond it. It holds far more than the next heaps suggest, or lies apart."""
    large = copies > LARGE_SHARE * rows.sum()
    first = int(np.argmax(large & (copies > 8 * (np.cumsum(rows) - rows))))
    if len(values) - first <= FEW:
        return []
    own, gaps = copies[first], np.abs(np.diff(values[first : first + FEW + 1]))
    second, third = np.append(copies[first + 1 :][copies[first + 1 :] > 1], [1, 1])[:2]
    expected = second * np.clip(second / third, 1, 3) if 2 * second > third else third
    piles_up = own > 1.3 * expected + 3 * math.sqrt(2 * expected)
    apart = gaps[0] > (2.5 if large[first] and own > 10 * LEAST_COPIES else 10) * gaps[1:].max()
    far_out = own > 1 and gaps[0] > abs(values[-1] - values[first + 1])
    return [first] if (own >= LEAST_COPIES and (piles_up or apart)) or far_out else []
