"""Series regression (ours)."""
