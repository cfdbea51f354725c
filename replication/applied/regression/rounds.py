"""The rounds of a fit: add up the equations, weigh each block's priors, solve, and look at the residuals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ...numerics.checks import Array
from ..rows import Chunk, Rows
from .blocks import Block, Controls, Curve, Mean, places
from .clusters import Clusters, effect_of_ties, tied_units
from .equations import FREE, Equations, TwoWeightings, sum_of_products
from .noise import Noise, estimate_noise
from .passes import add_up_reading, subsample, weights_of
from .priors import Prior, weigh_priors, with_room_for_a_line
from .search import Keys, Search

MOST_ROUNDS, MOST_SWEEPS = 12, 4
REHEARSAL_ROWS = 1 << 13
ALIKE = 0.2
"""Weights or limits whose logs differ by less than this change a fit's variance by a few per cent at most."""
KISH_TRUSTED = 2
"""Residuals correct the effective number of rows only beyond this factor, since a few heavy rows make them noisy."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows, with y standardised, and how they are to be fitted.

    curve   of a lone numeric regressor, which is always kept and has all its terms from the start
    search  finds the blocks otherwise
    """

    rows: Rows
    pilot: Chunk
    effective_rows: float
    clusters: Clusters | None
    controls: Controls
    curve: Curve | None
    search: Search | None
    adaptive: bool
    cutoff: int

    @cached_property
    def units_of(self) -> Callable[[str], tuple[Array, Array] | None]:
        """`tied_units` of a column of the pilot, found once for all rounds."""
        pilot, share = self.pilot, len(self.pilot["y"]) / self.rows.size
        return cache(lambda key: tied_units(pilot[key], share))

    def variances(self, priors: Mapping[Keys, Prior]) -> dict[Keys, Array]:
        """Those of the rule. Least squares on the LASSO's terms is a prior that frees them, and lets in no others."""
        return {keys: prior.variances if self.adaptive else FREE * prior.selected for keys, prior in priors.items()}

    def next_blocks(self, fitted_rows: Rows, noise: Noise, priors: dict[Keys, Prior]) -> list[Block]:
        if self.search is not None:
            return self.search.next_blocks(fitted_rows, noise, priors)
        assert self.curve is not None
        return [self.curve]


@dataclass(frozen=True, eq=False)
class Round:
    """A fit, and what it was made from.

    noise    gave the weights and the limit on residuals
    effects  each penalised block's design effect
    excess   the mean of what that limit cut off, under the sampling weights
    largest  the largest residual that the limit was applied to
    worth    how many times as informative the rows are as their effective number says
    """

    noise: Noise
    equations: TwoWeightings
    effects: dict[Keys, float]
    priors: dict[Keys, Prior]
    mean: Mean
    excess: float
    largest: float
    worth: float


def fit_in_rounds(problem: Problem, rounds: int = MOST_ROUNDS) -> Round:
    """Until another round would have the same blocks, and much the same noise or, for the LASSO, selection."""
    fitted_rows, noise, priors = _start(problem)
    last: Round | None = None
    selections, settled = [], False
    for _ in range(rounds):
        blocks = problem.next_blocks(fitted_rows, noise, priors)
        effects = _design_effects(problem, blocks, noise)
        if last is not None and settled and _same_blocks(last, blocks, effects):
            break
        last = _fit(problem, blocks, effects, noise, priors)
        fitted_rows, noise, priors = problem.rows, _noise_about(problem, last.mean), last.priors
        selections.append({keys: np.flatnonzero(prior.selected).tolist() for keys, prior in priors.items()})
        settled = _same_noise(problem, last, noise) if problem.adaptive else selections[-1] in selections[:-1]
        if problem.search is not None and problem.search.crowded and len(selections) > 1:
            break  # further rounds are the dearest, and would only trade one slight block for another
    assert last is not None
    return last


