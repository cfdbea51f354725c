"""The paper's study (§5.2), which every interface takes as its default."""

from ..series.cutoffs import PAPER_CUTOFF

TARGET = "paper"
BASIS = "cosine"
RULES = ("paper", "truncation")
SAMPLE_SIZES = (5000, 10000, 15000, 20000)
REPLICATIONS = 1000
CUTOFF = PAPER_CUTOFF

SEED = 20211213
"""Ours, since the paper has none: its date."""
