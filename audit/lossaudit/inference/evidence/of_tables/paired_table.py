"""A metric of the whole table for several models on the same observations, with paired intervals."""

import math
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from lossaudit.inference.bounds.influence import SampledUnits, UnitInfluence, pairwise_bounds
from lossaudit.inference.bounds.unseen import fewest_units
from lossaudit.inference.evidence.of_tables.metric_table import MetricTable, tied
from lossaudit.loaders.columns.buffers import from_numpy, view
from lossaudit.metrics.classification.by_class import is_binary
from lossaudit.metrics.metric import Span
from lossaudit.metrics.whole_table import TableRows, WholeTableMetric
from lossaudit.spec.array_types import Bools, Floats, Ints


class PairedTable(MetricTable):
    """One metric for K models on n aligned observations.

    `outcome` is (K, n) class codes, and `prediction` is (K, n) or (K, n, C) of the metric's inputs. NaN is missing.
    For a metric of classes the task is binary, with positive class 1, where the outcomes are {0, 1} or {−1, +1};
    otherwise classes are averaged. For a slice, pass the whole table's `binary`. For a block of a table that is
    summed, also pass its class `codes` and its `heaviest` weight. Tables of the same inputs may share `encoded`.
    """

    def __init__(
        self,
        metric: WholeTableMetric,
        outcome: Floats,
        prediction: Floats,
        weights: Floats | None = None,
        clusters: Ints | None = None,
        *,
        binary: bool | None = None,
        bounds: Span = (0.0, 1.0),
        codes: Floats | None = None,
        heaviest: float | None = None,
        encoded: dict[int, Any] | None = None,
    ) -> None:
        super().__init__(metric, len(outcome), bounds)
        self._predicts_classes = metric.is_of_decisions
        if metric.is_of_classes and prediction.ndim == 3 and prediction.shape[2] <= 2:
            prediction = prediction[:, :, -1]
        if self._predicts_classes:
            self.binary = metric.is_of_one_class and (is_binary(outcome) if binary is None else binary)
        else:
            self.binary = prediction.ndim == 2 or not metric.is_of_classes
        self._prediction = prediction
        self.weights = _usable_weights(weights, outcome.shape[1], heaviest)
        self._wanted = self.weights > 0
        self.units = _units(clusters, outcome.shape[1])
        self._codes = self._class_codes(outcome, prediction) if codes is None or self.binary else codes
        self._truth = [self._classes(row) for row in outcome]
        self._agreed_truth, self._disputed = self._agreement()
        self.present = [
            self._wanted & (truth < len(self._codes)) & ~_lacks_an_input(row)
            for truth, row in zip(self._truth, prediction, strict=True)
        ]
        self._encoded = {} if encoded is None else encoded
        self._on_own_rows: dict[tuple[int, bool], UnitInfluence | None] = {}

    def value(self, i: int) -> float:
        evidence = self._evidence(i, self.present[i], drop=True)
        return math.nan if evidence is None else evidence.value

    def row_influence(self, i: int) -> Floats:
        """Of each row on `value`; 0 where that is undefined."""
        rows = self.rows(i, self.present[i], drop=True)
        if math.isnan(self.value(i)):
            return np.zeros(len(rows.weights))
        return self._metric.influence(self._metric.sums(rows), rows)

    def _quick_matrix(self, level: float, *, exact: bool, drop: bool, is_likely: bool) -> Floats:
        count = len(self.present)
        widest = self._extreme([1.0, -1.0], max)
        upper = np.full((count, count), widest)
        evidence = [self._evidence(i, self.present[i], drop=drop) for i in range(count)]
        usable = {i: each for i, each in enumerate(evidence) if each is not None}
        if usable:
            models = list(usable.values())
            if exact:
                bounds = tied(np.subtract.outer([each.highest for each in models], [each.lowest for each in models]))
            elif any(each.least_reach < math.inf for each in models):
                # Each pair has an unseen unit of its own.
                bounds = np.full((len(models),) * 2, np.nan)
            else:
                too_few = np.array([each.fewest_units < fewest_units(is_likely) for each in models])
                bounds = np.minimum(pairwise_bounds(models, level, self._weight_shares if is_likely else None), widest)
                bounds[np.logical_or.outer(too_few, too_few) & ~np.isnan(bounds)] = widest
            upper[np.ix_(list(usable), list(usable))] = bounds

        masks: dict[bytes, int] = {}
        pattern = [masks.setdefault(np.packbits(present).tobytes(), len(masks)) for present in self.present]
        for i, j in combinations(range(count), 2):
            if (drop and pattern[i] != pattern[j]) or (self._disputed and self._shared(i, j)[1].any()):
                upper[i, j] = math.nan
        return upper

    @cached_property
    def _weight_shares(self) -> Floats:
        return self.units.sums(self.row_shares)

    @cached_property
    def row_shares(self) -> Floats:
        return self.row_sizes / (self.row_sizes.sum() or 1)

    @cached_property
    def row_sizes(self) -> Floats:
        """The weight, times the denominator where the metric is a ratio."""
        if (place := self._metric.denominator) is None:
            return self.weights
        return self.weights * np.nan_to_num(np.fmax.reduce(self._prediction[:, :, place]))

    def _class_codes(self, outcome: Floats, prediction: Floats) -> Floats:
        if self.binary or prediction.ndim == 3:
            return np.arange(2.0 if self.binary else prediction.shape[2])
        codes = np.unique(np.concatenate([[math.nan], *(np.unique(row) for row in (*outcome, *prediction))]))
        return codes[:-1] if len(codes) > 1 else np.zeros(1)

    def _classes(self, codes: Floats) -> Ints:
        """Each code's place among the classes; one past the last where it is missing."""
        if self.binary:
            return np.uint8(2) * np.isnan(codes) + (codes == 1)
        # Hashing every row and searching for each distinct code is quicker than searching for every row.
        encoded = from_numpy(codes.ravel()).dictionary_encode()
        places = np.searchsorted(self._codes, view(encoded.dictionary)).astype(np.min_scalar_type(len(self._codes)))
        return places.take(view(encoded.indices)).reshape(codes.shape)

    def _agreement(self) -> tuple[Ints, bool]:
        """Each row's class where the models that have one agree, and whether they ever disagree."""
        unknown = len(self._codes)
        agreed = np.min(self._truth, axis=0, initial=unknown)
        disputed = np.zeros(len(agreed), dtype=bool)
        for truth in self._truth:
            disputed |= (truth != agreed) & (truth != unknown)
        agreed[disputed] = unknown
        return agreed, bool(disputed.any())

    def _shared(self, i: int, j: int) -> tuple[Bools, Bools]:
        """The rows that both models have with one outcome, and those for which their outcomes differ."""
        if not self._disputed:
            return self.present[i] & self.present[j], np.zeros(len(self.weights), bool)
        first, second = self._truth[i], self._truth[j]
        clashing = (first != second) & (np.maximum(first, second) < len(self._codes))
        return self.present[i] & self.present[j] & ~clashing, clashing

    def _gaps_and_units(self, i: int, j: int) -> tuple[int, int]:
        shared = self._shared(i, j)[0]
        return int(np.count_nonzero(self._wanted) - np.count_nonzero(shared)), self.units.among(shared)

    def _beside(self, i: int, j: int, *, drop: bool) -> UnitInfluence | None:
        shared, clashing = self._shared(i, j)
        return self._evidence(i, shared if drop else self.present[i] & ~clashing, drop=drop)

    def _identical(self, i: int, j: int) -> bool:
        rows = self._shared(i, j)[0]
        return np.array_equal(self._prediction[i][rows], self._prediction[j][rows])

    def _evidence(self, i: int, rows: Bools, *, drop: bool) -> UnitInfluence | None:
        if not np.array_equal(rows, self.present[i]):
            return self._read(i, rows, drop)
        key = i, drop or np.array_equal(rows, self._wanted)
        if key not in self._on_own_rows:
            self._on_own_rows[key] = self._read(i, rows, drop)
        return self._on_own_rows[key]

    def _read(self, i: int, counted: Bools, drop: bool) -> UnitInfluence | None:
        return self._metric.weigh(self.rows(i, counted, drop), self.units, self._bounds)

    def rows(self, i: int, counted: Bools, drop: bool) -> TableRows:
        """One model's rows. Those that are not counted are its gaps, unless they are dropped."""
        classes = len(self._codes)
        missing = np.zeros(0) if drop else self.weights * ~counted
        truth = np.minimum(self._truth[i], classes - 1)
        if i not in self._encoded:
            self._encoded[i] = self._encode(self._prediction[i])
        inputs = self._encoded[i]
        if self._predicts_classes:
            truth, inputs = truth.astype(np.intp), inputs.astype(np.intp)
        missing_classes = self._agreed_truth[: len(missing)]
        weights = self.weights if counted.all() else self.weights * counted
        return TableRows(inputs, weights, truth, classes, self.binary, missing, missing_classes)

    def _encode(self, prediction: Floats) -> Any:
        if self._predicts_classes:
            return np.minimum(self._classes(prediction), len(self._codes) - 1)
        return self._metric.encode(prediction[:, None] if prediction.ndim == 1 else prediction)


def _lacks_an_input(inputs: Floats) -> Bools:
    # Reducing along the short last axis is many times slower.
    is_lacking: Bools = np.logical_or.reduce(np.isnan(np.atleast_2d(inputs.T), order="C"))
    return is_lacking


def _usable_weights(weights: Floats | None, rows: int, heaviest: float | None) -> Floats:
    """Scaled to at most 1. With an invalid weight no row counts, so every value is undefined."""
    if weights is None:
        return np.ones(rows)
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        return np.zeros(rows)
    weights, scale = weights.astype(np.float64, copy=False), heaviest or weights.max()
    return weights if scale == 1 else weights / scale


def _units(clusters: Ints | None, rows: int) -> SampledUnits:
    if clusters is None:
        return SampledUnits(None, rows)
    distinct, of_row = np.unique(clusters, return_inverse=True)
    return SampledUnits(of_row, len(distinct))
