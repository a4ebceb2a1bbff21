"""Holds fragments until their partition is wanted: in memory up to a budget, and on disk past it."""

import pickle
import threading
from collections import defaultdict
from typing import Any, NamedTuple

from lossaudit.scan.shuffling.fragment import Fragment
from lossaudit.scan.shuffling.spill_file import Extent, SpillFile

# Only one thread at a time can write to a file, so the partitions are spread over several.
_SPILL_FILES = 16


class Order(NamedTuple):
    """Fixes where a fragment's rows stand in their partition, whichever thread comes first."""

    task: int
    number: int


class Budget:
    """Bytes of memory that several threads draw on."""

    def __init__(self, size: int) -> None:
        self._room, self._lock = size, threading.Lock()

    def take(self, size: int) -> bool:
        """Says whether there was room; if not, nothing is taken."""
        with self._lock:
            fits = size <= self._room
            if fits:
                self._room -= size
        return fits

    def give(self, size: int) -> None:
        with self._lock:
            self._room += size


class FragmentStore:
    """Safe to use from several threads."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._fragments: defaultdict[int, dict[Order, Fragment | Extent]] = defaultdict(dict)
        # By partition: for each buffer of what took the place of its fragments, where it lies.
        self._replaced: dict[int, list[list[Extent]]] = {}
        self._files = [SpillFile() for _ in range(_SPILL_FILES)]
        self._has_room = True
        self._lock = threading.Lock()

    def hold(self, order: Order, partition: int, fragment: Fragment) -> bool:
        """Keep it in memory, and say whether there was room."""
        # Once anything has not fitted nothing does, as one slice left in memory would keep its whole table there.
        with self._lock:
            self._has_room = self._has_room and self._budget.take(fragment.rows.nbytes)
            if self._has_room:
                self._fragments[partition][order] = fragment
            return self._has_room

    def spill(self, order: Order, partition: int, fragment: Fragment) -> None:
        extent = self._file_of(partition).append(memoryview(fragment.pack()))
        with self._lock:
            self._fragments[partition][order] = extent

    def read(self, partition: int) -> dict[Order, Fragment]:
        return {
            order: each if isinstance(each, Fragment) else Fragment.unpack(self._file_of(partition).read([each]))
            for order, each in self._fragments.get(partition, {}).items()
        }

    def discard(self, partition: int) -> None:
        stored = self._fragments.pop(partition, {}).values()
        # A stretch is a slice of a table that other partitions still hold on to.
        self._budget.give(sum(each.rows.nbytes for each in stored if isinstance(each, Fragment) and not each.stretch))

    def spilled_bytes(self, partition: int) -> int:
        return sum(extent.size for extent in self._extents(partition))

    def replace(self, partition: int, value: object) -> bool:
        """Write a value over the partition's spilled fragments, which are then gone. Says whether it had room."""
        arrays: list[pickle.PickleBuffer] = []
        buffers = [memoryview(pickle.dumps(value, 5, buffer_callback=arrays.append)), *(each.raw() for each in arrays)]
        if sum(map(len, buffers)) > self.spilled_bytes(partition):
            return False
        file, free = self._file_of(partition), self._extents(partition)
        self._replaced[partition] = [list(file.write_within(free, buffer)) for buffer in buffers]
        return True

    def replacement(self, partition: int) -> Any:
        """What `replace` wrote; None where it did not."""
        if partition not in self._replaced:
            return None
        pickled, *arrays = map(self._file_of(partition).read, self._replaced[partition])
        return pickle.loads(pickled, buffers=arrays)

    def close(self) -> None:
        for partition in list(self._fragments):
            self.discard(partition)
        for file in self._files:
            file.close()

    def _extents(self, partition: int) -> list[Extent]:
        return [each for each in self._fragments.get(partition, {}).values() if isinstance(each, Extent)]

    def _file_of(self, partition: int) -> SpillFile:
        return self._files[partition % _SPILL_FILES]
