"""A loader's batch as a prepared table: filtered, with failed rows blanked and catalogue losses computed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce

import numpy as np
import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.buffers import decoded, from_numpy
from lossaudit.loaders.dataset import Batch, Piece, Request
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.labels import as_words, count_words, distinct_words, is_among
from lossaudit.scan.pairing.lost_rows import without_values
from lossaudit.scan.preparing.census import Census
from lossaudit.scan.preparing.definitions import add_definitions, select_rows
from lossaudit.scan.preparing.failures import failed_rows
from lossaudit.scan.preparing.hashes import label_hashes
from lossaudit.scan.preparing.reading import RowReading
from lossaudit.scan.preparing.related import examples_of
from lossaudit.scan.preparing.splits import Split, is_training
from lossaudit.spec import limits
from lossaudit.spec.array_types import Floats
from lossaudit.spec.plan import Plan

_LARGEST_SUMMED = 1e300


@dataclass(frozen=True)
class Columns:
    """Columns of the user's table that a reducer reads, beyond those that the declaration names."""

    numbers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    # Those that it only groups rows by, so that their labels need not be kept.
    grouped_by: tuple[str, ...] = ()
    # For built-in rules.
    readings: tuple[RowReading, ...] = ()


def _unique(*names: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name is not None))


@dataclass(frozen=True)
class Preparation:
    plan: Plan
    extra: Columns = Columns()
    # Columns that may tell training rows from held-out ones.
    split_columns: tuple[str, ...] = ()
    # As `label_hashes` takes it.
    has_many_rows: bool = False
    # Whether the census notes what the predictions are like.
    counts_predictions: bool = False
    # False where an earlier reading found them.
    reads_ids: bool = True
    # False where only labels are read, which `tells_all_from_labels` must allow.
    reads_numbers: bool = True
    # Columns of losses that this reading does without.
    unread: frozenset[str] = frozenset()

    @property
    def _ids(self) -> tuple[str, ...]:
        return self.plan.id_columns if self.reads_ids else ()

    @cached_property
    def _values(self) -> tuple[str, ...]:
        return _unique(*(loss.column for loss in self.plan.losses.values() if loss.column not in self.unread))

    @cached_property
    def _numbers(self) -> tuple[str, ...]:
        denominators = (loss.per for loss in self.plan.row_losses)
        return _unique(self.plan.data.weight, *denominators, *self.plan.scale_columns, *self.extra.numbers)

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        of_metrics = (column for loss in self.plan.losses.values() for column in loss.metric.label_columns)
        votes = any(loss.over_repeats and loss.over_repeats.reads_answers for loss in self.plan.losses.values())
        answers = self.plan.data.prediction if votes else None
        data = self.plan.data
        time = data.time if data.time and data.time not in self.plan.id_columns else None
        return _unique(data.unit_column, time, *data.same, answers, *of_metrics, *self.extra.labels)

    @cached_property
    def _hashed(self) -> tuple[str, ...]:
        kept = {*self.plan.id_columns, self.plan.data.time}
        return _unique(*(column for column in self.extra.grouped_by if column not in kept))

    @cached_property
    def _words(self) -> tuple[str, ...]:
        return _unique(self.plan.data.repeat, *self.plan.group_columns, *self.plan.data.where, *self.split_columns)

    @cached_property
    def request(self) -> Request:
        data = self.plan.data
        named = _unique(*self._ids, *self._labels, *self._words)
        of_readings = (column for reading in self.extra.readings for column in reading.stored)
        request = Request(
            labels=_unique(*named, *self._hashed),
            incidental=tuple(column for column in self._hashed if column not in named),
            numbers=_unique(*self._values, *self._numbers),
            stored=_unique(*data.failed_values, data.outcome, *data.predicted, *of_readings),
        )
        return request if self.reads_numbers else replace(request, numbers=(), stored=())

    def tells_all_from_labels(self, piece: Piece) -> bool:
        """Whether labels alone give the piece's census. One that turns out `unlabelled` must be taken again."""
        data = self.plan.data
        is_plain = data.outcome is None and not data.predicted and data.unit_column is None
        return is_plain and piece.has_exact_numbers(self.request.numbers)

    def prepare(self, batch: Batch, census: Census) -> pa.RecordBatch:
        all_counts = _rows_by_model(batch)
        census.candidates.update(all_counts)
        selected, words = self._select(batch, census)
        counts = all_counts if len(selected) == len(batch) else _rows_by_model(selected)
        census.rows.update(counts)
        limits.enforce(batch.source, "models", len(census.rows), limits.MODELS)

        self._note_splits(selected, words, counts, census)
        numbers = self._number_columns(selected, census) if self.reads_numbers else {}
        columns = self._label_columns(selected, words, numbers, census)
        self._note_unlabelled(selected, numbers, census)
        for column in _unique(*self.plan.data.id, self.plan.data.time or None, *self._hashed) if self.reads_ids else ():
            census.note_examples(column, examples_of(self.plan, column, selected.labels[column]))
        for column in self._hashed:
            columns[keys.hashed(column)] = from_numpy(label_hashes(selected.labels[column], self.has_many_rows))
        for key, values in numbers.items():
            if values.dtype != np.float64 and not np.array_equal(values, np.rint(values), equal_nan=True):
                for model in counts:
                    census.note_rounding(key, model, float(np.finfo(values.dtype).eps))
            columns[key] = _as_arrow(values.astype(np.float64, copy=False))
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _note_splits(
        self, batch: Batch, words: Mapping[str, pa.DictionaryArray], models: Iterable[str], census: Census
    ) -> None:
        found = [(model, "", batch.source) for model in models]
        for column in self.split_columns:
            pairs = distinct_words([as_words(batch.models), words[column]])
            found += [(model, column, value) for model, value in pairs]
        for model, column, label in found:
            if (trains := is_training(label, column)) is not None:
                census.splits.add(Split(model, column, trains, label))

    def _note_unlabelled(self, batch: Batch, numbers: Mapping[str, Floats], census: Census) -> None:
        for column in self.plan.group_columns:
            if batch.labels[column].null_count and self._with_values(batch.labels[column], numbers).null_count:
                census.unlabelled.add(column)

    def _with_values(self, labels: pa.Array, numbers: Mapping[str, Floats]) -> pa.Array:
        """The labels of the rows that hold a result, or that may."""
        return labels.filter(~without_values(numbers, self.plan.losses.values(), 1)) if self.reads_numbers else labels

    def _label_columns(
        self, batch: Batch, words: Mapping[str, pa.DictionaryArray], numbers: Mapping[str, Floats], census: Census
    ) -> dict[str, pa.Array]:
        plan, data, models = self.plan, self.plan.data, as_words(batch.models)
        is_unfiltered = data.models is None and not data.where
        columns: dict[str, pa.Array] = {keys.MODEL: models}
        for column in self._ids:
            labels = words[column] if column not in data.id else _complete(batch, column, "an id")
            columns[keys.id(column)] = decoded(labels)
        for column in self._labels:
            labels = batch.labels[column]
            if column == data.unit_column and labels.null_count and self._with_values(labels, numbers).null_count:
                _complete(select_rows(batch, ~without_values(numbers, plan.losses.values(), 1)), column, "a cluster")
            columns[keys.label(column)] = decoded(labels)
        for column in plan.group_columns:
            columns[keys.group(column)] = words[column]
            seen = census.values.setdefault(column, set())
            counted = census.choices.get((column,)) if is_unfiltered else None
            seen.update(value for (value,) in counted or distinct_words([words[column]]))
            limits.enforce(f"{batch.source}: column {column!r}", "values to slice by", len(seen), limits.SLICE_VALUES)
        if data.repeat is not None:
            columns[keys.REPEAT] = words[data.repeat]
            census.runs.update(count_words([models, words[data.repeat]]))
            for column in plan.group_columns:
                census.group_runs.setdefault(column, Counter()).update(count_words([words[column], words[data.repeat]]))
        return columns

    def _number_columns(self, batch: Batch, census: Census) -> dict[str, Floats]:
        """A failed row has no losses. It keeps its weights, but a denominator of 0 only says that it failed."""
        plan, data = self.plan, self.plan.data
        numbers: dict[str, Floats] = {keys.value(column): batch.numbers[column] for column in self._values}
        add_definitions(numbers, batch, plan, census, counts_predictions=self.counts_predictions)
        for key in {keys.source(loss) for loss in plan.row_losses if np.isinf(loss.bounds(None)).any()} & set(numbers):
            numbers[key] = _with_infinities(numbers[key])
        others = {column: batch.numbers[column] for column in self._numbers}
        numbers |= {reading.key: reading.read(batch) for reading in dict.fromkeys(self.extra.readings)}
        if data.failed and (failed := failed_rows(batch.stored, data, len(batch))).any():
            numbers = {key: np.where(failed, np.nan, values.T).T for key, values in numbers.items()}
            for column in {loss.per for loss in plan.row_losses if loss.per}:
                others[column] = np.where(failed & (others[column] == 0), np.nan, others[column])
        return numbers | {keys.number(column): values for column, values in others.items()}

    def _select(self, batch: Batch, census: Census) -> tuple[Batch, dict[str, pa.DictionaryArray]]:
        """The audited rows, with their columns of few values. The census first notes what there was to pick from."""
        plan, models = self.plan, as_words(batch.models)
        words = {column: as_words(batch.labels[column]) for column in self._words}
        for columns in plan.selections:
            census.choices.setdefault(columns, set()).update(distinct_words([words[column] for column in columns]))
        tests = [] if plan.data.models is None else [is_among(models, plan.data.models)]
        if all(plan.row_filters):
            passes = [[is_among(words[key], [value]) for key, value in where.items()] for where in plan.row_filters]
            tests.append(np.any([np.all(each, axis=0) for each in passes], axis=0))
        if not tests or (kept := reduce(np.logical_and, tests)).all():
            return batch, words
        return select_rows(batch, kept), {column: values.filter(kept) for column, values in words.items()}


