"""Some rows of a prepared table on their way to a partition, in as few bytes as come cheaply."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import constant, from_numpy, view
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.labels import run_starts
from lossaudit.spec.array_types import Floats, Ints

_PROBED_VALUES = 64
# Rows are reordered so many at a time, which fit the processor's cache.
CACHED_ROWS = 2**17
_CACHED_VALUES = 2**18


class Stretch(NamedTuple):
    """Rows of one model whose ids count up by one. They need neither column, and no look-up to be paired."""

    model: str
    first_id: int


class Fragment(NamedTuple):
    rows: pa.RecordBatch
    # If set, `rows` has no columns for the model and the id.
    stretch: Stretch | None = None

    @property
    def is_stretch_of_numbers(self) -> bool:
        return self.stretch is not None and not any(map(keys.holds_labels, self.rows.column_names))

    def without(self, losses: Collection[str]) -> "Fragment":
        """Less these columns of losses, where it has them."""
        dropped = [key for key in map(keys.value, losses) if key in self.rows.schema.names]
        return self._replace(rows=self.rows.drop_columns(dropped)) if dropped else self

    def spelled_out(self, id_key: str) -> "Fragment":
        if self.stretch is None:
            return self
        size = len(self.rows)
        ids = from_numpy(self.stretch.first_id + np.arange(size, dtype=np.int64))
        return Fragment(
            self.rows.append_column(keys.MODEL, constant(self.stretch.model, size)).append_column(id_key, ids)
        )

    def numbers(self, key: str) -> Floats:
        """One number for each row; or several, padded with NaN."""
        column = self.rows[key]
        if not pa.types.is_large_list(column.type):
            return view(column)
        lengths = np.diff(view(column.offsets))
        if lengths.min() == lengths.max():
            return view(column.flatten()).reshape(len(column), lengths[0])
        numbers = np.full((len(column), lengths.max()), np.nan)
        numbers[np.arange(numbers.shape[1]) < lengths[:, None]] = view(column.flatten())
        return numbers

    def pack(self) -> pa.Buffer:
        rows, sink = self.rows.replace_schema_metadata({"stretch": json.dumps(self.stretch)}), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_batch(rows)
        return sink.getvalue()

    @classmethod
    def unpack(cls, packed: pa.Buffer | bytes) -> "Fragment":
        rows = pa.ipc.open_stream(packed).read_next_batch()
        stretch = json.loads(rows.schema.metadata[b"stretch"])
        return cls(rows, stretch and Stretch(*stretch))


def narrowed(table: pa.RecordBatch) -> pa.RecordBatch:
    """The table with a byte for each value of a column that needs no more, such as a 0/1 loss or a model's code."""
    columns = [_narrowed(column) for column in table.columns]
    return pa.RecordBatch.from_arrays(columns, table.column_names) if columns else table


def split_by(table: pa.RecordBatch, codes: Ints) -> dict[int, Fragment]:
    """The rows that have each code, in order. Each part is a copy, so that its memory can be freed on its own."""
    slices: defaultdict[int, list[pa.RecordBatch]] = defaultdict(list)
    for first in range(0, len(table), CACHED_ROWS):
        own = codes[first : first + CACHED_ROWS]
        order = np.argsort(own, kind="stable")
        rows, own = table.slice(first, CACHED_ROWS).take(from_numpy(order)), own[order]
        starts = run_starts(own)
        for code, (start, end) in zip(own[starts].tolist(), pairwise([*starts.tolist(), len(own)]), strict=True):
            slices[code].append(rows.slice(start, end - start))
    return {code: Fragment(pa.concat_batches(parts)) for code, parts in slices.items()}


def joined(fragments: Sequence[Fragment]) -> pa.RecordBatch:
    """The rows of fragments that are spelled out, as one prepared table."""
    wide = {pa.uint8(): pa.float64(), pa.dictionary(pa.uint8(), pa.string()): pa.dictionary(pa.int32(), pa.string())}
    schema = pa.schema([(field.name, wide.get(field.type, field.type)) for field in fragments[0].rows.schema])
    return pa.concat_batches([fragment.rows.select(schema.names).cast(schema) for fragment in fragments])


def column_of(fragments: Sequence[Fragment], key: str) -> list[pa.Array]:
    return [fragment.rows[key] for fragment in fragments]


def _narrowed(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type) and len(column.dictionary) <= 2**8:
        codes = from_numpy(view(column.indices).astype(np.uint8))
        return pa.DictionaryArray.from_arrays(codes, column.dictionary, safe=False)
    if not pa.types.is_float64(column.type):
        return column
    values, small = view(column), np.empty(len(column), np.uint8)
    # The first few values spare most columns the full test.
    for start, end in pairwise([0, *range(_PROBED_VALUES, len(values), _CACHED_VALUES), len(values)]):
        with np.errstate(invalid="ignore"):
            small[start:end] = values[start:end]
        if not np.array_equal(small[start:end], values[start:end]):
            return column
    return from_numpy(small)
