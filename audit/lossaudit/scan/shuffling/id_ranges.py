"""How integer ids are dealt out to partitions, so that the rows of an ordered file are sliced and never sorted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import view
from lossaudit.loaders.dataset import Piece, Request
from lossaudit.spec import limits
from lossaudit.spec.array_types import Ints
from lossaudit.spec.plan import Plan


@dataclass(frozen=True)
class IdRanges:
    # Ids that differ only in their last so many bits are a run, and go to one partition.
    run_bits: int
    # Where the ids count up, partitions take the runs in order, so many each. With 0, runs are placed by a hash.
    runs_per_partition: int = 0
    first_id: int = 0

    def cuts(self, first: int, length: int) -> range:
        """The places among so many ids from `first` on at which another partition may take over."""
        step = max(self.runs_per_partition, 1) << self.run_bits
        origin = self.first_id >> self.run_bits << self.run_bits
        return range(step - (first - origin) % step, length, step)

    def partition_in_order(self, ids: Ints, partitions: int) -> Ints:
        runs = (ids >> self.run_bits) - (self.first_id >> self.run_bits)
        return (runs // self.runs_per_partition % partitions).astype(np.min_scalar_type(partitions))


def id_ranges(plan: Plan, pieces: Sequence[Piece], partitions: int) -> IdRanges | None:
    """Judged from the first and the last piece. None where the id is no single integer."""
    if len(plan.id_columns) > 1 or plan.data.repeat is not None or plan.data.unit_column in plan.id_columns:
        return None
    if (ids := _first_ids(plan, pieces)) is None:
        return None
    # Ids that rise are distinct, so the table has at least so many, and its rows say at most how many models.
    falls = np.flatnonzero(ids[1:] <= ids[:-1])
    rows, rising = sum(piece.rows for piece in pieces), int(falls[0]) + 1 if len(falls) else len(ids)
    models = min(rows / rising, limits.MODELS)
    # A run with all its models fits a block. Each slice costs something in each block, so runs are then twice as long.
    run_bits = max(round(math.log2(rows / partitions / models)) + bool(plan.group_columns), 1)
    first, counts_up = int(ids[0]), int(ids[rising - 1]) - int(ids[0]) == rising - 1
    last = _first_ids(plan, pieces[-1:]) if counts_up and len(pieces) > 1 else None
    if last is None or not rising <= int(last.max()) - first + 1 <= rows:
        return IdRanges(run_bits)
    runs = (int(last.max()) >> run_bits) - (first >> run_bits) + 1
    return IdRanges(run_bits, math.ceil(runs / partitions), first)


def _first_ids(plan: Plan, pieces: Sequence[Piece]) -> Ints | None:
    batches = (batch for piece in pieces for batch in piece.read(Request(labels=plan.id_columns)) if len(batch))
    ids = next((batch.labels[plan.id_columns[0]] for batch in batches), None)
    return view(ids) if ids is not None and pa.types.is_integer(ids.type) else None
