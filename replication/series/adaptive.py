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
from typing import NamedTuple

import numpy as np

from ..numerics.checks import Array
from ..numerics.compilation import compiled, compiled_helper, inlined
from .bases import Cosine
from .coefficients import Estimates

SHARES = np.array([[0.9995, 0.0, 0.0005], [0.55, 0.4495, 0.0005], [0.5, 0.4, 0.1]])
"""Chances of (in order, zero, out of order): a smooth density, one with gaps, and a scattered one."""
SHARE_WEIGHTS = np.array([0.6, 0.3, 0.1])

SLAB_RATIOS = np.array([10.0, 100.0, 1000.0])
"""The slab mixes normals with these multiples of 1/n as variances, and one with WIDEST_SLAB."""
WIDEST_SLAB = 0.1

SHORTEST_HEAD, LONGEST_HEAD = 32, 2048
"""The head is the terms that a profile covers. Past it, "in order" means zero."""

IN_ORDER, ZERO, STRAY = range(3)
NEGLIGIBLE_EVIDENCE = 14
"""A prior this far below the best in log evidence has under a millionth of its weight."""


class Profiles(NamedTuple):
    """One row each: the prior variances over the head, the prior size of b, and the τ of the mean b / (j² + τ²)."""

    spreads: Array
    slopes: Array
    scales: Array


class Terms(NamedTuple):
    """Each θ̂ⱼ, its variance, its density if θⱼ is zero and if it is from the slab, and the slab's posterior mean."""

    theta: Array
    noise: Array
    zero: Array
    slab: Array
    slab_mean: Array


def posterior_mean(estimates: Estimates) -> Array:
    """The shrunken coefficients, zero past a cutoff that the data choose. Takes one sample per row."""
    theta = np.atleast_2d(estimates.theta)
    # v̂ is small just when θ̂ is large by chance, so add back as much of θ̂² as chance could explain.
    # The floor is for a Haar function over an empty interval, whose v̂ = 0 is no sign of certainty.
    noise = np.maximum(estimates.variance + np.minimum(theta**2, 12 / estimates.n), 0.05) / estimates.n
    slabs = np.append(SLAB_RATIOS / estimates.n, WIDEST_SLAB)
    result = np.zeros(theta.shape)
    result[:, 0] = theta[:, 0]
    for row, head in enumerate(_heads(theta**2 / noise)):
        _average_over_priors(
            theta[row], noise[row], _profiles(int(head), isinstance(estimates.basis, Cosine)), slabs, result[row]
        )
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
def _profiles(head: int, with_slopes: bool) -> Profiles:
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
    return Profiles(*(np.array(column) for column in zip(*grid, strict=True)))


@compiled_helper
def _normal(x: float, variance: float) -> float:
    """The normal density, without its constant."""
    exponent = x * x / (2 * variance)
    return np.exp(-exponent) / np.sqrt(variance) if exponent < 600 else 0.0


@compiled
def _average_over_priors(theta: Array, noise: Array, profiles: Profiles, slabs: Array, result: Array) -> None:
    terms = _zero_and_slab(theta, noise, slabs)
    count, head = profiles.spreads.shape
    evidence, b, in_order = np.empty((count, len(SHARES))), np.empty((count, 2)), np.empty((count, head))
    past_head = _evidence_past_head(terms, head)
    for p in range(count):
        cost = _fit_end_slopes(terms, profiles, p, b[p])
        _in_order_densities(terms, profiles, p, b[p], in_order[p])
        for kind in range(len(SHARES)):
            evidence[p, kind] = past_head[kind] - cost + _evidence_of_head(terms, in_order[p], SHARES[kind])

    best, everything, stray_share, b_even, b_odd = evidence.max(), 0.0, 0.0, 0.0, 0.0
    for p in range(count):
        for kind in range(len(SHARES)):
            if evidence[p, kind] >= best - NEGLIGIBLE_EVIDENCE:
                weight = np.exp(evidence[p, kind] - best)
                _add_head_means(terms, profiles, p, b[p], in_order[p], SHARES[kind], weight, result)
                everything, stray_share = everything + weight, stray_share + weight * SHARES[kind, STRAY]
                b_even, b_odd = b_even + weight * b[p, 0], b_odd + weight * b[p, 1]
    for j in range(1, head):
        result[j] /= everything
    _set_tail_means(terms, head, stray_share / everything, b_even / everything, b_odd / everything, result)


