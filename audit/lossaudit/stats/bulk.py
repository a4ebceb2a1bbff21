"""The many small units of a quantity, kept as power sums and read back as a Gauss quadrature rule.

A rule of four nodes has the same first seven moments as the units. It is exact for up to four distinct values.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from lossaudit.stats.arrays import TINY, Floats, Indices, ratio, row_dots

NODES = 4
_POWERS = np.arange(2 * NODES)
_BINOMIAL = np.array([[comb(a, j) for a in _POWERS] for j in _POWERS], dtype=float)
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
    def of(cls, sums: Floats, weights: Floats | None, counts: Floats) -> Bulk:
        """Summarise (Q, n) units, each standing `counts` times. Weights are (Q, n) or (1, n)."""
        if weights is None:
            pivot = ratio(row_dots(sums, counts), counts.sum(axis=1))
            residuals = (sums - pivot[:, None]) * (counts > 0)
        else:
            pivot = ratio(row_dots(sums, counts), row_dots(weights, counts))
            residuals = (sums - pivot[:, None] * weights) * (counts > 0)
        scale = np.abs(residuals).max(axis=1, initial=TINY)
        residuals *= 1 / scale[:, None]
        powers = _power_table(residuals, counts)
        if weights is None:
            return cls(pivot, scale, np.ones_like(pivot), powers.sum(axis=2).T[:, None, :])
        weight_scale = weights.max(axis=1, initial=TINY)
        weight_powers = _power_table(weights * (1 / weight_scale[:, None]), 1.0)
        products = weight_powers.transpose(1, 0, 2) @ powers.transpose(1, 2, 0)
        return cls(pivot, scale, weight_scale + np.zeros_like(pivot), products[:, _EXCESS, _POWERS])

    @classmethod
    def of_rows(cls, values: Floats, pivot: Floats, reach: Floats) -> Bulk:
        """The quick way for (Q, n) plain rows that all count once, and lie within `reach` of `pivot`."""
        scale = np.maximum(reach, TINY)
        first = values - pivot[:, None]
        first *= 1 / scale[:, None]
        second = first * first
        third = second * first
        sums = [np.full(len(values), float(values.shape[1])), first @ np.ones(values.shape[1])]
        sums += [row_dots(first, first), row_dots(first, second), row_dots(second, second), row_dots(second, third)]
        fourth = np.multiply(second, second, out=first)
        sums += [row_dots(third, third), row_dots(third, fourth)]
        return cls(pivot, scale, np.ones_like(pivot), np.array(sums).T[:, None, :])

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

    def take(self, indices: Indices | slice) -> Bulk:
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
        weight_scale = np.maximum(self.weight_scale, other.weight_scale)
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
        stretch = np.vander(self.scale * occupied / scale, len(_POWERS), increasing=True)
        shift = np.vander((self.pivot - pivot) * occupied * self.weight_scale / scale, len(_POWERS), increasing=True)
        moved: Floats = (self._with_rows(rows) * stretch[:, None, :]) @ (shift[:, _EXCESS.T] * _BINOMIAL)
        if rows > 1:
            moved *= np.vander(self.weight_scale / weight_scale, len(_POWERS), increasing=True)[:, _EXCESS]
        return moved


def _power_table(base: Floats, factor: Floats | float) -> Floats:
    table = np.empty((len(_POWERS), *base.shape))
    table[0] = factor
    for power in _POWERS[1:]:
        np.multiply(table[power - 1], base, out=table[power])
    return table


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
