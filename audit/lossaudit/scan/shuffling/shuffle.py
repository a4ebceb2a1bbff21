"""Splits prepared tables into partitions, so that all rows of one observation, or cluster, meet in one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import from_numpy, view
from lossaudit.loaders.dataset import Piece
from lossaudit.loaders.read_ahead import read_ahead
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.build import cluster_of_rows
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.preparing.census import Census
from lossaudit.scan.preparing.prepare import Preparation
from lossaudit.scan.shuffling.fragment import CACHED_ROWS, Fragment, Stretch, narrowed, split_by
from lossaudit.scan.shuffling.id_ranges import IdRanges
from lossaudit.spec.array_types import Ints

# Rows that are split at once, at least.
SPLIT_ROWS = 2**19
# Rows in order fall into few partitions, so that even this many give long fragments.
_ORDERED_SPLIT_ROWS = 2**16
# Stretches that are shorter than this on average cost more to keep track of than they save.
SHORTEST_STRETCH = 500
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# A fragment with the number of its partition.
Addressed = tuple[int, Fragment]


@dataclass(frozen=True)
class Shuffle:
    preparation: Preparation
    partitions: int
    ranges: IdRanges | None = None

    @property
    def needs_regrouping(self) -> bool:
        """Whether a second shuffle must bring each cluster's rows together, once the first has settled its ids."""
        plan = self.preparation.plan
        return self.partitions > 1 and plan.data.unit_column not in (None, *plan.id_columns)

    @property
    def is_in_order(self) -> bool:
        return bool(self.ranges and self.ranges.runs_per_partition)

    def split(self, pieces: Sequence[Piece], census: Census) -> Iterator[Addressed]:
        plan = self.preparation.plan
        by = [plan.data.unit_column] if plan.data.unit_column in plan.id_columns else plan.id_columns
        for table in self._prepared(pieces, self.preparation, census):
            yield from self._stretches(table) or self._cut(table, [table[keys.id(each)] for each in by], self.ranges)

    def split_labels(self, pieces: Sequence[Piece]) -> tuple[Census, list[Addressed]] | None:
        """What `split` gives, less the numbers. None where they cannot be left out, or some rows are no stretches."""
        if not all(map(self.preparation.tells_all_from_labels, pieces)):
            return None
        census, fragments = Census(), []
        for table in self._prepared(pieces, replace(self.preparation, reads_numbers=False), census):
            if not (stretches := self._stretches(table)):
                return None
            fragments += stretches
        return None if census.unlabelled else (census, fragments)

    def rows_of_stretches(self, pieces: Sequence[Piece], unread: frozenset[str]) -> Iterator[pa.RecordBatch]:
        """The rows that `split` gave, in the columns that a stretch has, less the `unread` losses."""
        again = replace(self.preparation, reads_ids=False, counts_predictions=False, unread=unread)
        for table in self._prepared(pieces, again, Census()):
            yield narrowed(table.drop_columns([keys.MODEL]))

    def regroup(self, fragments: Sequence[Fragment], table_index: TableIndex) -> Iterator[Addressed]:
        for table, clusters in cluster_of_rows(fragments, table_index):
            yield from self._cut(table, [clusters], None)

    def _prepared(self, pieces: Sequence[Piece], preparation: Preparation, census: Census) -> Iterator[pa.RecordBatch]:
        batches = (batch for piece in pieces for batch in read_ahead(piece.read(preparation.request), piece.rows))
        tables = (preparation.prepare(batch, census) for batch in batches if len(batch))
        return _gathered(tables, _ORDERED_SPLIT_ROWS if self.is_in_order else SPLIT_ROWS)

    def _stretches(self, table: pa.RecordBatch) -> list[Addressed]:
        """The table as slices, if it consists of long stretches."""
        if self.ranges is None:
            return []
        id_key = keys.id(self.preparation.plan.id_columns[0])
        ids, models = view(table[id_key]), table[keys.MODEL]
        names, codes = models.dictionary.to_pylist(), view(models.indices)
        has_no_gaps = int(ids[-1]) - int(ids[0]) == len(ids) - 1 and (ids[1:] > ids[:-1]).all()
        breaks = np.zeros(len(ids) - 1, bool) if has_no_gaps else ids[1:] != ids[:-1] + 1
        if len(names) > 1:
            breaks |= codes[1:] != codes[:-1]
        if (np.count_nonzero(breaks) + 1) * SHORTEST_STRETCH > len(ids):
            return []
        # A stretch is also cut wherever its ids pass into another partition.
        starts = []
        for start, end in pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(ids)]):
            starts += [start, *(start + cut for cut in self.ranges.cuts(int(ids[start]), end - start))]
        rows = narrowed(table.drop_columns([keys.MODEL, id_key]))
        partitions = self._partition_of([from_numpy(ids[starts])], self.ranges).tolist()
        return [
            (partition, Fragment(rows.slice(start, end - start), Stretch(names[codes[start]], int(ids[start]))))
            for partition, (start, end) in zip(partitions, pairwise([*starts, len(ids)]), strict=True)
        ]

    def _cut(self, table: pa.RecordBatch, by: Sequence[pa.Array], ranges: IdRanges | None) -> Iterable[Addressed]:
        if self.partitions == 1:
            return [(0, Fragment(table))]
        starts = range(0, len(table), CACHED_ROWS)
        codes = [self._partition_of([each.slice(start, CACHED_ROWS) for each in by], ranges) for start in starts]
        return split_by(narrowed(table), np.concatenate(codes)).items()

    def _partition_of(self, columns: Sequence[pa.Array], ranges: IdRanges | None) -> Ints:
        """The hash only places rows. Pairing compares the ids themselves, so a collision pairs nothing."""
        if ranges and ranges.runs_per_partition:
            return ranges.partition_in_order(view(columns[0]), self.partitions)
        mixed = None
        for column in columns:
            if pa.types.is_integer(column.type):
                hashes = view(column, np.uint64) >> np.uint64(ranges.run_bits if ranges else 0)
            else:
                import polars

                hashes = polars.Series(column).hash().to_numpy(writable=True)
            mixed = hashes if mixed is None else np.add(mixed, hashes, out=mixed)
            mixed *= _GOLDEN_RATIO
        assert mixed is not None
        # The top 32 bits, scaled to the number of partitions.
        mixed >>= np.uint64(32)
        mixed *= np.uint64(self.partitions)
        mixed >>= np.uint64(32)
        return mixed.astype(np.min_scalar_type(self.partitions))


def _gathered(tables: Iterable[pa.RecordBatch], least_rows: int) -> Iterator[pa.RecordBatch]:
    """The tables with small ones joined, so that fragments are not tiny."""
    held: list[pa.RecordBatch] = []
    rows = 0
    for table in filter(len, tables):
        held.append(table)
        if (rows := rows + len(table)) >= least_rows:
            yield held[0] if len(held) == 1 else pa.concat_batches(held)
            held, rows = [], 0
    if held:
        yield held[0] if len(held) == 1 else pa.concat_batches(held)
