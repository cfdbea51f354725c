"""Our `adaptive` rule: the posterior mean of each coefficient under a prior of approximate sparsity.

Treat θ̂ⱼ as normal around θⱼ with variance v̂ⱼ / n. A priori θⱼ is one of three things:

- in order: normal, with a variance that decays with j along some profile;
- zero;
- out of order: drawn from a wide slab, wherever j is.

Neither the profile nor the three shares is known, so the posterior means are averaged over a fixed grid of
them, each weighted by its marginal likelihood. In the cosine basis a slope at an end of the support adds
b / j² to every even or every odd coefficient (§4.3), so some profiles give the in-order part that mean, with
b normal too. Notebook 06 derives all this.
"""

from functools import lru_cache

import numpy as np

from ..numerics.checks import Array
from ..numerics.compilation import compiled, compiled_helper
from .bases import Cosine
from .coefficients import Estimates

SHARES = np.array([[0.9995, 0.0, 0.0005], [0.55, 0.4495, 0.0005], [0.5, 0.4, 0.1]])
"""Chances of (in order, zero, out of order): a smooth density, one with gaps, and a scattered one."""
SHARE_WEIGHTS = np.array([0.6, 0.3, 0.1])

SLAB_RATIOS = np.array([10.0, 100.0, 1000.0])
"""The slab mixes normals with these multiples of 1/n as variances, and one with WIDEST_SLAB."""
WIDEST_SLAB = 0.1

SHORTEST_HEAD, LONGEST_HEAD = 32, 2048


def posterior_mean(estimates: Estimates) -> Array:
    """The shrunken coefficients, zero past a cutoff that the data choose. Takes one sample per row."""
    theta = np.atleast_2d(estimates.theta)
    # v̂ is small just when θ̂ is large by chance, so add back as much of θ̂² as chance could explain.
    # The floor is for a Haar function over an empty cell, whose v̂ = 0 is no sign of certainty.
    noise = np.maximum(estimates.variance + np.minimum(theta**2, 12 / estimates.n), 0.05) / estimates.n
    slabs = np.append(SLAB_RATIOS / estimates.n, WIDEST_SLAB)
    result = np.zeros(theta.shape)
    result[:, 0] = theta[:, 0]
    for row, head in enumerate(_heads(theta**2 / noise)):
        spreads, slopes, scales = _profiles(int(head), isinstance(estimates.basis, Cosine))
        _average_over_priors(theta[row], noise[row], spreads, slopes, scales, slabs, result[row])
    return result.reshape(estimates.theta.shape)


def _heads(z_squared: Array) -> np.ndarray:
    """Where the in-order part has died out: the end of the octave after the last one with plain signal."""
    terms = z_squared.shape[1]
    heads = np.full(len(z_squared), min(SHORTEST_HEAD, terms))
    start = SHORTEST_HEAD // 2
    while start < min(terms, LONGEST_HEAD):
        octave = np.minimum(z_squared[:, start : 2 * start], 25)  # a lone large term is the slab's business
        size = octave.shape[1]
        heads[octave.mean(axis=1) > 1 + 3 * np.sqrt(2 / size) + 10 / size] = min(4 * start, terms, LONGEST_HEAD)
        start *= 2
    return heads


@lru_cache(maxsize=16)
def _profiles(head: int, with_slopes: bool) -> tuple[Array, Array, Array]:
    """The grid of profiles: each one's prior variances, the prior size of b, and the τ of its mean b / (j² + τ²)."""
    j = np.maximum(np.arange(head), 1.0)
    grid = []
    for tau in 0.5 * 1.35 ** np.arange(np.log(2 * head) / np.log(1.35)):
        gaussian, exponential = np.exp(-((j / tau) ** 2)), np.exp(-2 * j / tau)
        grid += [(size * shape, 0.0, tau) for size in (1, 0.03) for shape in (gaussian, exponential)]
        if with_slopes and tau < head / 4:
            with_slope = ((gaussian, 1), (0.03 * gaussian, 0.3), (0.1 * exponential, 0.3))
            grid += [(spread, size * (1 + tau**2), tau) for spread, size in with_slope]
    for size in np.geomspace(1e-3, 3, 8):
        grid += [(size / j**2, 0.0, 0.0), (size**2 / 9 / j**4, 0.3 * with_slopes, 0.0)]
    spreads, slopes, scales = (np.array(column) for column in zip(*grid, strict=True))
    return spreads, slopes, scales


