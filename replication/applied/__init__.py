"""Our estimators for real data: arrays in, arrays out."""