def _start(problem: Problem) -> tuple[Rows, Noise, dict[Keys, Prior]]:
    """From the mean of y. With many rows, the early rounds are rehearsed on a few of them.

    A lone regressor has no blocks to find, and one round shows its noise.
    """
    rows = problem.rows
    if rows.size < 8 * REHEARSAL_ROWS or not problem.adaptive:
        beta = np.zeros(problem.controls.size)
        beta[0] = np.average(problem.pilot["y"], weights=problem.pilot.get("weights"))
        return rows, Noise(Mean((problem.controls,), beta)), {}
    share, few = REHEARSAL_ROWS / rows.size, subsample(rows, REHEARSAL_ROWS)
    clusters = problem.clusters and Clusters(few)
    small = replace(
        problem, rows=few, pilot=few.at(slice(None)), effective_rows=share * problem.effective_rows, clusters=clusters
    )
    last = fit_in_rounds(small, rounds=1 if problem.search is None else MOST_ROUNDS)
    priors = {keys: prior.with_more_rows(1 / share) for keys, prior in last.priors.items()}
    return few, replace(_noise_about(problem, last.mean), limit=np.inf), priors  # rows not yet seen are no outliers


def _noise_about(problem: Problem, mean: Mean) -> Noise:
    if not problem.adaptive:
        return Noise(mean)
    return estimate_noise(mean, problem.pilot, problem.rows.size)


def _design_effects(problem: Problem, blocks: Sequence[Block], noise: Noise) -> dict[Keys, float]:
    effects = [1.0] * len(blocks)
    if problem.clusters is not None:
        effects = problem.clusters.design_effects(blocks, noise, problem.pilot)
    elif problem.adaptive:
        weights, residuals, _ = noise.split(problem.pilot)
        pulls, share = weights * residuals, len(weights) / problem.rows.size
        numeric = [[one.key for one in block.regressors if one.levels is None] for block in blocks]
        effects = [
            max((effect_of_ties(problem.units_of(key), pulls, share) for key in keys), default=1.0) for keys in numeric
        ]
    return {block.keys: effect for block, effect in zip(blocks, effects, strict=True)}


def _same_blocks(last: Round, blocks: Sequence[Block], effects: dict[Keys, float]) -> bool:
    sizes = {block.keys: block.size for block in last.mean.blocks}
    nothing_new = all(block.size <= sizes.get(block.keys, 0) for block in blocks)
    return nothing_new and all(abs(np.log(effect / last.effects[keys])) < ALIKE for keys, effect in effects.items())


def _same_noise(problem: Problem, last: Round, noise: Noise) -> bool:
    same_weights = np.std(np.log(noise.precisions(problem.pilot) / last.noise.precisions(problem.pilot))) < ALIKE
    nothing_cut = last.largest < min(noise.limit, last.noise.limit)
    return bool(same_weights and (nothing_cut or abs(np.log(last.noise.limit / noise.limit)) < ALIKE))


def _fit(
    problem: Problem, blocks: Sequence[Block], effects: dict[Keys, float], noise: Noise, earlier: dict[Keys, Prior]
) -> Round:
    weighted, loadings, excess, largest, by_residuals = _equations_of(problem.rows, (problem.controls, *blocks), noise)
    worth = _worth(problem, by_residuals)
    priors = _choose_priors(
        replace(problem, effective_rows=worth * problem.effective_rows), weighted, loadings, effects, earlier
    )
    kept = (problem.controls, *(block for block in blocks if block.keys in priors))
    plain = weighted = weighted.among(kept)
    if problem.controls.controls and (noise.factors or largest > noise.limit):
        plain = _plain_equations(problem.rows, kept)
    equations = TwoWeightings(weighted, plain)
    mean = Mean(kept, equations.solve(stacked(kept, problem.variances(priors))))
    return Round(noise, equations, effects, priors, mean, excess, largest, worth)


def _worth(problem: Problem, by_residuals: float) -> float:
    """Kish's number of rows takes weights to be unrelated to the noise. Not so if rare outcomes were oversampled."""
    if not (problem.rows.weighted and by_residuals):
        return 1.0
    ratio = by_residuals / problem.effective_rows
    return ratio / min(max(ratio, 1 / KISH_TRUSTED), KISH_TRUSTED)


def _plain_equations(rows: Rows, blocks: tuple[Block, ...]) -> Equations:
    keys = [key for block in blocks for key in block.keys]
    products = add_up_reading(rows, keys, lambda chunk: sum_of_products(blocks, chunk, chunk["y"], weights_of(chunk)))
    return Equations(blocks, products / products[1, 1])


