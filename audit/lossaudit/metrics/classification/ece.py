"""The expected calibration error of the positive class's probability."""

import math

import numpy as np

from lossaudit.errors import AuditError
from lossaudit.metrics.metric import PredictionColumns, Span, WeightedRows
from lossaudit.metrics.whole_table import WholeTableMetric
from lossaudit.spec.array_types import Floats
from lossaudit.spec.catalogue import LossKind, columns
from lossaudit.spec.catalogue.predictions import read_predictions

_BINS = 10
# The mean size of a standard normal variable, which noise adds to a bin that is calibrated.
_MEAN_NOISE = math.sqrt(2 / math.pi)
# Beyond this many standard errors from 0, noise no longer inflates a bin's error.
_CLEAR_OF_ZERO = 3


class Ece(WholeTableMetric):
    """Its inputs are a row's y − p and its bin. Its sums are [y − p, (y − p)², weight] × bins."""

    kind = LossKind(
        name="ece",
        formula="Σ over 10 equal bins of p of |Σ (y − p)| / rows; a bin holds its upper edge",
        summary="the expected calibration error of the positive class's probability.",
        domain="an outcome y in {0, 1} and the probability p of outcome 1",
        caveat="Noise only ever adds to it, and the interval allows for that. Predicting the base rate makes it 0.",
        bounds=(0.0, 1.0),
        takes="table",
        forms=("probability",),
    )
    is_of_one_class = True
    row_reach = 1.0

    def inputs(self, kind: LossKind, stored: PredictionColumns) -> Floats:
        batch = read_predictions(kind, stored.outcome, stored.prediction, stored.data.prediction_is, stored.link)
        if batch.by_class and batch.values.shape[1] > 2:
            raise AuditError("ece is of one class's probability. Name its place in the list with data.positive.")
        chance = np.exp(batch.log_probabilities()[:, 1]) if batch.linked else batch.positive_score()
        if (outside := columns.beyond_unit_interval(chance, batch.stored)).any():
            raise AuditError(f"The prediction {columns.shown(batch.stored, outside)} is no probability, as ece needs.")
        # A float32 0.3 lies in the bin that ends at 0.3.
        edges = (np.arange(1, _BINS) / _BINS).astype(columns.storage_type(batch.stored))
        misses = batch.classes() - chance.clip(0, 1)
        bins = np.greater(chance, edges[:, None]).sum(axis=0, dtype=np.uint8)
        return np.column_stack([misses, np.where(np.isnan(misses), np.nan, bins)])

    def sums(self, rows: WeightedRows) -> Floats:
        misses, bins = rows.inputs[:, 0], rows.inputs[:, 1].astype(np.intp)
        return np.array([np.bincount(bins, rows.weights * each, _BINS) for each in (misses, misses**2, 1)], float)

    def value(self, sums: Floats) -> float:
        return float(np.abs(sums[0]).sum() / sums[2].sum()) if sums[2].any() else math.nan

    def influence(self, sums: Floats, rows: WeightedRows) -> Floats:
        signs = np.where(sums[0] < 0, -1, 1)[rows.inputs[:, 1].astype(np.intp)]
        return rows.weights * (signs * rows.inputs[:, 0] - self.value(sums)) / sums[2].sum()

    def with_missing(self, sums: Floats, missing: float, bounds: Span) -> Span:
        errors, total = np.abs(sums[0]).sum(), sums[2].sum() + missing
        return float(max(errors - missing, 0) / total), float((errors + missing) / total)

    def overstatement(self, sums: Floats, standard_error: float) -> float:
        noise = standard_error * np.sqrt(sums[1] / (sums[1].sum() or 1))
        return _MEAN_NOISE * float(noise[np.abs(sums[0]) / sums[2].sum() < _CLEAR_OF_ZERO * noise].sum())
