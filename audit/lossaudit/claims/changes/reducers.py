"""Counts and lists the observations on which two models differ."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.claims.changes.paired import ModelPair, PairedValues
from lossaudit.loaders.columns.buffers import from_numpy
from lossaudit.scan.measuring.cells import cell_count, number_cells
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.reducers.reducer import Reducer
from lossaudit.spec.array_types import Floats, Ints
from lossaudit.spec.plan import Loss

LISTED_ROWS = 20


class ChangeSums(NamedTuple):
    """Each is an array with an entry for each group of observations."""

    observations: Floats
    better: Floats
    worse: Floats
    weight: Floats
    # Weighted.
    difference: Floats


class WorseRow(NamedTuple):
    """The worst sorts first, and of equals the least id, so that row order does not matter."""

    negative_harm: float
    id: tuple[Any, ...]
    value: float
    than_value: float

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(str, self.id))


class ChangeTally(NamedTuple):
    # `ChangeSums` × groups of the macro average × values: for each slice column, and under None for all rows.
    sums: dict[str | None, Floats]
    worst: list[WorseRow]
    not_compared: int


@dataclass(frozen=True)
class TallyChanges(Reducer[ChangeTally, ChangeTally]):
    pair: ModelPair

    def losses_read(self) -> list[Loss]:
        return [self.pair.loss]

    def update(self, block: Block) -> ChangeTally:
        rows, view, table_index = self.pair.rows(block), self.pair.view, block.table_index
        with np.errstate(invalid="ignore"):
            flags, amounts = (rows.harms < 0, rows.harms > 0), (rows.weights, rows.weights * rows.differences)
        groups = {column: codes[rows.places] for column, codes in block.groups.items()}
        macro = (view.macro,) if view.macro else ()
        sums: dict[str | None, Floats] = {}
        # The slices of the macro column are its groups, whose sums are those under None.
        settled = (*view.where_columns, *macro)
        for column in (None, *(each for each in table_index.plan.data.slices if each not in settled)):
            own = () if column is None else (column,)
            shape = cell_count(table_index, macro), cell_count(table_index, own)
            if macro or own:
                cells = number_cells(table_index, groups, (*macro, *own), len(rows.places))
                found: list[Any] = [np.bincount(cells, term, math.prod(shape)) for term in (None, *flags, *amounts)]
            else:
                with np.errstate(invalid="ignore"):
                    found = [len(rows.places), *map(np.count_nonzero, flags), *map(np.sum, amounts)]
            sums[column] = np.array(found, float).reshape(-1, *shape)
        return ChangeTally(sums, _worst(block, rows), rows.not_compared)

    def merge(self, left: ChangeTally, right: ChangeTally) -> ChangeTally:
        with np.errstate(invalid="ignore"):
            sums: dict[str | None, Floats] = {column: own + right.sums[column] for column, own in left.sums.items()}
        return ChangeTally(sums, sorted(left.worst + right.worst)[:LISTED_ROWS], left.not_compared + right.not_compared)


def _worst(block: Block, rows: PairedValues) -> list[WorseRow]:
    harms = rows.weights * rows.harms
    # Each part has a row with at least this harm, so no row with less is listed.
    least = np.min([part.max(initial=0) for part in np.array_split(harms, LISTED_ROWS)])
    if not len(worse := np.flatnonzero(harms >= least if least > 0 else harms > 0)):
        return []
    if len(worse) > LISTED_ROWS:
        worse = worse[harms[worse] >= np.partition(harms[worse], -LISTED_ROWS)[-LISTED_ROWS]]
    ids = block.ids.take(from_numpy(rows.places[worse]))
    ranked = pa.table({str(at): column for at, column in enumerate([from_numpy(-harms[worse]), *ids.columns])})
    first = pc.select_k_unstable(ranked, LISTED_ROWS, [(name, "ascending") for name in ranked.column_names])
    labels = zip(*(column.take(first).to_pylist() for column in ids.columns), strict=True)
    chosen: Ints = worse[first.to_pylist()]
    return sorted(map(WorseRow, (-harms[chosen]).tolist(), labels, *rows.values[:, chosen].tolist()))


@dataclass(frozen=True)
class GatherChanges(Reducer[list[tuple[pa.Table, Floats]], tuple[pa.Table, Floats]]):
    """Gives the ids of every observation that differs, and [model, than] × those. Its state grows with them."""

    pair: ModelPair

    def update(self, block: Block) -> list[tuple[pa.Table, Floats]]:
        rows = self.pair.rows(block)
        differs = rows.differences != 0
        return [(block.ids.take(from_numpy(rows.places[differs])), rows.values[:, differs])]

    def merge(
        self, left: list[tuple[pa.Table, Floats]], right: list[tuple[pa.Table, Floats]]
    ) -> list[tuple[pa.Table, Floats]]:
        return left + right

    def finish(self, state: list[tuple[pa.Table, Floats]]) -> tuple[pa.Table, Floats]:
        return pa.concat_tables(ids for ids, _ in state), np.concatenate([values for _, values in state], axis=1)
