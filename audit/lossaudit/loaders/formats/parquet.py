"""Parquet files: one part for each row group, or run of small ones."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lossaudit.loaders.columns.buffers import from_numpy
from lossaudit.loaders.columns.nested import FieldPath, field_paths, with_fields
from lossaudit.loaders.files.file import File, reading
from lossaudit.loaders.formats.equal_chunks import Chunk
from lossaudit.loaders.table import BATCH_ROWS, SourceColumn, SourceTable, columns_of

_SMALL_ROWS = 2**17
# Decoding fewer rows costs less than finding out whether another file has them.
_SHARED_ROWS = 2**16
_BUFFER_BYTES = 2**20
_EXACT_TYPES = (pa.float64(), pa.bool_())


class RangeIndex(NamedTuple):
    """A named pandas index of evenly spaced integers, which pandas saves in the metadata and not as a column."""

    name: str
    start: int
    step: int


@dataclass(frozen=True)
class RowGroups:
    file: File
    groups: range
    first_row: int
    rows: int
    text: frozenset[str]
    # The columns of integers, booleans or doubles.
    exact_numbers: frozenset[str]
    index: RangeIndex | None
    nested: Mapping[str, FieldPath]
    # Saves parsing the footer again for each part. It stays behind when the part is pickled.
    metadata: Any = field(default=None, repr=False, compare=False)
    # The columns that other files may store alike. These stay behind too.
    chunks: Mapping[str, Chunk] = field(default_factory=dict, repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"metadata": None, "chunks": {}}

    def read(self, columns: Sequence[str], repetitive: Collection[str]) -> Iterator[pa.RecordBatch]:
        index = self.index if self.index and self.index.name in columns else None
        stored = [name for name in columns if index is None or name != index.name]
        row = self.first_row
        for batch in self._batches(stored, [name for name in stored if name in repetitive and name in self.text]):
            if index:
                values = from_numpy(index.start + index.step * np.arange(row, row + batch.num_rows))
                batch = batch.append_column(index.name, values)
            row += batch.num_rows
            yield with_fields(batch, columns, self.nested)

    def _batches(self, columns: list[str], dictionaries: list[str]) -> Iterator[pa.RecordBatch]:
        whole = self.rows <= BATCH_ROWS
        at_once = whole and self.file.filesystem is not None
        with self.file.open() as source:
            reader = pq.ParquetFile(
                source,
                metadata=self.metadata,
                read_dictionary=dictionaries,
                pre_buffer=at_once,
                buffer_size=0 if at_once else _BUFFER_BYTES,
                page_checksum_verification=True,
            )
            if not whole:
                yield from reader.iter_batches(BATCH_ROWS, self.groups, columns, use_threads=False)
                return
            alike = [name for name in columns if name in self.chunks and self.chunks[name].has_lookalikes]
            table = self._decode(reader, [name for name in columns if name not in alike])
            for name in alike:
                decode = partial(self._decode, reader, [name])
                table = table.append_column(name, self.chunks[name].read(source, name in dictionaries, decode))
        yield from table.to_batches()

    def _decode(self, reader: pq.ParquetFile, columns: list[str]) -> pa.Table:
        return reader.read_row_groups(self.groups, columns, use_threads=False).combine_chunks()


def open_parquet(file: File) -> SourceTable:
    with reading(file.shown, "Parquet"), file.open() as source:
        reader = pq.ParquetReader()
        reader.open(source, arrow_extensions_enabled=True)
        metadata, schema = reader.metadata, reader.schema_arrow
        columns, index = columns_of(schema), _range_index(schema, metadata.num_rows)
    text = frozenset(column.name for column in columns if column.holds == "text").intersection(schema.names)
    nested = field_paths(schema) if any(column.holds == "other" for column in columns) else {}
    exact = frozenset(each.name for each in schema if each.type in _EXACT_TYPES or pa.types.is_integer(each.type))
    labels = text | {column.name for column in columns if column.holds == "integers"}
    parts = []
    for groups, first_row, rows in _runs(metadata):
        may_share = file.filesystem is None and _SHARED_ROWS <= rows <= BATCH_ROWS
        chunks = _chunks(metadata, schema, groups, labels) if may_share else {}
        parts.append(RowGroups(file, groups, first_row, rows, text, exact, index, nested, metadata, chunks))
    return SourceTable(
        file.shown, "parquet", (*columns, SourceColumn(index.name, "integers")) if index else columns, parts, file
    )


def _chunks(metadata: Any, schema: pa.Schema, groups: range, names: Collection[str]) -> dict[str, Chunk]:
    """Of those columns that are not nested, and whose names are their own."""
    footers, stored = [metadata.row_group(group) for group in groups], list(metadata.schema)
    paths = Counter(column.path for column in stored)
    return {
        column.name: Chunk(schema.field(column.name).type, column, [footer.column(place) for footer in footers])
        for place, column in enumerate(stored)
        if column.path == column.name and column.name in names and paths[column.name] == 1
    }


def _runs(metadata: Any) -> Iterator[tuple[range, int, int]]:
    """Consecutive row groups, with the number of rows before them and in them."""
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    first = before = rows = 0
    for end, size in enumerate(sizes, 1):
        rows += size
        if rows and (end == len(sizes) or rows >= _SMALL_ROWS or rows + sizes[end] > BATCH_ROWS):
            yield range(first, end), before, rows
            first, before, rows = end, before + rows, 0


def _range_index(schema: pa.Schema, rows: int) -> RangeIndex | None:
    described = (schema.metadata or {}).get(b"pandas", b"")
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if b'"range"' in described:
            index = json.loads(described)["index_columns"][0]
            # Tools that filter or split a table often carry this description along, and then it is stale.
            if len(range(index["start"], index["stop"], index["step"])) == rows and index["name"] is not None:
                name = str(index["name"])
                return None if name in schema.names else RangeIndex(name, index["start"], index["step"])
    return None
