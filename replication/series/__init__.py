"""The paper's method on [0, 1]: bases, coefficients, rules and the projection."""
