"""The many small units of a quantity, kept as power sums and read back as a Gauss quadrature rule.

A rule of four nodes has the same first seven moments as the units. It is exact for up to four distinct values.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lossaudit.inference.bounds.arrays import TINY, moderated, ratio, row_dots, row_reach
from lossaudit.spec.array_types import Bools, Floats, Ints

NODES = 4
_POWERS = np.arange(2 * NODES)
_EXCESS = np.maximum(_POWERS[:, None] - _POWERS, 0)  # [k, a] = k - a
_MOMENT_NOISE = 1e-10


@dataclass(frozen=True)
class Bulk:
    """Power sums of u = (S - pivot W) / scale and w = W / weight_scale.

    `moments[q, k, a]` is the sum of u^a w^(k - a), for a <= k. Where every W is 1 the rows are all the same,
    and only one is kept.
    """

    pivot: Floats
    scale: Floats
    weight_scale: Floats
    moments: Floats

    @classmethod
    def of_rows(cls, residuals: Floats, pivot: Floats, reach: Floats, rows: Floats) -> Bulk:
        """From (Q, n) plain values less `pivot`. `rows` of each are real, and the rest are 0."""
        first, scale = moderated(residuals, reach)
        moments = np.column_stack([rows, *_power_sums(first)]) * _powers(scale / reach)
        return cls(pivot, reach, np.ones_like(pivot), moments[:, None, :])

    @classmethod
    def of(cls, sums: Floats, weights: Floats | None, counts: Floats | Bools) -> Bulk:
        """From (Q, n) units, each standing `counts` times. Weights are (Q, n) or (1, n)."""
        powers = np.empty((len(_POWERS), *sums.shape))
        powers[0] = counts
        total = powers[0].sum(axis=1) if weights is None else np.vecdot(weights, powers[0])
        pivot = ratio(np.vecdot(sums, powers[0]), total)
        residuals = np.multiply(pivot[:, None], 1.0 if weights is None else weights, out=powers[-1])
        np.subtract(sums, residuals, out=residuals)
        np.copyto(residuals, 0.0, where=np.logical_not(counts))
        scale = row_reach(residuals)
        residuals *= 1 / scale[:, None]
        _fill_powers(powers, residuals)
        if weights is None:
            return cls(pivot, scale, np.ones_like(pivot), powers.sum(axis=2).T[:, None, :])
        weight_scale = weights.max(axis=1, initial=TINY)
        weight_powers = np.empty((len(_POWERS), *weights.shape))
        weight_powers[0] = 1
        _fill_powers(weight_powers, np.multiply(weights, 1 / weight_scale[:, None], out=weight_powers[-1]))
        products = weight_powers.transpose(1, 0, 2) @ powers.transpose(1, 2, 0)
        return cls(pivot, scale, weight_scale + np.zeros_like(pivot), products[:, _EXCESS, _POWERS])

    @classmethod
    def stack(cls, parts: Sequence[Bulk]) -> Bulk:
        rows = max(part.moments.shape[1] for part in parts)
        return cls(
            np.concatenate([part.pivot for part in parts]),
            np.concatenate([part.scale for part in parts]),
            np.concatenate([part.weight_scale for part in parts]),
            np.concatenate([part._with_rows(rows) for part in parts]),
        )

    @property
    def weighted(self) -> bool:
        return bool(self.moments.shape[1] > 1)

    @property
    def units(self) -> Floats:
        return self.moments[:, 0, 0]

    @property
    def weight(self) -> Floats:
        return self.moments[:, int(self.weighted), 0] * self.weight_scale

    def take(self, indices: Ints | slice) -> Bulk:
        return Bulk(self.pivot[indices], self.scale[indices], self.weight_scale[indices], self.moments[indices])

    def negated(self) -> Bulk:
        return Bulk(-self.pivot, self.scale, self.weight_scale, self.moments * (-1.0) ** _POWERS)

    def repeated(self, copies: Floats) -> Bulk:
        return Bulk(self.pivot, self.scale, self.weight_scale, self.moments * copies[:, None, None])

    def merge(self, other: Bulk) -> Bulk:
        mine, theirs = self.weight, other.weight
        share = ratio(theirs, mine + theirs)
        pivot = np.where(mine > 0, self.pivot + share * (other.pivot - self.pivot), other.pivot)
        scale = np.maximum(self._scale_about(pivot), other._scale_about(pivot))
        weight_scale = np.maximum(*(np.where(part.units > 0, part.weight_scale, TINY) for part in (self, other)))
        rows = max(self.moments.shape[1], other.moments.shape[1])
        moments = self._moved(pivot, scale, weight_scale, rows) + other._moved(pivot, scale, weight_scale, rows)
        return Bulk(pivot, scale, weight_scale, moments)

    def power_sums(self, centre: Floats) -> tuple[Floats, Floats]:
        """A scale, and the (8, Q) power sums of (S - centre W) / scale."""
        scale = self._scale_about(centre)
        moments = self._moved(centre, scale, self.weight_scale, self.moments.shape[1])
        return scale, (moments[:, _POWERS, _POWERS] if self.weighted else moments[:, 0]).T

    def quadrature(self, centre: Floats) -> tuple[Floats, Floats]:
        """(NODES, Q) values and counts that stand for the units' S - centre W. A spare node counts 0."""
        scale, sums = self.power_sums(centre)
        nodes, shares = _gauss_rule(ratio(sums, sums[0]))
        return nodes * scale, shares * sums[0]

    def _with_rows(self, rows: int) -> Floats:
        return self.moments if self.moments.shape[1] == rows else np.repeat(self.moments, rows, axis=1)

    def _scale_about(self, pivot: Floats) -> Floats:
        return np.where(self.units > 0, np.maximum(self.scale, np.abs(self.pivot - pivot) * self.weight_scale), TINY)

    def _moved(self, pivot: Floats, scale: Floats, weight_scale: Floats, rows: int) -> Floats:
        """The moments about another pivot and in other scales, by the binomial theorem."""
        occupied = self.units > 0
        stretch = _powers(self.scale * occupied / scale)
        shift = (self.pivot - pivot) * occupied * self.weight_scale / scale
        # Pascal's triangle, a line at a time, with the quantities along the last axis.
        by_power = np.multiply(self._with_rows(rows).T, stretch.T[:, None, :], order="C")
        for power in _POWERS[1:]:
            by_power[power:] += shift * by_power[power - 1 : -1]
        moved: Floats = by_power.T
        if rows > 1:
            moved *= _powers(self.weight_scale * occupied / weight_scale)[:, _EXCESS]
        return moved


