"""Any density estimators on the same samples (ours). Unlike a study, it takes whole estimators and not rules."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..numerics.checks import Array
from .catalogue import get_target

Estimator = Callable[[Array], Callable[[Array], Array] | None]
"""From a sample on [0, 1] to its estimated pdf, or to None if the estimator fails on it."""

MIDPOINTS = (np.arange(4096) + 0.5) / 4096
"""Where the losses are integrated: over four points to a standard deviation of the test bed's narrowest peak."""


def contest(
    estimators: Mapping[str, Estimator], targets: Sequence[str], sizes: Sequence[int], replications: int, seed: int
) -> pd.DataFrame:
    """A column for each estimator, and two rows for each sample: ISE, and squared Hellinger distance ∫(√f̂ − √f)²."""
    rows = {}
    for place, name in enumerate(targets):
        target = get_target(name)
        truth = target.pdf(MIDPOINTS)
        for n in sizes:
            for replication in range(replications):
                x = target.sample(n, [seed, place, n, replication])
                pdfs = [estimate(x) for estimate in estimators.values()]
                fits = np.array([np.nan * truth if pdf is None else pdf(MIDPOINTS) for pdf in pdfs])
                rows["ISE", name, n, replication] = np.mean((fits - truth) ** 2, axis=1)
                rows["Hellinger", name, n, replication] = np.mean((np.sqrt(fits.clip(0)) - np.sqrt(truth)) ** 2, axis=1)
    index = pd.MultiIndex.from_tuples(rows, names=["loss", "target", "n", "replication"])
    return pd.DataFrame(list(rows.values()), index, list(estimators)).sort_index()


def ratios_to(losses: pd.DataFrame, rival: str) -> pd.DataFrame:
    """Each estimator's mean loss over the rival's, by loss, target and n, without the samples where either failed."""
    theirs = losses.notna().mul(losses[rival], axis=0)
    ours = losses.where(theirs.notna())
    case = ["loss", "target", "n"]
    return (ours.groupby(case).sum() / theirs.groupby(case).sum()).drop(columns=rival)


def pooled(ratios: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """Geometric means, so that a win by half and a loss by double cancel."""
    return ratios.apply(np.log).groupby(by).mean().apply(np.exp)
