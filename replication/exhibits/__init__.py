"""Figures, tables and summaries, in one style."""
