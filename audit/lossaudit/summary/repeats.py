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

    @classmethod
    def whole(cls, value: Floats) -> "Bracket":
        return cls(value, value, value, None)


def average_repeats(block: Block, loss: Loss) -> Bracket:
    values = block.values(loss)
    is_whole = not np.isnan(values.min())
    if block.repeats is None:
        value, counts = values, None
        lacking = None if is_whole else np.isnan(values)
    else:
        value, counts = _mean_of_repeats(block, loss, is_whole)
        lacking = (counts < expected_repeats(block)) | np.isnan(value)
    if lacking is None or not lacking.any():
        return Bracket.whole(value)
    cells = np.nonzero(lacking)
    # Of each lacking cell's repeats, the share that has a value. The rest are set to a bound.
    share = 0.0 if counts is None else counts[cells] / np.maximum(expected_repeats(block)[cells], 1)
    share = np.where(np.isnan(value[cells]), 0.0, share)
    unknown = np.full((2, len(values)), [[-np.inf], [np.inf]])
    bounds = unknown if loss.bounds_hold == "in-sample" else block.frame.bounds(loss)
    low, high = value.copy(), value.copy()
    with np.errstate(invalid="ignore"):
        known_part, (models, _) = np.where(share, value[cells] * share, 0), cells
        low[cells], high[cells] = known_part + (1 - share) * bounds[:, models]
    return Bracket(value, low, high, lacking)


def _mean_of_repeats(block: Block, loss: Loss, is_whole: bool) -> tuple[Floats, Floats]:
    """By model and observation: the mean of the repeats that have a value, and how many they are."""
    assert block.repeats
    values = block.values(loss)
    with np.errstate(invalid="ignore"):
        if is_whole and loss.per is None:
            counts = np.diff(block.repeats.starts, append=values.shape[1]).astype(float)
            means = block.by_observation(values) / counts
            return means, np.broadcast_to(counts, means.shape)
        present = ~np.isnan(values)
        counts = block.by_observation(present.astype(float))
        weights = present if loss.per is None else np.where(present, block.numbers(loss.per), 0)
        totals = counts if loss.per is None else block.by_observation(weights)
        means = block.by_observation(np.where(weights > 0, values * weights, 0)) / np.where(totals > 0, totals, 1)
    return np.where(counts > 0, means, np.nan), counts


def expected_repeats(block: Block) -> Floats:
    """How many repeats each model should have of each observation."""
    return block.shared("expected repeats", lambda: _expected_repeats(block))


def _expected_repeats(block: Block) -> Floats:
    frame, repeats = block.frame, block.repeats
    assert repeats
    has_run, resampled = frame.run_sizes > 0, frame.resampled_runs
    expected = block.by_observation((has_run & resampled)[:, repeats.run].astype(float))
    expected += (has_run & ~resampled).sum(axis=1)[:, None]
    if frame.plan.has_training_runs:
        # Cross-validation tests each id once, in folds that differ in size by at most one. Each model may
        # have its own.
        has_folds = (frame.run_size_spread <= 1) & (has_run.sum(axis=1) >= _FEWEST_FOLDS)
        is_tested_once = block.by_observation((block.copies > 0).astype(np.int32)).max(axis=0) == 1
        expected[has_folds[:, None] & is_tested_once] = 1
    return expected
