"""Legendre polynomials, scaled to be orthonormal on [0, 1]."""

from functools import lru_cache

import numpy as np
from scipy import fft

from ...numerics.checks import Array
from ...numerics.waves import Sample, cosine_sums
from .basis import Basis


class Legendre(Basis):
    """φⱼ(x) = √(2j + 1) Pⱼ(2x − 1). With 2x − 1 = cos t, a polynomial in x is a cosine series in t."""

    name = "legendre"

    def evaluate(self, x: Array, terms: int) -> Array:
        return np.polynomial.legendre.legvander(2 * x - 1, terms - 1) * np.sqrt(2 * np.arange(terms) + 1)

    def condense(self, sample: Sample, terms: int) -> Sample:
        return [(_nodes(terms), _node_weights(sample, terms, 1)[0])]

    def sums(self, sample: Sample, terms: int, rows: int = 1) -> Array:
        table = _values_and_squares(self, terms)
        return np.array([table @ weights for weights in _node_weights(sample, terms, rows)])

    def mesh(self, terms: int) -> Array:
        return np.sin(np.linspace(0, np.pi / 2, 2 * terms + 1)) ** 2


def _nodes(terms: int) -> Array:
    return (1 + np.cos(np.pi * (np.arange(2 * terms) + 0.5) / (2 * terms))) / 2


def _node_weights(sample: Sample, terms: int, rows: int) -> Array:
    """Weights on 2J Chebyshev nodes that reproduce the first 2J cosine moments of the angle t."""
    angles = ((np.arccos(2 * x - 1) / np.pi, weights) for x, weights in sample)
    return fft.dct(cosine_sums(angles, 2 * terms - 1, rows), type=3) / (2 * terms)


@lru_cache(maxsize=2)
def _values_and_squares(basis: Legendre, terms: int) -> Array:
    values = basis.evaluate(_nodes(terms), terms).T
    return np.array([values, values**2])
