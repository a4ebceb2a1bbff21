"""Decodes a Parquet column once where several files store it alike, as they do the ids of one test set."""

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import pyarrow as pa

# Decoded columns that wait for further files take at most so much memory.
_MOST_BYTES = 128 * 2**20


class _Decoded(NamedTuple):
    stored: list[pa.Buffer]
    as_dictionary: bool
    values: pa.ChunkedArray

    @property
    def nbytes(self) -> int:
        return int(self.values.get_total_buffer_size() + sum(each.size for each in self.stored))


class _Lookalikes:
    """Chunks that their footers describe alike. Only their bytes can show that they are equal."""

    def __init__(self) -> None:
        self.count = self.readings = 0
        self.decoded: _Decoded | None = None


_lock = threading.Lock()
# An entry lasts as long as a table that has such a chunk.
_by_description: weakref.WeakValueDictionary[Hashable, _Lookalikes] = weakref.WeakValueDictionary()
_holding: weakref.WeakSet[_Lookalikes] = weakref.WeakSet()


class Chunk:
    """One column of some row groups."""

    def __init__(self, type: pa.DataType, column: Any, footers: list[Any]) -> None:
        """`column` is from the file's Parquet schema, and `footers` has its metadata in each row group."""
        self._extents = [(each.total_compressed_size, _start(each)) for each in footers]
        kind = type, column.physical_type, str(column.logical_type), column.length, column.max_definition_level
        with _lock:
            self._lookalikes = _by_description.setdefault((*kind, *map(_description, footers)), _Lookalikes())
            self._lookalikes.count += 1

    @property
    def has_lookalikes(self) -> bool:
        return self._lookalikes.count > 1

    def read(self, source: Any, as_dictionary: bool, decode: Callable[[], pa.Table]) -> pa.ChunkedArray:
        stored, alike = [_bytes_at(source, *extent) for extent in self._extents], self._lookalikes
        found = alike.decoded
        if found is None or found.as_dictionary != as_dictionary or found.stored != stored:
            found = _Decoded(stored, as_dictionary, decode().column(0))
        with _lock:
            alike.readings += 1
            _holding.discard(alike)
            held = sum(each.decoded.nbytes for each in _holding if each.decoded)
            # In each pass, it is kept until every lookalike has been read once.
            is_wanted_again = alike.readings % alike.count > 0 and held + found.nbytes <= _MOST_BYTES
            alike.decoded = found if is_wanted_again else None
            if is_wanted_again:
                _holding.add(alike)
        return found.values


def _start(footer: Any) -> int:
    """As Arrow's reader finds it."""
    dictionary = footer.dictionary_page_offset if footer.has_dictionary_page else 0
    return int(dictionary if 0 < dictionary < footer.data_page_offset else footer.data_page_offset)


def _description(footer: Any) -> Hashable:
    found = footer.statistics
    ends = (found.min_raw, found.max_raw) if found is not None and found.has_min_max else None
    return footer.compression, footer.num_values, footer.total_compressed_size, footer.total_uncompressed_size, ends


def _bytes_at(source: Any, size: int, start: int) -> pa.Buffer:
    source.seek(start)
    return source.read_buffer(size)
