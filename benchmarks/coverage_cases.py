"""Known densities, and ways of sampling them, for the studies of bands and of the test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import ndtr

from replication import get_target
from replication.numerics.checks import Array
from replication.simulation.testbed import normal_mixture, random_mixture

Design = Callable[[np.random.Generator, int], tuple[Array, dict[str, Array]]]
"""Draws n ranks in (0, 1), with the weights or clusters that go with them."""


def independent(rng: np.random.Generator, n: int) -> tuple[Array, dict[str, Array]]:
    return rng.random(n), {}


def weighted(rng: np.random.Generator, n: int) -> tuple[Array, dict[str, Array]]:
    """The top is sampled seven times as often as the bottom, and the weights are noisy besides."""
    ranks = (np.sqrt(1 + 48 * rng.random(n)) - 1) / 6
    return ranks, {"weights": rng.lognormal(0, 0.5, n) / (1 + 6 * ranks)}


def clustered(correlation: float, size: int | None = None, count: int | None = None) -> Design:
    """Rows fall at random into `count` clusters, or clusters of about `size`, and share a normal effect there."""

    def draw(rng: np.random.Generator, n: int) -> tuple[Array, dict[str, Array]]:
        ids = rng.integers(count or n // (size or 1), size=n)
        shared, own = rng.normal(size=ids.max() + 1)[ids], rng.normal(size=n)
        return ndtr(np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own), {"clusters": ids}

    return draw


@dataclass(frozen=True)
class Case:
    """`truth` has a pdf and a ppf. A share `zeros` of the rows is set to 0, and a share `rounded` to `step`."""

    truth: Any
    design: Design = independent
    support: tuple[float, float] | None = None
    zeros: float = 0.0
    rounded: float = 0.0
    step: float = 1.0

    def sample(self, rng: np.random.Generator, n: int) -> dict[str, Any]:
        """The arguments of `estimate_density`."""
        ranks, extras = self.design(rng, n)
        x = self.truth.ppf(ranks)
        x = np.where(rng.random(n) < self.rounded, np.round(x / self.step) * self.step, x)
        return {"x": np.where(rng.random(n) < self.zeros, 0, x), "support": self.support, **extras}

    def centre(self, points: int) -> tuple[Array, Array]:
        """Equally spaced points across the central 98%, and the true density there."""
        at = np.linspace(*self.truth.ppf(np.array([0.01, 0.99])), points)
        return at, (1 - self.zeros) * self.truth.pdf(at)


def held_out() -> dict[str, Case]:
    """No constant of the band was tuned on these."""
    two = normal_mixture("two", [(0.7, -0.8, 0.7), (0.3, 1.4, 0.45)])
    four = normal_mixture("four", [(0.3, -2.2, 0.4), (0.2, -0.8, 0.3), (0.35, 0.7, 0.55), (0.15, 2.4, 0.3)])
    return {
        "logistic": Case(stats.logistic()),
        "Student's t, 4": Case(stats.t(4)),
        "gamma, 3": Case(stats.gamma(3)),
        "Gumbel": Case(stats.gumbel_r()),
        "beta(2, 2)": Case(stats.beta(2, 2), support=(0, 1)),
        "half normal": Case(stats.halfnorm(), support=(0, np.inf)),
        "normal on (−1, 1.5)": Case(stats.truncnorm(-1, 1.5), support=(-1, 1.5)),
        "log-logistic, 3": Case(stats.fisk(3)),
        "two modes": Case(two),
        "four modes": Case(four),
        **{f"random mixture {seed}": Case(random_mixture(seed)) for seed in range(101, 107)},
        "Gumbel, weighted": Case(stats.gumbel_r(), weighted),
        "two modes, weighted": Case(two, weighted),
        "logistic, clusters of 5 (ρ = 0.8)": Case(stats.logistic(), clustered(0.8, size=5)),
        "two modes, clusters of 20 (ρ = 0.5)": Case(two, clustered(0.5, size=20)),
        "gamma, 20 clusters (ρ = 0.2)": Case(stats.gamma(3), clustered(0.2, count=20)),
        "gamma, 30% zeros": Case(stats.gamma(3), zeros=0.3),
        "logistic, rounded to 0.25": Case(stats.logistic(), rounded=1, step=0.25),
        "Gumbel, a fifth heaped on halves": Case(stats.gumbel_r(), rounded=0.2, step=0.5),
    }


def hard() -> dict[str, Case]:
    """Densities that no adaptive band can be trusted on, and one misuse."""

    def spiked(mass: float) -> Case:
        return Case(normal_mixture("spiked", [(1 - mass, 0, 1), (mass, 0.5, 0.02)]))

    def ignoring_clusters(rng: np.random.Generator, n: int) -> tuple[Array, dict[str, Array]]:
        return clustered(0.5, size=20)(rng, n)[0], {}

    return {
        **{f"normal with {mass:.1%} in a spike": spiked(mass) for mass in (0.002, 0.01, 0.05)},
        "double claw": Case(get_target("double_claw")),
        "steps (jumps)": Case(get_target("steps")),
        "Laplace (a kink)": Case(stats.laplace()),
        "gamma, ½ (a pole)": Case(stats.gamma(0.5), support=(0, np.inf)),
        "the paper's design density": Case(get_target("paper"), support=(0, 1)),
        "logistic, clusters of 20 ignored": Case(stats.logistic(), ignoring_clusters),
    }
