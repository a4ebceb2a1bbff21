"""The scan on this machine's threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Any, TypeVar

import pyarrow as pa

from lossaudit.loaders.dataset import Piece
from lossaudit.scan.executors import scanner
from lossaudit.scan.executors.process_settings import ONE_BLAS_THREAD, keep_freed_arrays
from lossaudit.scan.executors.scanner import Progress
from lossaudit.scan.executors.unread_columns import unread_columns
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.pairing.build import build_blocks
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.preparing.census import Census
from lossaudit.scan.reducers.reducer import Reducer, merge_all, update_all
from lossaudit.scan.shuffling.fragment import Fragment
from lossaudit.scan.shuffling.rereading import Rereading
from lossaudit.scan.shuffling.shuffle import Addressed, Shuffle
from lossaudit.scan.shuffling.store import Budget, FragmentStore, Order
from lossaudit.scan.threads import thread_count

# Rows waiting to be paired, and blocks kept for a later pass, stay in memory up to this size.
MEMORY_BYTES = 280 * 2**20
# Blocks may use this much more, which lets the first of them be kept before their rows are let go.
HEADROOM_BYTES = 130 * 2**20
# Ordered files are read again for each pass, if one row group of each model takes no more than this.
REREAD_BYTES = 300 * 2**20
# A thread that hashes and sorts rows needs this much. That of a third and a fourth comes out of MEMORY_BYTES.
_THREAD_BYTES = 100 * 2**20
# Arrow keeps the memory of rows that were copied elsewhere. It is given back after so many partitions.
_PARTITIONS_PER_RELEASE = 4
# A table of this many times MEMORY_BYTES is kept on disk altogether.
_MOSTLY_ON_DISK = 4
# Rows in order are kept without their ids and models, and so in about this share of their size.
_KEPT_IN_ORDER = 0.4
_WAIT_SECONDS = 0.1

_Result = TypeVar("_Result")


def _awaited(future: Future[_Result]) -> _Result:
    """Once Polars is imported, Ctrl-C no longer breaks a wait that has no timeout."""
    while not wait([future], _WAIT_SECONDS).done:
        pass
    return future.result()


class LocalScanner:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._threads = thread_count()
        self._pool = ThreadPoolExecutor(self._threads)
        self._budget = Budget(0)
        self._stores = [FragmentStore(self._budget)]
        self._blocks: dict[int, list[Block]] = {}
        # Whether some blocks may serve several passes, so that they need every column.
        self._keeps_blocks = False
        self._is_closed = False
        self._settings = ExitStack()
        self._settings.enter_context(ONE_BLAS_THREAD.held())
        keep_freed_arrays()

    def load(self, shuffle: Shuffle, tasks: Sequence[Sequence[Piece]]) -> TableIndex:
        def read(task: int) -> Census:
            # The first task is read whole, to show how much memory a row takes.
            if is_streamed and task > 0 and (found := self._rereading.remember_from_labels(task)):
                return found
            self._store(task, shuffle.split(tasks[task], found := Census()), can_reread[task])
            return found

        can_reread = [shuffle.is_in_order and all(piece.is_quick_to_read for piece in task) for task in tasks]
        self._rereading = Rereading(shuffle, tasks)
        size = shuffle.partitions * scanner.BLOCK_BYTES * (_KEPT_IN_ORDER if shuffle.is_in_order else 1)
        is_streamed = all(can_reread) and size > MEMORY_BYTES
        # Of a table that is mostly on disk anyway, keeping a little in memory would gain nothing.
        if not is_streamed and size <= _MOSTLY_ON_DISK * MEMORY_BYTES:
            further_threads = 0 if shuffle.ranges else min(max(self._threads - 2, 0), 2)
            self._budget.give(max(MEMORY_BYTES - further_threads * _THREAD_BYTES, 0))
        reading = deque(self._pool.submit(read, task) for task in range(len(tasks)))
        census = Census()
        while reading:
            census.add(_awaited(reading.popleft()))
            self._progress("reading", len(tasks) - len(reading), len(tasks))
        if self._rereading.most_bytes_held() > REREAD_BYTES:
            list(self._map("setting rows aside", self._spill_remembered, len(tasks)))
            self._rereading = Rereading(shuffle, [])
        self._table_index = table_index = TableIndex(shuffle.preparation.plan, census)
        self._partitions = shuffle.partitions
        self._budget.give(HEADROOM_BYTES)
        if shuffle.needs_regrouping:
            by_id = self._stores[-1]
            self._stores.append(FragmentStore(self._budget))

            def regroup(partition: int) -> None:
                fragments = self._fragments(by_id, partition)
                self._let_go(by_id, partition)
                self._store(partition, shuffle.regroup(fragments, table_index))

            list(self._map("gathering clusters", regroup, shuffle.partitions))
            by_id.close()
        return table_index

    def scan(self, reducers: Sequence[Reducer[Any, Any]]) -> Sequence[Any]:
        states = None
        if not self._keeps_blocks:
            self._rereading.unread = unread_columns(reducers, self._table_index.plan)
        for found in self._map("summing", lambda part: update_all(reducers, self._blocks_of(part)), self._partitions):
            states = merge_all(reducers, states, found)
        assert states is not None
        if any(reducer.keeps_rows for reducer in reducers):
            # The memory that a thread has freed is of use to others only once it has ended.
            self._pool.shutdown()
            self._pool = ThreadPoolExecutor(self._threads)
        return states

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown(cancel_futures=True)
        self._blocks.clear()
        for store in self._stores:
            store.close()
        self._settings.close()

    def _store(self, task: int, fragments: Iterable[Addressed], can_reread: bool = False) -> None:
        store, start = self._stores[-1], 0
        for number, (partition, fragment) in enumerate(fragments):
            if self._is_closed:
                return
            order = Order(task, number)
            if not fragment.is_stretch_of_numbers:
                self._keeps_blocks = True
            if not store.hold(order, partition, fragment):
                if can_reread and fragment.stretch:
                    self._rereading.remember(order, partition, fragment, start)
                else:
                    store.spill(order, partition, fragment)
            start += len(fragment.rows)

    def _spill_remembered(self, task: int) -> None:
        for placed in self._rereading.fragments_of(task):
            self._stores[-1].spill(*placed)

    def _fragments(self, store: FragmentStore, partition: int) -> list[Fragment]:
        found = store.read(partition) | self._rereading.take(partition)
        return [found[order].without(self._rereading.unread) for order in sorted(found)]

    def _let_go(self, store: FragmentStore, partition: int) -> None:
        store.discard(partition)
        self._rereading.forget(partition)
        if partition % _PARTITIONS_PER_RELEASE == 0:
            pa.default_memory_pool().release_unused()

    def _blocks_of(self, partition: int) -> Iterator[Block]:
        if partition in self._blocks:
            yield from self._blocks[partition]
            return
        store = self._stores[-1]
        if (written := store.replacement(partition)) is not None:
            yield from (Block(self._table_index, **contents) for contents in written)
            return
        fragments = self._fragments(store, partition)
        # Stretches of numbers are laid out again in less time than fresh memory for their blocks would take.
        is_quick_to_build = all(each.is_stretch_of_numbers for each in fragments)
        # A block that lacks some losses cannot serve a later pass.
        kept: list[Block] | None = None if is_quick_to_build or self._rereading.unread else []
        room_on_disk, is_in_memory = store.spilled_bytes(partition), True
        for block in build_blocks(fragments, self._table_index):
            if kept is not None:
                is_in_memory = is_in_memory and self._budget.take(block.nbytes)
                room_on_disk -= block.nbytes
                kept = [*kept, block] if is_in_memory or room_on_disk > 0 else None
            yield block
        if kept is None:
            return
        # Pairing rows costs far more than reading their blocks back.
        if is_in_memory:
            self._blocks[partition] = kept
        if is_in_memory or store.replace(partition, [block.contents for block in kept]):
            self._let_go(store, partition)

    def _map(self, stage: str, work: Callable[[int], _Result], count: int) -> Iterator[_Result]:
        """The results in order, with only a few waiting at any time."""
        pending: deque[Future[_Result]] = deque()
        for done in range(count):
            while len(pending) <= self._threads and done + len(pending) < count:
                pending.append(self._pool.submit(work, done + len(pending)))
            yield _awaited(pending.popleft())
            self._progress(stage, done + 1, count)
