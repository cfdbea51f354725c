"""The test bed (ours): 23 densities on [0, 1], and fresh shapes from outside it."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtr

from ..numerics.checks import Array, whole_number
from .targets import Target, closed_form, paper, random_member

Components = Sequence[tuple[float, float, float]]

MARRON_WAND: dict[str, Components] = {
    "gaussian": [(1, 0, 1)],
    "skewed_unimodal": [(1 / 5, 0, 1), (1 / 5, 1 / 2, 2 / 3), (3 / 5, 13 / 12, 5 / 9)],
    "strongly_skewed": [(1 / 8, 3 * ((2 / 3) ** i - 1), (2 / 3) ** i) for i in range(8)],
    "kurtotic_unimodal": [(2 / 3, 0, 1), (1 / 3, 0, 0.1)],
    "outlier": [(0.1, 0, 1), (0.9, 0, 0.1)],
    "bimodal": [(0.5, -1, 2 / 3), (0.5, 1, 2 / 3)],
    "separated_bimodal": [(0.5, -1.5, 0.5), (0.5, 1.5, 0.5)],
    "skewed_bimodal": [(0.75, 0, 1), (0.25, 1.5, 1 / 3)],
    "trimodal": [(0.45, -1.2, 0.6), (0.45, 1.2, 0.6), (0.1, 0, 0.25)],
    "claw": [(0.5, 0, 1), *((0.1, i / 2 - 1, 0.1) for i in range(5))],
    "double_claw": [(0.49, -1, 2 / 3), (0.49, 1, 2 / 3), *((1 / 350, (i - 3) / 2, 0.01) for i in range(7))],
    "asymmetric_claw": [(0.5, 0, 1), *((2 ** (1 - i) / 31, i + 0.5, 2**-i / 10) for i in range(-2, 3))],
    "asymmetric_double_claw": [
        *((0.46, mean, 2 / 3) for mean in (-1, 1)),
        *((1 / 300, -i / 2, 0.01) for i in (1, 2, 3)),
        *((7 / 300, i / 2, 0.07) for i in (1, 2, 3)),
    ],
    "smooth_comb": [(2 ** (5 - i) / 63, (65 - 96 / 2**i) / 21, 32 / 63 / 2**i) for i in range(6)],
    "discrete_comb": [
        *((2 / 7, (12 * i - 15) / 7, 2 / 7) for i in range(3)),
        *((1 / 21, 2 * i / 7, 1 / 21) for i in (8, 9, 10)),
    ],
}
"""Marron and Wand (1992), Table 1, as (weight, mean, standard deviation)."""


def _normal_pdf(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def normal_mixture(name: str, components: Components, support: tuple[float, float] = (-4.5, 4.5)) -> Target:
    weights, means, sds = np.transpose(components)
    return closed_form(
        name,
        lambda x: (_normal_pdf(np.subtract.outer(x, means) / sds) * weights / sds).sum(axis=-1),
        lambda x: (ndtr(np.subtract.outer(x, means) / sds) * weights).sum(axis=-1),
        support,
        landmarks=means,
    )


def random_mixture(seed: int = 1) -> Target:
    """One to six normals, with means uniform on [0.1, 0.9] and spreads log-uniform on [0.008, 0.2]."""
    generator = np.random.default_rng(whole_number("A target's seed", seed, 0, 2**63))
    count = generator.integers(1, 7)
    weights, means = generator.dirichlet(np.ones(count)), generator.uniform(0.1, 0.9, count)
    sds = np.exp(generator.uniform(np.log(0.008), np.log(0.2), count))
    return normal_mixture(f"mixture(seed={seed})", list(zip(weights, means, sds, strict=True)), (0, 1))


FRESH_FAMILIES: dict[str, tuple[float, float]] = {
    # scipy.stats name and support, with {} for a shape parameter, and that parameter's range
    "skewnorm({}, support=(-2.5, 4.5))": (1, 8),
    "fisk({}, support=(0, 7))": (2, 6),
    "gennorm({}, support=(-5, 5))": (1.1, 5),
    "invgauss({}, support=(0, 4))": (0.2, 1),
    "exponnorm({}, support=(-4, 14))": (0.5, 3),
    "lomax({}, support=(0, 3))": (2, 8),
    "johnsonsu(1, {}, support=(-8, 4))": (1, 3),
    "rice({}, support=(0, 7))": (0.2, 3),
    "trapezoid(0.15, {})": (0.3, 0.9),
    "gompertz({}, support=(0, 3))": (0.1, 1.5),
}


def fresh_shapes(mixtures: int, others: int, first: int = 1000) -> list[str]:
    """The names of random mixtures, and of members of ten other families. None was used to choose a constant."""
    members = []
    for seed in range(first, first + others):
        family, shapes = list(FRESH_FAMILIES.items())[seed % len(FRESH_FAMILIES)]
        members.append(family.format(round(np.random.default_rng(seed).uniform(*shapes), 4)))
    return [f"mixture(seed={seed})" for seed in range(first, first + mixtures)] + members


def _lognormal() -> Target:
    def score(x: Array) -> Array:
        return np.log(np.maximum(x, 1e-300)) / 0.8

    return closed_form("lognormal", lambda x: _normal_pdf(score(x)) / (0.8 * x), lambda x: ndtr(score(x)), (0, 20))


def _steps() -> Target:
    breaks, heights = np.array([0, 1 / 3, 3 / 4, 1]), np.array([0.6, 0.9, 1.7])
    masses = np.append(0, np.cumsum(heights * np.diff(breaks)))
    return closed_form(
        "steps", lambda x: heights[np.searchsorted(breaks[1:-1], x)], lambda x: np.interp(x, breaks, masses)
    )


TEST_BED: dict[str, Callable[..., Target]] = {
    **{name: partial(normal_mixture, name, components) for name, components in MARRON_WAND.items()},
    "paper": paper,
    "scattered_1": partial(random_member, seed=1),
    "scattered_2": partial(random_member, seed=2),
    "beta_2_5": lambda: closed_form(
        "beta_2_5", lambda x: 30 * x * (1 - x) ** 4, lambda x: 1 - (1 - x) ** 5 * (1 + 5 * x)
    ),
    "exponential": lambda: closed_form("exponential", lambda x: 5 * np.exp(-5 * x), lambda x: -np.expm1(-5 * x)),
    "linear": lambda: closed_form("linear", lambda x: 0.2 + x, lambda x: 0.2 * x + x**2 / 2),
    "lognormal": _lognormal,
    "steps": _steps,
}
