"""Notices where a model has both training rows and held-out rows, by a column or by the names of its files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from lossaudit.loaders.completing.split_names import SPLIT_FLAG, is_split_column
from lossaudit.spec.plan import Plan

_TRAINING = ("train", "training")
_HELD_OUT = ("test", "testing", "val", "valid", "validation", "dev", "eval", "holdout", "heldout")


@dataclass(frozen=True, order=True)
class Split:
    """Some of a model's rows, which a column's value or else a file's path calls training or held out."""

    model: str
    # Empty for a path.
    column: str
    is_training: bool
    label: str


def split_columns(plan: Plan, columns: Iterable[str]) -> tuple[str, ...]:
    """The columns that may tell training rows from others, and that the declaration does not already go by."""
    data = plan.data
    used = {data.model, data.repeat, data.macro, *data.where}
    return () if data.pool_splits else tuple(name for name in columns if is_split_column(name) and name not in used)


@lru_cache(maxsize=4096)
def is_training(label: str, column: str = "") -> bool | None:
    """By the last word of a value or path that names a split; None where no word does.

    >>> is_training("data/train-00000-of-00001.parquet"), is_training("train/run1/test.csv"), is_training("strain")
    (True, False, None)
    >>> is_training("True", "is_train"), is_training("1", "is_test"), is_training("0", "is_test")
    (True, False, True)
    """
    if flag := SPLIT_FLAG.fullmatch(column.lower()):
        is_set = {"true": True, "1": True, "false": False, "0": False}.get(label.lower())
        return None if is_set is None else is_set == (flag[2] in _TRAINING)
    words = [word for word in re.findall("[a-z]+", label.lower()) if word in _TRAINING + _HELD_OUT]
    return words[-1] in _TRAINING if words else None


def pooled(splits: Iterable[Split]) -> Iterator[tuple[Split, Split]]:
    """Each training split with a held-out one of the same model."""
    ordered = sorted(splits)
    held_out = {(split.model, split.column): split for split in ordered if not split.is_training}
    for split in ordered:
        if split.is_training and (other := held_out.get((split.model, split.column))):
            # A folder that both lie in, such as that of a training job, says nothing of either.
            own = [part for part in split.label.split("/") if part not in other.label.split("/")]
            if is_training("/".join(own), split.column):
                yield split, other
