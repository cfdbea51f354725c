"""The default fit beside GetDist on known densities. Notebook 06 runs a smaller contest, on other fresh shapes."""

import logging
from functools import partial

import getdist
import numpy as np

from replication import estimate_density
from replication.simulation.contest import contest, pooled, ratios_to
from replication.simulation.testbed import TEST_BED, fresh_shapes

from .timing import print_table

SIZES = [300, 3000, 30_000]

getdist.chains.print_load_details = False
logging.disable(logging.WARNING)


def getdist_pdf(x: np.ndarray, bounds: tuple[float | None, float | None] = (0, 1), **settings: int):
    """GetDist's kernel estimate, told the bounds and that the rows are independent."""
    samples = getdist.MCSamples(samples=x, names=["x"], ranges={"x": bounds}, sampler="uncorrelated", settings=settings)
    density = samples.get1DDensity("x").normalize()
    return lambda t: density.Prob(t).clip(0)


def series_pdf(x: np.ndarray, rule: str | None):
    return estimate_density(x, (0, 1), rule=rule).pdf


ESTIMATORS = {
    "default fit": partial(series_pdf, rule=None),
    "rule `adaptive`": partial(series_pdf, rule="adaptive"),
    "rule `paper`": partial(series_pdf, rule="paper"),
    "GetDist, second-order correction": partial(getdist_pdf, mult_bias_correction_order=2),
    "GetDist, 4,096 bins": partial(getdist_pdf, fine_bins=4096),
    "GetDist": getdist_pdf,
}


def main() -> None:
    groups = {
        "60 fresh shapes": fresh_shapes(30, 30, first=5000),
        "the test bed": list(TEST_BED),
        "its two scattered densities": ["scattered_1", "scattered_2"],
    }
    for title, targets in groups.items():
        ratios = ratios_to(contest(ESTIMATORS, targets, SIZES, 10, seed=1), "GetDist")
        by_size, overall = pooled(ratios, ["loss", "n"]), pooled(ratios, "loss")
        columns = [*(by_size.xs(n, level="n") for n in SIZES), overall]
        rows = (
            [
                name,
                *(f"{column[name]['ISE']:.2f} / {column[name]['Hellinger']:.2f}" for column in columns),
                f"{(ratios[name]['ISE'] > 1).sum()} of {len(ratios) // 2}",
                f"{ratios[name]['ISE'].max():.1f}",
            ]
            for name in ratios
        )
        header = ["", *(f"n = {n:,}" for n in SIZES), "all", "cases lost in ISE", "worst"]
        print_table(f"ISE / squared Hellinger distance, over GetDist's, on {title}", header, rows)
