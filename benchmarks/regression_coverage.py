"""How often the regression's 95% bands cover, and their width beside binsreg's."""

import contextlib
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from binsreg import binsreg
from scipy.special import expit

from replication import estimate_regression

from .regression_peers import remembered
from .timing import print_table

SAMPLES, PEER_SAMPLES = 500, 20
DEGREES = (0, 1, 2)
"""Of binsreg's dots. Its band has one degree more, as its authors advise."""


@dataclass(frozen=True)
class Case:
    """y = f(x) + c + noise, where the control c moves with x. Clusters share half the noise, and x if `fixed`."""

    truth: Callable[[np.ndarray], np.ndarray]
    shape: tuple[float, float] = (1, 1)
    noise: str = "even"
    weighted: bool = False
    clusters: Callable[[int], int] | None = None
    fixed: bool = False

    def draw(self, rng: np.random.Generator, size: int) -> dict[str, Any]:
        x, z = rng.beta(*self.shape, size), rng.normal(size=size)
        sample = {"weights": rng.gamma(1.5, size=size) if self.weighted else None, "clusters": None}
        if self.clusters is not None:
            sample["clusters"] = ids = rng.integers(0, self.clusters(size), size)
            x, z = x[ids] if self.fixed else (3 * x[ids] + x) / 4, (z + rng.normal(size=size)[ids]) / np.sqrt(2)
        if self.noise == "binary":
            return sample | {"x": x, "y": 1.0 * (rng.random(size) < self.truth(x))}
        control = np.sin(7 * x) + rng.normal(size=size) / 2
        control -= np.average(control, weights=sample["weights"])
        noise = {"even": z / 2, "fanning": (0.1 + 1.5 * x**2) * z, "skewed": (z**2 - 1) / 3}[self.noise]
        return sample | {"x": x, "y": self.truth(x) + control + noise, "controls": control}


def two_humps(x: np.ndarray) -> np.ndarray:
    return np.exp(-60 * (x - 0.25) ** 2) + 0.7 * np.exp(-150 * (x - 0.7) ** 2)


TUNING = {
    "parabola": Case(lambda x: 3 * x * (1 - x), (2, 2)),
    "two humps": Case(two_humps),
    "chirp": Case(lambda x: np.sin(14 * x**2), (1.5, 1)),
    "logistic step": Case(lambda x: expit(25 * (x - 0.5)), (3, 3)),
    "fanning noise": Case(lambda x: np.cos(5 * x), (1.5, 3), "fanning"),
    "skewed noise": Case(np.exp, (2, 4), "skewed"),
    "0/1 response": Case(lambda x: 0.15 + 0.6 * two_humps(x), noise="binary"),
    "weights": Case(two_humps, weighted=True),
    "panel, four rows a unit": Case(two_humps, clusters=lambda size: size // 4),
    "three waves, panel": Case(lambda x: np.cos(9 * x) / 2 + np.sin(16 * x) / 4, clusters=lambda size: size // 3),
    "damped wave, fanning": Case(lambda x: np.exp(-2 * x) * np.sin(15 * x), (2, 2), "fanning"),
    "40 clusters, weights": Case(lambda x: np.cos(5 * x), weighted=True, clusters=lambda _: 40),
    "100 clusters, x fixed in each": Case(lambda x: np.cos(5 * x), clusters=lambda _: 100, fixed=True),
}
"""The band's constants were chosen on those, and not on these four."""
FRESH = {
    "ridge on a slope": Case(lambda x: x + 1 / (1 + 80 * (x - 0.6) ** 2), (2, 1.5)),
    "saturation": Case(lambda x: 2 * x / (x + 0.15), (1.5, 2.5)),
    "swelling wave, fanning": Case(lambda x: (0.3 + x) * np.cos(11 * x), (1.2, 1.2), "fanning"),
    "dip, eight rows a unit": Case(lambda x: x**2 - np.exp(-40 * (x - 0.45) ** 2), clusters=lambda size: size // 8),
}
FAILURES = {
    "narrow spike": Case(lambda x: x + 0.25 * np.exp(-5000 * (x - 0.5) ** 2)),
    "jump": Case(lambda x: 0.5 * (x > 0.5)),
}
"""No band that adapts can cover these."""


def between(lower: Any, values: np.ndarray, upper: Any) -> np.ndarray:
    return np.asarray((lower <= values) & (values <= upper))


def ours(case: Case, size: int) -> np.ndarray:
    """Coverage of the band, of the slope's pointwise intervals and of the control's, and the band's width."""
    rng, results = np.random.default_rng(13), []
    for _ in range(SAMPLES):
        fit = estimate_regression(**(sample := case.draw(rng, size)))
        at = np.linspace(*np.quantile(sample["x"], [0.01, 0.99]), 150)
        band, slopes, effects = fit.band(at), fit.band(at, uniform=False, slope=True), fit.control_effects()
        slope = (case.truth(at + 1e-6) - case.truth(at - 1e-6)) / 2e-6
        covered = (
            between(band.lower, case.truth(at), band.upper).all(),
            between(slopes.lower, slope, slopes.upper).mean(),
        )
        control = between(effects.lower, np.ones(1), effects.upper).all() if "controls" in sample else np.nan
        results.append([*covered, control, np.mean(band.upper - band.lower)])
    return np.mean(results, axis=0)


@remembered
def binsreg_band(sample: dict[str, Any], degree: int) -> np.ndarray:
    """x, lower and upper, over the central 98% of x. It adds its notes and warnings to standard output."""
    options = {"w": sample.get("controls"), "weights": sample["weights"], "cluster": sample["clusters"]}
    options |= {"dots": (degree, degree), "cb": (degree + 1, degree + 1), "nsims": 2000, "simsseed": 1, "randcut": 1}
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        band = binsreg(sample["y"], sample["x"], noplot=True, **options).data_plot[0].cb
    if band is None:
        return np.full((3, 1), np.nan)
    return (
        band[band.x.between(*np.quantile(sample["x"], [0.01, 0.99]))][["x", "cb_l", "cb_r"]].dropna().to_numpy(float).T
    )


def peer(case: Case, size: int) -> list[tuple[float, float]]:
    """binsreg's coverage and width at each degree."""
    rng, results = np.random.default_rng(13), []
    samples = [case.draw(rng, size) for _ in range(PEER_SAMPLES)]
    for degree in DEGREES:
        bands = [binsreg_band(sample, degree) for sample in samples]
        coverage = np.mean([between(lower, case.truth(x), upper).all() for x, lower, upper in bands])
        widths = [np.trapezoid(upper - lower, x) / np.ptp(x) for x, lower, upper in bands if len(x) > 1]
        results.append((float(coverage), float(np.mean(widths or np.nan))))
    return results


def row(name: str, case: Case) -> list[str]:
    """A width is compared only where binsreg's band covers in at least 17 of its 20 samples."""
    small, (band, slope, control, width) = ours(case, 1000), ours(case, 10_000)
    ratios = [width / theirs if coverage >= 0.85 else np.nan for coverage, theirs in peer(case, 10_000)]
    return [name, *(f"{figure:.2f}".replace("nan", "–") for figure in (small[0], band, slope, control, *ratios))]


def main() -> None:
    header = [
        "truth",
        "band, n = 1,000",
        "band",
        "slope",
        "control",
        *(f"width over binsreg's, degree {d}" for d in DEGREES),
    ]
    rows = (row(name, case) for name, case in (TUNING | FRESH | FAILURES).items())
    print_table("Coverage at 95%, at n = 10,000 unless stated", header, rows)
