"""Piecewise polynomials, compilation and threads. There is no statistics here."""