def _equations_of(rows: Rows, blocks: tuple[Block, ...], noise: Noise) -> tuple[Equations, Array, float, float, float]:
    """One pass: the equations, each term's loading (see `post_lasso`), the mean excess and the largest residual.

    Last comes the number of equal rows whose mean residual would vary as much as these rows' does.
    """
    size, largest = sum(block.size for block in blocks), []

    def add(chunk: Chunk) -> Array:
        weights, residuals, excess = noise.split(chunk)
        largest.append(noise.largest(chunk, weights, residuals + excess))
        pulls = weights * residuals
        squares = np.hstack([block.sums(chunk, pulls**2) for block in blocks])
        products = sum_of_products(blocks, chunk, chunk["y"] - excess, weights)
        sampling = weights_of(chunk)
        return np.concatenate(
            [[sampling @ excess, sampling.sum(), pulls @ residuals], squares.ravel(), products.ravel()]
        )

    totals = add_up_reading(rows, [*noise.keys, *(key for block in blocks for key in block.keys)], add)
    (excess, sampling_weight, noise_sum), first, second, products = np.split(totals, [3, 3 + size, 3 + 2 * size])
    weight = products[size + 2]
    equations = Equations(blocks, products.reshape(size + 1, size + 1) / weight)
    means = equations.gram[0]
    score_variances = (second - 2 * means * first + means**2 * first[0]) / weight**2
    if_noise_were_even = (np.diag(equations.gram) - means**2) * noise_sum / weight
    loadings = np.divide(score_variances, if_noise_were_even, out=np.zeros(size), where=if_noise_were_even > 0)
    return equations, loadings, excess / sampling_weight, max(largest), first[0] and weight * noise_sum / first[0]


def _choose_priors(
    problem: Problem, equations: Equations, loadings: Array, effects: dict[Keys, float], earlier: dict[Keys, Prior]
) -> dict[Keys, Prior]:
    """The priors of the blocks to keep. Each is weighed in turn, given the others, until the same ones are kept."""
    priors = dict(earlier)
    for sweep in range(MOST_SWEEPS if len(equations.blocks) > 2 else 1):
        before, variances = set(priors), stacked(equations.blocks, problem.variances(priors))
        for block, place, products in zip(
            equations.blocks[1:], places(equations.blocks)[1:], equations.partials(variances), strict=True
        ):
            prior = _weigh(problem, block, products, loadings[place], effects[block.keys])
            kept = [other for other in equations.blocks[1:] if other.keys in priors]
            if _earns_its_place(problem, block, prior, kept):
                priors[block.keys] = prior
            else:
                priors.pop(block.keys, None)
            variances[:] = stacked(equations.blocks, problem.variances(priors))
        if set(priors) == before and (sweep or not priors):
            break
    return priors


def _weigh(problem: Problem, block: Block, products: Array, loadings: Array, effect: float) -> Prior:
    if products[0, 0] <= 1e-20:  # nothing is left to explain
        return Prior(np.zeros(block.size), np.zeros(block.size, dtype=bool), 0.0, 0)
    loadings = effect * loadings * (np.arange(block.size) >= block.first_selectable)
    rows = max((problem.effective_rows - problem.controls.size) / effect, 1)
    choices = problem.cutoff * (1 if problem.search is None else len(problem.search.regressors))
    prior = weigh_priors(block, products, loadings, rows, choices)
    return prior if problem.search else with_room_for_a_line(prior, block, products, rows)


def _earns_its_place(problem: Problem, block: Block, prior: Prior, kept: Sequence[Block]) -> bool:
    if problem.search is None or block.keys in problem.search.required:
        return True
    return prior.gain > problem.search.price(block, kept) if problem.adaptive else bool(prior.selected.any())


def stacked(blocks: Sequence[Block], variances: dict[Keys, Array]) -> Array:
    """One prior for all terms: the controls are free, and terms that `variances` does not reach are left out."""
    prior = np.zeros(sum(block.size for block in blocks))
    prior[: blocks[0].size] = FREE
    for block, place in zip(blocks[1:], places(blocks)[1:], strict=True):
        known = variances.get(block.keys, prior[:0])[: block.size]
        prior[place][: len(known)] = known
    return prior
