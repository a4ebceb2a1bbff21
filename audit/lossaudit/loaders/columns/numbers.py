"""Any stored column as floats, with NaN where a value is missing. Text that is no number is never one."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.loaders.columns.buffers import decoded, flags, from_texts, view
from lossaudit.loaders.table import Spelling, holds
from lossaudit.spec.array_types import Floats
from lossaudit.spec.missing import MISSING_WORDS

_WORDS = {**dict.fromkeys(MISSING_WORDS, "nan"), "true": "1", "false": "0"}
_YES_NO = {"yes": "1", "no": "0"}
_PASS_FAIL = {
    **dict.fromkeys(["pass", "passed", "correct", "success"], "1"),
    **dict.fromkeys(["fail", "failed", "incorrect", "wrong", "failure"], "0"),
}
OUTCOME_WORDS = (*_YES_NO, *_PASS_FAIL)
_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
_UNCLEAR = r"^\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$"
_PROBED = 64
_SPACES = "[ '’\u00a0\u202f]"
# What may group the digits of a number with each decimal mark.
_GROUPING = {".": f"(?:,|{_SPACES})", ",": rf"(?:\.|{_SPACES})"}
_WRITTEN_WITH = {
    mark: rf"^[+-]?(?:[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?$"
    for mark, grouping in _GROUPING.items()
}


class NotANumber(Exception):
    """A cell of a numeric column holds something else."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row


def as_floats(array: pa.Array, spelling: Spelling | None = None, pass_is_one: bool = False) -> Floats:
    """`pass_is_one` says that higher is better, so that a column of "pass" and "fail" has its meaning as 1 and 0."""
    array = decoded(array)
    if holds(array.type) == "other":
        raise NotANumber(f"holds {array.type} values, not numbers")
    if holds(array.type) == "text" or pa.types.is_decimal(array.type):
        # Arrow's direct cast of a decimal is not the nearest float, and could cross a bound.
        array = _parsed(array.cast(pa.string()), spelling, pass_is_one)
    elif not pa.types.is_floating(array.type):
        array = array.cast(pa.float64(), safe=False)
    values = view(array, f"float{array.type.bit_width}")
    return np.where(flags(array.is_valid()), values, np.nan) if array.null_count else values


def as_typed(text: pa.Array, spelling: Spelling) -> pa.Array:
    """Text cells as the booleans, numbers or lists of numbers that they all spell; else as text."""
    text = pc.utf8_trim_whitespace(text.cast(pa.string()))
    words = pc.utf8_lower(text)
    present = pc.if_else(pc.is_in(words, from_texts(MISSING_WORDS)), None, text)
    if pc.all(pc.is_in(pc.utf8_lower(present).drop_null(), from_texts(["true", "false"]))).as_py():
        return present.cast(pa.bool_())
    with suppress(ValueError, TypeError, RecursionError, OverflowError, NotANumber):
        if pc.all(pc.starts_with(present, "[")).as_py():
            # numpy prints a list with spaces for commas.
            cells = pc.replace_substring_regex(present, r"([\d.])\s+([-\d])", r"\1,\2")
            cells = pc.replace_substring_regex(cells, r"(\d)\.([^\d])", r"\1.0\2").to_pylist()
            return pa.array([cell and json.loads(cell) for cell in cells], pa.list_(pa.float64()))
        if not pc.any(pc.match_substring_regex(present, r"^0\d")).as_py():
            whole = pc.all(pc.match_substring_regex(present, r"^-?\d{1,18}$")).as_py()
            # Labels such as "yes" and "fail" stay words.
            if not pc.any(pc.is_in(words, from_texts(OUTCOME_WORDS))).as_py():
                return present.cast(pa.int64()) if whole else _parsed(present, spelling)
    return pc.if_else(pc.equal(text, ""), None, text)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING_WORDS


