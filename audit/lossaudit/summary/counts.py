"""How many observations there are."""

from dataclasses import dataclass

import numpy as np

from lossaudit.align.block import Block
from lossaudit.arrays import Ints
from lossaudit.summary.cells import cell_count, cell_numbers
from lossaudit.summary.reducer import Reducer


@dataclass(frozen=True)
class ObservationCounts(Reducer[Ints, Ints]):
    """By cell: the ids that are in any row."""

    grouping: tuple[str, ...] = ()

    def update(self, block: Block) -> Ints:
        return np.bincount(cell_numbers(block, self.grouping), minlength=cell_count(block.frame, self.grouping))

    def merge(self, left: Ints, right: Ints) -> Ints:
        return left + right
