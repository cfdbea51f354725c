"""Which blocks deserve a place in the equations, and how long each should be, from the scores of the residuals.

A score costs one pass over one column, and a place in the equations a product with every other term there. So the
search is lenient and cheap, and `priors` has the last word.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from ...numerics.checks import Array
from ..rows import Chunk, Rows
from .blocks import FURTHEST_PRODUCT, Block, Controls, Product, places, whole_block
from .noise import Noise
from .passes import add_up_reading, pieces, summed
from .priors import Prior
from .regressors import Regressor

FIRST_REACH = {1: 14, 2: 8}
"""Of a new block in one regressor, and in two."""
NEIGHBOURS = 3
"""Unless the design is uniform, a large term shows in the scores of its neighbours, and may lie past them."""
NEWCOMERS = 12
"""Blocks that may enter in one round, or as many as are kept if that is more."""
MOST_TERMS = 3_000
MOST_PAIRED, MOST_LEVELS_PAIRED = 40, 12
COLUMNS_AT_ONCE = 32
OUTGROWN = 0.1
"""A block is lengthened once its last term has this prior variance."""
EXPECTED = {1: 4, 2: 1}
"""How many regressors, and how many products, are thought to matter beyond those kept."""
SURCHARGE = {1: 0.5, 2: 2.0}
"""What a block must gain beyond the log odds against it, since it has the best of many priors to gain with."""

Keys = tuple[str, ...]


@dataclass(eq=False)
class Search:
    regressors: Sequence[Regressor]
    pilot: Chunk
    required: Sequence[Keys] = ()
    """The regressors that are kept whatever they gain."""
    tried: set[Keys] = field(default_factory=set)
    surveys: list[tuple[object, float]] = field(default_factory=list)
    crowded: bool = False
    """Whether the last round had to turn a block away for want of room."""

    def price(self, block: Block, kept: Sequence[Block]) -> float:
        """The log likelihood that a block must gain: the log odds against one of its kind being kept."""
        width = len(block.regressors)
        count = sum(len(other.regressors) == width and other.keys != block.keys for other in kept)
        return self._price(width, count)

    def _price(self, width: int, count: int) -> float:
        candidates = len(self.regressors) if width == 1 else math.comb(min(len(self.regressors), MOST_PAIRED), 2)
        return max(math.log(max(candidates - count, 1) / (count + EXPECTED[width])), 0) + SURCHARGE[width]

    def next_blocks(self, rows: Rows, noise: Noise, priors: Mapping[Keys, Prior]) -> list[Block]:
        """The blocks of `noise.mean`, resized where need be, and then the most promising others."""
        kept = noise.mean.blocks[1:]
        needed, hopeful = self._survey(rows, noise) if self._has_moved(rows, noise) else ({}, [])
        hopeful = [keys for keys in dict.fromkeys([*self.required, *hopeful]) if keys not in priors]
        blocks = [_resized(block, priors[block.keys], needed.get(block.keys, 0)) for block in kept]
        blocks += [self._new_block(keys).reaching(max(FIRST_REACH[len(keys)], needed.get(keys, 0))) for keys in hopeful]
        self.tried |= set(hopeful)
        return self._within_room(kept, blocks)

    def _has_moved(self, rows: Rows, noise: Noise) -> bool:
        """Whether the residuals are new since products were surveyed: of other rows or blocks, or clearly smaller."""
        weights, residuals, _ = noise.split(self.pilot)
        state, variance = (rows.size, {block.keys for block in noise.mean.blocks}), weights @ residuals**2
        if len(self.surveys) > 1 and state == self.surveys[-1][0] and variance > 0.95 * self.surveys[-1][1]:
            return False
        self.surveys.append((state, variance))
        return True

    def _survey(self, rows: Rows, noise: Noise) -> tuple[dict[Keys, int], list[Keys]]:
        """The reach that would take in each regressor's outstanding terms, and the blocks to try."""
        squares = dict(zip(self._wholes, _squared_scores(rows, list(self._wholes.values()), noise), strict=True))
        outstanding = 2 * math.log(sum(map(len, squares.values()))) + 4
        promise, needed = {}, {}
        for keys, block in self._wholes.items():
            promise[keys] = float(np.max(squares[keys] - 2 * np.log(block.orders)))  # less the price of looking far out
            needed[keys] = int(np.max(block.orders + NEIGHBOURS, where=squares[keys] > outstanding, initial=0))
        if len(self.surveys) > 1:  # until the main effects are out of the residuals, products would stand in for them
            ranked = sorted(self.regressors, key=lambda one: (one.key not in noise.mean.keys, -promise[one.key,]))
            promise |= self._promise_of_pairs(rows, ranked, noise)
        return needed, self._worth_trying(promise, noise.mean.blocks[1:])

    @cached_property
    def _wholes(self) -> dict[Keys, Block]:
        return {(regressor.key,): whole_block(regressor) for regressor in self.regressors}

    def _worth_trying(self, promise: Mapping[Keys, float], kept: Sequence[Block]) -> list[Keys]:
        """A squared score is about twice the gain, less 4. One that was tried before must promise clearly more."""
        prices = {width: self._price(width, sum(len(block.keys) == width for block in kept)) for width in (1, 2)}
        margins = {
            keys: value - 2 * prices[len(keys)] - (5 if keys in self.tried else -4 if len(keys) == 1 else 3)
            for keys, value in promise.items()
        }
        present = {block.keys for block in kept}
        hopeful = [keys for keys, margin in margins.items() if margin > 0 and keys not in present]
        return sorted(hopeful, key=lambda keys: -margins[keys])[: max(NEWCOMERS, len(kept))]

    def _within_room(self, kept: Sequence[Block], wanted: Sequence[Block]) -> list[Block]:
        blocks, self.crowded = {block.keys: block for block in kept}, False
        for block in wanted:
            if sum(other.size for other in (blocks | {block.keys: block}).values()) <= MOST_TERMS:
                blocks[block.keys] = block
            else:
                self.crowded = True
        return list(blocks.values())

    def _new_block(self, keys: Keys) -> Block:
        if keys in self._wholes:
            return self._wholes[keys]
        first, second = (self._wholes[key,].regressors[0] for key in keys)
        return Product((first, second), (self._centres(first), self._centres(second)))

    def _centres(self, regressor: Regressor, reach: int = FURTHEST_PRODUCT) -> Array:
        return np.average(regressor.factors(self.pilot, reach), axis=1, weights=self.pilot.get("weights"))

    def _promise_of_pairs(self, rows: Rows, ranked: Sequence[Regressor], noise: Noise) -> dict[Keys, float]:
        """From the products of their first factors, which one matrix product scores for all pairs at once."""
        chosen = [one for one in ranked if len(one.levels or ()) <= MOST_LEVELS_PAIRED][:MOST_PAIRED]
        if len(chosen) < 2:
            return {}
        chosen = [one for one in self.regressors if one in chosen]
        orders = [one.factor_orders(2) for one in chosen]
        centres = np.concatenate([self._centres(one, 2) for one in chosen])

        def add(chunk: Chunk) -> Array:
            weights, residuals, _ = noise.split(chunk)
            return summed(map(products, pieces(chunk | {"pulls": weights * residuals}, len(centres))))

        def products(piece: Chunk) -> Array:
            factors = np.vstack([one.factors(piece, 2) for one in chosen]) - centres[:, None]
            pulled = factors * piece["pulls"]
            squares = np.abs(pulled * factors)
            return np.array([pulled @ factors.T, squares @ squares.T])

        scores, variances = add_up_reading(rows, [*noise.keys, *(one.key for one in chosen)], add)
        every_order = np.concatenate(orders)
        promise = _ratio(scores**2, variances, variances.max()) - 2 * np.log(np.outer(every_order, every_order))
        starts = np.cumsum([0, *map(len, orders)])[:-1]
        best = np.maximum.reduceat(np.maximum.reduceat(promise, starts, axis=0), starts, axis=1)
        return {(chosen[i].key, chosen[j].key): best[i, j] for i, j in combinations(range(len(chosen)), 2)}


