"""Averages an observation's repeats, and brackets what the missing ones could have made of it."""

import numpy as np

from lossaudit.inference.bounds.arrays import WEIGHT_ROUNDING
from lossaudit.metrics.mean import Bracket
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.pairing.weights import mean_weights, valid_weights
from lossaudit.spec.array_types import Bools, Floats
from lossaudit.spec.plan import Loss

_FEWEST_FOLDS = 3


def average_repeats(block: Block, loss: Loss) -> Bracket:
    values = block.values(loss)
    is_whole = not np.isnan(block.extremes(values)).any()
    if block.repeats is None:
        value, counts = values, None
        lacking = None if is_whole else np.isnan(values)
    else:
        value, counts = _mean_of_repeats(block, loss, is_whole)
        lacking = (counts < expected_repeats(block)) | np.isnan(value)
    if lacking is None or not lacking.any():
        return Bracket.whole(value)
    bounds = fill_bounds(block, loss)
    if counts is None:
        low, high = (np.where(lacking, bound[:, None], value) for bound in bounds)
        return Bracket(value, low, high, lacking)
    cells = np.nonzero(lacking)
    # Of each lacking cell's repeats, the share that has a value. The rest are set to a bound.
    share = np.where(np.isnan(value[cells]), 0.0, np.nan_to_num(share_of_repeats(block, loss)[cells]))
    low, high = value.copy(), value.copy()
    with np.errstate(invalid="ignore"):
        known_part, (models, _) = np.where(share, value[cells] * share, 0), cells
        low[cells], high[cells] = known_part + np.where(share < 1, (1 - share) * bounds[:, models], 0)
    return Bracket(value, low, high, lacking)


def fill_bounds(block: Block, loss: Loss) -> Floats:
    """What a missing repeat could be, as [lowest, highest] × models."""
    unknown = np.full((2, len(block.models)), [[-np.inf], [np.inf]])
    return unknown if loss.bounds_hold == "in-sample" else block.table_index.bounds(loss)


def _mean_of_repeats(block: Block, loss: Loss, is_whole: bool) -> tuple[Floats, Floats]:
    """By model and observation: the mean of the repeats that have a value, and how many they are."""
    assert block.repeats
    values, sizes = block.values(loss), repeat_weights(block, loss)
    with np.errstate(invalid="ignore"):
        if is_whole and sizes is None:
            counts = np.diff(block.repeats.starts, append=values.shape[1]).astype(float)
            means = block.by_observation(values) / counts
            return means, np.broadcast_to(counts, means.shape)
        present = ~np.isnan(values)
        counts = block.by_observation(present.astype(float))
        weights = present if sizes is None else np.where(present, np.nan_to_num(sizes), 0)
        totals = counts if sizes is None else block.by_observation(weights)
        means = block.by_observation(np.where(weights > 0, values * weights, 0)) / np.where(totals > 0, totals, 1)
        # Where only repeats of no weight have a value, the observation has none, unless it weighs nothing at all.
        has_value = counts > 0
        if sizes is not None:
            has_value &= (totals > 0) | (block.by_observation(np.nan_to_num(sizes)) == 0)
    return np.where(has_value, means, np.nan), counts


def weight_columns(block: Block, loss: Loss) -> list[str]:
    return [column for column in (block.table_index.plan.data.weight, loss.per) if column is not None]


def repeat_weights(block: Block, loss: Loss) -> Floats | None:
    """A row matrix: what each repeat weighs within its observation, NaN where unknown. None where all are equal."""

    def product() -> Floats | None:
        columns = [column for column in weight_columns(block, loss) if _varies(block, column).any()]
        factors = [np.where(block.by_column(_varies(block, column)), _valid(block, column), 1) for column in columns]
        return np.prod(factors, axis=0) if factors else None

    return None if block.repeats is None else block.shared(("repeat weights", loss.per), product)


def relative_weights(block: Block, loss: Loss) -> Floats | None:
    """`repeat_weights`, as multiples of their observation's mean."""
    if (sizes := repeat_weights(block, loss)) is None:
        return None
    usual = block.by_column(mean_weights(sizes, block.repeats))
    return np.divide(sizes, usual, out=sizes.copy(), where=sizes > 0)


def share_of_repeats(block: Block, loss: Loss) -> Floats:
    """By model and observation: the share of its repeats' weight that has a value, or NaN where that is unknown."""
    return block.shared(("share of repeats", loss.name), lambda: _share_of_repeats(block, loss))


def _share_of_repeats(block: Block, loss: Loss) -> Floats:
    present, expected = ~np.isnan(block.values(loss)), expected_repeats(block)
    share = block.by_observation(present.astype(float)) / expected
    if not (columns := weight_columns(block, loss)):
        return share
    is_weighed = np.all([~np.isnan(_valid(block, column)) for column in columns], axis=0)
    weighed = block.by_observation(is_weighed.astype(float))
    # A lost repeat is taken to weigh what the others do, but one alone does not show that they are alike.
    are_alike = ~np.any([_varies(block, column) for column in columns], axis=0)
    are_alike &= weighed.max(axis=0) > 1
    if (sizes := repeat_weights(block, loss)) is not None:
        total, held = (block.by_observation(np.where(rows, np.nan_to_num(sizes), 0)) for rows in (is_weighed, present))
        share = np.where(are_alike, share, np.divide(held, total, out=share.copy(), where=total > 0))
    return np.where(are_alike | (weighed >= expected) | (weighed == 0), share, np.nan)


def _valid(block: Block, column: str) -> Floats:
    return block.shared(("valid weights", column), lambda: valid_weights(block.numbers(column)))


def _varies(block: Block, column: str) -> Bools:
    """By observation: whether some model's repeats of it differ in this weight or denominator."""

    def find() -> Bools:
        weights = _valid(block, column)
        least, greatest = (block.by_observation(weights, extreme) for extreme in (np.fmin, np.fmax))
        return (least < greatest * (1 - WEIGHT_ROUNDING)).any(axis=0)

    return block.shared(("varies", column), find)


def falls_short(block: Block, held: Bools) -> Bools:
    """By model and observation: whether this row matrix holds for fewer repeats than there should be."""
    return ~held if block.repeats is None else block.by_observation(held.astype(float)) < expected_repeats(block)


def expected_repeats(block: Block) -> Floats:
    """How many repeats each model should have of each observation, and at least one."""
    return block.shared("expected repeats", lambda: _expected_repeats(block))


def _expected_repeats(block: Block) -> Floats:
    table_index, repeats = block.table_index, block.repeats
    assert repeats
    has_run, resampled = table_index.has_run, table_index.resampled_runs
    expected = block.by_observation((has_run & resampled)[:, repeats.run].astype(float))
    whole_runs = has_run & ~resampled
    due = whole_runs.sum(axis=1)[:, None]
    for column, is_due in table_index.runs_of_groups.items():
        due = np.minimum(due, (whole_runs.astype(int) @ is_due.T)[:, block.groups[column]])
    expected += due
    if table_index.plan.has_training_runs:
        # Cross-validation tests each id once, in folds that differ in size by at most one. Each model may
        # have its own.
        has_folds = (table_index.run_size_spread <= 1) & (has_run.sum(axis=1) >= _FEWEST_FOLDS)
        is_tested_once = block.by_observation((block.copies > 0).astype(np.int32)).max(axis=0) == 1
        expected[has_folds[:, None] & is_tested_once] = 1
    return np.maximum(expected, 1)
