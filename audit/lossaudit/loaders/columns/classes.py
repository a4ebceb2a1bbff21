"""Text cells as class labels. Each is read by itself, so that the same text is the same class in every row."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.loaders.columns.buffers import from_texts
from lossaudit.loaders.columns.numbers import as_typed, is_missing, is_number, written_plainly
from lossaudit.loaders.table import Spelling


def as_classes(text: pa.StringArray, spelling: Spelling, missing_words: Sequence[str]) -> pa.Array:
    encoded = text.dictionary_encode()
    cells = pc.replace_substring_regex(pc.utf8_trim_whitespace(encoded.dictionary), r"^−(\d)", r"-\1")
    if spelling.among_semicolons and spelling.decimal is None:
        # With nothing else to go by, 1,000 and 1.000 are both 1.
        cells = pc.if_else(pc.match_substring(cells, ","), written_plainly(cells, ","), cells)
    else:
        cells = written_plainly(cells, spelling.decimal or ".")
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), from_texts(missing_words)), None, cells)
    typed = as_typed(cells, Spelling("."))
    # A float loses the last digits of a long whole number, and a null the word that stood there.
    keeps_all = not pa.types.is_floating(typed.type) and typed.null_count == cells.null_count
    return (typed if keeps_all else cells).take(encoded.indices)


def class_words(text: pa.Array) -> set[str]:
    """The distinct labels in lower case, if some are words; else none."""
    distinct = pc.unique(text).drop_null().to_pylist() if text.type == pa.string() else []
    has_words = not all(is_number(label) or is_missing(label) for label in distinct)
    return {label.lower() for label in distinct if has_words}
