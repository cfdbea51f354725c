"""Bins that are fine wherever a long column is crowded, and quick to look up."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled
from ..scale import choose_scale

COMMON = 16
"""Copies in the pilot that entitle a value to a bin of its own."""
TAIL_SHARE = 1 / 2048
"""Of the other values, the share at each end that is left out of the bins, to be counted one by one."""


@dataclass(frozen=True)
class FineBins:
    """Equal bins over `span` on a rough copy of a stretched scale, or else the bins between given `cuts`.

    A bin's anchor is its commonest value in the pilot, or infinity. Outside `body` a bin takes only its anchor.
    """

    span: tuple[float, float]
    body: tuple[float, float]
    stretches: Array
    anchors: Array
    cuts: Array | None = None

    @classmethod
    def for_pilot(cls, pilot: Array, bins: int) -> "FineBins":
        distinct, copies = np.unique(pilot, return_counts=True)
        rare = np.repeat(distinct, copies * (copies < COMMON))
        in_tail = math.ceil(TAIL_SHARE * len(rare))
        body = (rare[in_tail], rare[-1 - in_tail]) if len(rare) > 2 else (np.inf, -np.inf)
        binned = (copies >= COMMON) | ((body[0] <= distinct) & (distinct <= body[1]))
        distinct, copies = distinct[binned], copies[binned]
        span, few = (float(distinct[0]), float(distinct[-1])), distinct[:: 1 + len(distinct) // 2048]
        stretches = choose_scale(few, *span, terms=0).stretches if span[1] - span[0] < np.inf else ()
        fine = cls(span, body, np.reshape(stretches, (-1, 2)), np.full(bins, np.inf))
        if (np.diff(fine.places(distinct[copies >= COMMON])) == 0).any():
            fine = replace(fine, anchors=np.full(len(distinct), np.inf), cuts=distinct[1:])
        repeated = distinct[copies > 1][np.argsort(copies[copies > 1], kind="stable")]
        fine.anchors[fine.places(repeated)] = repeated  # the commonest is written last
        return fine

    def places(self, x: Array) -> Array:
        """The nearest bin to each value."""
        if self.cuts is None:
            return _places(x, *self.span, self.stretches, len(self.anchors))
        return np.searchsorted(self.cuts, x, side="right").astype(np.uint32)


@compiled
def _rough_stretch(x: Array, stretches: Array) -> Array:
    """A sum of signed logarithms, each read off the bits of a float. It takes a tenth of the time of asinh."""
    total = np.zeros(len(x))
    for k in range(len(stretches)):
        centre, per_width = stretches[k, 0], 1 / stretches[k, 1]
        for i in range(len(x)):
            distance = (x[i] - centre) * per_width
            logarithm = np.int32((np.float64(1 + abs(distance)).view(np.int64) >> 32) - (1023 << 20))
            total[i] += np.copysign(np.float64(logarithm), distance)
    return total


@compiled
def _places(x: Array, lower: float, upper: float, stretches: Array, bins: int) -> Array:
    start, end, stretched = lower, upper, x
    if len(stretches):
        (start, end), stretched = _rough_stretch(np.array([lower, upper]), stretches), _rough_stretch(x, stretches)
    per_unit = (bins - 0.5) / (end - start) if end > start else 0.0
    places = np.empty(len(x), np.uint32)
    for i in range(len(x)):
        places[i] = np.int32(min(max(0.0, (stretched[i] - start) * per_unit), bins - 1.0))
    return places
