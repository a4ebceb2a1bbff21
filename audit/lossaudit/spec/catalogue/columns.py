"""Outcome and prediction columns, as stored, read as numbers, lists of numbers or class codes."""

import hashlib
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.errors import AuditError
from lossaudit.spec.array_types import Bools, Floats
from lossaudit.spec.missing import MISSING_WORDS
from lossaudit.words import clipped

# Codes of text labels lie in [2⁵², 2⁵³): exact in a float, and apart from class numbers.
FIRST_TEXT_CODE = 2.0**52
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def plain(column: pa.Array) -> pa.Array:
    """The column as one array of its values, with no dictionary, and text of one type."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if isinstance(column, pa.ExtensionArray):
        return plain(column.storage)
    if pa.types.is_dictionary(column.type):
        return plain(column.dictionary).take(column.indices)
    if pa.types.is_string(column.type) or pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    return column


def shown(column: pa.Array, rows: Bools) -> str:
    """The first of these rows' values, for a message."""
    return clipped(repr(column[int(rows.argmax())].as_py()), 60)


def storage_type(column: pa.Array) -> type[np.floating[Any]]:
    """The float type that the column's numbers were rounded to."""
    stored = column.type.value_type if _is_list(column) else column.type
    if pa.types.is_float16(stored):
        return np.float16
    return np.float32 if pa.types.is_float32(stored) else np.float64


def class_codes(column: pa.Array, role: str) -> Floats:
    """A code per label that depends on nothing else: the number itself, 1 and 0 for true and false, or a hash."""
    if _is_text(column):
        return _by_distinct_text(column, _class_code)
    if not (_is_number(column) or pa.types.is_boolean(column.type)):
        raise AuditError(f"The {role} column holds {column.type}, which is no label. Store a number or text per row.")
    codes = _floats(column)
    if pa.types.is_integer(column.type) and (np.abs(codes) >= FIRST_TEXT_CODE).any():
        return class_codes(column.cast(pa.large_string()), role)
    return codes


def truth_values(column: pa.Array) -> Bools:
    """The rows that hold true or false, also as text."""
    if _is_text(column):
        return _by_distinct_text(column, lambda text: text.lower() in _TRUTH_VALUES) == 1
    return np.full(len(column), pa.types.is_boolean(column.type))


def holds_labels(column: pa.Array) -> bool:
    """Whether the values can only be labels: booleans, or text with no number or list in it."""
    if not _is_text(column):
        return bool(pa.types.is_boolean(column.type))
    values, words = numbers_and_words(column)
    return bool(words.any() and np.isnan(values).all() and not _is_list_text(column))


def holds_lists(column: pa.Array) -> bool:
    return _is_list(column) or _is_list_text(column)


def numbers(column: pa.Array, role: str) -> Floats:
    """One number per row, NaN where there is none."""
    values, words = numbers_and_words(column)
    if words.any():
        # One word leaves all of a column as text, in which numbers such as 2,5 are not at fault.
        lacks_digits = words & (_by_distinct_text(column, _has_digit) == 0) if _is_text(column) else words
        words = lacks_digits if lacks_digits.any() else words
        fix = ' If predictions are labels, set prediction_is = "label".' if role == "prediction" else ""
        raise AuditError(f"The {role} {shown(column, words)} is not a number.{fix}")
    return values


def numbers_and_words(column: pa.Array) -> tuple[Floats, Bools]:
    """The numbers, and the rows that hold something else."""
    if _is_number(column) or pa.types.is_boolean(column.type):
        return _floats(column), np.zeros(len(column), dtype=bool)
    if not _is_text(column):
        return np.full(len(column), np.nan), column.is_valid().to_numpy(zero_copy_only=False)
    try:
        return _floats(column), np.zeros(len(column), dtype=bool)
    except pa.ArrowInvalid:
        words = _by_distinct_text(column, lambda text: _number(text) is None and text.lower() not in MISSING_WORDS)
        return _by_distinct_text(column, _number), words == 1


