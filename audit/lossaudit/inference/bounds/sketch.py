"""A small, mergeable summary of each quantity's units, from which its confidence bounds follow.

A unit has a sum S and a weight W. Few units can each hold a sizeable share of the total weight or of the squared
residuals: those are kept exactly. The rest affect a bound only through their first moments, which are kept instead.
Both totals only grow as blocks merge, so the final split is the same however the rows were ordered or divided.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from lossaudit.inference.bounds.arrays import TINY, WEIGHT_ROUNDING, ratio, row_norms, row_reach
from lossaudit.inference.bounds.bulk import Bulk
from lossaudit.inference.bounds.large_units import NO_LARGE_UNITS, LargeUnits
from lossaudit.inference.bounds.totals import SketchTotals
from lossaudit.inference.bounds.unseen import from_the_others
from lossaudit.spec.array_types import Bools, Floats, Ints

_LARGE_UNIT_SHARE = 1 / 222.2  # not a round number, which discrete data would tie with
_PLAN_CAUTION = 0.8  # a block uses this much of the limits that the plan foretells
_FEW_UNITS = 20  # the fewer units seen, the less the plan is trusted
_CHUNK_VALUES = 2**18


@dataclass(frozen=True)
class SketchPlan:
    """(Q,) hints about the whole data, which let a block tell early that a unit will not stand out."""

    centre: Floats  # about sum(S) / sum(W)
    spread: Floats  # about the rms of S - centre W
    units: Floats  # about the number of units in all blocks

    @classmethod
    def stack(cls, parts: Sequence[SketchPlan]) -> SketchPlan:
        hints = [(part.centre, part.spread, part.units) for part in parts]
        return cls(*(np.concatenate(hint) for hint in zip(*hints, strict=True)))

    def take(self, indices: Ints | slice) -> SketchPlan:
        return SketchPlan(self.centre[indices], self.spread[indices], self.units[indices])


@dataclass(frozen=True)
class Sketch:
    """The units of Q quantities. Every property is a (Q,) array."""

    plan: SketchPlan
    totals: SketchTotals
    bulk: Bulk
    large_units: LargeUnits

    @classmethod
    def of(cls, plan: SketchPlan, sums: Floats, weights: Floats | None = None, copies: ArrayLike = 1) -> Sketch:
        """Sketch (Q, n) units, each standing `copies` times. Weights are (n,) or (Q, n); weight 0 means absent."""
        quantities, width = sums.shape
        if not np.isfinite(plan.centre).all():
            plan = replace(plan, centre=np.nan_to_num(plan.centre, posinf=0.0, neginf=0.0))
        if sums.size == 0:
            return cls(plan, SketchTotals.empty(quantities), Bulk.of(sums, None, sums), NO_LARGE_UNITS)
        repeats = np.zeros(quantities) + np.asarray(copies)
        weights = None if weights is None else np.atleast_2d(weights)

        def chunk(rows: slice, columns: slice) -> Sketch:
            values = np.ascontiguousarray(sums[rows, columns], dtype=float)
            if weights is None:
                return _of_rows(plan.take(rows), values, repeats[rows])
            sizes = np.ascontiguousarray(weights[rows if len(weights) > 1 else slice(None), columns], dtype=float)
            present = sizes == 1
            # Weights of 0 and 1 only say which units there are, and the plain way is far quicker.
            if present.any(axis=1).all() and np.count_nonzero(present) == np.count_nonzero(sizes > 0):
                return _of_rows(plan.take(rows), values.copy(), repeats[rows], np.broadcast_to(present, values.shape))
            return _of_weighted(plan.take(rows), values, sizes, repeats[rows])

        strips = _slices(width, _CHUNK_VALUES)
        bands = _slices(quantities, max(1, _CHUNK_VALUES // width))
        return cls.stack([reduce(cls.merge, (chunk(band, strip) for strip in strips)) for band in bands])

    @classmethod
    def of_many(cls, plan: SketchPlan, parts: Sequence[tuple[Floats, Floats | None]]) -> Sketch:
        """The stacked sketches of several (sums, weights). Small parts of like width are padded and done as one."""
        firsts = list(accumulate((len(sums) for sums, _ in parts), initial=0))
        sketches, places = [], []
        for batch in _batches([sums.shape for sums, _ in parts]):
            places.append(np.concatenate([np.arange(firsts[part], firsts[part + 1]) for part in batch]))
            own_plan, members = plan.take(places[-1]), [parts[part] for part in batch]
            sketches.append(cls.of(own_plan, *members[0]) if len(members) == 1 else _of_padded(own_plan, members))
        return sketches[0] if len(parts) == 1 else cls.stack(sketches).take(np.argsort(np.concatenate(places)))

    @classmethod
    def of_counts(cls, plan: SketchPlan, values: Floats, counts: Floats) -> Sketch:
        """Sketch quantities that each take a few (Q, n) values, so many times each."""
        columns = zip(values.T, counts.T, strict=True)
        return reduce(cls.merge, (cls.of(plan, value[:, None], copies=count) for value, count in columns))

    @classmethod
    def stack(cls, parts: Sequence[Sketch]) -> Sketch:
        """One sketch of all the quantities of `parts`, in order."""
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls.of(SketchPlan(*np.empty((3, 0))), np.empty((0, 0)))
        firsts = list(accumulate((len(part.plan.centre) for part in parts[:-1]), initial=0))
        return cls(
            SketchPlan.stack([part.plan for part in parts]),
            SketchTotals.stack([part.totals for part in parts]),
            Bulk.stack([part.bulk for part in parts]),
            LargeUnits.stack([part.large_units for part in parts], firsts),
        )

    def merge(self, other: Sketch) -> Sketch:
        """The sketch of both sets of units, which must share a plan."""
        totals = self.totals.merge(other.totals, self.plan.centre)
        merged = Sketch(self.plan, totals, self.bulk.merge(other.bulk), self.large_units.merge(other.large_units))
        return merged.coarsened(self.plan.centre, *_limits(self.plan, totals)) if len(merged.large_units) else merged

    def take(self, indices: ArrayLike | slice) -> Sketch:
        if isinstance(indices, np.ndarray) and indices.dtype.kind == "i" and indices.min(initial=0) >= 0:
            picked = indices
        else:
            picked = np.arange(len(self.units))[indices]  # type: ignore[index]
        return Sketch(
            self.plan.take(picked), self.totals.take(picked), self.bulk.take(picked), self.large_units.take(picked)
        )

    def negated(self) -> Sketch:
        """The sketch of -S."""
        plan = replace(self.plan, centre=-self.plan.centre)
        return Sketch(plan, self.totals.negated(), self.bulk.negated(), self.large_units.negated())

    def coarsened(self, centre: Floats, residual_limit: Floats, weight_limit: Floats) -> Sketch:
        """Move to the bulk each large unit whose |S - centre W| and W are both within the limits."""
        kept, owner = self.large_units, self.large_units.owner
        small = (np.abs(kept.residuals(centre)) <= residual_limit[owner]) & (kept.weights <= weight_limit[owner])
        if not small.any():
            return self
        sums, weights, counts = kept.select(small).padded(len(centre))
        bulk = self.bulk.merge(Bulk.of(sums, weights if self.bulk.weighted else None, counts))
        return Sketch(self.plan, self.totals, bulk, kept.select(~small))

    @property
    def units(self) -> Floats:
        return self.totals.units

    @property
    def weight(self) -> Floats:
        return self.totals.weight

    @property
    def least(self) -> Floats:
        """The least S / W."""
        return self.totals.least

    @property
    def greatest(self) -> Floats:
        """The greatest S / W."""
        return self.totals.greatest

    @property
    def max_weight(self) -> Floats:
        return self.totals.max_weight

    @property
    def mean(self) -> Floats:
        """sum(S) / sum(W); NaN with no units."""
        mean = ratio(self.totals.total, self.weight)
        return np.where(self.units > 0, np.clip(mean, self.least, self.greatest), np.nan)

    @property
    def reach(self) -> Floats:
        """The largest |S - mean W|."""
        mean = self.mean
        reach = self.totals.reach(mean)
        np.maximum.at(reach, self.large_units.owner, np.abs(self.large_units.residuals(mean)))
        return reach

    @property
    def farthest(self) -> Floats:
        """The greatest distance of a unit from the mean of the others. Heavy units are all among the large ones."""
        mean, weight, kept = self.mean, np.maximum(self.weight, TINY), self.large_units
        sums, weights = self.totals.outermost
        farthest: Floats = from_the_others(sums - mean * weights, weights / weight).max(axis=0)
        np.maximum.at(farthest, kept.owner, from_the_others(kept.residuals(mean), kept.weights / weight[kept.owner]))
        return farthest

    @property
    def standard_error(self) -> Floats:
        """Of the mean: 0 for a single unit, NaN with none."""
        mean, kept = np.nan_to_num(self.mean), self.large_units
        bulk_scale, power_sums = self.bulk.power_sums(mean)
        scale = np.fmax(bulk_scale, self.reach)
        squares = np.maximum(power_sums[2], 0) * (bulk_scale / scale) ** 2
        squares += np.bincount(kept.owner, kept.counts * (kept.residuals(mean) / scale[kept.owner]) ** 2, len(mean))
        error = ratio(scale, self.weight) * np.sqrt(squares * ratio(self.units, np.maximum(self.units - 1, 0)))
        return np.where(self.units > 0, error, np.nan)

    @property
    def equal_weights(self) -> Bools:
        return self.totals.min_weight >= self.max_weight * (1 - WEIGHT_ROUNDING)

    @property
    def all_zero(self) -> Bools:
        return (self.least >= 0) & (self.greatest <= 0)


def _slices(length: int, longest: int) -> list[slice]:
    """Nearly equal parts of range(length)."""
    parts = -(-length // longest)
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


def _batches(shapes: Sequence[tuple[int, ...]]) -> Iterator[list[int]]:
    """The places of matrices in groups, each of which fits a chunk with little padding. The widest comes first."""
    batch: list[int] = []
    rows = 0
    for place in sorted(range(len(shapes)), key=lambda place: -shapes[place][1]):
        height, width = shapes[place]
        widest = shapes[batch[0]][1] if batch else width
        if batch and ((rows + height) * widest > _CHUNK_VALUES or 2 * width < widest or width == 0 < widest):
            yield batch
            batch, rows = [], 0
        batch.append(place)
        rows += height
    yield batch


def _of_padded(plan: SketchPlan, parts: Sequence[tuple[Floats, Floats | None]]) -> Sketch:
    widths = np.repeat([sums.shape[1] for sums, _ in parts], [len(sums) for sums, _ in parts])
    is_weighted = any(weights is not None for _, weights in parts)
    padded, row = np.zeros((1 + is_weighted, len(widths), widths.max())), 0
    for sums, weights in parts:
        padded[0, row : row + len(sums), : sums.shape[1]] = sums
        padded[1:, row : row + len(sums), : sums.shape[1]] = 1 if weights is None else weights
        row += len(sums)
    if is_weighted or not padded.size:
        return Sketch.of(plan, padded[0], padded[-1])
    return _of_rows(plan, padded[0], np.ones(len(widths)), np.arange(widths.max()) < widths[:, None])


def _limits(plan: SketchPlan, totals: SketchTotals) -> tuple[Floats, Floats]:
    """The residual and the weight above which a unit stands out.

    Each anticipates the blocks to come, but no further than both the plan and the units seen so far suggest.
    """
    units, _, weight = totals.added
    growth = np.fmax(np.minimum(_PLAN_CAUTION * ratio(plan.units, units), (units / _FEW_UNITS) ** 2), 1)
    foretold = _PLAN_CAUTION * plan.spread * np.sqrt(np.abs(plan.units))
    norm = np.fmax(totals.norm, np.minimum(foretold, totals.norm * np.sqrt(growth)))
    # The plan says nothing of weights, so only the lightest unit is extrapolated.
    weight = np.maximum(weight, np.minimum(totals.min_weight, weight) * units * growth)
    return norm * _LARGE_UNIT_SHARE**0.5, weight * _LARGE_UNIT_SHARE


def _of_rows(plan: SketchPlan, values: Floats, copies: Floats, present: Bools | None = None) -> Sketch:
    """Where `present` is false a row holds padding, which this overwrites. No row is all padding."""
    width, padding = values.shape[1], np.zeros(0, np.intp)
    if present is None:
        rows, total = np.full(len(values), float(width)), values.sum(axis=1)
    else:
        padding = np.flatnonzero(~present)
        padded_row = padding // width
        values.ravel()[padding] = 0
        rows, total = float(width) - np.bincount(padded_row, minlength=len(values)), values.sum(axis=1)
        values.ravel()[padding] = values[np.arange(len(values)), present.argmax(axis=1)][padded_row]
    least, greatest = values.min(axis=1), values.max(axis=1)
    pivot = np.minimum(np.maximum(total / rows, least), greatest)
    reach = np.maximum(np.maximum(greatest - pivot, pivot - least), TINY)
    residuals = values - pivot[:, None]
    residuals.ravel()[padding] = 0
    norm = np.hypot(row_norms(residuals, reach), (pivot - plan.centre) * rows**0.5)
    totals = SketchTotals.of_rows(rows, total, least, greatest, norm).repeated(copies)
    limit, weight_limit = _limits(plan, totals)
    limit[weight_limit < 1] = -np.inf
    limit[copies == 0] = np.inf

    large_units = NO_LARGE_UNITS
    if (np.maximum(greatest - plan.centre, plan.centre - least) > limit).any():
        distances = np.abs(np.subtract(values, plan.centre[:, None], out=residuals), out=residuals)
        distances.ravel()[padding] = -np.inf
        cells = np.flatnonzero(distances > limit[:, None])
        owner = cells // width
        large_units = LargeUnits(owner, values.ravel()[cells], np.ones(len(cells)), copies[owner]).without_runs()
        rows = rows - np.bincount(owner, minlength=len(values))
        cells = np.concatenate([cells, padding])
        # The rest get a pivot of their own: an outlier may have dragged the mean far from them.
        residuals[:] = values
        residuals.ravel()[cells] = 0
        pivot = ratio(residuals.sum(axis=1), rows)
        residuals -= pivot[:, None]
        residuals.ravel()[cells] = 0
        reach = row_reach(residuals)
    return Sketch(plan, totals, Bulk.of_rows(residuals, pivot, reach, rows).repeated(copies), large_units)


def _of_weighted(plan: SketchPlan, sums: Floats, weights: Floats, copies: Floats) -> Sketch:
    present = weights > 0
    if not present.all():
        sums = sums * present
    residuals = sums - plan.centre[:, None] * weights
    totals = SketchTotals.of_weighted(sums, weights, residuals).repeated(copies)
    residual_limit, weight_limit = np.where(copies > 0, _limits(plan, totals), np.inf)
    large = np.abs(residuals, out=residuals) > residual_limit[:, None]
    if (totals.max_weight > weight_limit).any():
        large |= weights > weight_limit[:, None]
    cells = np.flatnonzero(large)
    owner, column = np.divmod(cells, sums.shape[1])
    large_units = LargeUnits(owner, sums.ravel()[cells], weights[owner % len(weights), column], copies[owner])
    bulk = Bulk.of(sums, weights, present & ~large)
    return Sketch(plan, totals, bulk.repeated(copies), large_units.without_runs())
