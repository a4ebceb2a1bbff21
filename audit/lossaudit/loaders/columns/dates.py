"""Labels that are dates or times, in their usual spellings, as numbers that rise with time.

A column has one spelling, such as `2024-01-31 14:00`, `31/01/2024`, `Jan 2024`, `2024Q1`, `2024-W05` or `week 5`.
Where either the day or the month could come first, the wider interval holds. Rows with no time count as one last time.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.loaders.columns.buffers import flags, from_numpy, from_texts, view
from lossaudit.spec.array_types import Floats, Ints

# Every run of punctuation is read as one space. Of those that fit equally, the first is taken.
_FORMATS = (
    *("%Y %m %d", "%m %d %Y", "%d %m %Y", "%Y %m", "%m %Y", "%Y%m%d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b", "%a %d %b %Y", "%d %b %y", "%b %y"),
    # Quarters and weeks are read as months and days, which keeps their order.
    *("%Y Q%m", "Q%m %Y", "%Y M%m", "%Y W%j"),
)
# Without slashes, three short numbers are more often a version or a section.
_WITH_SLASHES = ("%m %d %y", "%d %m %y")
_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:[T ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$"
)
_MAY_BE_A_DATE = re.compile(r"(?=.{5,40}$).*((1[89]|2[01])\d\d|\d/\d\d?/\d\d|[a-z]{3}[ -]\d\d$)", re.IGNORECASE)
_COUNTED = r"^[\pL _-]*(?P<number>-?\d+(?:\.\d+)?)$"
_YEAR = 365.25 * 86_400
_EARLIEST, _LATEST = (1800 - 1970) * _YEAR, (2200 - 1970) * _YEAR
_DIGITS_OF_A_DAY = range(1900_00_00, 2100_00_00)


def may_be_a_date(label: object) -> bool:
    """A quick test that lets all dates through, and few other labels."""
    return label in _DIGITS_OF_A_DAY if isinstance(label, int) else bool(_MAY_BE_A_DATE.match(str(label)))


def date_format(labels: Sequence[object]) -> str | None:
    """The format in which all of these are dates, if there is one.

    >>> date_format(["01/02/2024", "13/02/2024"]), date_format(["2024-01", "2024-30"])
    ('%d %m %Y', None)
    """
    if not labels or not all(map(may_be_a_date, labels)):
        return None
    texts = list(dict.fromkeys(map(str, labels)))
    formats = (*_FORMATS, *_WITH_SLASHES) if "/" in texts[0] else _FORMATS
    fitting = (each for each in formats if not np.isnan(as_times(from_texts(texts[:1]), each)).any())
    return next((each for each in fitting if not np.isnan(as_times(from_texts(texts), each)).any()), None)


def two_spellings(labels: Sequence[object]) -> tuple[str, str] | None:
    """The first label and another, if both are dates and their formats differ.

    >>> two_spellings(["2024-01-30", "2024-01-31", "02/01/2024"]), two_spellings(["2024-01-31", "unknown"])
    (('2024-01-30', '02/01/2024'), None)
    """
    if (format := date_format(labels[:1])) is None:
        return None
    texts = list(dict.fromkeys(map(str, labels)))
    unread = (texts[place] for place in np.flatnonzero(np.isnan(as_times(from_texts(texts), format))))
    return next(((texts[0], text) for text in unread if date_format([text])), None)


def could_be_day_first(labels: Sequence[object], format: str | None) -> bool:
    """Whether dates that are read month first would also be dates day first, and then be in another order."""
    if format is None or not format.startswith("%m %d"):
        return False
    texts = from_texts(list(dict.fromkeys(map(str, labels))))
    as_read, swapped = as_times(texts, format), as_times(texts, format.replace("%m %d", "%d %m"))
    return not np.isnan(swapped).any() and not np.array_equal(np.argsort(as_read), np.argsort(swapped))


def day_first_order(times: Floats) -> Ints:
    """The places that sort these rising times, had they been read with day and month swapped."""
    days = np.minimum(times, _LATEST).astype("datetime64[s]").astype("datetime64[D]")
    return np.lexsort((days - days.astype("datetime64[M]"), days.astype("datetime64[Y]")))


def as_times(labels: pa.Array, format: str | None) -> Floats:
    """Dates in this format as seconds; with none, numbers such as 12.5 or "week 3". NaN for any other label."""
    if format is None:
        if pa.types.is_integer(labels.type):
            return _floats(labels)
        return _floats(pc.struct_field(pc.extract_regex(labels, _COUNTED), "number"))
    parts = pc.extract_regex(labels.cast(pa.string()), _CLOCK)
    dates = pc.replace_substring_regex(pc.struct_field(parts, "date"), r"[-/.,_ ]+", " ")
    days = _floats(pc.strptime(dates, format, "s", error_is_null=True).cast(pa.int64()))
    hour, minute, second = (np.nan_to_num(_floats(_filled(parts, name))) for name in ("hour", "minute", "second"))
    half = _filled(parts, "half")
    is_afternoon = _floats(pc.starts_with(half, "p", ignore_case=True))
    hour = np.where(np.isnan(is_afternoon), hour, hour % 12 + 12 * is_afternoon)
    return np.where((days >= _EARLIEST) & (days < _LATEST), days + 3600 * hour + 60 * minute + second, np.nan)


def _filled(parts: pa.StructArray, name: str) -> pa.Array:
    """Null where the part is empty."""
    part = pc.struct_field(parts, name)
    return part.take(from_numpy(np.arange(len(part)), _floats(pc.binary_length(part)) > 0))


def _floats(array: pa.Array) -> Floats:
    return np.where(flags(array.is_valid()), view(array.cast(pa.float64(), safe=False)), np.nan)
