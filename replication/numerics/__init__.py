"""Piecewise polynomials, compilation and threads. There is no statistics here."""

import numpy as np

# glibc hands freed arrays back to the system, and faults them in again page by page, until it has once seen
# a larger block freed. Showing it one now (never touched, so it costs nothing) halves the time of a study.
np.empty(30 << 20, dtype=np.uint8)
