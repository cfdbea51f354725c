"""The regression's speed: one regressor beside scikit-learn's LassoCV, and many beside mgcv's bam."""

import shutil
from functools import partial

import numpy as np
from sklearn.linear_model import LassoCV

from replication import estimate_regression, get_basis

from .regression_many import draw
from .regression_peers import additive_model, mgcv
from .timing import extra_megabytes, in_fresh_process, milliseconds, print_table, seconds


def lasso_cv(x: np.ndarray, y: np.ndarray) -> None:
    LassoCV().fit(get_basis("cosine").evaluate(x, 200)[:, 1:], y)


def one_regressor(n: int) -> list[str]:
    rng = np.random.default_rng(1)
    x = rng.beta(1.5, 2, n)
    y = np.sin(5 * x) + np.cos(60 * np.pi * x) / 3 + (0.2 + x) * rng.normal(size=n)
    fit = partial(estimate_regression, x, y, (0, 1))
    ours, peer = seconds(fit, 5 if n < 10**7 else 1), seconds(partial(lasso_cv, x, y), 2) if n < 10**7 else None
    beside = [milliseconds(peer), f"{peer / ours:.1f}"] if peer else ["", ""]
    return [f"{n:,}", milliseconds(ours), *beside, f"{extra_megabytes(fit):.0f}"]


def many_regressors(n: int, p: int) -> list[str]:
    """R warms up on a small table first, and neither its start nor its reading is counted."""
    rng = np.random.default_rng(1)
    warm_up, (train, test) = draw(rng, "smooth", 1000, p), draw(rng, "smooth", n, p)
    ours = seconds(partial(estimate_regression, train.drop(columns="y"), train["y"]))
    beside = ["", ""]
    if shutil.which("Rscript"):
        peer = mgcv(additive_model(train), [warm_up, (train, test[:2])], anew=True)[1][-1]
        beside = [milliseconds(peer), f"{peer / ours:.1f}"]
    return [f"{n:,}", str(p), milliseconds(ours), *beside]


def at_the_limits(n: int, p: int) -> list[str]:
    elapsed, megabytes = in_fresh_process(
        f"import numpy as np, replication; rng = np.random.default_rng(1); x = rng.random(({n}, {p})); "
        f"x += rng.random(({n}, 1)); y = np.sin(3 * x[:, :4]).sum(axis=1) + rng.normal(size={n}); "
        "start = time.perf_counter(); replication.estimate_regression(x, y)"
    )
    return [f"{n:,}", f"{p:,}", f"{elapsed:.1f}", f"{megabytes:,.0f}"]


def main() -> None:
    header = ["n", "ours (ms)", "LassoCV (ms)", "times faster", "our extra MB"]
    print_table("Regression", header, map(one_regressor, (10**3, 10**5, 10**7)))
    rows = (many_regressors(n, p) for p in (10, 40) for n in (2_000, 100_000))
    print_table("Many regressors", ["n", "p", "ours (ms)", "bam (ms)", "times faster"], rows)
    rows = (at_the_limits(n, p) for n, p in [(10**6, 50), (10**4, 1000)])
    print_table("Large tables", ["n", "p", "seconds", "peak MB, data included"], rows)
