"""The paper's Figure 2, and the test of whether a study matches it."""

import numpy as np
import pandas as pd

from ..series.bases import BASES
from ..series.rule_catalogue import RULES
from . import defaults
from .catalogue import get_target
from .study import Study

PUBLISHED = pd.DataFrame(
    {
        "rule": np.repeat(defaults.RULES, 4),
        "n": defaults.SAMPLE_SIZES * 2,
        "cutoff": defaults.CUTOFF,
        "published": [0.0177, 0.0108, 0.0071, 0.0059, 0.0271, 0.0266, 0.0108, 0.0106],
    }
)
ROUNDING = 0.00005
LEAST_REPLICATIONS = 30
"""With fewer, the standard error is itself too uncertain to judge by."""


def compare_with_published(study: Study) -> pd.DataFrame:
    """A row for each rule and n of the study that the paper also ran. Empty if the design is another.

    The published run had no seed, so it can be matched only within the Monte Carlo error of both runs:
    |ours − published| ≤ 3 √(se² + sd² / 1000) + 0.00005, the last term being the paper's rounding.
    """
    design = study.design
    same_design = (
        np.array_equal(design.target.curve.polynomials, get_target(defaults.TARGET).curve.polynomials)
        and design.basis is BASES[defaults.BASIS]
        and design.replications >= LEAST_REPLICATIONS
    )
    same_rules = [rule.name for rule in design.rules if same_design and rule is RULES.get(rule.name)]
    table = PUBLISHED[PUBLISHED.rule.isin(same_rules)].merge(study.summary()).rename(columns={"mise": "ours"})
    table["tolerance"] = 3 * np.sqrt(table.se**2 + table.sd**2 / defaults.REPLICATIONS) + ROUNDING
    table["verdict"] = np.where((table.ours - table.published).abs() <= table.tolerance, "replicated", "NOT MATCHED")
    return table[["rule", "n", "cutoff", "published", "ours", "se", "tolerance", "verdict"]]
