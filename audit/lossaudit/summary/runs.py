"""The mean of each training run, whose spread says how much a result owes to a lucky seed."""

from dataclasses import dataclass

import numpy as np

from lossaudit.align.block import Block
from lossaudit.arrays import Floats
from lossaudit.plan import Loss
from lossaudit.summary.cells import cell_count, cell_numbers
from lossaudit.summary.measure import averaged, measure
from lossaudit.summary.reducer import Reducer
from lossaudit.summary.relative import transform
from lossaudit.summary.repeats import relative_weights


@dataclass(frozen=True)
class RunSums(Reducer[Floats, Floats]):
    """Gives [weighted total, weight] × models × cells × runs."""

    loss: Loss
    grouping: tuple[str, ...] = ()

    def update(self, block: Block) -> Floats:
        assert block.repeats
        loss, runs, cells = self.loss, len(block.frame.runs), cell_count(block.frame, self.grouping)
        rows = block.values(loss)
        if not loss.is_plain:
            rows = transform(block, loss, rows, block.by_column(averaged(block, loss).value))
        weights = measure(block, loss).model_weights
        usable = np.isfinite(rows)
        weights = usable * (1.0 if weights is None else block.by_column(weights))
        if (relative := relative_weights(block, loss)) is not None:
            weights = weights * np.nan_to_num(relative)
        bins = block.by_column(cell_numbers(block, self.grouping)) * runs + block.repeats.run
        matrices = np.where(usable, rows, 0) * weights, weights
        sums = [[np.bincount(bins, line, cells * runs) for line in matrix] for matrix in matrices]
        return np.reshape(sums, (2, len(rows), cells, runs))

    def merge(self, left: Floats, right: Floats) -> Floats:
        return left + right