@compiled_helper
def _normal(x: float, variance: float) -> float:
    """The normal density, without its constant."""
    exponent = x * x / (2 * variance)
    return np.exp(-exponent) / np.sqrt(variance) if exponent < 600 else 0.0


@compiled
def _average_over_priors(
    theta: Array, noise: Array, spreads: Array, slopes: Array, scales: Array, slabs: Array, result: Array
) -> None:
    terms, head, kinds = len(theta), spreads.shape[1], len(SHARES)
    cutoff = min(4 * head, terms)  # where the terms b / j² stop
    zero, slab, slab_mean = np.empty(terms), np.empty(terms), np.empty(terms)
    tail_evidence = np.empty(kinds)
    for kind in range(kinds):
        tail_evidence[kind] = np.log(SHARE_WEIGHTS[kind])
    for j in range(1, terms):
        density, weighted = 1e-250, 1e-250
        for width in slabs:
            part = _normal(theta[j], width + noise[j]) / len(slabs)
            density += part
            weighted += part * width / (width + noise[j])
        slab[j], slab_mean[j] = density, theta[j] * weighted / density
        zero[j] = _normal(theta[j], noise[j])
        if j >= head:  # here "in order" means zero, under every profile
            for kind in range(kinds):
                tail_evidence[kind] += np.log(zero[j] + SHARES[kind, 2] * (slab[j] - zero[j]))

    # Pass 1: the log marginal likelihood of every profile, under every set of shares.
    profiles = len(spreads)
    evidence, b = np.empty((profiles, kinds)), np.empty((profiles, 2))
    in_order = np.empty((profiles, head))
    best = -np.inf
    for p in range(profiles):
        cost = 0.0
        for parity in range(2):
            precision, score = 1.0, 0.0
            for j in range(2 - parity, head if slopes[p] else 0, 2):
                shape = slopes[p] / (j * j + scales[p] ** 2)
                precision += shape * shape / (spreads[p, j] + noise[j])
                score += shape * theta[j] / (spreads[p, j] + noise[j])
            b[p, parity] = slopes[p] * score / precision
            cost += (np.log(precision) + (score / precision) ** 2) / 2  # the price of integrating b out
        for j in range(1, head):
            if slopes[p] == 0 and spreads[p, j] < 1e-9 * noise[j]:
                in_order[p, j] = zero[j]
            else:
                mean = b[p, j & 1] / (j * j + scales[p] ** 2)
                in_order[p, j] = _normal(theta[j] - mean, spreads[p, j] + noise[j])
        for kind in range(kinds):
            total, product = tail_evidence[kind] - cost, 1.0
            for j in range(1, head):
                product *= SHARES[kind, 0] * in_order[p, j] + SHARES[kind, 1] * zero[j] + SHARES[kind, 2] * slab[j]
                if not 1e-50 < product < 1e200:  # a logarithm per term would double the time
                    total, product = total + np.log(product), 1.0
            evidence[p, kind] = total + np.log(product)
            best = max(best, evidence[p, kind])

    # Pass 2: the posterior means, weighted by that evidence.
    everything, slab_share, b_even, b_odd = 0.0, 0.0, 0.0, 0.0
    for p in range(profiles):
        for kind in range(kinds):
            if evidence[p, kind] < best - 14:
                continue
            weight = np.exp(evidence[p, kind] - best)
            everything += weight
            slab_share += weight * SHARES[kind, 2]
            b_even, b_odd = b_even + weight * b[p, 0], b_odd + weight * b[p, 1]
            for j in range(1, head):
                mean = b[p, j & 1] / (j * j + scales[p] ** 2)
                mean += (theta[j] - mean) * spreads[p, j] / (spreads[p, j] + noise[j])
                ordered, stray = SHARES[kind, 0] * in_order[p, j], SHARES[kind, 2] * slab[j]
                chances = ordered + SHARES[kind, 1] * zero[j] + stray
                result[j] += weight * (ordered * mean + stray * slab_mean[j]) / chances
    slab_share /= everything
    for j in range(1, terms):
        if j >= head:
            stray = slab_share * slab[j] / (slab_share * slab[j] + (1 - slab_share) * zero[j])
            if j < cutoff or stray > 0.5:
                slope = (b_odd if j & 1 else b_even) / (j * j)
                result[j] = everything * stray * slab_mean[j] + (1 - stray) * slope
        result[j] /= everything
