"""A fit and its evaluation at 1,024 points, beside kernel estimators that choose their own bandwidth."""

import warnings
from contextlib import suppress
from functools import partial

import numpy as np
import statsmodels.api as sm
from fastkde import fastKDE
from kde_diffusion import kde1d
from KDEpy import FFTKDE
from scipy.stats import gaussian_kde

from replication import estimate_density, get_target, project

from .density_accuracy import getdist_pdf
from .timing import extra_megabytes, milliseconds, print_table, seconds

with warnings.catch_warnings(action="ignore"):
    import arviz

SIZES = [10**power for power in range(3, 8)]
POINTS = 1024


def ours(x: np.ndarray) -> np.ndarray:
    fit = estimate_density(x)
    return fit.pdf(np.linspace(*fit.support(), POINTS))


ESTIMATORS = {
    "**minimax-series**": ours,
    "kde-diffusion": lambda x: kde1d(x, POINTS),
    "GetDist": lambda x: getdist_pdf(x, (None, None))(np.linspace(x.min(), x.max(), POINTS)),
    "KDEpy, ISJ": lambda x: FFTKDE(bw="ISJ").fit(x).evaluate(POINTS),
    "KDEpy, Silverman": lambda x: FFTKDE(bw="silverman").fit(x).evaluate(POINTS),
    "statsmodels": lambda x: sm.nonparametric.KDEUnivariate(x).fit(gridsize=POINTS),
    "ArviZ": lambda x: arviz.kde(x, grid_len=POINTS),
    "fastkde": lambda x: fastKDE.pdf(x, num_points=POINTS + 1),
    "SciPy": lambda x: gaussian_kde(x)(np.linspace(x.min(), x.max(), POINTS)),
}
LARGEST = {"SciPy": 10**5, "fastkde": 10**6, "GetDist": 10**6}


def diffusion_or_failure(x: np.ndarray) -> None:
    """Its search for a bandwidth fails on some of these columns. The time that it took until then still counts."""
    with suppress(ValueError), np.errstate(all="ignore"):
        kde1d(x, POINTS)


def lead_over_diffusion(x: np.ndarray) -> float:
    return float(
        np.median([seconds(partial(diffusion_or_failure, x), 1) / seconds(partial(ours, x), 1) for _ in range(5)])
    )


def main() -> None:
    rng = np.random.default_rng(1)
    x = rng.normal(np.where(rng.random(SIZES[-1]) < 0.7, 0, 3), 1)
    header = [f"n = {n:,}" for n in SIZES]

    def times(estimator, data: np.ndarray) -> list[str]:
        return [milliseconds(seconds(partial(estimator, data[:n]), 9)) for n in SIZES]

    def in_turn(n: int) -> dict[str, str]:
        """Round robin, so that a busy spell of the machine slows all alike."""
        running = {name: estimator for name, estimator in ESTIMATORS.items() if n <= LARGEST.get(name, n)}
        rounds = [[seconds(partial(estimator, x[:n]), 1) for estimator in running.values()] for _ in range(7)]
        return dict(zip(running, map(milliseconds, np.median(rounds, axis=0)), strict=True))

    by_size = [in_turn(n) for n in SIZES]
    rows = ([name, *(timed.get(name, "") for timed in by_size)] for name in ESTIMATORS)
    print_table("Fit and evaluate, on a mixture of two normals (ms)", ["", *header], rows)

    columns = {
        "smooth comb": get_target("smooth_comb").sample(len(x), 1),
        "lognormal, σ = 2": rng.lognormal(0, 2, len(x)),
        "20% zeros": np.exp(x / 3) * (rng.random(len(x)) < 0.8),
        "rounded": np.round(5 * x),
    }
    rows = (
        [name, *times(ours, data), f"{lead_over_diffusion(data):.1f}", f"{extra_megabytes(partial(ours, data)):.0f}"]
        for name, data in ({"two normals": x} | columns).items()
    )
    more = ["times faster than kde-diffusion, at the largest n", "extra MB, on 80 MB"]
    print_table("Our fit on other columns (ms)", ["", *header, *more], rows)

    fit, u = estimate_density(x[:100_000]), rng.random(10**6)
    methods = {
        "pdf": lambda m: fit.pdf(x[:m]),
        "cdf": lambda m: fit.cdf(x[:m]),
        "ppf": lambda m: fit.ppf(u[:m]),
        "rvs": lambda m: fit.rvs(m, 1),
        "`project`, that many terms (at most 10⁵)": lambda m: project(u[: min(m, 10**5)]).shift,
    }
    sizes = (1, 1000, 10**6)
    rows = ([name, *(milliseconds(seconds(partial(method, m))) for m in sizes)] for name, method in methods.items())
    print_table("Using a fit (ms)", ["", *(f"{m:,} points" for m in sizes)], rows)