def scores(column: pa.Array) -> Floats:
    """Predictions as (rows,), or as (rows, classes) for lists. A list with a gap in it is all NaN."""
    if (lists := _lists(column)) is None:
        return numbers(column, "prediction")
    present = lists.is_valid().to_numpy(zero_copy_only=False)
    if not present.any():
        return np.full(len(column), np.nan)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    classes = int(lengths[present.argmax()])
    if (ragged := present & ((lengths != classes) | (lengths == 0))).any():
        raise AuditError(
            f"The prediction {shown(column, ragged)} has {lengths[ragged.argmax()]} entries, and the first of its "
            f"batch has {classes}. Give every row one entry per class, with probability 0 for a class it lacks."
        )
    entries, words = numbers_and_words(plain(lists.flatten()))
    values = np.full((len(column), classes), np.nan)
    values[present] = entries.reshape(-1, classes)
    if words.any():
        present[present] = words.reshape(-1, classes).any(axis=1)
        raise AuditError(
            f"The prediction {shown(column, present)} is not a list of numbers. Give one number per class."
        )
    values[np.isnan(values).any(axis=1)] = np.nan
    return values[:, 0] if classes == 1 else values


def outlying_entries(prediction: pa.Array) -> Floats:
    """Per row: the prediction, or an entry of its list, that lies outside [0, 1] by more than rounding; else 0."""
    column = plain(prediction)
    if pa.types.is_boolean(column.type):
        return np.zeros(len(column))
    lists = _lists(column)
    values, _ = numbers_and_words(column if lists is None else plain(lists.flatten()))
    outside = beyond_unit_interval(values, column)
    if lists is None:
        return np.where(outside, values, 0.0)
    rows = np.repeat(np.arange(len(column)), pc.list_value_length(lists).fill_null(0).to_numpy())
    entries = np.zeros(len(column))
    entries[rows[outside]] = values[outside]
    return entries


def beyond_unit_interval(values: Floats, column: pa.Array) -> Bools:
    # Probabilities are often worked out in float32 and stored wider, so never allow less than its rounding.
    slack = 2 * float(max(np.finfo(storage_type(column)).eps.item(), np.finfo(np.float32).eps.item()))
    return (values < -slack) | (values > 1 + slack)


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_large_string(column.type))


def _is_number(column: pa.Array) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null
    return any(test(column.type) for test in tests)


def _is_list(column: pa.Array) -> bool:
    return isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)


def _is_list_text(column: pa.Array) -> bool:
    return _is_text(column) and bool(pc.any(pc.starts_with(pc.ascii_ltrim_whitespace(column), "[")).as_py())


def _lists(column: pa.Array) -> pa.Array | None:
    """The column as lists, if it holds them. In text, commas or spaces part the entries."""
    if not _is_list_text(column):
        return column if _is_list(column) else None
    inner = pc.ascii_trim(pc.replace_substring(column, ",", " "), "[] \t\r\n")
    absent = pc.is_in(pc.ascii_lower(inner), pa.array(MISSING_WORDS, inner.type))
    return pc.ascii_split_whitespace(pc.if_else(absent, None, inner))


def _floats(column: pa.Array) -> Floats:
    floats = column.cast(pa.float64(), safe=False)
    if floats.null_count or not len(floats):
        return floats.to_numpy(zero_copy_only=False)
    # Unlike `to_numpy`, this does not import pandas.
    return np.frombuffer(floats.buffers()[1], np.float64, len(floats), 8 * floats.offset)


def _by_distinct_text(column: pa.Array, read: Callable[[str], float | None]) -> Floats:
    encoded = column.dictionary_encode()
    distinct = np.array([read(text.strip()) for text in encoded.dictionary.to_pylist()], dtype=np.float64)
    return _floats(pa.array(distinct).take(encoded.indices))


def _number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text or "nan")
    except ValueError:
        return None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _class_code(text: str) -> float:
    number = _TRUTH_VALUES.get(text.lower(), _number(text.replace(",", "") if _GROUPED.fullmatch(text) else text))
    if number is not None and (math.isnan(number) or abs(number) < FIRST_TEXT_CODE):
        return number
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return FIRST_TEXT_CODE + (int.from_bytes(digest, "big") >> 12)
