"""The density of a real column (ours)."""
