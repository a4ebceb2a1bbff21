"""The schema that holds each loss to its declared bounds.

A loss is within its bounds exactly when each model's least and greatest value are, so pandera validates those and
not every row. It is imported only then, as it takes longer to load than most audits take to run.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lossaudit.align.frame import Frame
from lossaudit.arrays import Bools, Floats, Ints
from lossaudit.plan import Loss, Plan

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

# A value that is worked out, rather than stored as it is, is rounded at each of a few steps.
_STEPS = 4


@dataclass(frozen=True)
class AllowedRange:
    """By model: the bounds, widened by the rounding of the types that the values come from."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, frame: Frame, loss: Loss) -> "AllowedRange":
        bounds, rounding = frame.bounds(loss), frame.rounding(loss)
        size = _finite_size(bounds)
        if loss.spec.source == "computed" or loss.bounds_are_derived or loss.per:
            size = _STEPS * (size + _cancelled_size(frame, loss))
        return cls(bounds[0] - rounding * size[0], bounds[1] + rounding * size[1])

    def admits(self, values: Floats, models: Ints | slice = slice(None)) -> Bools:
        """The last axis of `values` runs over `models`. A missing value is no violation."""
        return ~((values < self.low[models]) | (values > self.high[models]))


def preload_pandera(plan: Plan) -> None:
    """Import pandera now if a schema will need it, so that the wait can pass while rows are read."""
    if any(loss.spec.bounds is not None or np.isfinite(loss.bounds(None)).any() for loss in plan.row_losses):
        import pandas as pd
        from pandera.pandas import DataFrameSchema

        # Its back end is loaded by the first validation.
        DataFrameSchema().validate(pd.DataFrame())


def _bounds_schema(frame: Frame, losses: Iterable[Loss]) -> "DataFrameSchema":
    """For a DataFrame with a column for each loss, indexed by each row's place in `frame.models`."""
    from pandera.pandas import Check, Column, DataFrameSchema

    def column(loss: Loss) -> Column:
        allowed = AllowedRange.of(frame, loss)

        def within_bounds(values: Any) -> Any:
            return values.isna() | allowed.admits(values.to_numpy(), values.index.to_numpy())

        return Column(float, Check(within_bounds, ignore_na=False), nullable=True)

    return DataFrameSchema({loss.name: column(loss) for loss in losses}, strict=True)


def models_out_of_bounds(frame: Frame, extremes: Mapping[str, Floats]) -> dict[str, Bools]:
    """By loss that fails its schema: which models do. `extremes` holds [least, greatest] × models for each loss."""
    import pandas as pd
    from pandera.config import ValidationDepth, config_context
    from pandera.errors import SchemaErrorReason, SchemaErrors

    models = np.arange(len(frame.models))
    table = pd.DataFrame({name: ends.ravel() for name, ends in extremes.items()}, index=np.tile(models, 2))
    schema = _bounds_schema(frame, (frame.plan.losses[name] for name in extremes))
    # The environment can otherwise turn pandera's checks off, and every table would pass.
    with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
        try:
            schema.validate(table, lazy=True)
        except SchemaErrors as errors:
            if any(error.reason_code != SchemaErrorReason.DATAFRAME_CHECK for error in errors.schema_errors):
                raise
            failed = {error.schema.name: error.failure_cases["index"] for error in errors.schema_errors}
            return {name: np.isin(models, failed[name]) for name in extremes if name in failed}
    return {}


def _finite_size(bounds: Floats) -> Floats:
    return np.where(np.isfinite(bounds), np.abs(bounds), 0.0)


def _cancelled_size(frame: Frame, loss: Loss) -> Floats:
    """By model: the size of terms that may cancel in a value, as in 1 − x, and leave only their rounding."""
    if loss.parts:
        sizes = [_finite_size(frame.bounds(part)).max(axis=0) + _cancelled_size(frame, part) for part in loss.parts]
        return np.mean(sizes, axis=0)
    if loss.base is None:
        return np.zeros(len(frame.models))
    if loss.spec.transform == "log":
        return np.ones(len(frame.models))
    lines = [loss.line(model) for model in frame.models]
    scale, offset = np.abs([(line.scale, line.offset or 0.0) if line else (0.0, 0.0) for line in lines]).T
    return offset + scale * _cancelled_size(frame, loss.base)
