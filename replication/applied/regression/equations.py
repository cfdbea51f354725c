"""The normal equations of named blocks, added up in chunks. No design is ever held whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ...numerics.checks import Array
from ..rows import Chunk
from .blocks import Block, Curve, places
from .passes import length, pieces, summed

FREE = 1e9
"""The prior variance of a term that is not shrunk. With more, rounding in the Gram matrix would show."""
NEGLIGIBLE = 1e-3
"""A term with less prior variance would get under a thousandth of its estimate, and is left out."""
IN_CACHE = 1 << 13
"""So many rows of a few terms fit in a core's own cache."""


@dataclass(frozen=True, eq=False)
class Equations:
    """Weighted means of the products of y and the blocks' terms, in that order.

    A prior is one variance for each term, in units of σ² / n. So a term of mean square 1 that is orthogonal to the
    others keeps the share v / (1 + v) of its least-squares coefficient.
    """

    blocks: tuple[Block, ...]
    products: Array

    @property
    def gram(self) -> Array:
        return self.products[1:, 1:]

    def among(self, blocks: Sequence[Block]) -> "Equations":
        """The equations of some of the blocks, which may have been shortened."""
        starts = {block.keys: place.start for block, place in zip(self.blocks, places(self.blocks), strict=True)}
        terms = np.concatenate([[0], *(1 + starts[block.keys] + np.arange(block.size) for block in blocks)])
        return Equations(tuple(blocks), self.products[np.ix_(terms, terms)])

    def partials(self, prior: Array) -> Iterator[Array]:
        """For each penalised block in turn, the products of y and its terms, net of what the others' priors allow.

        The caller may change a block's `prior` before asking for the next.
        """
        return _in_halves(self.products, prior, places(self.blocks), first=1)

    def solve(self, prior: Array, given: Array | None = None) -> Array:
        """The posterior mean, about the prior mean `given`."""
        beta = np.zeros(len(prior)) if given is None else given.copy()
        used, root, factor = _factor(self.gram, prior)
        moments = (self.products[0, 1:] - self.gram @ beta)[used]
        beta[used] += root * linalg.cho_solve((factor, True), root * moments, check_finite=False)
        return beta

    def posterior(self, prior: Array) -> tuple[Array, Array]:
        """The terms that the prior lets in, and their posterior covariance in units of σ² / n."""
        used, root, factor = _factor(self.gram, prior)
        half = linalg.solve_triangular(factor, np.diag(root), lower=True, check_finite=False)
        return used, half.T @ half


def _factor(gram: Array, prior: Array) -> tuple[Array, Array, Array]:
    used = np.flatnonzero(prior > NEGLIGIBLE)
    root = np.sqrt(prior[used])
    scaled = np.eye(len(used)) + gram[np.ix_(used, used)] * np.outer(root, root)
    return used, root, linalg.cholesky(scaled, lower=True, check_finite=False)


def _in_halves(products: Array, prior: Array, blocks: Sequence[slice], first: int = 0) -> Iterator[Array]:
    """`products` span `blocks`, of which those from `first` on are wanted. Each half is netted out of the other once,
    so all blocks together cost about as much as three would alone.
    """
    if len(blocks) == 1:
        yield from [products][first:]
        return
    middle, start = first or len(blocks) // 2, blocks[0].start
    for half in (blocks[:middle], blocks[middle:])[first:]:
        others = prior[start : blocks[-1].stop].copy()
        others[place := np.arange(half[0].start, half[-1].stop) - start] = 0
        (used, root, factor), own = _factor(products[1:, 1:], others), np.append(0, 1 + place)
        cross = root[:, None] * products[np.ix_(1 + used, own)]
        taken = linalg.solve_triangular(factor, cross, lower=True, check_finite=False)
        yield from _in_halves(products[np.ix_(own, own)] - taken.T @ taken, prior, half)


@dataclass(frozen=True, eq=False)
class TwoWeightings:
    """The same blocks' equations, weighted and cut for the noise, and under the sampling weights alone.

    Weights by x cannot change what a curve estimates. But they would change a control whose effect varies with x,
    several times over where the noise is very uneven. So the controls solve the `plain` equations.
    """

    weighted: Equations
    plain: Equations

    @property
    def controls(self) -> slice:
        return slice(1, self.plain.blocks[0].size)

    def among(self, blocks: Sequence[Block]) -> "TwoWeightings":
        weighted = self.weighted.among(blocks)
        return TwoWeightings(weighted, weighted if self.plain is self.weighted else self.plain.among(blocks))

    def without_controls(self, prior: Array) -> Array:
        others = prior.copy()
        others[self.controls] = 0
        return others

    def solve(self, prior: Array, given: Array | None = None) -> Array:
        """As `Equations.solve`. A control whose prior is 0 keeps its `given` coefficient."""
        if self.plain is self.weighted:
            return self.weighted.solve(prior, given)
        linear = np.zeros(len(prior))
        linear[self.controls] = self.plain.solve(prior, given)[self.controls]
        return self.with_controls_refitted(prior, self.weighted.solve(self.without_controls(prior), linear))

    def with_controls_refitted(self, prior: Array, beta: Array) -> Array:
        """By least squares on what the rest leave, so that residuals average to the same in each category."""
        controls_alone = prior - self.without_controls(prior)
        return self.plain.solve(controls_alone, beta) if controls_alone.any() else beta


def sum_of_products(blocks: Sequence[Block], chunk: Chunk, y: Array, weights: Array) -> Array:
    """Σ w zzᵀ over the chunk, where z is y followed by the terms of the blocks."""
    size, last = 1 + sum(block.size for block in blocks), blocks[-1]
    chunk = chunk | {"y": y, "weights": weights}
    if isinstance(last, Curve) and last.reach > 2 * (size - last.reach):
        return summed(_by_moments(blocks[:-1], last, piece) for piece in pieces(chunk, size - last.reach))
    return summed(_by_design(blocks, piece) for piece in pieces(chunk, size))


def _by_design(blocks: Sequence[Block], chunk: Chunk) -> Array:
    design = np.vstack([chunk["y"], *(block.design(chunk) for block in blocks)])
    design *= np.sqrt(chunk["weights"])
    return design @ design.T


def _by_moments(others: Sequence[Block], curve: Curve, chunk: Chunk) -> Array:
    """One long series beside a few other terms: the basis sums its own products, at the same cost for any length."""
    count = 1 + sum(block.size for block in others) + curve.axis.trend_size
    # One table outweighs all other arrays here, so the allocator keeps its pages for the next chunk.
    table, inner = np.empty((1 + 2 * count, length(chunk))), np.zeros((count, count))
    u, few, weighted = table[0], table[1 : 1 + count], table[1 + count :]
    for start in range(0, len(u), IN_CACHE):
        some = slice(start, start + IN_CACHE)
        piece = {key: values[some] for key, values in chunk.items()}
        u[some], trend = curve.trend(piece)
        np.concatenate([piece["y"][None], *(block.design(piece) for block in others), trend], out=few[:, some])
        inner += np.multiply(few[:, some], piece["weights"], out=weighted[:, some]) @ few[:, some].T
    basis, terms = curve.axis.basis, curve.reach + 1
    gram = basis.gram([(u, chunk["weights"])], terms)
    cross = np.array([gram[0] if row == 1 else basis.sums([(u, weighted[row])], terms)[0, 0] for row in range(count)])
    return np.block([[inner, cross[:, 1:]], [cross[:, 1:].T, gram[1:, 1:]]])  # row 1 is the constant
