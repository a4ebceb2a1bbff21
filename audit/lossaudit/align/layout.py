"""Where each row of a partition goes in its matrices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.align import keys
from lossaudit.align.block import Repeats
from lossaudit.align.frame import Frame
from lossaudit.align.labels import encode, renumber, run_starts, word_codes
from lossaudit.arrays import Floats, Ints

# Where models have few ids in common, a partition's matrices would be far larger than its rows. It is then cut up.
_MOST_CELLS = 2**22
_MOST_CELLS_PER_ROW = 2


@dataclass(frozen=True)
class Layout:
    table: pa.Table
    frame: Frame
    # By row.
    observation: Ints
    ids: pa.Table
    repeats: Repeats | None
    # By row: its column in the matrices.
    column: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.frame.models), self.ids.num_rows if self.repeats is None else len(self.repeats.run)

    @cached_property
    def _cells(self) -> Ints:
        models = word_codes(self.table[keys.MODEL], self.frame.models)
        return np.multiply(models, self.shape[1], dtype=np.intp) + self.column

    @cached_property
    def copies(self) -> Ints:
        present = np.zeros(self.shape, np.uint8)
        present.ravel()[self._cells] = 1
        if np.count_nonzero(present) == self.table.num_rows:
            return present
        return np.bincount(self._cells, minlength=present.size).reshape(self.shape)

    def place(self, values: Floats | Ints) -> Floats:
        """One value for each row as a matrix, with NaN where the table has no row, or several."""
        matrix = np.full((self.copies.size, *values.shape[1:]), np.nan)
        matrix[self._cells] = values
        if self.copies.dtype != np.uint8:
            matrix[self.copies.ravel() > 1] = np.nan
        return matrix.reshape(*self.shape, *values.shape[1:])

    def place_numbers(self, key: str) -> Floats:
        column = self.table[key]
        if not pa.types.is_large_list(column.type):
            return self.place(column.to_numpy())
        lengths = pc.list_value_length(column).to_numpy()
        rows = np.full((len(column), lengths.max()), np.nan)
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = pc.list_flatten(column).to_numpy()
        return self.place(rows)

    def place_labels(self, key: str) -> tuple[Floats, pa.Array]:
        """Codes as a matrix, and their labels. Codes rise with the labels, so they do not depend on row order."""
        codes, labels = encode(self.table[key])
        order = pc.sort_indices(labels).to_numpy()
        ranks = np.full(len(order) + 1, np.nan)
        ranks[order] = np.arange(len(order))
        return self.place(ranks[codes]), labels.take(order)

    def any_row(self, values: Ints) -> Ints:
        """By observation, the least value among its rows."""
        least = np.full(self.ids.num_rows, values.max())
        np.minimum.at(least, self.observation, values)
        return least


def lay_out(fragments: Sequence[pa.RecordBatch], frame: Frame) -> Layout:
    table = pa.Table.from_batches(fragments)
    names = frame.plan.id_columns
    observation, distinct = encode(table[keys.id(names[0])])
    ids = [distinct]
    for name in names[1:]:
        codes, distinct = encode(table[keys.id(name)])
        observation, pairs = renumber(observation.astype(np.int64) * len(distinct) + codes)
        ids = [*(earlier.take(pairs // len(distinct)) for earlier in ids), distinct.take(pairs % len(distinct))]
    repeats, column = None, observation
    if frame.plan.data.repeat is not None:
        runs = len(frame.runs)
        column, pairs = renumber(observation.astype(np.int64) * runs + word_codes(table[keys.REPEAT], frame.runs))
        order = np.argsort(pairs)
        owner, run = np.divmod(pairs[order], runs)
        repeats, column = Repeats(owner, run, run_starts(owner)), np.argsort(order)[column]
    return Layout(table, frame, observation, pa.Table.from_arrays(ids, list(names)), repeats, column)


def cut_to_size(layout: Layout, units: Ints) -> Iterator[Layout]:
    """The layout in parts whose matrices are of a moderate size. Rows with one code in `units` stay together."""
    cells = layout.shape[0] * layout.shape[1]
    parts = -(-cells // max(_MOST_CELLS, _MOST_CELLS_PER_ROW * layout.table.num_rows))
    if parts == 1:
        yield layout
        return
    part = units % parts
    table = layout.table.take(np.argsort(part, kind="stable"))
    sizes = np.bincount(part)
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        if size:
            yield lay_out(table.slice(end - size, size).to_batches(), layout.frame)
