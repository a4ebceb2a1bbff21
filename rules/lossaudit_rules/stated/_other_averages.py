"""Figures that go by a metric's name and are averaged in another way: series by series, or with replacement.

Others are pass@K from only the first K samples, a majority whose ties go to the earliest answer or the highest score,
and half of sMAPE or twice the pinball loss, as some libraries define them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lossaudit.metrics import Metric
from lossaudit.rule import Block, Loss, Outcome, Reducer, View
from lossaudit.scan.measuring.cells import in_view
from lossaudit.scan.measuring.measure import measure
from lossaudit.scan.measuring.samples import samples_of
from lossaudit.spec.array_types import Floats
from lossaudit_rules.stated._averages import mean_of_known

_MOST_SUMS = 4 * 10**6


class OtherAverage(NamedTuple):
    cause: str
    # Completes "the stated number is ...".
    words: str
    fix: str
    # By model, as reported.
    figures: Floats


def other_averages(loss: Loss, view: View, outcome: Outcome) -> Iterator[OtherAverage]:
    by_series = [MeanOverGroups(loss, view, columns) for columns in _series(loss, view, outcome)]
    look_alikes = [LookAlikeSums(loss, view)] if loss.over_repeats and loss.metric.keeps_values else []
    outcome.prefetch([*by_series, *look_alikes])
    for reducer in by_series:
        if (figures := outcome.summary(reducer)) is not None:
            words = f"the macro average of the {loss.name} of each {' and '.join(reducer.by)}"
            yield OtherAverage("by-series", words, "say that it is averaged so, and not over all rows", figures)
    for summed in look_alikes:
        for (cause, words, fix), (total, weight) in outcome.summary(summed).items():
            with np.errstate(invalid="ignore"):
                yield OtherAverage(cause, words, fix, np.array([loss.report(mean) for mean in total / weight]))


def _series(loss: Loss, view: View, outcome: Outcome) -> list[tuple[str, ...]]:
    """The columns that may tell series apart, alone or with the backtest's window."""
    ids, metric = outcome.data.id, loss.metric
    if not metric.has_rows and (metric.orders_values or type(metric).sums is not Metric.sums):
        return []
    # A mean's macro average over one id or slice column is tried elsewhere.
    singles = [] if metric.has_rows else [*outcome.plan.group_columns, *(ids if len(ids) > 1 else ())]
    singles += [column for column in filter(None, [outcome.data.unit_column]) if column not in ids]
    found = [(column,) for column in singles] + (list(combinations(ids, len(ids) - 1)) if len(ids) > 2 else [])
    return [columns for columns in dict.fromkeys(found) if not set(columns) <= {view.macro, *view.where_columns}]


@dataclass(frozen=True)
class MeanOverGroups(Reducer[tuple[pa.Table, Floats] | None, Floats | None]):
    """By model: the mean of each group's own figure, where that is defined. None where the groups are too many.

    Its state is the groups' labels, and groups × models × the metric's sums.
    """

    loss: Loss
    view: View
    by: tuple[str, ...]

    def update(self, block: Block) -> tuple[pa.Table, Floats] | None:
        kept = in_view(block, self.view)
        labels = pa.table([_labels(block, column).filter(kept) for column in self.by], names=list(self.by))
        return _grouped(labels, self._sums(block)[:, kept].swapaxes(0, 1))

    def merge(
        self, left: tuple[pa.Table, Floats] | None, right: tuple[pa.Table, Floats] | None
    ) -> tuple[pa.Table, Floats] | None:
        if left is None or right is None:
            return None
        labels = pa.concat_tables([left[0], right[0]], promote_options="permissive")
        return _grouped(labels, np.concatenate([left[1], right[1]]))

    def finish(self, state: tuple[pa.Table, Floats] | None) -> Floats | None:
        if state is None or len(state[1]) < 2:
            return None
        with np.errstate(all="ignore"):
            figures = [[self.loss.report(self.loss.metric.value(sums)) for sums in group] for group in state[1]]
        return mean_of_known(np.array(figures))

    def _sums(self, block: Block) -> Floats:
        """Models × observations × sums."""
        if self.loss.metric.has_rows:
            measured = measure(block, self.loss)
            weights = measured.weights_of_values()
            return np.stack([measured.value * weights, weights], axis=-1)
        inputs, column = block.classes_and_inputs(self.loss)[1], block.table_index.plan.data.weight
        known = np.where(np.isnan(inputs).any(axis=2, keepdims=True), 0, inputs)
        sums = block.by_observation(known.swapaxes(1, 2)).swapaxes(1, 2)
        return sums if column is None else sums * np.nan_to_num(block.consensus[column])[:, None]


def _labels(block: Block, column: str) -> pa.Array:
    """By observation, of an id, group or cluster column."""
    if column in block.groups:
        return pa.array(block.groups[column])
    if column in block.ids.column_names:
        return block.ids[column].combine_chunks()
    return block.labels(column)[1].take(block.clusters)


def _grouped(labels: pa.Table, sums: Floats) -> tuple[pa.Table, Floats] | None:
    """Each distinct line of the labels, with the total of its sums."""
    codes = np.zeros(len(labels), np.int64)
    for column in labels.columns:
        encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        codes = codes * len(encoded.dictionary) + encoded.indices.to_numpy()
        _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    totals = np.zeros((len(first), *sums.shape[1:]))
    np.add.at(totals, codes, sums)
    return (labels.take(first), totals) if totals.size <= _MOST_SUMS else None


_LookAlikes = dict[tuple[str, str, str], Floats]


@dataclass(frozen=True)
class LookAlikeSums(Reducer[_LookAlikes, _LookAlikes]):
    """For each look-alike of the loss's `over_repeats`, by its cause, words and fix: [total, weight] × models."""

    loss: Loss
    view: View

    def update(self, block: Block) -> _LookAlikes:
        assert self.loss.over_repeats
        weights, sums = measure(block, self.loss).weights_of_values() * in_view(block, self.view), {}
        for cause, words, fix, rows in self.loss.over_repeats.look_alikes(samples_of(block, self.loss)):
            values = rows.reshape(weights.shape)
            is_known = np.isfinite(values)
            sums[cause, words, fix] = np.sum([weights * np.where(is_known, values, 0), weights * is_known], axis=2)
        return sums

    def merge(self, left: _LookAlikes, right: _LookAlikes) -> _LookAlikes:
        return {key: sums + right[key] for key, sums in left.items()}
