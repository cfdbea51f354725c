"""The paper's study beside a direct baseline, and every basis and rule beside the paper's study."""

from functools import partial

import numpy as np

from replication import get_target, run_study
from replication.series.bases import BASES
from replication.series.rule_catalogue import RULES

from .timing import print_table, seconds

SIZES, CUTOFF, REPLICATIONS, TIMED = (5000, 10000, 15000, 20000), 200, 1000, 3


def direct(samples: list[np.ndarray]) -> None:
    """One NumPy pass per coefficient and per variance. Sampling and the ISE are left out, in its favour."""
    for x in samples:
        for j in range(1, CUTOFF):
            theta = np.mean(np.sqrt(2) * np.cos(np.pi * j * x))
            np.mean((np.sqrt(2) * np.cos(np.pi * j * x) - theta) ** 2)


def main() -> None:
    samples = [get_target("paper").sample(n, seed) for n in SIZES for seed in range(TIMED)]
    # Taken in turn, so that a busy spell of the machine slows all three alike.
    works = (partial(direct, samples), run_study, partial(run_study, workers=1))
    baseline, ours, alone = np.median([[seconds(work, 1) for work in works] for _ in range(7)], axis=0)
    baseline *= REPLICATIONS / TIMED
    rows = [
        [f"direct baseline, timed on {TIMED} replications at each n and scaled", f"{baseline:.0f}", "1"],
        ["`run_study()`", f"{ours:.3f}", f"{baseline / ours:,.0f}"],
        ["`run_study(workers=1)`", f"{alone:.3f}", f"{baseline / alone:,.0f}"],
    ]
    print_table("The paper's study", ["", "seconds", "times faster"], rows)

    def cell(rule: str, basis: str) -> str:
        share = 0.05 if rule == "bootstrap" else 1
        studies = [
            partial(run_study, t, SIZES, int(REPLICATIONS * share), CUTOFF, basis, rule) for t in ("paper", "claw")
        ]
        projected = studies[1](seed=1).summary().projected.mean()
        return " / ".join(f"{seconds(study, 1) / share / ours:.1f}" for study in studies) + f" ({projected:.0%})"

    title = "Each basis and rule, in multiples of the paper's study: on `paper` / on `claw` (share projected)"
    print_table(title, ["rule", *BASES], ([rule, *(cell(rule, basis) for basis in BASES)] for rule in RULES))