@compiled_helper
def _zero_and_slab(theta: Array, noise: Array, slabs: Array) -> Terms:
    zero, slab, slab_mean = np.empty(len(theta)), np.empty(len(theta)), np.empty(len(theta))
    for j in range(1, len(theta)):
        density, weighted = 1e-250, 1e-250  # so that a term which nothing explains is kept whole
        for width in slabs:
            part = _normal(theta[j], width + noise[j]) / len(slabs)
            density += part
            weighted += part * width / (width + noise[j])
        zero[j], slab[j], slab_mean[j] = _normal(theta[j], noise[j]), density, theta[j] * weighted / density
    return Terms(theta, noise, zero, slab, slab_mean)


@compiled_helper
def _evidence_past_head(terms: Terms, head: int) -> Array:
    """For each set of shares, its log weight and the log likelihood of the terms that no profile reaches."""
    evidence = np.empty(len(SHARES))
    for kind in range(len(SHARES)):
        evidence[kind] = np.log(SHARE_WEIGHTS[kind])
        for j in range(head, len(terms.theta)):
            evidence[kind] += np.log(terms.zero[j] + SHARES[kind, STRAY] * (terms.slab[j] - terms.zero[j]))
    return evidence


@inlined
def _fit_end_slopes(terms: Terms, profiles: Profiles, p: int, b: Array) -> float:
    """Set b to its posterior mean for the even and the odd terms, and return the price of integrating it out."""
    size, cost = profiles.slopes[p], 0.0
    for parity in range(2):
        precision, score = 1.0, 0.0
        for j in range(2 - parity, profiles.spreads.shape[1] if size else 0, 2):
            shape, variance = size / (j * j + profiles.scales[p] ** 2), profiles.spreads[p, j] + terms.noise[j]
            precision += shape * shape / variance
            score += shape * terms.theta[j] / variance
        b[parity] = size * score / precision
        cost += (np.log(precision) + (score / precision) ** 2) / 2
    return cost


@inlined
def _in_order_densities(terms: Terms, profiles: Profiles, p: int, b: Array, in_order: Array) -> None:
    for j in range(1, len(in_order)):
        if profiles.slopes[p] == 0 and profiles.spreads[p, j] < 1e-9 * terms.noise[j]:
            in_order[j] = terms.zero[j]
        else:
            mean = b[j & 1] / (j * j + profiles.scales[p] ** 2)
            in_order[j] = _normal(terms.theta[j] - mean, profiles.spreads[p, j] + terms.noise[j])


@inlined
def _evidence_of_head(terms: Terms, in_order: Array, shares: Array) -> float:
    total, product = 0.0, 1.0
    for j in range(1, len(in_order)):
        product *= shares[IN_ORDER] * in_order[j] + shares[ZERO] * terms.zero[j] + shares[STRAY] * terms.slab[j]
        if not 1e-50 < product < 1e200:  # a logarithm per term would double the time
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@inlined
def _add_head_means(
    terms: Terms, profiles: Profiles, p: int, b: Array, in_order: Array, shares: Array, weight: float, result: Array
) -> None:
    for j in range(1, len(in_order)):
        mean, spread = b[j & 1] / (j * j + profiles.scales[p] ** 2), profiles.spreads[p, j]
        mean += (terms.theta[j] - mean) * spread / (spread + terms.noise[j])
        ordered, stray = shares[IN_ORDER] * in_order[j], shares[STRAY] * terms.slab[j]
        chances = ordered + shares[ZERO] * terms.zero[j] + stray
        result[j] += weight * (ordered * mean + stray * terms.slab_mean[j]) / chances


@compiled_helper
def _set_tail_means(terms: Terms, head: int, stray_share: float, b_even: float, b_odd: float, result: Array) -> None:
    """The end slopes' b / j² run on to four heads. Past that, only a term that is probably a stray is kept."""
    for j in range(head, len(terms.theta)):
        stray = stray_share * terms.slab[j] / (stray_share * terms.slab[j] + (1 - stray_share) * terms.zero[j])
        if j < 4 * head or stray > 0.5:
            result[j] = stray * terms.slab_mean[j] + (1 - stray) * (b_odd if j & 1 else b_even) / (j * j)
