"""Parameters, running notebooks, the run folder and the report."""
