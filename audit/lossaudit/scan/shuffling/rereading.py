"""Rows of ordered Parquet files that are not kept between passes, since reading them again costs no more."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from lossaudit.loaders.dataset import Piece
from lossaudit.scan.preparing.census import Census
from lossaudit.scan.shuffling.fragment import Fragment, Stretch
from lossaudit.scan.shuffling.shuffle import Shuffle
from lossaudit.scan.shuffling.store import Order


class _Place(NamedTuple):
    """Of a fragment among the prepared rows of its task."""

    order: Order
    partition: int
    stretch: Stretch
    start: int
    rows: int


class Rereading:
    """A task is read when the first of its fragments is wanted, and each fragment is let go once it has been taken."""

    def __init__(self, shuffle: Shuffle, tasks: Sequence[Sequence[Piece]]) -> None:
        self._shuffle, self._tasks = shuffle, tasks
        self._places: list[list[_Place]] = [[] for _ in tasks]
        self._by_partition: defaultdict[int, list[Order]] = defaultdict(list)
        self._waiting: list[dict[Order, Fragment]] = [{} for _ in tasks]
        # The sizes of the rows that were read with their numbers.
        self._row_bytes: set[int] = set()
        self._locks = [threading.Lock() for _ in tasks]
        # The columns of losses that the present pass does without.
        self.unread: frozenset[str] = frozenset()

    def remember(self, order: Order, partition: int, fragment: Fragment, start: int) -> None:
        self._row_bytes.add(math.ceil(fragment.rows.nbytes / len(fragment.rows)))
        self._note(order, partition, fragment, start)

    def remember_from_labels(self, task: int) -> Census | None:
        """Remember a task's fragments without reading its numbers. None where it must be read whole."""
        if (found := self._shuffle.split_labels(self._tasks[task])) is None:
            return None
        census, fragments = found
        starts = accumulate((len(fragment.rows) for _, fragment in fragments), initial=0)
        for number, (start, (partition, fragment)) in enumerate(zip(starts, fragments, strict=False)):
            self._note(Order(task, number), partition, fragment, start)
        return census

    def most_bytes_held(self) -> int:
        """In a pass over the partitions in order. A task is held from its first partition to its last."""
        changes: Counter[int] = Counter()
        for places in filter(None, self._places):
            size, partitions = sum(place.rows for place in places), [place.partition for place in places]
            changes[min(partitions)] += size
            # The next tasks that start in its last partition are read while it is still held. That is allowed for.
            changes[max(*partitions, min(partitions) + 1)] -= size
        rows = max(accumulate(changes[partition] for partition in sorted(changes)), default=0)
        request = self._shuffle.preparation.request
        return rows * max(self._row_bytes, default=8 * len(request.labels + request.numbers))

    def take(self, partition: int) -> dict[Order, Fragment]:
        orders = self._by_partition.get(partition, [])
        taken: dict[Order, Fragment] = {}
        # A task that another thread is reading is left to the second round.
        for waits in (False, True):
            for order in orders:
                if order not in taken and self._locks[order.task].acquire(waits):
                    try:
                        taken[order] = self._take(order)
                    finally:
                        self._locks[order.task].release()
        return taken

    def forget(self, partition: int) -> None:
        """Its fragments will not be wanted again."""
        self._by_partition.pop(partition, None)

    def fragments_of(self, task: int) -> Iterator[tuple[Order, int, Fragment]]:
        """With their partitions."""
        tables = self._shuffle.rows_of_stretches(self._tasks[task], self.unread)
        table, first, end = None, 0, 0
        for place in self._places[task]:
            while table is None or place.start >= end:
                table = next(tables)
                first, end = end, end + len(table)
            yield place.order, place.partition, Fragment(table.slice(place.start - first, place.rows), place.stretch)
        # Reading to the end checks that the file has not changed meanwhile.
        for _ in tables if table is not None else ():
            pass

    def _note(self, order: Order, partition: int, fragment: Fragment, start: int) -> None:
        assert fragment.stretch
        self._places[order.task].append(_Place(order, partition, fragment.stretch, start, len(fragment.rows)))
        self._by_partition[partition].append(order)

    def _take(self, order: Order) -> Fragment:
        waiting = self._waiting[order.task]
        if order not in waiting:
            again = self.fragments_of(order.task)
            waiting |= {each: fragment for each, partition, fragment in again if partition in self._by_partition}
        return waiting.pop(order)