def _with_infinities(values: Floats) -> Floats:
    """A value too large to sum stands for infinity, as the largest float does after numpy's nan_to_num."""
    with np.errstate(all="ignore"):
        # The sum of squares is the quickest way to tell that every value is moderate.
        if values.dtype != np.float64 or np.vdot(values, values) < np.inf:
            return values
    if not max(np.fmax.reduce(values), -np.fmin.reduce(values)) > _LARGEST_SUMMED:
        return values
    return np.where(np.abs(values) > _LARGEST_SUMMED, np.copysign(np.inf, values), values)


def _rows_by_model(batch: Batch) -> dict[str, int]:
    return {model: rows for (model,), rows in count_words([as_words(batch.models)]).items()}


def _as_arrow(values: Floats) -> pa.Array:
    """Numbers as an Arrow array; rows of several numbers as lists, whose length may differ between batches."""
    if values.ndim == 1:
        return from_numpy(values)
    return pa.LargeListArray.from_arrays(_offsets(*values.shape), from_numpy(values.ravel()))


@lru_cache(maxsize=2)
def _offsets(rows: int, width: int) -> pa.Array:
    """Batches of one shape share them, as they can take as much memory as the numbers."""
    return from_numpy(np.arange(rows + 1, dtype=np.int64) * width)


def _complete(batch: Batch, column: str, role: str) -> pa.Array:
    if (labels := batch.labels[column]).null_count:
        model = batch.models.filter(labels.is_null())[0].as_py()
        raise AuditError(f"{batch.source}: column {column!r} is empty in a row of {model!r}; every row needs {role}")
    return labels
