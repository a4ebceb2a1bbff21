"""Numbers as reports print them."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Literal

from lossaudit.documents.vocabulary import LossTerm
from lossaudit.spec.declaration.values import single_precision_slack

Unit = Literal["", "%", "points", "percentage points"]

UNSIGNED = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,6}(?:\.\d{1,30})?|\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?"
PLUS_MINUS = r"(?:±|\+/-|\+-)"

_SIGNS = str.maketrans({"−": "-", "–": "-", "‑": "-", "‐": "-", "％": "%", "’": "'", "\u200b": None, "\ufe0f": None})
_SUPERSCRIPTS = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789")
_POWER_OF_TEN = re.compile(r"(?<=\d) ?[×x·⋅] ?10(?:\^([-+]?\d{1,2})|([⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2}))")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))(?![\d.,])")
# Footnote marks, medals and the like, short of the crosses and question marks that may deny what they stand by.
ORNAMENT = r"[*†‡§¶∗⋆•↑↓▲▼\u2600-\u2714\u2728\u2b50\ufe0f\U0001f300-\U0001f6aa\U0001f947-\U0001f949]"
_MARKS = rf"(?:{ORNAMENT}|[ ¹²³⁴⁵⁶⁷⁸⁹]|(?<!\b10)\^(?!\(?±)[\w,]{{0,5}})*+"
_NO_WORDS = r"(?:[^()\[\]A-Za-z]|\b(?:to|CI|[nNp](?= ?[=<]))\b)*+"
_COUNT_AND_SHARE = re.compile(r"^[\d,]+ ?/ ?[\d,]+ ?\(([\d.]+ ?%)\)")
# As in "50.7% WER" and "603 MW". A capital alone may be a thousand or a billion, and is no unit.
_UNIT = re.compile(
    r"(?:(?<=%) [A-Z]{2,5}\d?|(?<=[\d%]) (?:eval |test )?(?:acc|err)\w*"
    r"|(?<=\d) (?:[A-Z]{2,4}\d?|m?s|[cmk]?m|kg|px|dB|kWh?|°[CF]))$"
)
_CELL = re.compile(
    rf"{_MARKS}(?P<number>[-+]?{UNSIGNED}) ?(?P<percent>%)?{_MARKS}"
    rf"(?:[_^]?\(?{PLUS_MINUS} ?(?P<bar>{UNSIGNED}) ?(?P<bar_percent>%)?\)?|_{UNSIGNED})?{_MARKS}"
    rf"(?:_?(?:\({_NO_WORDS}(?:st|nd|rd|th|pp)?\)|\[{_NO_WORDS}\]){_MARKS}){{0,2}}"
)


@dataclass(frozen=True)
class Figure:
    """A number with its digits as printed."""

    digits: str
    unit: Unit = ""
    error_bar: str | None = None
    # Whether it is marked as approximate.
    is_rough: bool = False

    @cached_property
    def amount(self) -> Decimal:
        return Decimal(self.digits.replace(",", ""))

    @cached_property
    def decimals(self) -> int:
        return -int(self.amount.as_tuple().exponent)

    @property
    def is_bare_integer(self) -> bool:
        """Whether it could as well be a count, a year or a rank."""
        return not self.unit and not self.error_bar and self.decimals <= 0

    @property
    def has_plus_sign(self) -> bool:
        return self.digits.startswith("+")

    def is_percentage(self, term: LossTerm) -> bool:
        if term.bounds == (0, 100):
            return False
        return self.unit == "%" or (is_share(term) and 1 < self.amount <= 100)

    def printed(self, term: LossTerm) -> str:
        """As a claim's `value`."""
        return self.digits + "%" * self.is_percentage(term)

    def hundredfold(self) -> "Figure":
        """A fraction in percent, at the same precision."""
        bar = self.error_bar and f"{Decimal(self.error_bar.replace(',', '')).scaleb(2):f}"
        return replace(self, digits=f"{self.amount.scaleb(2):f}", error_bar=bar)

    def stands_for(self, actual: float) -> bool:
        """Whether the value prints so, rounded or cut off."""
        amount, step = float(self.amount), self.step
        beyond = math.copysign(1, amount) * (actual - amount)
        return -0.5001 * step <= beyond < 0.9999 * step

    @cached_property
    def step(self) -> float:
        """The size of its last digit, or of a float32's where it spells one out."""
        return 10.0**-self.decimals + 2 * single_precision_slack(self.amount)


def is_share(term: LossTerm) -> bool:
    return term.bounds[0] >= -1 and term.bounds[1] == 1


def plain_signs(text: str) -> str:
    """The text with typographic signs and powers of ten as they are typed.

    >>> plain_signs("−1.2 × 10⁻³")
    '-1.2e-3'
    """
    return _POWER_OF_TEN.sub(lambda power: f"e{power[1] or power[2].translate(_SUPERSCRIPTS)}", text.translate(_SIGNS))


def read_cell(text: str) -> Figure | None:
    """The one number in a table cell. Footnote marks and a trailing rank, change or interval are left aside.

    >>> read_cell("90.0 ± 0.9 (1)")
    Figure(digits='90.0', unit='', error_bar='0.9', is_rough=False)
    """
    if len(text) > 120:
        return None
    text = _COUNT_AND_SHARE.sub(r"\1", _UNIT.sub("", text)).lstrip("$€£")
    match = _CELL.fullmatch(_DECIMAL_COMMA.sub(lambda number: number[0].replace(",", "."), plain_signs(text)))
    if not match:
        return None
    return Figure(match["number"], "%" if match["percent"] or match["bar_percent"] else "", match["bar"])


def read_rough_cell(text: str) -> Figure | None:
    """As `read_cell`, and also a number such as "~91.2"."""
    exact = text.lstrip("~∼≈ ")
    figure = read_cell(exact)
    return figure and replace(figure, is_rough=exact != text)


def agree(one: Figure, other: Figure) -> bool:
    """Whether two numbers may be one, printed to other digits or as a percentage."""
    steps = 10.0**-one.decimals, 10.0**-other.decimals
    return any(
        abs(float(one.amount) - float(other.amount) * scale) <= max(steps[0], steps[1] * scale) * 0.51
        for scale in (1, 100, 0.01)
    )


def first_figure(text: str) -> Figure | None:
    """The first number of a cell that is no plain one, such as ">90" or "92.3 / 90.0"."""
    found = re.match(r"[^\w[]{0,3}?([+-]?\d+(?:\.\d+)?)(?![\w.]) ?(%?)", text)
    return Figure(found[1], "%" if found[2] else "") if found else None
