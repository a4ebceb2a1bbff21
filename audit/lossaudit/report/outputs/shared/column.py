"""Words a column of numbers to one precision, so that its digits line up and can be compared by eye."""

from __future__ import annotations

import math
from collections.abc import Iterable
from statistics import median_low
from typing import TYPE_CHECKING

from lossaudit.report.units import TIES_UP
from lossaudit.words import enough_digits, number

if TYPE_CHECKING:
    from lossaudit.report.model import Leaderboard, LossReport

_DIGITS = 4
_MOST_DECIMALS = 9


class Column:
    """
    >>> column = Column([0.2, 0.21345, None, 4e12])
    >>> column.number(0.2), column.number(4e12), column.span((0.19, math.inf))
    ('0.2000', '4e+12', '0.1900 to inf')
    >>> Column([1000.01, 1000.03]).number(1000.03), Column([0.71, 0.79], is_share=True).number(0.71)
    ('1,000.030', '71.0%')
    >>> Column([0.865, 0.8325], is_share=True).number(0.8325)
    '83.3%'
    """

    def __init__(self, values: Iterable[float | None], digits: int = _DIGITS, is_share: bool = False) -> None:
        self._factor: float = 100 * TIES_UP if is_share else 1
        self._sign, digits = ("%", 3) if is_share else ("", digits)
        known = [value * self._factor for value in values if value is not None and math.isfinite(value)] or [0.0]
        typical = median_low([abs(value) for value in known if value] or [1.0])
        decimals = digits - 1 - math.floor(math.log10(typical))
        if 1e-9 * typical < (spread := max(known) - min(known)) < math.inf:
            decimals = max(decimals, 1 - math.floor(math.log10(spread)))
        self._digits, self._decimals = digits, max(int(is_share), decimals)

    @classmethod
    def of(cls, loss: LossReport, board: Leaderboard | None = None) -> Column:
        """For the loss's figures, overall or on the board of one slice."""
        return cls((each.risk for each in (board or loss).models.values()), 3 if board else _DIGITS, loss.is_share)

    def number(self, value: float | None) -> str:
        """A value that this precision would blur or bloat keeps its significant digits."""
        if value is None:
            return number(None)
        value *= self._factor
        fits = value == 0 or 10 <= abs(value) * 10.0 ** min(self._decimals, 99) < 1e11
        if not fits or self._decimals > _MOST_DECIMALS:
            return number(value, self._digits) + self._sign
        return f"{value + 0.0:,.{self._decimals}f}{self._sign}"

    def span(self, ends: tuple[float, float]) -> str:
        low, high = map(self.number, ends)
        if low == high and ends[0] != ends[1]:
            digits = enough_digits([ends])
            low, high = (number(end * self._factor, digits) + self._sign for end in ends)
        return f"{low} to {high}"
