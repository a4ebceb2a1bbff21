"""How finely a column was stored, as far as its numbers tell, and so how far each may be from the truth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lossaudit.align.block import Block
from lossaudit.arrays import Bools, Floats, Ints
from lossaudit.summary.reducer import Reducer

DOUBLE, SINGLE, HALF = (float(np.finfo(each).eps) for each in (np.float64, np.float32, np.float16))
# Rounding is inferred only where its unit is at most this share of the spread. Coarser numbers are taken as exact.
_COARSEST_UNIT = 0.01
# Fewer values than this can all be short by chance.
TELLING_ROWS = 30
_MOST_DECIMALS = 12
_FEWEST_DIGITS, _SINGLE_DIGITS, _MOST_DIGITS = 4, 9, 12
# What a double loses in a few operations or as text: relative to itself, and to the spread of its column.
_DOUBLE_DRIFT, _SPREAD_DRIFT = 1e-14, 1e-12
# Under a huge offset, the first must not hide the spread.
_MOST_DRIFT = 1e-4
_GLANCE = 64


@dataclass(frozen=True)
class Digits:
    """By model, over the finite values of one column."""

    count: Ints
    least: Floats
    greatest: Floats
    # The fewest that write every value; beyond the most that are tried where none do.
    decimals: Ints
    significant: Ints
    fits_single: Bools
    # The relative rounding of the stored type.
    rounding: Floats

    @property
    def spread(self) -> float:
        return max(float(self.greatest.max()) - float(self.least.min()), 0.0)


@dataclass(frozen=True)
class CountDigits(Reducer[Digits, Digits]):
    key: str

    def update(self, block: Block) -> Digits:
        values, rounding = block.matrices[self.key], block.frame.column_rounding(self.key)
        finite = np.isfinite(values)
        values = values if finite.all() else np.where(finite, values, np.nan)
        least, greatest = (
            np.fmin.reduce(values, axis=1, initial=np.inf),
            np.fmax.reduce(values, axis=1, initial=-np.inf),
        )

        def has_decimals(part: Floats, decimals: Ints, models: Ints) -> Bools:
            narrow = np.where(part == part.astype(np.float32), np.maximum(rounding[models, None], SINGLE), 2 * DOUBLE)
            return _is_whole(part * 10.0**decimals, np.where(decimals > 0, narrow, 0))

        def has_digits(part: Floats, digits: Ints, models: Ints) -> Bools:
            return _is_whole(part * 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(part)))), 4 * DOUBLE)

        def is_single(part: Floats, misfits: Ints, models: Ints) -> Bools:
            return ~(np.abs(part - part.astype(np.float32)) > 0)

        everyone = np.arange(len(values))
        with np.errstate(all="ignore"):
            decimals = _fewest(values, everyone, has_decimals, 0, _MOST_DECIMALS)
            is_short = np.maximum(-least, greatest) * 10.0**decimals < 10 ** (_FEWEST_DIGITS - 1)
            long = everyone[~is_short | (decimals > _MOST_DECIMALS)]
            significant = _fewest(values, long, has_digits, _FEWEST_DIGITS - 1, _MOST_DIGITS)
            fits_single = _fewest(values, everyone, is_single, 0, 0) == 0
        return Digits(finite.sum(axis=1), least, greatest, decimals, significant, fits_single, rounding)

    def merge(self, left: Digits, right: Digits) -> Digits:
        return Digits(
            left.count + right.count,
            np.minimum(left.least, right.least),
            np.maximum(left.greatest, right.greatest),
            np.maximum(left.decimals, right.decimals),
            np.maximum(left.significant, right.significant),
            left.fits_single & right.fits_single,
            left.rounding,
        )


@dataclass(frozen=True)
class Precision:
    """By model: a value v is off by at most absolute + min(relative × |v|, cap) + rounding × |v|."""

    absolute: tuple[float, ...]
    relative: tuple[float, ...]
    cap: tuple[float, ...]
    # That of the float type which the column was stored in, or computed in.
    rounding: tuple[float, ...]
    spread: float

    @classmethod
    def of(cls, digits: Digits, least_spread: float = 0.0) -> "Precision":
        spread = max(digits.spread, least_spread)
        coarsest = _COARSEST_UNIT * spread * (1 + 1e-9)
        size = np.where(digits.count > 0, np.maximum(-digits.least, digits.greatest), 0)
        # Each model may come from a file of its own. One whose values say little is stored like the others.
        speaks = (digits.count >= TELLING_ROWS) & (digits.decimals > 0) & (10.0**-digits.decimals <= coarsest)
        decimals = np.where(speaks, digits.decimals, digits.decimals.max())
        is_rounded = (decimals > 0) & (decimals <= _MOST_DECIMALS) & (10.0**-decimals <= coarsest)
        absolute = np.where(is_rounded, 0.5 * 10.0**-decimals, 0.0)

        significant = digits.significant
        with np.errstate(divide="ignore"):
            last_digit = 10.0 ** (np.floor(np.log10(size)) + 1 - significant)
        is_cut = (significant >= _FEWEST_DIGITS) & (significant <= _MOST_DIGITS) & (last_digit <= coarsest)
        is_cut &= speaks | (decimals > _MOST_DECIMALS)
        is_cut &= (digits.count >= TELLING_ROWS) & ~(is_rounded & (last_digit <= 1.5 * 10.0**-decimals))

        # Whole numbers are exact, up to the size at which a float32 holds nothing else.
        is_exact = (decimals == 0) & (size < 2**24)
        was_single = (digits.fits_single | (significant <= _SINGLE_DIGITS) & (decimals > 0)) & ~is_exact
        was_single &= SINGLE * size <= coarsest
        rounding = np.maximum(digits.rounding, np.where(was_single, SINGLE, DOUBLE))
        absolute += np.where(rounding >= HALF, float(np.finfo(np.float16).smallest_subnormal), 0)
        relative = np.where(is_cut, 5 * 10.0**-significant, 0)
        cap = last_digit / 2
        first, second, third, fourth = (tuple(each.tolist()) for each in (absolute, relative, cap, rounding))
        return cls(first, second, third, fourth, spread)

    def error(self, values: Floats, with_drift: bool = True) -> Floats:
        """For a row matrix. An infinite value counts as 0. The drift is what arithmetic in doubles may have added."""
        absolute, relative, cap, rounding = np.array([self.absolute, self.relative, self.cap, self.rounding])[..., None]
        size = np.where(np.isinf(values), 0, np.abs(values))
        if with_drift:
            absolute = absolute + _SPREAD_DRIFT * self.spread
            relative, cap = np.maximum(relative, _DOUBLE_DRIFT), np.where(relative > 0, cap, _MOST_DRIFT * self.spread)
        return np.asarray(absolute + np.minimum(relative * size, cap) + rounding * size)


def coarsest_error(sample: Floats) -> Floats:
    """Along the last axis, an error that `Precision` does not exceed for any column that these values are from."""
    size = np.abs(sample)
    with np.errstate(all="ignore"):
        error = np.zeros((*sample.shape[:-1], 1))
        for decimals in range(_MOST_DECIMALS, 0, -1):
            error[_is_whole(sample * 10.0**decimals, SINGLE).all(axis=-1)] = 0.5 * 10.0**-decimals
    return error + (HALF + _SPREAD_DRIFT) * size


def _is_whole(values: Floats, rounding: Floats | float) -> Bools:
    """True for NaN too."""
    return ~(np.abs(values - np.rint(values)) > rounding * np.abs(values))


def _fewest(values: Floats, models: Ints, passes: Callable[[Floats, Ints, Ints], Bools], start: int, most: int) -> Ints:
    """By model, the least number at which all its values pass, or most + 1. A glance settles most columns."""
    found = np.full(len(values), start)
    for part in (values[:, :_GLANCE], values):
        pending = models
        while len(pending := pending[found[pending] <= most]):
            pending = pending[~passes(part[pending], found[pending, None], pending).all(axis=1)]
            found[pending] += 1
    return found
