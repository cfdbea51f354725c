"""How sure a fit is (ours): bands, clustered rows and comparisons."""
