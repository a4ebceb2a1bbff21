"""The first pass over a loss: each model's sums, and the sums of products that every pair's difference follows from."""

from dataclasses import dataclass, fields, replace
from typing import TypeVar

import numpy as np

from lossaudit.scan.measuring.cells import SortedCells, sorted_cells, sorted_measure
from lossaudit.scan.measuring.measure import MeasuredLoss
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.reducers.reducer import Reducer
from lossaudit.spec.array_types import Bools, Floats
from lossaudit.spec.plan import Loss

Sums = TypeVar("Sums", "OwnSums", "PairSums")


def combiner(name: str) -> np.ufunc:
    """How two sums of this field become one."""
    return {"least": np.minimum, "greatest": np.maximum, "max_weight": np.maximum}.get(name, np.add)


def merge_sums(left: Sums, right: Sums) -> Sums:
    with np.errstate(all="ignore"):
        merged = (combiner(part.name)(getattr(left, part.name), getattr(right, part.name)) for part in fields(left))
        return type(left)(*merged)


@dataclass(frozen=True)
class OwnSums:
    """Cells × models. The first six are over the model's own rows; the rest count the masks of `MeasuredLoss`."""

    count: Floats
    weight: Floats
    total: Floats
    absolute_total: Floats
    least: Floats
    greatest: Floats
    gap: Floats
    lonely_gap: Floats
    unknown_weight: Floats
    plus_infinite: Floats
    minus_infinite: Floats
    void: Floats
    odd: Floats
    odd_weight: Floats


@dataclass(frozen=True)
class PairSums:
    """Cells × models × models: at [i, j], sums over the units that i and j are compared on.

    A unit has weight W, and sums H and L of weight × value with gaps set high and low. `high` is ΣH of model i,
    `high_weight` is ΣHW, `high_squares` is ΣH², and `product` is ΣHᵢLⱼ. An axis along which nothing varies has
    length 1.
    """

    units: Floats
    weight: Floats
    weight_squares: Floats
    high: Floats
    high_weight: Floats
    high_squares: Floats
    low: Floats
    low_weight: Floats
    low_squares: Floats
    product: Floats
    max_weight: Floats


@dataclass(frozen=True)
class LossMoments:
    own: OwnSums
    # Over every observation, with gaps filled.
    filled: PairSums
    # Over the observations that both models have. Where there are gaps, this ignores clusters.
    shared: PairSums


@dataclass(frozen=True)
class Moments(Reducer[LossMoments, LossMoments]):
    loss: Loss
    grouping: tuple[str, ...] = ()

    def update(self, block: Block) -> LossMoments:
        cells, measured = sorted_cells(block, self.grouping), sorted_measure(block, self.loss, self.grouping)
        with np.errstate(all="ignore"):
            filled = _filled_sums(measured, cells)
            shared = filled if measured.gap is None else _shared_sums(measured, cells)
            if measured.gap is None and cells.unit_starts is not None:
                counted = np.ones(block.observations, bool) if measured.weight is None else measured.weight > 0
                shared = replace(filled, units=cells.per_cell(counted[None, None]))
            return LossMoments(_own_sums(block, measured, cells, filled), filled, shared)

    def merge(self, left: LossMoments, right: LossMoments) -> LossMoments:
        filled = merge_sums(left.filled, right.filled)
        has_gaps = left.shared is not left.filled or right.shared is not right.filled
        shared = merge_sums(left.shared, right.shared) if has_gaps else filled
        return LossMoments(merge_sums(left.own, right.own), filled, shared)


