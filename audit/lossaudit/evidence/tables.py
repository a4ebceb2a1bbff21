"""Evidence on a metric of the whole table, such as AUC.

The metric is worked out in parts, one for each repeat and macro group, and averaged over them.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lossaudit.align.frame import Frame
from lossaudit.arrays import Bools, Floats, Ints
from lossaudit.evidence.estimate import End, Estimate, Evidence, Gaps, Observed, Vetoes
from lossaudit.evidence.runs import RunSpread
from lossaudit.plan import Loss, View
from lossaudit.report import Guarantee
from lossaudit.stats.table_metrics import MetricInterval, TableMetric
from lossaudit.summary.cells import cells_of, grouping_of, number_cells
from lossaudit.summary.contrasts import ALONE
from lossaudit.summary.predictions import Predictions
from lossaudit.threads import thread_count

_ROUNDING = 1e-13
# An exact interval ignores its level.
_ANY_LEVEL = 0.5
# In smaller parts, threads would mostly wait for the interpreter.
_COLUMNS_FOR_THREADS = 10_000


@dataclass(frozen=True)
class _Part:
    metric: TableMetric
    cell: int
    run: int
    columns: Ints


class _Average(NamedTuple):
    """A quantity averaged over the parts."""

    value: float
    # [low, high] with gaps filled, and how far sampling moves each outward.
    ends: Floats
    noise: Floats
    standard_error: float
    units: int
    # Rows that the metric could not use.
    lacking: int

    def less(self, other: "_Average", ratio: float) -> "_Average":
        """The difference from a quantity that is not paired with this one."""
        return _Average(
            value=self.value - ratio * other.value,
            ends=self.ends - ratio * other.ends[::-1],
            noise=self.noise + ratio * other.noise[::-1],
            standard_error=math.hypot(self.standard_error, ratio * other.standard_error),
            units=self.units,
            lacking=0,
        )


class TableEvidence(Evidence):
    def __init__(self, frame: Frame, loss: Loss, view: View, rows: Predictions, absent: int, vetoes: Vetoes) -> None:
        self.loss, self.view, self.models = loss, view, frame.models
        self._frame, self._rows = frame, rows
        self.drops_gaps = frame.plan.data.missing == "drop"
        self._unusable = vetoes.unusable | rows.void
        self.incomparable = self._unusable | vetoes.incomparable
        self._has_run = frame.run_sizes > 0 if frame.runs else np.ones((len(self.models), 1), bool)
        groups = dict(zip(frame.plan.group_columns, rows.groups, strict=True))
        cell = number_cells(frame, groups, grouping_of(frame.plan, view), len(rows.weight))
        self._in_view = np.isin(cell, cells_of(frame, view))
        weighed = np.flatnonzero(self._in_view & (rows.weight != 0))
        self._parts = self._cut(weighed, cell)
        self._unseen = 0 if self.drops_gaps else absent + self._count_unseen(weighed)
        # By model. The parts hold the usual weights, so they say nothing of a model that has others.
        self._has_own_weights = np.logical_or.reduce(rows.odd_weight[:, self._in_view], axis=1) & (not self.drops_gaps)
        self._has_value = ~np.isnan(rows.outcome) & ~np.isnan(rows.prediction[:, :, 0])
        self._estimates: dict[tuple[int, int | None, float | None, float], Estimate] = {}
        self.observed = self._observe()

    def estimate(self, first: int, second: int | None, level: float | None, ratio: float = 1.0) -> Estimate:
        key = first, second, level, ratio
        if key not in self._estimates:
            self._estimates[key] = self._estimate(*key)
        return self._estimates[key]

    def upper_matrix(
        self, level: float | None, sharp_at: Sequence[float] | None = (), best_case: bool = False
    ) -> Floats:
        is_one_part = len(self._parts) == 1 and not self._frame.runs
        if best_case or not is_one_part or self._unseen or (self.incomparable | self._has_own_weights).any():
            return super().upper_matrix(level, sharp_at, best_case)
        return self._parts[0].metric.upper_matrix(level or _ANY_LEVEL, exact=level is None, drop=self.drops_gaps)

    def _count_unseen(self, weighed: Ints) -> int:
        """Gaps that no filling of a column can stand for: unknown weights, and repeats that no model has."""
        frame, rows = self._frame, self._rows
        unseen = int(np.isnan(rows.weight[weighed]).sum())
        if frame.runs:
            columns_by_run = np.bincount(rows.run[weighed], minlength=len(frame.runs))
            unseen += int((rows.is_first[weighed].sum() - columns_by_run)[~frame.resampled_runs].sum())
        return unseen

    def _cut(self, weighed: Ints, cell: Ints) -> list[_Part]:
        """These columns in a part for each cell and run."""
        rows = self._rows
        assert self.loss.kind
        if not len(weighed):
            return []
        keys = cell[weighed] * self._has_run.shape[1] + rows.run[weighed]
        order = np.argsort(keys, kind="stable")
        parts = []
        for columns in np.split(weighed[order], np.flatnonzero(np.diff(keys[order])) + 1):
            taken = slice(None) if len(columns) == len(cell) else columns
            metric = TableMetric(
                self.loss.kind.name,
                rows.outcome[:, taken],
                rows.prediction[:, taken],
                np.nan_to_num(rows.weight[taken]),
                rows.unit[taken] if self._frame.plan.data.cluster else None,
                binary=rows.is_binary,
            )
            parts.append(_Part(metric, int(cell[columns[0]]), int(rows.run[columns[0]]), columns))
        return parts

    def _parts_of(self, model: int) -> list[_Part]:
        return [part for part in self._parts if self._has_run[model, part.run]]

    @cached_property
    def _lacking(self) -> Bools:
        """Models × the view's columns."""
        columns = np.concatenate([np.zeros(0, np.intp), *(part.columns for part in self._parts)])
        return ~self._has_value.take(columns, axis=1) & self._has_run.take(self._rows.run[columns], axis=1)

    def _mean(self, model: int) -> float:
        return float(np.mean([part.metric.value(model) for part in self._parts_of(model)] or [np.nan]))

    def _observe(self) -> Observed:
        # A metric keeps each model's work apart, so the models can be read side by side.
        is_large = np.count_nonzero(self._in_view) >= _COLUMNS_FOR_THREADS * max(len(self._parts), 1)
        with ThreadPoolExecutor(thread_count() if is_large else 1) as pool:
            means = list(pool.map(self._mean, range(len(self.models))))
        is_counted = self._has_value & self._in_view & (self._rows.weight != 0)
        no_rows = np.full(len(means), np.inf)
        return Observed(
            count=np.logical_or.reduceat(is_counted, np.flatnonzero(self._rows.is_first), axis=1).sum(axis=1),
            mean=np.where(self._rows.void | self._has_own_weights, np.nan, means),
            least=no_rows,
            greatest=-no_rows,
            gaps=self._lacking.sum(axis=1) + float(self._unseen),
            tolerance=np.full(len(means), _ROUNDING),
        )

    def _estimate(self, first: int, second: int | None, level: float | None, ratio: float) -> Estimate:
        involved = [first] if second is None else [first, second]
        reach = (0.0, 1.0) if second is None else (-ratio, 1.0)
        if second is None or (self._has_run[first] == self._has_run[second]).all():
            average = self._average(first, second, level, ratio)
        else:
            own, other = (self._average(model, None, level and level / 2, 1.0) for model in involved)
            average = own.less(other, ratio)
        between_runs = self._between_runs(first, second, level, ratio)
        noise = np.maximum(average.noise, between_runs) * [-1, 1]
        ends = np.array(reach) if self._unseen or self._has_own_weights[involved].any() else average.ends
        guarantee: Guarantee = "exact" if level is None else "approximate"
        at, best_case = np.clip(ends + noise, *reach), ends[::-1] + noise
        low, high = (End(at[end], guarantee, best_case[end], bool(np.isinf(noise[end]))) for end in (0, 1))
        if (self._unusable if second is None else self.incomparable)[involved].any():
            low, high = End(-np.inf, guarantee, -np.inf, True), End(np.inf, guarantee, np.inf, True)
        return Estimate(
            value=math.nan if self._rows.void[involved].any() else average.value,
            low=low,
            high=high,
            level=level,
            tolerance=_ROUNDING,
            reach=reach,
            units=average.units,
            standard_error=average.standard_error,
            between_runs=between_runs,
            gaps=self._gaps(involved, average.lacking),
        )

    def _gaps(self, involved: list[int], unusable_rows: int) -> Gaps:
        lonely = int(self._lacking.all(axis=0).sum())
        unpaired = int(self._lacking[involved].sum()) - lonely * len(involved)
        misaligned = int((self._rows.odd[involved].any(axis=0) & self._in_view).sum())
        if not (misaligned or unpaired or lonely):
            # Both models have these rows, so their outcomes differ.
            misaligned = unusable_rows
        return Gaps(max(unpaired - misaligned, 0), lonely + self._unseen, misaligned)

    def _average(self, first: int, second: int | None, level: float | None, ratio: float) -> _Average:
        if not (parts := self._parts_of(first)):
            return _Average(math.nan, np.array([0.0, 1.0]), np.full(2, np.inf), math.nan, 0, 0)

        def intervals(exact: bool) -> list[MetricInterval]:
            return [
                part.metric.interval(first, second, level or _ANY_LEVEL, ratio=ratio, exact=exact, drop=self.drops_gaps)
                for part in parts
            ]

        exact = intervals(exact=True)
        sampled = exact if level is None else intervals(exact=False)
        exact_ends, sampled_ends = (np.array([(each.low, each.high) for each in found]) for found in (exact, sampled))
        noise = self._averaged_noise(np.abs(sampled_ends - exact_ends))
        units = [each.units for each in sampled]
        return _Average(
            value=float(np.mean([each.estimate for each in exact])),
            ends=exact_ends.mean(axis=0),
            noise=np.full(2, np.inf) if any(each.too_few for each in sampled) else noise,
            standard_error=float(self._averaged_noise(np.array([each.standard_error for each in sampled]))),
            units=sum(units) if self._parts_are_independent else max(units),
            lacking=sum(each.gaps for each in exact),
        )

    def _averaged_noise(self, by_part: Floats) -> Floats:
        """Noise averages out over parts only where they share no unit."""
        return np.hypot.reduce(by_part) / len(by_part) if self._parts_are_independent else by_part.mean(axis=0)

    @cached_property
    def _parts_are_independent(self) -> bool:
        if len(self._parts) == 1:
            return True
        units = np.concatenate([np.unique(self._rows.unit[part.columns]) for part in self._parts])
        return len(np.unique(units)) == len(units)

    def _between_runs(self, first: int, second: int | None, level: float | None, ratio: float) -> float:
        if level is None or not self._frame.plan.has_training_runs:
            return 0.0
        pair = np.array([first]), np.array([ALONE if second is None else second])
        return float(self._runs.half_width(*pair, ratio, level)[0])

    @cached_property
    def _runs(self) -> RunSpread:
        cells = {cell: place for place, cell in enumerate(sorted({part.cell for part in self._parts}))}
        sums = np.zeros((2, len(self.models), len(cells), len(self._frame.runs)))
        for model in range(len(self.models)):
            for part in self._parts_of(model):
                if not math.isnan(value := part.metric.value(model)):
                    sums[:, model, cells[part.cell], part.run] = value, 1
        return RunSpread.of(sums, np.arange(len(cells)), None)