def is_number(cell: str) -> bool:
    """Whether one cell could be a number, in any spelling."""
    cell = cell.strip().lower().replace("−", "-")
    if cell in ("true", "false") or re.match(_PLAIN, cell):
        return True
    return bool(re.search(r"\d", cell)) and any(re.match(form, cell) for form in _WRITTEN_WITH.values())


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether a column with these cells is meant to be numeric: some are numbers, or all pass, fail or are missing."""
    present = [cell for cell in cells if not is_missing(cell)]
    return any(map(is_number, present)) or all(cell.strip().lower() in _PASS_FAIL for cell in present)


def decimal_mark(cells: Iterable[str]) -> Literal[".", ","] | None:
    """The mark that some cells show to be decimal, if no cell shows the other."""
    marks = set()
    for cell in cells:
        fitting = [mark for mark, form in _WRITTEN_WITH.items() if re.match(form, cell.strip()) and cell.strip(" .,")]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return None if len(marks) != 1 else "." if "." in marks else ","


def _parsed(text: pa.StringArray, spelling: Spelling | None, pass_is_one: bool = False) -> pa.DoubleArray:
    decimal = spelling.decimal if spelling else None
    if spelling and spelling.among_semicolons and decimal is None:
        decimal = _mark_among_semicolons(text)
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so the first cells go ahead.
            text[:_PROBED].cast(pa.float64())
            return text.cast(pa.float64())
    cells = _replaced(pc.utf8_lower(pc.utf8_trim_whitespace(text)), _WORDS)
    with suppress(pa.ArrowInvalid):
        if decimal != ",":
            return cells.cast(pa.float64())
        if not pc.any(pc.match_substring(cells, ".")).as_py():
            return pc.replace_substring(cells, ",", ".").cast(pa.float64())
    # Among numbers, "failed" says that there is no value, and must not become a loss of 0.
    for words in (_YES_NO, _PASS_FAIL):
        if pc.all(pc.is_in(cells.drop_null(), from_texts([*words, "nan"]))).as_py():
            if words is _PASS_FAIL and not pass_is_one:
                problem = "is read as a number only where higher is better. Name the column with --score"
                _require(pc.equal(cells, "nan"), text, problem)
            return _replaced(cells, words).cast(pa.float64())
    cells = _with_decimal_points(pc.replace_substring(cells, "−", "-"), text, decimal)
    _require(pc.match_substring_regex(cells, _PLAIN), text, "is not a number. Leave the cell empty if it is missing")
    return cells.cast(pa.float64())


def _replaced(cells: pa.StringArray, words: Mapping[str, str]) -> pa.StringArray:
    return pc.coalesce(from_texts(list(words.values())).take(pc.index_in(cells, from_texts(list(words)))), cells)


def telling_cells(text: pa.StringArray) -> list[str]:
    """The first cells with a point or a comma, other than those like 1,250, in which it could mean either thing."""
    marked = text.filter(pc.match_substring_regex(text, "[.,]"))
    cells: list[str] = marked.filter(pc.invert(pc.match_substring_regex(marked, _UNCLEAR)))[:_PROBED].to_pylist()
    return cells


def _mark_among_semicolons(text: pa.StringArray) -> Literal[".", ","] | None:
    """The decimal mark of a column, where the file shows none for all. 1,250 is 1.25, and 1.250 is refused."""
    if cells := telling_cells(text):
        return decimal_mark(cells)
    unclear = pc.match_substring_regex(text, _UNCLEAR)
    if not pc.any(unclear).as_py():
        return None
    # Beside 980, even 1,250 is likely to be a thousand and more.
    if pc.any(pc.match_substring_regex(text, r"\.|^\s*\d{3}\s*$")).as_py():
        problem = "may have a decimal mark or a thousands separator. Save the file with no thousands separators, "
        _require(pc.invert(unclear), text, problem + "and with commas between its cells")
    return ","


def _with_decimal_points(cells: pa.StringArray, text: pa.StringArray, decimal: str | None) -> pa.StringArray:
    """The cells with no grouping of digits, and a point for the decimal mark that the column shows."""
    fits = {mark: pc.match_substring_regex(cells, form) for mark, form in _WRITTEN_WITH.items()}
    only = {mark: pc.and_not(fits[mark], fits[other]) for mark, other in (".,", ",.")}
    shown = [mark for mark in only if pc.any(only[mark]).as_py()]
    mark = shown[0] if len(shown) == 1 else decimal or "."
    if len(shown) == 2:
        other = only["," if mark == "." else "."]
        _require(pc.invert(other), text, "has another decimal mark than other cells. Use one mark throughout")
    if not shown and decimal is None:
        unclear = pc.and_(fits[","], pc.match_substring(cells, ","))
        _require(pc.invert(unclear), text, "may have a decimal comma or a thousands separator. Write it with neither")
    return written_plainly(cells, mark)


def written_plainly(cells: pa.StringArray, mark: str) -> pa.StringArray:
    """Those that are numbers with this decimal mark get a point, and no grouping of digits. Others stay as they are."""
    plain = pc.replace_substring(pc.replace_substring_regex(cells, _GROUPING[mark], ""), ",", ".")
    fits = pc.and_(pc.match_substring_regex(cells, _WRITTEN_WITH[mark]), pc.match_substring_regex(cells, r"\d"))
    return pc.if_else(fits, plain, cells)


def _require(fine: pa.BooleanArray, text: pa.StringArray, problem: str) -> None:
    if (row := pc.index(fine, False).as_py()) >= 0:
        raise NotANumber(f"{text[row].as_py()!r:.80} {problem}", row)
