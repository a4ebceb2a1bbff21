"""Sums and ratios of arrays that neither overflow nor divide by zero."""

import numpy as np

from lossaudit.spec.array_types import Floats

TINY = 1e-307  # the least scale: its reciprocal is still finite
WEIGHT_ROUNDING = 1e-6  # weights may have been stored as float32
# Long rows are multiplied in pieces of this length: vecdot lets other threads run only when it has many rows to do.
_PIECE = 256
_LONG_ROW = 8 * _PIECE


def column_dots(a: Floats, b: Floats) -> Floats:
    """The dot product of each column of `a` with the same column of `b`."""
    dots: Floats = np.einsum("jq,jq->q", a, b)
    return dots


def row_dots(a: Floats, b: Floats) -> Floats:
    """The dot product of each row of `a` with the same row of `b`."""
    if a.shape[1] < _LONG_ROW:
        dots: Floats = np.vecdot(a, b)
        return dots
    whole = a.shape[1] - a.shape[1] % _PIECE
    dots = np.vecdot(*(each[:, :whole].reshape(len(each), -1, _PIECE) for each in (a, b))).sum(axis=1)
    return dots if whole == a.shape[1] else dots + np.vecdot(a[:, whole:], b[:, whole:])


def row_reach(rows: Floats) -> Floats:
    """The largest magnitude in each row, and at least TINY."""
    reach: Floats = np.maximum(rows.max(axis=1, initial=TINY), -rows.min(axis=1, initial=0.0))
    return reach


def moderated(rows: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """`rows` divided by `reach`, or left alone if their powers can neither overflow nor vanish; and the divisor."""
    if (((reach > 1e-18) | (reach <= TINY)) & (reach < 1e18)).all():
        return rows, np.where(reach > TINY, 1.0, TINY)
    return rows * (1 / reach[:, None]), reach


def row_norms(rows: Floats, reach: Floats) -> Floats:
    """The Euclidean norm of each row, whose largest magnitude is `reach`."""
    rows, divisor = moderated(rows, reach)
    norms: Floats = divisor * np.sqrt(row_dots(rows, rows))
    return norms


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """numerator / denominator, or 0 where the denominator is 0."""
    quotient: Floats = numerator / np.where(denominator == 0, np.inf, denominator)
    return quotient
