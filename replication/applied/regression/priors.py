"""How much each block is shrunk: the regression twin of the `adaptive` rule.

A prior gives the term of order j the variance (τ / j)ᵖ σ² / n. Some priors also set a straight line free, and some
the LASSO's terms, at the price of naming them. Those win when large terms are out of order, and the others when
the truth is smooth. Each is weighed by its marginal likelihood, with the other blocks integrated out.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...numerics.checks import Array
from ...numerics.compilation import compiled, compiled_helper
from .blocks import Block
from .equations import FREE, NEGLIGIBLE
from .lasso import LEAST_NOISE, post_lasso

POWERS = (4, 8)
"""Those of a cubic and of a septic smoothing spline."""
LEAST_TAU, TAU_STEP = 0.5, 1.4
PATIENCE = 10.0
"""The search for τ stops once the log likelihood has fallen this far below its peak."""
STEP_PRICE = math.log(TAU_STEP) / 2
"""Before the data are seen, a τ four times as large is half as likely."""


@dataclass(frozen=True, eq=False)
class Prior:
    """What the data say about one block.

    variances  the average of the priors, in the family that the data favour
    selected   True for the LASSO's terms
    gain       the log likelihood of the best prior, over that of leaving the block out
    detail     the order up to which terms are mostly kept: by a smooth prior, unless the data rule those out
    """

    variances: Array
    selected: Array
    gain: float
    detail: int

    def with_more_rows(self, times: float) -> "Prior":
        """The same beliefs, in units of a smaller σ² / n."""
        return replace(self, variances=np.minimum(times * self.variances, FREE))


def weigh_priors(block: Block, products: Array, loadings: Array, rows: float, choices: int) -> Prior:
    """`products` are of y and the block's terms, net of the others. The rest are as in `post_lasso`."""
    beta = post_lasso(products, loadings, rows, choices)
    profiles = _profiles(tuple(block.orders.tolist()))
    priors, evidence = [], []
    for free, price, wanted_order in _free_terms(block, products, beta, rows):
        family = np.minimum(profiles + free, FREE)
        steps = math.ceil(math.log(wanted_order / LEAST_TAU, TAU_STEP))
        priors.append(family)
        evidence.append(
            [
                _scan(products, variances, rows, steps) - price - STEP_PRICE * np.arange(len(variances))
                for variances in family
            ]
        )
    totals = np.array([np.logaddexp.reduce(np.ravel(scores)) for scores in evidence])
    best, best_smooth = totals.argmax(), totals[: 1 + len(block.lines)].argmax()
    variances = _average(priors[best], np.array(evidence[best]))
    plausible = best_smooth if totals[best_smooth] > totals[best] - PATIENCE else best
    in_a_row = np.logical_and.accumulate(_average(priors[plausible], np.array(evidence[plausible])) > 1)
    return Prior(variances, beta != 0, float(np.max(evidence)), int(block.orders[in_a_row].max(initial=0)))


def with_room_for_a_line(prior: Prior, block: Block, products: Array, rows: float) -> Prior:
    """The likeliest line keeps at least the share 1 − 1/t² of its slope, as under James and Stein.

    The families above either free a line or all but drop it, and ask for t² > ln n. That is right among many
    regressors. For the one that the user asked about, it would report a slope with t = 2.4 as none.
    """
    lines = 1 + np.array(block.lines)
    squares = np.maximum(products[lines, lines], 1 / FREE)
    explained = products[0, lines] ** 2 / squares
    best, variances = explained.argmax(), prior.variances.copy()
    t_squared = rows * explained[best] / max(products[0, 0] - explained[best], LEAST_NOISE * products[0, 0])
    variances[lines[best] - 1] = np.clip((t_squared - 1) / squares[best], variances[lines[best] - 1], FREE)
    return replace(prior, variances=variances)


@lru_cache(maxsize=64)
def _profiles(orders: tuple[int, ...]) -> Array:
    """(τ / j)ᵖ, with axes for p, τ and j."""
    taus = LEAST_TAU * TAU_STEP ** np.arange(math.log(32 * max(orders) / LEAST_TAU, TAU_STEP))
    return np.array([np.divide.outer(taus, orders) ** power for power in POWERS])


def _free_terms(block: Block, products: Array, beta: Array, rows: float) -> Iterator[tuple[Array, float, int]]:
    """Families of priors: the variances that each adds, its price, and an order that its τ should pass."""
    selected = np.flatnonzero(beta)
    highest = int(block.orders[selected].max(initial=1))
    noise = max(products[0, 0] - beta @ products[0, 1:], LEAST_NOISE * products[0, 0]) / rows
    yield np.zeros(block.size), 0.0, highest
    for line in block.lines:
        free = np.zeros(block.size)
        free[line] = products[0, 0] / noise / max(products[1 + line, 1 + line], 1 / FREE)
        yield free, 0.0, 1
    if (count := len(selected)) and block.may_be_scattered:
        yield beta**2 / noise, math.log(math.comb(block.size - block.first_selectable, count)) + count, 1


def _average(priors: Array, evidence: Array) -> Array:
    """The one prior that shrinks each term as much as these do on average."""
    weights = np.exp(evidence - evidence.max()).ravel()
    priors = priors.reshape(len(weights), -1)[weights > 1e-6]
    weights = weights[weights > 1e-6]
    return (weights @ (priors / (1 + priors))) / (weights @ (1 / (1 + priors)))


@compiled
def _scan(products: Array, priors: Array, rows: float, least_steps: int) -> Array:
    """The log marginal likelihood of each prior in turn, over that of no terms, with σ² integrated out.

    It is −½ ln det(I + VG) − (n / 2) ln(share of y's variance left).
    """
    evidence, best = np.full(len(priors), -np.inf), -np.inf
    for step in range(len(priors)):
        log_determinant, left = _eliminate(products, priors[step])
        evidence[step] = -(log_determinant + rows * math.log(max(left / products[0, 0], LEAST_NOISE))) / 2
        best = max(best, evidence[step])
        if step >= least_steps and evidence[step] < best - PATIENCE:
            break
    return evidence


@compiled_helper
def _eliminate(products: Array, prior: Array) -> tuple[float, float]:
    """Gaussian elimination of the terms, last first. Its pivots give the determinant, and y's entry what is left."""
    used, count = np.zeros(len(products), np.int64), 1
    for term in range(len(prior)):
        if prior[term] > NEGLIGIBLE:
            used[count] = 1 + term
            count += 1
    lower, log_determinant = np.empty((count, count)), 0.0
    for i in range(count):
        for j in range(i + 1):
            lower[i, j] = products[used[i], used[j]]
    for i in range(count - 1, 0, -1):
        pivot, variance = lower[i], prior[used[i] - 1]
        log_determinant += math.log1p(max(pivot[i], 0.0) * variance)
        scale = 1 / (max(pivot[i], 0.0) + 1 / variance)
        for j in range(i):
            row, multiple = lower[j], pivot[j] * scale
            for k in range(j + 1):
                row[k] -= multiple * pivot[k]
    return log_determinant, lower[0, 0]
