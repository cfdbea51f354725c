"""The width of a density's band beside lpdensity's. It takes about two minutes.

One run of lpdensity takes a second, so its coverage is computed rather than counted. Given its bandwidths it is
linear in the sample's cdf: its bias is its error on a sample without noise, and it reports its own covariance.
"""

from typing import Any

import numpy as np
from lpdensity import lpdensity

from replication import estimate_density
from replication.numerics.checks import Array

from .coverage_cases import Case, held_out
from .timing import print_table

ROWS, POINTS = 10_000, 40
PEER_SAMPLES, OWN_SAMPLES = 3, 200
SETTINGS = {"mse-dpi": ("mse-dpi", 1.0), "imse-dpi": ("imse-dpi", 1.0), "imse-dpi halved": ("imse-dpi", 0.5)}
"""Its bandwidth selector, and a factor that undersmooths by hand."""
COVERS = 0.9


def peer_band(x: Array, at: Array, **options: Any) -> tuple[Any, Array, Array]:
    """Its fit, and the centre and half-width of its bias-corrected uniform band."""
    fit = lpdensity(x, grid=at, **options)
    band = fit.confint(CIuniform=True)
    return fit, band["f_q"].to_numpy(), (band["CI_r_q"] - band["CI_l_q"]).to_numpy() / 2


def peer(case: Case, selector: str, factor: float) -> Array:
    """Its coverage and its mean width. Its lower limit is cut at zero, as ours is."""
    rng, (at, truth), found = np.random.default_rng(2021), case.centre(POINTS), []
    noiseless = case.truth.ppf((np.arange(ROWS) + 0.5) / ROWS)
    for _ in range(PEER_SAMPLES):
        bandwidths = lpdensity(case.sample(rng, ROWS)["x"], grid=at, bwselect=selector).Estimate["bw"].to_numpy()
        fit, centre, reach = peer_band(noiseless, at, bw=factor * bandwidths)
        errors = rng.multivariate_normal(centre - truth, fit.CovMat_q, 2000, check_valid="ignore")
        found.append([(np.abs(errors) <= reach).all(axis=1).mean(), np.mean(centre + reach - (centre - reach).clip(0))])
    return np.asarray(np.mean(found, axis=0))


def own_width(case: Case) -> float:
    rng, at = np.random.default_rng(2021), case.centre(POINTS)[0]
    bands = (estimate_density(**case.sample(rng, ROWS)).band(at) for _ in range(OWN_SAMPLES))
    return float(np.mean([(band["upper"] - band["lower"]).mean() for band in bands]))


def row(name: str, case: Case) -> list[str]:
    ours, theirs = own_width(case), [peer(case, *setting) for setting in SETTINGS.values()]
    covering = [width for covered, width in theirs if covered >= COVERS]
    cells = [f"{ours / width:.2f} ({covered:.2f})" for covered, width in theirs]
    return [name, *cells, f"{ours / min(covering):.2f}" if covering else "none covers"]


def main() -> None:
    np.random.seed(2021)  # noqa: NPY002 (lpdensity draws its critical value from the global generator)
    print_table(
        f"Our width over lpdensity's (and its coverage), at n = {ROWS:,}",
        ["Case", *SETTINGS, "Narrowest that covers"],
        (row(name, case) for name, case in list(held_out().items())[:10]),
    )