def _power_sums(first: Floats) -> list[Floats]:
    """Each row's sum of each of the first seven powers."""
    second = first * first
    third = second * first
    sums = [first.sum(axis=1), row_dots(first, first), row_dots(first, second)]
    sums += [row_dots(second, second), row_dots(second, third), row_dots(third, third)]
    return [*sums, row_dots(third, np.multiply(second, second, out=second))]


def _powers(base: Floats) -> Floats:
    table = np.ones((len(_POWERS), len(base)))
    _fill_powers(table, base)
    return table.T


def _fill_powers(table: Floats, base: Floats) -> None:
    """Make each layer after the first the one before it times `base`, which may be the last layer."""
    for power in _POWERS[1:]:
        np.multiply(table[power - 1], base, out=table[power])


def _gauss_rule(moments: Floats) -> tuple[Floats, Floats]:
    """Nodes and shares from (8, Q) moments: Chebyshev's recurrence, then the eigenvectors of the Jacobi matrix."""
    jacobi = np.zeros((moments.shape[1], NODES, NODES))
    previous, current = np.zeros_like(moments), moments  # E[x^l p(x)] for consecutive orthogonal polynomials p
    resolved = moments[0] > 0
    for k in range(NODES):
        resolved &= current[k] > _MOMENT_NOISE * np.abs(moments[2 * k])
        beta = ratio(current[k] * resolved, previous[k - 1])
        alpha = ratio(current[k + 1] * resolved, current[k]) - ratio(previous[k] * resolved, previous[k - 1])
        jacobi[:, k, k] = alpha
        if k:
            jacobi[:, k, k - 1] = np.sqrt(beta)
        previous, current = current, np.roll(current, -1, axis=0) - alpha * current - beta * previous
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes.T, vectors[:, 0, :].T ** 2
