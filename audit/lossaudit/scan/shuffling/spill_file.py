"""A temporary file for rows that do not fit in memory."""

import errno
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import pyarrow as pa

from lossaudit.errors import AuditError


class Extent(NamedTuple):
    """Where some bytes lie in a spill file."""

    offset: int
    size: int


class SpillFile:
    """Threads take turns with it. It has no name, so not even a killed process leaves it behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._size = 0
        self._lock = threading.Lock()

    def append(self, data: memoryview) -> Extent:
        with self._lock:
            extent = Extent(self._size, len(data))
            self._size += len(data)
        self._write(extent.offset, data)
        return extent

    def write_within(self, free: list[Extent], data: memoryview) -> Iterator[Extent]:
        """Yields the extents that it fills, and takes them out of `free`."""
        while data:
            offset, room = free.pop()
            if room > len(data):
                free.append(Extent(offset + len(data), room - len(data)))
            written, data = data[:room], data[room:]
            self._write(offset, written)
            yield Extent(offset, len(written))

    def read(self, extents: Sequence[Extent]) -> pa.Buffer:
        buffer = pa.allocate_buffer(sum(extent.size for extent in extents))
        room = memoryview(buffer)
        for offset, size in extents:
            with self._at(offset) as file:
                while size:
                    if not (count := file.readinto(room[:size])):
                        raise OSError(errno.EIO, "the file was cut short")
                    room, size = room[count:], size - count
        return buffer

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, offset: int, data: memoryview) -> None:
        with self._at(offset) as file:
            while data:
                data = data[file.write(data) :]

    @contextmanager
    def _at(self, offset: int) -> Iterator[Any]:
        with self._lock:
            try:
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._file.seek(offset)
                yield self._file
            except OSError as error:
                raise AuditError(
                    f"{tempfile.gettempdir()}: cannot hold the rows while they are paired: {error.strerror}. "
                    "Free some space, or point TMPDIR at a larger disk."
                ) from error
