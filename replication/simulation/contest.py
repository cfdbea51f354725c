"""Any density estimators on the same samples (ours). Unlike a study, it takes whole estimators and not rules."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..numerics.checks import Array
from .catalogue import get_target

Estimator = Callable[[Array], Callable[[Array], Array]]
"""From a sample on [0, 1] to its estimated pdf."""


def contest(
    estimators: Mapping[str, Estimator], targets: Sequence[str], sizes: Sequence[int], replications: int, seed: int
) -> pd.DataFrame:
    """The MISE, with a row for each target and n, and a column for each estimator."""
    rows = {}
    for place, name in enumerate(targets):
        target = get_target(name)
        for n in sizes:
            samples = (target.sample(n, [seed, place, n, replication]) for replication in range(replications))
            errors = [[target.ise(estimate(x)) for estimate in estimators.values()] for x in samples]
            rows[name, n] = np.mean(errors, axis=0)
    index = pd.MultiIndex.from_tuples(rows, names=["target", "n"])
    return pd.DataFrame(list(rows.values()), index, list(estimators))
