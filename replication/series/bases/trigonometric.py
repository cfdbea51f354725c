"""The cosine and Fourier bases. Products of waves are waves, so 2J moments give every variance."""

import numpy as np

from ...numerics.checks import Array
from ...numerics.waves import Sample, cosine_sums, wave_cells, wave_pieces, wave_sums
from .basis import Basis


class Trigonometric(Basis):
    """Functions φⱼ(x) = Re aⱼ e^(iπqⱼx)."""

    most_terms = 1_000_000

    def waves(self, terms: int) -> tuple[np.ndarray, np.ndarray]:
        """The frequencies q, in rising order, and the amplitudes a."""
        raise NotImplementedError

    def moments(self, sample: Sample, highest: int, rows: int) -> Array:
        """Σ w e^(iπqx). Real amplitudes need only its real part."""
        raise NotImplementedError

    def evaluate(self, x: Array, terms: int) -> Array:
        q, a = self.waves(terms)
        return np.abs(a) * np.cos(np.pi * np.multiply.outer(x, q) + np.angle(a))

    def sums(self, sample: Sample, terms: int, rows: int = 1) -> Array:
        q, a = self.waves(terms)
        moments = self.moments(sample, 2 * int(q[-1]), rows)
        squares = (a * a * moments[:, 2 * q] + np.abs(a) ** 2 * moments[:, :1]) / 2
        return np.stack([(a * moments[:, q]).real, squares.real], axis=1)

    def gram(self, sample: Sample, terms: int) -> Array:
        q, a = self.waves(terms)
        moments = self.moments(sample, 2 * int(q[-1]), 1)[0]
        moments = np.append(moments, moments[:0:-1].conj())  # a negative index is a negative frequency
        summed = np.outer(a, a) * moments[np.add.outer(q, q)]
        return (summed + np.outer(a, a.conj()) * moments[np.subtract.outer(q, q)]).real / 2

    def mesh(self, terms: int) -> Array:
        return np.linspace(0, 1, wave_cells(int(self.waves(terms)[0][-1])) + 1)

    def pieces(self, coefficients: Array) -> Array:
        q, a = self.waves(coefficients.shape[1])
        amplitudes = np.zeros((len(coefficients), q[-1] + 1), dtype=a.dtype)
        np.add.at(amplitudes.T, q, (coefficients * a).T)
        return wave_pieces(amplitudes)


class Cosine(Trigonometric):
    """The paper's basis (29): 1, √2 cos πx, √2 cos 2πx, …"""

    name = "cosine"
    moments = staticmethod(cosine_sums)

    def waves(self, terms: int) -> tuple[np.ndarray, np.ndarray]:
        q = np.arange(terms)
        return q, np.where(q == 0, 1, np.sqrt(2))


class Fourier(Trigonometric):
    """1, √2 cos 2πx, √2 sin 2πx, √2 cos 4πx, …"""

    name = "fourier"
    moments = staticmethod(wave_sums)

    def waves(self, terms: int) -> tuple[np.ndarray, np.ndarray]:
        j = np.arange(terms)
        return j + j % 2, np.where(j == 0, 1, np.sqrt(2) * np.where(j % 2, 1, -1j))
