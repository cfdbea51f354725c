"""Targets, the Monte Carlo study, and the published values."""