def _own_sums(block: Block, measured: MeasuredLoss, cells: SortedCells, filled: PairSums) -> OwnSums:
    value, absent = measured.value, measured.absent
    nothing = np.zeros((cells.count, len(value)))

    def count(mask: Bools | None) -> Floats:
        return nothing if mask is None else cells.per_cell(mask)

    present = nothing.copy()
    present[cells.cells] = (cells.ends - cells.starts)[:, None]
    present -= count(absent)
    weight: Floats
    if measured.model_weights is None:
        weight, weighted, skipped = present, value, absent
    else:
        weights = measured.weights_of_values()
        weight, weighted, skipped = cells.per_cell(weights), value * weights, weights == 0
    for infinite in (measured.plus_infinite, measured.minus_infinite):
        if infinite is not None:
            skipped = infinite if skipped is None else skipped | infinite
    if skipped is None and cells.count == 1:
        least, greatest = block.extremes(value)[:, None]
    else:
        counted = value if skipped is None else np.where(skipped, np.nan, value)
        # The outer call replaces the NaN of a cell in which every value is skipped.
        least = np.fmin(cells.per_cell(counted, np.fmin, np.inf), np.inf)
        greatest = np.fmax(cells.per_cell(counted, np.fmax, -np.inf), -np.inf)
    is_summed = weighted is measured.high and cells.unit_starts is None
    total = filled.high[:, :, 0] if is_summed else cells.per_cell(weighted)
    return OwnSums(
        count=present,
        weight=weight,
        total=total,
        absolute_total=total if least.min() >= 0 else cells.per_cell(np.abs(weighted)),
        least=least,
        greatest=greatest,
        gap=count(measured.gap),
        lonely_gap=count(measured.lonely_gap),
        unknown_weight=count(measured.unknown_weight),
        plus_infinite=count(measured.plus_infinite),
        minus_infinite=count(measured.minus_infinite),
        void=count(measured.void),
        odd=count(measured.odd),
        odd_weight=count(measured.odd_weight),
    )


def _filled_sums(measured: MeasuredLoss, cells: SortedCells) -> PairSums:
    weight, units = measured.weight, cells.of_units()
    is_one_fill = measured.low is measured.high
    is_uniform = weight is None and cells.unit_starts is None
    sizes = cells.per_unit(np.ones(measured.value.shape[1]) if weight is None else weight)

    def side(values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each unit's sum S, and by cell ΣS and ΣSW."""
        sums = cells.per_unit(values if weight is None else values * weight)
        total = units.per_cell(sums)[:, :, None]
        return sums, total, total if is_uniform else _products(units, sums, sizes[None])

    high, high_total, high_weight = side(measured.high)
    low, low_total, low_weight = (high, high_total, high_weight) if is_one_fill else side(measured.low)
    product = _products(units, high, low)
    if is_one_fill:
        high_squares = low_squares = np.diagonal(product, axis1=1, axis2=2)[:, :, None]
    else:
        high_squares, low_squares = (_squares(units, sums) for sums in (high, low))
    return PairSums(
        units=units.per_cell(sizes[None, None] > 0),
        weight=units.per_cell(sizes[None, None]),
        weight_squares=units.per_cell(sizes[None, None] ** 2),
        high=high_total,
        high_weight=high_weight,
        high_squares=high_squares,
        low=low_total,
        low_weight=low_weight,
        low_squares=low_squares,
        product=product,
        max_weight=units.per_cell(sizes[None, None], np.maximum),
    )


def _shared_sums(measured: MeasuredLoss, cells: SortedCells) -> PairSums:
    weight = measured.weight
    present = np.ones(measured.value.shape) if measured.absent is None else 1.0 - measured.absent
    if weight is None:
        sums = measured.value
        units = weights = weight_squares = _products(cells, present, present)
        total = total_weight = _products(cells, sums, present)
        max_weight: Floats = np.ones((cells.count, 1, 1))
    else:
        present *= weight > 0
        sums, sizes = measured.value * weight, present * weight
        units, weights = _products(cells, present, present), _products(cells, sizes, present)
        weight_squares = _products(cells, sizes, sizes)
        total, total_weight = _products(cells, sums, present), _products(cells, sums, sizes)
        max_weight = cells.per_cell(weight[None, None], np.maximum)
    squares = _products(cells, sums * sums, present)
    return PairSums(
        units=units,
        weight=weights,
        weight_squares=weight_squares,
        high=total,
        high_weight=total_weight,
        high_squares=squares,
        low=total,
        low_weight=total_weight,
        low_squares=squares,
        product=_products(cells, sums, sums),
        max_weight=max_weight,
    )


def _squares(cells: SortedCells, sums: Floats) -> Floats:
    return (np.vecdot(sums, sums)[None] if cells.count == 1 else cells.per_cell(sums * sums))[:, :, None]


def _products(cells: SortedCells, left: Floats, right: Floats) -> Floats:
    """For each cell, the sums of products of each line of `left` with each line of `right`."""
    products = np.zeros((cells.count, len(left), len(right)))
    # dot lets other threads run meanwhile, but would copy a part of a matrix.
    multiply = np.dot if cells.count == 1 else np.matmul
    for cell, start, end in zip(cells.cells.tolist(), cells.starts.tolist(), cells.ends.tolist(), strict=True):
        multiply(left[:, start:end], right[:, start:end].T, out=products[cell])
    return products
