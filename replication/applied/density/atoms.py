"""Finding mass points: repeated values that tower over the values around them (ours)."""

import math

import numpy as np

from ...numerics.checks import Array

FEW_VALUES = 3
"""A column that repeats this few values and has no others is discrete."""
FEW_TIES = 6
"""This few repeated values are no pattern of heaps."""
LEAST_ATOM_SHARE = 0.005
"""Among many repeated values, the least share of an atom that is not the column's minimum or maximum."""


def find_atoms(values: Array) -> Array:
    """The mass points of a sorted sample."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= FEW_VALUES and len(values) >= 3 * len(distinct):
        return distinct[counts > 1]
    towering = is_towering(counts)
    tied = np.flatnonzero(counts > 1)
    if len(tied) <= FEW_TIES:
        # Against a continuous background, two atoms may also be neighbours.
        return distinct[counts >= 5 if np.mean(counts == 1) > 0.7 else towering]
    at_end, large = np.isin(tied, [0, len(counts) - 1]), counts[tied] >= LEAST_ATOM_SHARE * len(values)
    candidates = np.flatnonzero(towering[tied] & (at_end | large))
    ranks, rivals, atoms = np.cumsum(counts)[tied], counts[tied], _coded_ends(counts)
    for i in candidates[np.argsort(-rivals[candidates], kind="stable")]:
        count = rivals[i]
        reach = max(count / 4, len(values) / 100) if at_end[i] else 30 * count
        first, last = np.searchsorted(ranks, [ranks[i] - count - reach, ranks[i] + reach])
        start = max(min(first, i - 3), 0)
        nearby = np.sort(np.delete(rivals[start : max(last, i + 3) + 1], i - start))
        # A large atom is compared with its third rival, since the first two may be atoms themselves.
        rival = nearby[-3 if large[i] and count >= 30 else -1]
        if count >= 3 * rival + 2 * math.sqrt(rival):
            atoms.append(tied[i])
            rivals[i] = 1
    return distinct[sorted(set(atoms))]


def is_towering(counts: np.ndarray) -> np.ndarray:
    """Counts of five or more that are at least twice each neighbour's."""
    beside = np.pad(counts, 1)
    return (counts >= 5) & (counts >= 2 * np.maximum(beside[:-2], beside[2:]))


def _coded_ends(counts: np.ndarray) -> list[int]:
    """Ends where falling counts jump back up, as rounded ages do at a top code that need not tower."""
    ends = {0: counts[:3], len(counts) - 1: counts[:-4:-1]}
    return [
        end
        for end, (own, beside, further) in ends.items()
        if own > further > beside > further / 2 and own - beside > 5 * math.sqrt(own + beside)
    ]
