"""One input file, on disk or in an object store."""

import codecs
import lzma
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import IO, Any, Self

import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.files.urls import redact

# pandas users write "x.parquet.gzip" for a Parquet file that is compressed inside.
_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4", ".xz": "xz"}
# As Apache Beam names its output.
_SHARD_AFTER_SUFFIX = re.compile(r"(\.[A-Za-z]+)(-\d{5}-of-\d{5})")
_USUAL_COMPRESSION = 4
HEAD_BYTES = 2**16


@contextmanager
def reading(name: str, what: str = "") -> Iterator[None]:
    """Turn a library's complaint about a file into an AuditError that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise not_utf8(name) from None
    except (OSError, EOFError, pa.ArrowException, lzma.LZMAError) as error:
        if "invalid UTF8" in str(error):
            raise not_utf8(name) from None
        cause = redact(str(getattr(error, "strerror", None) or error).strip())
        raise AuditError(f"{name}: cannot be read{what and ' as ' + what}: {cause:.400}") from None


def not_utf8(name: str) -> AuditError:
    return AuditError(f"{name}: is not UTF-8 text; save it with the UTF-8 encoding")


@lru_cache(maxsize=2**12)
def split_name(name: str) -> tuple[str, str, str | None]:
    """A file name's stem, its suffix in lower case, and its compression.

    >>> split_name("gpt-3.5.CSV.gz")
    ('gpt-3.5', '.csv', 'gzip')
    >>> split_name("run.jsonl-00001-of-00003")
    ('run-00001-of-00003', '.jsonl', None)
    """
    stem, suffix = os.path.splitext(_SHARD_AFTER_SUFFIX.sub(r"\2\1", name))
    if codec := _CODECS.get(suffix.lower()):
        stem, suffix = os.path.splitext(stem)
    return stem, suffix.lower(), codec


def stamp_of(path: str, filesystem: Any = None) -> tuple[int, int]:
    """A file's size and the time of its last change."""
    if filesystem is None:
        status = os.stat(path)
        if stat.S_ISFIFO(status.st_mode):
            raise OSError("it is a pipe, and a table is read more than once. Save it to a file first")
        return status.st_size, status.st_mtime_ns
    return stamp_of_info(filesystem.get_file_info(path))


def stamp_of_info(info: Any) -> tuple[int, int]:
    if not info.is_file:
        raise FileNotFoundError("there is no such file")
    # A store's listing is more precise about time than its answer about one object.
    return info.size, (info.mtime_ns or 0) // 10**9


@dataclass(frozen=True)
class File:
    # Absolute, or within the filesystem.
    path: str
    # As messages show it.
    shown: str
    stamp: tuple[int, int]
    # A pyarrow filesystem; None for the local disk.
    filesystem: Any = field(default=None, repr=False, compare=False)
    # The user named this very file, rather than a folder or a pattern that holds it.
    named: bool = False
    # The model that the user says it holds.
    model: str | None = None
    # Columns from Hive folders, such as model=a.
    partitions: tuple[tuple[str, str | None], ...] = ()
    # Where `unpacked` starts and ends, if it gives only a section of a file that is not compressed.
    span: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def stem(self) -> str:
        return os.fsencode(split_name(self.name)[0]).decode(errors="backslashreplace")

    @property
    def suffix(self) -> str:
        """In lower case, and without that of the compression."""
        return split_name(self.name)[1]

    @property
    def codec(self) -> str | None:
        return split_name(self.name)[2]

    @property
    def size(self) -> int:
        return self.stamp[0]

    def open(self) -> Any:
        """The bytes as stored, as a seekable pyarrow file."""
        if self.filesystem is None:
            return pa.OSFile(os.fsencode(self.path))
        return self.filesystem.open_input_file(self.path)

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        """The bytes after decompression."""
        with reading(self.shown), self.open() as stored:
            if self.span:
                yield stored.get_stream(self.span[0], self.span[1] - self.span[0])
            elif self.codec == "xz":
                with lzma.open(stored) as stream:
                    yield stream
            else:
                yield pa.input_stream(stored, compression=self.codec)

    def head(self) -> tuple[str, bool]:
        """The start of the text, with any byte order mark, and whether that is all of it."""
        with self.unpacked() as stream:
            start = stream.read(HEAD_BYTES)
            whole = len(start) < HEAD_BYTES
            text = codecs.getincrementaldecoder("utf-8")().decode(start, whole)
        if "\0" in text[:2]:
            raise not_utf8(self.shown)
        return text, whole

    def rows_like(self, rows: int, size: int) -> int:
        """About how many rows the file has, if `rows` of them take `size` bytes."""
        return max(rows, rows * self.size * (_USUAL_COMPRESSION if self.codec else 1) // max(size, 1), 1)

    def beside(self, relative: str) -> Self | None:
        """The file at this path from the same folder, if there is one."""
        paths = [os.path.join(os.path.dirname(path), relative) for path in (self.path, self.shown)]
        path = os.path.normpath(paths[0]) if self.filesystem is None else os.path.normpath(paths[0]).replace("\\", "/")
        try:
            return replace(self, path=path, shown=paths[1], stamp=stamp_of(path, self.filesystem))
        except FileNotFoundError:
            return None

    def require_unchanged(self) -> None:
        with reading(self.shown):
            size, time = stamp_of(self.path, self.filesystem)
            # Some stores' listings give no time that pyarrow can read, and then it is 0.
            if size != self.size or self.stamp[1] not in (0, time):
                raise AuditError(f"{self.shown}: changed during the audit. Run it again when the file is complete.")
