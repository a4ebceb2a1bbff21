"""Splits prepared tables into partitions, so that all rows of one observation, or cluster, meet in one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lossaudit.align import keys
from lossaudit.align.build import cluster_of_rows
from lossaudit.align.census import Census
from lossaudit.align.frame import Frame
from lossaudit.align.prepare import Preparation
from lossaudit.arrays import Ints
from lossaudit.loaders.dataset import Piece

# Rows that are split at once. Small files are gathered up to this, so that fragments are not tiny.
SPLIT_ROWS = 2**19
# Integer ids travel in runs of 2¹⁰, so that sorted files are cut into long stretches.
_RUN_BITS = 10
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# A prepared table cut up: each partition's rows, by its number.
Fragments = dict[int, pa.RecordBatch]


@dataclass(frozen=True)
class Shuffle:
    preparation: Preparation
    partitions: int

    @property
    def needs_regrouping(self) -> bool:
        """Whether a second shuffle must bring each cluster's rows together, once the first has settled its ids."""
        plan = self.preparation.plan
        return self.partitions > 1 and plan.data.cluster is not None and plan.data.cluster not in plan.id_columns

    def split(self, pieces: Sequence[Piece], census: Census) -> Iterator[Fragments]:
        preparation, plan = self.preparation, self.preparation.plan
        by = [plan.data.cluster] if plan.data.cluster in plan.id_columns else plan.id_columns
        batches = (batch for piece in pieces for batch in piece.read(preparation.request) if len(batch))
        for table in _gather(preparation.prepare(batch, census) for batch in batches):
            yield self._cut(table, [table[keys.id(column)] for column in by])

    def regroup(self, fragments: Sequence[pa.RecordBatch], frame: Frame) -> Iterator[Fragments]:
        for table, clusters in cluster_of_rows(fragments, frame):
            yield self._cut(_one_batch(table.to_batches()), [clusters], run_bits=0)

    def _cut(self, table: pa.RecordBatch, by: Sequence[pa.Array], run_bits: int = _RUN_BITS) -> Fragments:
        if self.partitions == 1:
            return {0: table}
        partition = self._partition_of(by, run_bits if len(by) == 1 and not self._by_cluster else 0)
        table = table.take(np.argsort(partition, kind="stable"))
        sizes = np.bincount(partition)
        starts = np.cumsum(sizes) - sizes
        return {int(number): table.slice(starts[number], sizes[number]) for number in np.flatnonzero(sizes)}

    @property
    def _by_cluster(self) -> bool:
        plan = self.preparation.plan
        return plan.data.cluster in plan.id_columns

    def _partition_of(self, columns: Sequence[pa.Array], run_bits: int) -> Ints:
        """The hash only places rows. Pairing compares the ids themselves, so a collision pairs nothing."""
        mixed = np.zeros(len(columns[0]), np.uint64)
        for column in columns:
            if pa.types.is_integer(column.type):
                mixed += column.to_numpy().view(np.uint64) >> np.uint64(run_bits)
            else:
                import polars

                mixed += polars.Series(column).hash().to_numpy()
            mixed *= _GOLDEN_RATIO
        mixed >>= np.uint64(32)
        mixed *= np.uint64(self.partitions)
        mixed >>= np.uint64(32)
        return mixed.astype(np.min_scalar_type(self.partitions))


def _gather(tables: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held: list[pa.RecordBatch] = []
    rows = 0
    for table in filter(len, tables):
        held.append(table)
        rows += len(table)
        if rows >= SPLIT_ROWS:
            yield _one_batch(held)
            held, rows = [], 0
    if held:
        yield _one_batch(held)


def _one_batch(tables: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    return tables[0] if len(tables) == 1 else pa.concat_batches(tables)
