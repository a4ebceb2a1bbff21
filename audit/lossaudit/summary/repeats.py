"""Averages an observation's repeats, and brackets what the missing ones could have made of it."""

from typing import NamedTuple

import numpy as np

from lossaudit.align.block import Block
from lossaudit.arrays import Bools, Floats
from lossaudit.plan import Loss

_FEWEST_FOLDS = 3


class Bracket(NamedTuple):
    """Models × observations. Where nothing is lacking, the three matrices are one."""

    # NaN where there is none.
    value: Floats
    # The least and the most that the value would be with nothing missing.
    low: Floats
    high: Floats
    # Where the value, or something that it depends on, is missing. None for nowhere.
    lacking: Bools | None


def average_repeats(block: Block, loss: Loss) -> Bracket:
    values = block.values(loss)
    if block.repeats is None:
        if not np.isnan(values.min()):
            return Bracket(values, values, values, None)
        value, share = values, 1.0 - np.isnan(values)
    else:
        present = ~np.isnan(values)
        weights = present if loss.per is None else np.where(present, block.numbers(loss.per), 0)
        counts, totals = (block.by_observation(matrix.astype(float)) for matrix in (present, weights))
        with np.errstate(invalid="ignore"):
            value = block.by_observation(np.where(weights > 0, values * weights, 0)) / np.where(totals > 0, totals, 1)
        value[counts == 0] = np.nan
        share = counts / np.maximum(block.shared("expected repeats", lambda: expected_repeats(block)), 1)
    if not (lacking := (share < 1) | np.isnan(value)).any():
        return Bracket(value, value, value, None)
    unknown = np.full((2, len(values)), [[-np.inf], [np.inf]])
    bounds = unknown if loss.bounds_hold == "in-sample" else block.frame.bounds(loss)
    with np.errstate(invalid="ignore"):
        known = np.where(np.isnan(value), 0, value * share)
        low, high = (np.where(lacking, known + (1 - share) * end[:, None], value) for end in bounds)
    return Bracket(value, low, high, lacking)


def expected_repeats(block: Block) -> Floats:
    """How many repeats each model should have of each observation."""
    frame, repeats = block.frame, block.repeats
    assert repeats
    has_run, resampled = frame.run_sizes > 0, frame.resampled_runs
    expected = block.by_observation((has_run & resampled)[:, repeats.run].astype(float))
    expected += (has_run & ~resampled).sum(axis=1)[:, None]
    if frame.plan.has_training_runs:
        # Cross-validation tests each id once, in folds that differ in size by at most one.
        has_folds = (frame.run_size_spread <= 1) & (has_run.sum(axis=1) >= _FEWEST_FOLDS)
        expected[has_folds[:, None] & (np.diff(repeats.starts, append=len(repeats.run)) == 1)] = 1
    return expected
