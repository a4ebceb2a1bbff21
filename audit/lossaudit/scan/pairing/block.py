"""Some observations with all their rows, as matrices with a line for each model."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.matrices import Matrices
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.schema.allowed import PROBABILITIES
from lossaudit.spec.array_types import Bools, Floats, Ints
from lossaudit.spec.plan import Loss
from lossaudit.spec.plan.loss import CURVES

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Repeats:
    """How a block's columns, one for each observation and repeat, belong to its observations."""

    # By column, in rising order.
    observation: Ints
    # By column: the place of its label in `TableIndex.runs`.
    run: Ints
    # By observation: its first column.
    starts: Ints


@dataclass(frozen=True)
class Dispute:
    """A column that should be the same for all models at an observation, and is not. Both are models × observations."""

    # Equal where two models agree, and NaN where a model has no say.
    versions: Floats
    # Where a model differs from most.
    odd: Bools

    def between(self, first: Ints, second: Ints) -> Bools:
        """For each pair of models, the observations at which they disagree."""
        return np.abs(self.versions[first] - self.versions[second]) > 0


@dataclass(frozen=True)
class Block:
    """Row matrices are models × columns. A column is an observation, or one repeat of it where there are repeats.

    An observation is in exactly one block, and so is a cluster. Treat every array as read-only.
    """

    table_index: TableIndex
    # One row for each observation, with the id columns.
    ids: pa.Table
    # How many rows the table has for each cell: 0, 1, or more where it has duplicates. Those cells hold no numbers.
    copies: Ints
    matrices: Matrices
    repeats: Repeats | None
    # By group column: each observation's place in `TableIndex.values`.
    groups: Mapping[str, Ints]
    # By observation: equal codes for one cluster.
    clusters: Ints | None
    # By the column's name.
    disputes: Mapping[str, Dispute]
    # By weight or denominator column: each observation's usual one, NaN where no model has a valid one.
    consensus: Mapping[str, Floats]
    # By column of `Columns.labels`: what the codes in its matrix stand for.
    dictionaries: Mapping[str, pa.Array]
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def models(self) -> tuple[str, ...]:
        return self.table_index.models

    @property
    def observations(self) -> int:
        return self.ids.num_rows

    @property
    def nbytes(self) -> int:
        arrays = [self.copies, *(dispute.versions for dispute in self.disputes.values()), *self.dictionaries.values()]
        return self.ids.nbytes + self.matrices.nbytes + sum(each.nbytes for each in arrays)

    @property
    def contents(self) -> dict[str, Any]:
        """What it takes, besides the table's index, to make this block again."""
        return {name: value for name, value in vars(self).items() if name not in ("table_index", "_memo")}

    def shared(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """What `compute` gives, worked out once for all reducers that ask with this key."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def extremes(self, matrix: Floats) -> Floats:
        """[least, greatest] × models, worked out once for each matrix. NaN for a model that has one."""
        # Keeping the matrix keeps its identity from passing to another.
        return self.shared(("extremes", id(matrix)), lambda: (np.stack([matrix.min(1), matrix.max(1)]), matrix))[0]

    def forget(self) -> None:
        self._memo.clear()
        self.matrices.forget()

    def values(self, loss: Loss) -> Floats:
        """The loss as stored or computed, divided by its `per`. NaN where it is missing."""
        return self.shared(("values", loss.name), lambda: self._values(loss))

    def classes_and_inputs(self, loss: Loss) -> tuple[Floats, Floats]:
        """A row matrix of the outcomes' classes, and one with an axis of what the metric keeps of each row."""
        classes = self.matrices.get(keys.classes(loss.keeper.name))
        return np.zeros(self.copies.shape) if classes is None else classes, self.inputs(loss)

    def inputs(self, loss: Loss) -> Floats:
        """Models × columns × what the metric keeps of each row: the loss's value, where it has one."""
        keeps_inputs = loss.from_predictions and not loss.metric.has_values
        return self.matrices[keys.source(loss)] if keeps_inputs else self.values(loss)[:, :, None]

    def values_or_inputs(self, loss: Loss) -> Floats:
        """A row matrix for a loss of any metric: its values, or the first of its inputs. NaN where it is missing."""
        return self.inputs(loss)[:, :, 0]

    def starts_observation(self) -> Bools:
        """By column: whether it is the first repeat of its observation."""
        return np.diff(self.by_column(np.arange(self.observations)), prepend=-1) > 0

    def numbers(self, column: str) -> Floats:
        """A weight, a denominator, or a column of `Columns.numbers`."""
        return self.matrices[keys.number(column)]

    def labels(self, column: str) -> tuple[Floats, pa.Array]:
        """A `same` column or one of `Columns.labels`: codes, NaN where missing, and the labels that they stand for."""
        return self.matrices[keys.label(column)], self.dictionaries[column]

    def definition(self, loss: Loss) -> Floats | None:
        """What the loss's kind makes of outcome and prediction, where the declaration names them."""
        return self.matrices.get(keys.definition(loss.keeper.name))

    def not_probabilities(self) -> Bools:
        """The predictions that fail pandera's check for a probability."""
        outlying = self.matrices.get(keys.OUTLYING_PREDICTION)
        return np.zeros(self.copies.shape, bool) if outlying is None else PROBABILITIES.failing(outlying)

    def applies(self, loss: Loss) -> Bools | None:
        """The observations that the loss exists for; None for all."""
        return self.has_label(loss) if loss.is_labelled else self.in_scope(loss)

    def has_label(self, loss: Loss) -> Bools:
        """The observations that were drawn for labelling: those at which some model has a label, or duplicates."""

        def find() -> Bools:
            stored = (~np.isnan(self.matrices[keys.source(each)]) | (self.copies > 1) for each in loss.labelled_columns)
            masks = [self.by_observation(mask.any(axis=0), np.logical_or) for mask in stored]
            return np.all(masks, axis=0) & ((in_scope := self.in_scope(loss)) is None or in_scope)

        return self.shared(("has label", loss.name), find)

    def in_scope(self, loss: Loss) -> Bools | None:
        """The observations that its `applies_to` allows; None for all."""
        tests = [
            np.isin(np.array(self.table_index.values[column], object), np.array(values, object))[self.groups[column]]
            for column, values in loss.spec.applies_to.items()
        ]
        return np.all(tests, axis=0) if tests else None

    def by_observation(self, matrix: Any, combine: np.ufunc = np.add) -> Any:
        """A row matrix with each observation's repeats combined."""
        return matrix if self.repeats is None else combine.reduceat(matrix, self.repeats.starts, axis=-1)

    def by_column(self, matrix: Any) -> Any:
        """Something given by observation, once for each of its repeats."""
        return matrix if self.repeats is None else matrix[..., self.repeats.observation]

    def _values(self, loss: Loss) -> Floats:
        with np.errstate(all="ignore"):
            if loss.column is not None or loss.from_predictions:
                values = self.matrices[keys.source(loss)]
                values = values if loss.per is None else self._divide(values, self.numbers(loss.per))
            elif loss.base is None:
                values = np.mean([self.values(part) for part in loss.parts], axis=0)
            elif loss.spec.transform in CURVES:
                values = CURVES[loss.spec.transform](self.values(loss.base))
            else:
                scale, offset = np.array([loss.line(model) for model in self.models], float).T[:, :, None]
                values = self.values(loss.base) * scale + offset
        applies = self.applies(loss)
        return values if applies is None else np.where(self.by_column(applies), values, np.nan)

    @staticmethod
    def _divide(values: Floats, denominators: Floats) -> Floats:
        """Nothing out of nothing is 0, at weight 0. Any other unusable denominator gives NaN."""
        usable = (denominators > 0) & (denominators < np.inf)
        return np.where(usable, values / denominators, np.where((denominators == 0) & (values == 0), 0.0, np.nan))
