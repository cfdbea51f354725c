"""The regressors that go with a control: the second selection of Belloni, Chernozhukov and Hansen (2014).

A regressor too weak to be kept for y can still bias a control that it predicts, by as much as its standard error.
"""

from collections.abc import Sequence

import numpy as np

from ..rows import Chunk
from .blocks import Controls
from .lasso import RIDGE, post_lasso
from .passes import weights_of
from .regressors import Regressor

MOST_CANDIDATES = 200
"""For each control, the LASSO sees so many terms: those most correlated with it."""


def confounders(regressors: Sequence[Regressor], controls: Controls, pilot: Chunk, rows: float) -> list[Regressor]:
    """Those whose line, or one of whose levels, predicts a single control once the fixed effects are taken out."""
    if not (single := controls.single).any():
        return []
    root = np.sqrt(weights_of(pilot) / weights_of(pilot).sum())
    lines = [regressor.factors(pilot, 0) * root for regressor in regressors]
    owners, design = np.repeat(np.arange(len(lines)), [len(some) for some in lines]), controls.design(pilot) * root
    effects = np.linalg.qr(design[~single].T)[0]
    targets, terms = (table - table @ effects @ effects.T for table in (design[single], np.vstack(lines)))
    terms /= np.sqrt(np.vecdot(terms, terms) + RIDGE)[:, None]
    found = set()
    for target in targets:
        candidates = np.argsort(-np.abs(terms @ target), kind="stable")[:MOST_CANDIDATES]
        table = np.vstack([target, terms[candidates]])
        beta = post_lasso(table @ table.T, np.full(len(candidates), 1 / rows), rows, len(terms))
        found |= set(owners[candidates[beta != 0]])
    return [regressors[place] for place in sorted(found)]
