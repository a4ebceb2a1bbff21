"""What the usual name of a column, and its first values, say of its direction and its bounds.

These names count where no loss is declared and no column is in the catalogue. A name may start with a word such as
`test_`, `val_` or `is_`, but not `train_`.
"""

import re
import shlex

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.numbers import NotANumber, as_floats, is_missing
from lossaudit.loaders.peeking import Peek
from lossaudit.spec.catalogue import kind_of, stored_kind
from lossaudit.spec.catalogue.usual_names import name_stem, usual_name
from lossaudit.spec.declaration import Declaration, LossSpec
from lossaudit.words import listed, name_words

_SUCCESS = r"pass(ed|es)?|resolved?|solved?|success(ful)?|succeeded|correct(ness)?|em|hit|match(ed)?|win"
_SHARE = re.compile(rf"({_SUCCESS})(_rate)?|pass(_at)?_?\d+")
_SCORE = re.compile(r"rewards?")
_LOSS = re.compile(r"(abs|absolute|sq|squared)_err(or)?|logloss")
# These are usually percentages, so values that happen to lie below 1 say nothing of their scale.
_USUALLY_PERCENT = re.compile(r".*(bleu|chr_?f|rouge|meteor).*")
_ERROR_RATE = re.compile(r"wer|cer|ter|[sw]?mape|wape")


def usual_loss(column: str) -> LossSpec | None:
    """The loss in a column of this name, where the name leaves no doubt of its direction.

    >>> usual_loss("test_accuracy").kind, usual_loss("isResolved").higher_is_better, usual_loss("train_accuracy")
    ('accuracy', True, None)
    """
    stem = name_stem(column)
    if kind := stored_kind(stem):
        return LossSpec(kind=kind.name)
    if usual := usual_name(column):
        return LossSpec(higher_is_better=usual.higher_is_better)
    if _SHARE.fullmatch(stem) or _SCORE.fullmatch(stem):
        return LossSpec(higher_is_better=True)
    return LossSpec(higher_is_better=False) if _LOSS.fullmatch(stem) else None


def likely_flag(column: str) -> str | None:
    """The flag that a user probably wants for a column whose name hints at a direction, but does not settle it.

    >>> likely_flag("judge_score"), likely_flag("depth_rmse"), likely_flag("tokens")
    ('--score judge_score', '--loss depth_rmse', None)
    """
    last = "".join(name_words(column)[-1:])
    spec = LossSpec(higher_is_better=True) if last in ("score", "rating") else usual_loss(last)
    return f"--{'score' if is_score(last, spec) else 'loss'} {shlex.quote(column)}" if spec else None


def is_score(name: str, spec: LossSpec) -> bool:
    kind = kind_of(name, spec)
    return kind.higher_is_better if kind else bool(spec.higher_is_better)


def may_be_percentages(column: str) -> bool:
    """Whether its name is that of a rate, which some tools write as a fraction and others as a percentage."""
    usual = usual_name(column)
    return bool((usual and usual.is_share) or _ERROR_RATE.fullmatch(name_stem(column))) or _is_named_as_share(column)


def with_share_bounds(declaration: Declaration, peek: Peek, notes: list[str]) -> Declaration:
    """The declaration with the bounds [0, 1] on each column of truth values or pass rates that has no bounds."""
    unbounded = {
        name: spec.column or name
        for name, spec in declaration.losses.items()
        if spec.source == "column" and not kind_of(name, spec)
        if not any(map(spec.has, ("bounds", "bounds_hold", "per", "derived_from", "mean_of")))
    }
    if declaration.data.layout == "tidy":  # Its values are all floats, and a look at them reads every row.
        unbounded = {name: column for name, column in unbounded.items() if _is_named_as_share(column)}
    values = peek(list(unbounded.values())) if unbounded else {}
    if not (shares := [name for name, column in unbounded.items() if _is_share(column, values[column])]):
        return declaration
    notes.append(f"As truth values or shares, the values of {listed(map(repr, shares))} are taken to lie in [0, 1].")
    bounded = {name: declaration.losses[name].but(bounds=(0.0, 1.0)) for name in shares}
    return declaration.but(losses=declaration.losses | bounded)


def _is_share(column: str, values: pa.Array) -> bool:
    """Whether these are true and false, or lie in [0, 1] under the name of a share, such as a pass rate."""
    if pa.types.is_boolean(values.type):
        return True
    try:
        numbers = as_floats(values)
    except NotANumber:  # Words such as "pass" and "fail". The scan reports any that it cannot read.
        numbers = np.empty(0)
    if pa.types.is_string(values.type) and values.null_count < len(values):
        texts = [text for text in values.unique().to_pylist() if text and not is_missing(text)]
        if texts and not any(re.search(r"\d|inf", text) for text in texts):
            return True
    numbers = numbers[~np.isnan(numbers)]
    return _is_named_as_share(column) and len(numbers) > 0 and numbers.min() >= 0 and numbers.max() <= 1 + 1e-6


def _is_named_as_share(column: str) -> bool:
    kind = stored_kind(stem := name_stem(column))
    if usual := usual_name(column):
        return usual.is_share and not _USUALLY_PERCENT.fullmatch(stem)
    return bool(_SHARE.fullmatch(stem) or (kind and kind.bounds == (0, 1)))
