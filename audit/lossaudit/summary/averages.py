"""Other ways to average a loss, and its spread: what a stated number may have been computed as."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from lossaudit.align.block import Block
from lossaudit.arrays import Floats
from lossaudit.plan import Loss
from lossaudit.summary.cells import cell_numbers, segments
from lossaudit.summary.measure import measure
from lossaudit.summary.reducer import Reducer

_MOST_GROUPS = 10_000
_MOST_GROUP_SUMS = 10**6

# By cell and value: [weighted total, weight] × models. None where there are too many groups to keep.
Groups = dict[tuple[int, Any], Floats] | None


class Averages(NamedTuple):
    """Cells × models, over each model's own observations unless said otherwise."""

    size: Floats
    mean: Floats
    variance: Floats
    # Of `mean`, with every observation taken as independent.
    squared_error: Floats
    unweighted: Floats
    # The mean of the rows after `after_mean` or the like, with weights and without.
    reported_early: Floats
    reported_early_unweighted: Floats
    # Over the observations that every model has.
    shared: Floats
    # The share of the total weight that the model has values for.
    coverage: Floats
    # With each repeat as a row of its own, unweighted.
    pooled_size: Floats
    pooled_variance: Floats


@dataclass(frozen=True)
class OtherAverages(Reducer[Floats, Averages]):
    loss: Loss
    grouping: tuple[str, ...]

    def update(self, block: Block) -> Floats:
        measured, cells = measure(block, self.loss), segments(block, self.grouping)
        value, weight = measured.value, _own_weights(block, self.loss)
        present = (weight > 0).astype(float)
        shared = weight * present.all(axis=0)
        whole = np.broadcast_to(1.0 if measured.model_weights is None else measured.model_weights, value.shape)
        repeats = block.values(self.loss) if self.loss.is_plain else block.by_column(value)
        is_row = np.isfinite(repeats) & block.by_column(weight > 0)
        rows = np.where(is_row, repeats, 0)

        def sums(*factors: Floats) -> list[Floats]:
            """Those of the first factor, of its product with the second, and so on."""
            return [cells.per_cell(np.prod(factors[: k + 1], axis=0)[:, cells.order]) for k in range(len(factors))]

        with np.errstate(all="ignore"):
            early = np.sqrt(np.maximum(value, 0)) if self.loss.reporting == "sqrt" else np.exp(value)
            pooled = (sums(block.by_observation(each))[0] for each in (is_row.astype(float), rows, rows * rows))
            return np.array(
                [
                    *sums(weight, value, value),
                    *sums(weight * weight, value, value),
                    *sums(present, value),
                    *sums(weight * early),
                    *sums(present * early),
                    *sums(shared, value),
                    *sums(whole),
                    *pooled,
                ]
            )

    def merge(self, left: Floats, right: Floats) -> Floats:
        return left + right

    def finish(self, state: Floats) -> Averages:
        weight, total, squares, doubled, doubled_total, doubled_squares, size, plain_total = state[:8]
        early, plain_early, shared_weight, shared_total, whole, rows, rows_total, rows_squares = state[8:]
        with np.errstate(all="ignore"):
            mean = total / weight
            return Averages(
                size=size,
                mean=mean,
                variance=np.maximum(squares / weight - mean**2, 0),
                squared_error=np.maximum(doubled_squares - 2 * mean * doubled_total + mean**2 * doubled, 0) / weight**2,
                unweighted=plain_total / size,
                reported_early=early / weight,
                reported_early_unweighted=plain_early / size,
                shared=shared_total / shared_weight,
                coverage=weight / whole,
                pooled_size=rows,
                pooled_variance=np.maximum(rows_squares / rows - (rows_total / rows) ** 2, 0),
            )


@dataclass(frozen=True)
class GroupSums(Reducer[Groups, Groups]):
    """The sums for each value of an id or group column, within each cell."""

    loss: Loss
    grouping: tuple[str, ...]
    column: str

    def update(self, block: Block) -> Groups:
        values: Any
        if self.column in block.groups:
            codes, values = block.groups[self.column], block.frame.values[self.column]
        else:
            labels = block.ids[self.column]
            distinct = pc.unique(labels)
            if len(distinct) > _MOST_GROUPS:
                return None
            codes, values = pc.index_in(labels, distinct).to_numpy(), distinct.to_pylist()
        found, bins = np.unique(cell_numbers(block, self.grouping) * len(values) + codes, return_inverse=True)
        if not _fits(len(found), len(block.models)):
            return None
        weight = _own_weights(block, self.loss)
        matrices = measure(block, self.loss).value * weight, weight
        sums = np.array([[np.bincount(bins, line) for line in matrix] for matrix in matrices])
        keys = ((key // len(values), values[key % len(values)]) for key in found.tolist())
        return dict(zip(keys, np.moveaxis(sums, -1, 0), strict=True))

    def merge(self, left: Groups, right: Groups) -> Groups:
        if left is None or right is None:
            return None
        merged = left | {key: left[key] + sums if key in left else sums for key, sums in right.items()}
        return merged if _fits(len(merged), next(iter(merged.values())).shape[1]) else None


def _fits(groups: int, models: int) -> bool:
    return groups <= _MOST_GROUPS and groups * models <= _MOST_GROUP_SUMS


def _own_weights(block: Block, loss: Loss) -> Floats:
    """Models × observations, with 0 where a model has no value."""
    measured = measure(block, loss)
    weights = np.broadcast_to(1.0 if measured.model_weights is None else measured.model_weights, measured.value.shape)
    return weights if measured.absent is None else np.where(measured.absent, 0.0, weights)