def _squared_scores(rows: Rows, blocks: Sequence[Block], noise: Noise) -> list[Array]:
    """For every term of each block, the square of its self-normalised score: χ² if the residuals are noise."""
    if len(blocks) > COLUMNS_AT_ONCE:
        batches = (blocks[start : start + COLUMNS_AT_ONCE] for start in range(0, len(blocks), COLUMNS_AT_ONCE))
        return [squares for batch in batches for squares in _squared_scores(rows, batch, noise)]
    constant_and_blocks = [Controls(), *blocks]

    def add(chunk: Chunk) -> Array:
        weights, residuals, _ = noise.split(chunk)
        pulls = weights * residuals
        squares = pulls**2
        return np.hstack([[one.sums(chunk, pulls)[0], *one.sums(chunk, squares)] for one in constant_and_blocks])

    score, first, second = add_up_reading(rows, [*noise.keys, *(block.keys[0] for block in blocks)], add)
    centres = first / (first[0] or 1.0)
    squares = _ratio((score - centres * score[0]) ** 2, second - centres * first, first[0])
    return [squares[place] for place in places(constant_and_blocks)[1:]]


def _ratio(squares: Array, variances: Array, typical: float) -> Array:
    return np.divide(squares, variances, out=np.zeros_like(squares), where=variances > 1e-12 * typical)


def _resized(block: Block, prior: Prior, needed: int) -> Block:
    """Long enough for its last term to be slight, if variances go on falling like j⁻⁴, and no longer."""
    variances = np.maximum(prior.variances, prior.selected)
    if variances[-1] > OUTGROWN:
        reach = math.ceil(block.reach * min(3 * variances[-1] / OUTGROWN, 16) ** 0.25)
    else:
        reach = min(int(np.max(block.orders + NEIGHBOURS, where=variances > OUTGROWN / 3, initial=0)), block.reach)
    return block.reaching(max(reach, needed, FIRST_REACH[len(block.keys)]))
