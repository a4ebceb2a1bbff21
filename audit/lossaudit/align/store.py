"""Holds fragments until their partition is wanted: in memory up to a budget, and on disk past it."""

import tempfile
import threading
from collections import defaultdict
from typing import IO

import pyarrow as pa

from lossaudit.align.shuffle import Fragments
from lossaudit.errors import AuditError

# Where a fragment lies in the spill file: its offset and size.
_Extent = tuple[int, int]


def pack(fragment: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, fragment.schema) as writer:
        writer.write_batch(fragment)
    return sink.getvalue()


def unpack(packed: pa.Buffer | bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(packed).read_next_batch()


class Store:
    """Safe to use from several threads. The spill file has no name, so not even a killed process leaves it behind."""

    def __init__(self, memory: int) -> None:
        self._room = memory
        self._fragments: defaultdict[int, dict[tuple[int, int], pa.RecordBatch | _Extent]] = defaultdict(dict)
        self._file: IO[bytes] | None = None
        self._spilled = 0
        self._lock = threading.Lock()

    def add(self, order: tuple[int, int], fragments: Fragments) -> None:
        """`order` fixes where these rows stand in their partitions, whichever thread comes first."""
        with self._lock:
            self._room -= sum(fragment.nbytes for fragment in fragments.values())
            fits = self._room >= 0
        for partition, fragment in fragments.items():
            stored = fragment if fits else self._spill(pack(fragment))
            with self._lock:
                self._fragments[partition][order] = stored

    def read(self, partition: int) -> list[pa.RecordBatch]:
        stored = [fragment for _, fragment in sorted(self._fragments.get(partition, {}).items())]
        return [self._restore(*fragment) if isinstance(fragment, tuple) else fragment for fragment in stored]

    def discard(self, partition: int) -> None:
        self._fragments.pop(partition, None)

    def close(self) -> None:
        self._fragments.clear()
        if self._file:
            self._file.close()

    def _spill(self, packed: pa.Buffer) -> _Extent:
        with self._lock:
            try:
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._file.seek(self._spilled)
                remaining = memoryview(packed)
                while remaining:
                    remaining = remaining[self._file.write(remaining) :]
            except OSError as error:
                raise AuditError(
                    f"{tempfile.gettempdir()}: cannot hold the rows while they are paired: {error.strerror}. "
                    "Free some space, or point TMPDIR at a larger disk."
                ) from error
            self._spilled += packed.size
            return self._spilled - packed.size, packed.size

    def _restore(self, offset: int, size: int) -> pa.RecordBatch:
        assert self._file
        with self._lock:
            self._file.seek(offset)
            packed = self._file.read(size)
        return unpack(packed)
