"""What notebook 05 reads off a study, beside the truth that the study knows."""

import math
from typing import Any

import numpy as np

from ..numerics.checks import Array
from ..series.coefficients import Truth
from ..series.rule_catalogue import RULES
from ..simulation.study import Study

MOST_CUTOFFS = 2000
"""`cutoff_ratios` looks no further, however long the study's series is."""
ROUNDING = 1e-14
"""A rule can be exact on a flat target. A MISE below this is zero but for rounding."""


def first_rule(study: Study) -> list[Any]:
    """The summary's rows for the first rule at its first cutoff: one for each n."""
    summary = study.summary()
    return list(summary[summary.rule == summary.rule[0]].drop_duplicates("n").itertuples())


def borderline_terms(study: Study) -> list[dict[str, Any]]:
    """At each n, the true coefficient that is nearest to the first rule's threshold, if it has one."""
    rows = []
    for row in first_rule(study):
        if not math.isnan(row.threshold):
            sizes = np.abs(_truth(study, row.cutoff).theta).round(9)
            nearest = 1 + np.abs(sizes[1:] - row.threshold).argmin()
            found = {"nearest j": nearest + 1, "its size": sizes[nearest], "squared": sizes[nearest] ** 2}
            rows.append({"n": row.n, "mean lambda": row.threshold} | found)
    return rows


def exact_truncation(study: Study) -> list[dict[str, Any]]:
    """The simulated MISE of the paper's truncation, beside its exact value (19) before the projection."""
    names = [rule.name for rule in study.design.rules if rule.function is RULES["truncation"].function]
    summary, rows = study.summary(), []
    for row in summary[summary.rule.isin(names)].to_dict("records"):
        terms = min(math.isqrt(math.isqrt(row["n"])), row["cutoff"])
        exact = _truth(study, terms).linear_mise(row["n"], terms)
        gap = round((row["mise"] - exact) / row["se"], 1) if row["se"] > 0 else math.nan
        simulated = {name: row[name] for name in ("n", "cutoff", "projected", "mise", "se")}
        rows.append(simulated | {"exact": exact, "gap in se": gap})
    return rows


def cutoff_ratios(study: Study) -> tuple[np.ndarray, Array]:
    """Every cutoff m, and the exact MISE (19) of m terms ÷ the first rule's MISE, with one row for each n."""
    truth = _truth(study, min(study.design.most_terms, MOST_CUTOFFS))
    cutoffs = np.arange(1, len(truth.theta) + 1)
    rows = first_rule(study)
    exact = np.array([[truth.linear_mise(row.n, m) for m in cutoffs.tolist()] for row in rows])
    simulated = np.array([[row.mise] for row in rows])
    return cutoffs, np.where(exact > ROUNDING, exact, 0) / np.where(simulated > ROUNDING, simulated, np.nan)


def as_ranges(numbers: np.ndarray) -> str:
    """Rising whole numbers, in short.

    >>> as_ranges(np.array([3, 4, 5, 9]))
    '3 to 5, 9'
    """
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs) or "none"


def _truth(study: Study, terms: int) -> Truth:
    return study.design.target.truth(study.design.basis, terms)
