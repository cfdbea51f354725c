"""The regression beside scikit-learn's LassoCV on the same 200 cosines."""

from functools import partial

import numpy as np
from sklearn.linear_model import LassoCV

from replication import estimate_regression, get_basis

from .timing import extra_megabytes, milliseconds, print_table, seconds


def lasso_cv(x: np.ndarray, y: np.ndarray) -> None:
    LassoCV().fit(get_basis("cosine").evaluate(x, 200)[:, 1:], y)


def main() -> None:
    rng, rows = np.random.default_rng(1), []
    for n in (10**3, 10**5, 10**7):
        x = rng.beta(1.5, 2, n)
        y = np.sin(5 * x) + np.cos(60 * np.pi * x) / 3 + (0.2 + x) * rng.normal(size=n)
        fit = partial(estimate_regression, x, y, (0, 1))
        ours, peer = seconds(fit), seconds(partial(lasso_cv, x, y), 3) if n < 10**7 else None
        beside = [milliseconds(peer), f"{peer / ours:.1f}"] if peer else ["", ""]
        rows.append([f"{n:,}", milliseconds(ours), *beside, f"{extra_megabytes(fit):.0f}"])
    print_table("Regression", ["n", "ours (ms)", "LassoCV (ms)", "times faster", "our extra MB"], rows)
