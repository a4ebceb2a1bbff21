"""Groups a block's observations into cells, one for each combination of some columns' values, and into units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lossaudit.scan.measuring.measure import MeasuredLoss, measure
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.pairing.labels import run_starts
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.spec.array_types import Bools, Floats, Ints
from lossaudit.spec.plan import Loss, Plan, View


def grouping_of(plan: Plan, view: View) -> tuple[str, ...]:
    """The columns whose cells make up a view."""
    return tuple(sorted({*view.where_columns, *filter(None, [view.macro])} - plan.settled_columns))


def cell_count(table_index: TableIndex, columns: tuple[str, ...]) -> int:
    return math.prod(len(table_index.values[column]) for column in columns)


def cells_of(table_index: TableIndex, view: View) -> Ints:
    """The numbers of a view's cells, in rising order."""
    cells, where = np.zeros(1, np.intp), dict(view.where)
    for column in grouping_of(table_index.plan, view):
        values = table_index.values[column]
        wanted = [where[column]] if column in where else view.macro_values or values
        places = sorted(
            table_index.places[column][value] for value in set(wanted) if value in table_index.places[column]
        )
        cells = (cells[:, None] * len(values) + np.array(places, np.intp)).ravel()
    return cells


def cell_numbers(block: Block, columns: tuple[str, ...]) -> Ints:
    """Each observation's cell."""
    return number_cells(block.table_index, block.groups, columns, block.observations)


def number_cells(table_index: TableIndex, groups: Mapping[str, Ints], columns: tuple[str, ...], size: int) -> Ints:
    numbers = np.zeros(size, np.intp)
    for column in columns:
        numbers = numbers * len(table_index.values[column]) + groups[column]
    return numbers


def in_view(block: Block, view: View) -> Bools:
    return np.isin(cell_numbers(block, grouping_of(block.table_index.plan, view)), cells_of(block.table_index, view))


@dataclass(frozen=True)
class SortedCells:
    """A block's observations sorted by cell, and within a cell by cluster."""

    count: int
    order: Ints | slice
    # The cells that the block has, and where each starts and ends.
    cells: Ints
    starts: Ints
    ends: Ints
    # Where each cluster's part of a cell starts; None where every observation is a unit.
    unit_starts: Ints | None

    def per_cell(self, matrix: Any, combine: np.ufunc = np.add, empty: float = 0.0) -> Floats:
        """Sorted observations along the last axis → every cell along the first."""
        if self.count == len(self.cells) == 1:
            # Unlike reduceat, this lets other threads run meanwhile.
            whole: Floats = combine.reduce(matrix, axis=-1, dtype=float)[None]
            return whole
        result = np.full((self.count, *matrix.shape[:-1]), empty)
        result[self.cells] = np.moveaxis(combine.reduceat(matrix, self.starts, axis=-1, dtype=float), -1, 0)
        return result

    def per_unit(self, matrix: Floats) -> Floats:
        return matrix if self.unit_starts is None else np.add.reduceat(matrix, self.unit_starts, axis=-1)

    def of_units(self) -> "SortedCells":
        """The cells of what `per_unit` gives."""
        if self.unit_starts is None:
            return self
        starts, ends = np.searchsorted(self.unit_starts, [self.starts, self.ends])
        return SortedCells(self.count, slice(None), self.cells, starts, ends, None)


def sorted_cells(block: Block, columns: tuple[str, ...]) -> SortedCells:
    return block.shared(("cells", columns), lambda: _sorted_cells(block, columns))


def sorted_measure(block: Block, loss: Loss, columns: tuple[str, ...]) -> MeasuredLoss:
    """The loss in the order of `sorted_cells`."""
    return block.shared(
        ("sorted", loss.name, columns), lambda: measure(block, loss).take(sorted_cells(block, columns).order)
    )


def _sorted_cells(block: Block, columns: tuple[str, ...]) -> SortedCells:
    count, size = cell_count(block.table_index, columns), block.observations
    if count == 1 and block.clusters is None:
        return SortedCells(1, slice(None), np.zeros(1, np.intp), np.zeros(1, np.intp), np.array([size]), None)
    numbers = cell_numbers(block, columns)
    sort_keys = numbers if block.clusters is None else numbers * (block.clusters.max() + 1) + block.clusters
    order = np.argsort(sort_keys.astype(np.min_scalar_type(sort_keys.max())), kind="stable")
    starts = run_starts(numbers[order])
    unit_starts = None if block.clusters is None else run_starts(sort_keys[order])
    return SortedCells(count, order, numbers[order[starts]], starts, np.append(starts[1:], size), unit_starts)
