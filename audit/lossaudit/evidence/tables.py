"""Evidence on a metric of the whole table, such as AUC.

The metric is worked out in parts, one for each repeat and macro group, and averaged over them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lossaudit.align.frame import Frame
from lossaudit.arrays import Bools, Floats, Ints
from lossaudit.evidence.estimate import End, Estimate, Evidence, Gaps, Observed, Vetoes
from lossaudit.evidence.runs import RunSpread
from lossaudit.plan import Loss, View
from lossaudit.report import Guarantee
from lossaudit.stats.table_metrics import TableMetric
from lossaudit.summary.cells import cells_of, grouping_of, number_cells
from lossaudit.summary.contrasts import ALONE
from lossaudit.summary.predictions import Predictions

_ROUNDING = 1e-13


@dataclass(frozen=True)
class _Part:
    metric: TableMetric
    cell: int
    run: int
    columns: Ints


class TableEvidence(Evidence):
    def __init__(self, frame: Frame, loss: Loss, view: View, rows: Predictions, absent: int, vetoes: Vetoes) -> None:
        self.loss, self.view, self.models = loss, view, frame.models
        self._frame, self._rows = frame, rows
        self.drops_gaps = frame.plan.data.missing == "drop"
        self._unusable = vetoes.unusable | rows.void
        self.incomparable = self._unusable | vetoes.incomparable
        self._has_run = frame.run_sizes > 0 if frame.runs else np.ones((len(self.models), 1), bool)
        self._parts, self._unseen = self._cut(absent)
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
        is_simple = len(self._parts) == 1 and not self._frame.runs and not (self._unseen or self.incomparable.any())
        if best_case or not is_simple:
            return super().upper_matrix(level, sharp_at, best_case)
        return self._parts[0].metric.upper_matrix(level or 0.5, exact=level is None, drop=self.drops_gaps)

    def _cut(self, absent: int) -> tuple[list[_Part], int]:
        """The parts, and how many observations they lack that no filling of a column can stand for."""
        frame, rows = self._frame, self._rows
        assert self.loss.kind
        groups = dict(zip(frame.plan.group_columns, rows.groups, strict=True))
        cell = number_cells(frame, groups, grouping_of(frame.plan, self.view), len(rows.weight))
        chosen = np.flatnonzero(np.isin(cell, cells_of(frame, self.view)) & (rows.weight != 0))
        unseen = absent + int(np.isnan(rows.weight[chosen]).sum())
        if frame.runs:
            columns_by_run = np.bincount(rows.run[chosen], minlength=len(frame.runs))
            unseen += int((rows.is_first[chosen].sum() - columns_by_run)[~frame.resampled_runs].sum())
        keys = cell[chosen] * len(self._has_run.T) + rows.run[chosen]
        order = np.argsort(keys, kind="stable")
        parts = []
        for columns in np.split(chosen[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(chosen) else []:
            taken = slice(None) if len(columns) == len(cell) else columns
            metric = TableMetric(
                self.loss.kind.name,
                rows.outcome[:, taken],
                rows.prediction[:, taken],
                np.nan_to_num(rows.weight[taken]),
                rows.unit[taken] if frame.plan.data.cluster else None,
                binary=rows.is_binary,
            )
            parts.append(_Part(metric, int(cell[columns[0]]), int(rows.run[columns[0]]), columns))
        return parts, 0 if self.drops_gaps else unseen

    def _parts_of(self, model: int) -> list[_Part]:
        return [part for part in self._parts if self._has_run[model, part.run]]

    @cached_property
    def _lacking(self) -> Bools:
        """Models × the view's columns."""
        rows, columns = self._rows, np.concatenate([np.zeros(0, np.intp), *(part.columns for part in self._parts)])
        lacking = np.isnan(rows.outcome[:, columns]) | np.isnan(rows.prediction[:, columns, 0])
        return lacking & self._has_run[:, rows.run[columns]]

    def _observe(self) -> Observed:
        parts = [self._parts_of(model) for model in range(len(self.models))]
        means = [np.mean([part.metric.value(model) for part in own] or [np.nan]) for model, own in enumerate(parts)]
        has_value = ~np.isnan(self._rows.outcome) & ~np.isnan(self._rows.prediction[:, :, 0])
        in_view = np.zeros(has_value.shape[1], bool)
        for part in self._parts:
            in_view[part.columns] = True
        counts = np.logical_or.reduceat(has_value & in_view, np.flatnonzero(self._rows.is_first), axis=1).sum(axis=1)
        no_rows = np.full(len(means), np.inf)
        gaps = self._lacking.sum(axis=1) + float(self._unseen)
        return Observed(
            counts, np.where(self._rows.void, np.nan, means), no_rows, -no_rows, gaps, np.full(len(means), _ROUNDING)
        )

    def _estimate(self, first: int, second: int | None, level: float | None, ratio: float) -> Estimate:
        involved = [first] if second is None else [first, second]
        reach = (0.0, 1.0) if second is None else (-ratio, 1.0)
        lonely = int(self._lacking.all(axis=0).sum())
        unpaired = int(self._lacking[involved].sum()) - lonely * len(involved)
        misaligned = int(self._rows.odd[involved].any(axis=0).sum())
        if second is None or (self._has_run[first] == self._has_run[second]).all():
            value, exact, noise, error, units, lacking = self._average(first, second, level, ratio)
        else:
            own, other = (self._average(model, None, level and level / 2, 1.0) for model in involved)
            value, error, units, lacking = own[0] - ratio * other[0], math.hypot(own[3], ratio * other[3]), own[4], 0
            exact, noise = own[1] - ratio * other[1][::-1], own[2] + ratio * other[2][::-1]
        between_runs = self._between_runs(first, second, level, ratio)
        noise = np.maximum(noise, between_runs) * [-1, 1]
        if self._unseen:
            exact = np.array(reach)
        guarantee: Guarantee = "exact" if level is None else "approximate"
        at, best_case = np.clip(exact + noise, *reach), exact[::-1] + noise
        low, high = (End(at[end], guarantee, best_case[end], bool(np.isinf(noise[end]))) for end in (0, 1))
        if (self._unusable if second is None else self.incomparable)[involved].any():
            low, high = End(-np.inf, guarantee, -np.inf, True), End(np.inf, guarantee, np.inf, True)
        misaligned = misaligned or (lacking if not unpaired and not lonely else 0)
        gaps = Gaps(max(unpaired - misaligned, 0), lonely + self._unseen, misaligned)
        found = Estimate(value, low, high, level, _ROUNDING, reach, units, error, between_runs, gaps)
        return replace(found, value=math.nan) if self._rows.void[involved].any() else found

    def _average(
        self, first: int, second: int | None, level: float | None, ratio: float
    ) -> tuple[float, Floats, Floats, float, int, int]:
        """Over the parts: the estimate, its ends with gaps filled, the noise at each end, its standard error, the
        units, and the rows lacking.
        """
        parts = self._parts_of(first)

        def intervals(exact: bool) -> list[list[float]]:
            found = (
                part.metric.interval(first, second, level or 0.5, ratio=ratio, exact=exact, drop=self.drops_gaps)
                for part in parts
            )
            return [
                [each.low, each.high, each.estimate, each.standard_error, each.too_few, each.units, each.gaps]
                for each in found
            ]

        if not parts:
            return math.nan, np.array([0.0, 1.0]), np.full(2, np.inf), math.nan, 0, 0
        exact = np.array(intervals(exact=True))
        sampled = exact if level is None else np.array(intervals(exact=False))
        widths = np.column_stack([np.abs(sampled[:, :2] - exact[:, :2]), sampled[:, 3]])
        # Noise averages out over parts only where they share no unit.
        spread = np.hypot.reduce(widths) / len(parts) if self._parts_are_independent else widths.mean(axis=0)
        noise = np.full(2, np.inf) if sampled[:, 4].any() else spread[:2]
        units = sampled[:, 5].sum() if self._parts_are_independent else sampled[:, 5].max()
        return (
            float(exact[:, 2].mean()),
            exact[:, :2].mean(axis=0),
            noise,
            float(spread[2]),
            int(units),
            int(exact[:, 6].sum()),
        )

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
