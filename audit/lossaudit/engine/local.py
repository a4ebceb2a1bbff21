"""The scan on this machine's threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from lossaudit.align.block import Block
from lossaudit.align.build import build_blocks
from lossaudit.align.census import Census
from lossaudit.align.frame import Frame
from lossaudit.align.shuffle import Fragments, Shuffle
from lossaudit.align.store import Store
from lossaudit.engine.scanner import Progress
from lossaudit.loaders.dataset import Piece
from lossaudit.summary.reducer import Reducer, merge_all, update_all

# Rows waiting to be paired stay in memory up to the first size, and blocks kept for a later pass up to the second.
STORE_BYTES = 256 * 2**20
CACHE_BYTES = 384 * 2**20
# Each thread holds a block and its working copies, so this also caps memory.
_MOST_THREADS = 4

_Result = TypeVar("_Result")


class LocalScanner:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._threads = min(cores, _MOST_THREADS)
        self._pool = ThreadPoolExecutor(self._threads)
        self._stores = [Store(STORE_BYTES)]
        self._blocks: dict[int, list[Block]] = {}
        self._cache_room = CACHE_BYTES
        self._lock = threading.Lock()
        self._is_closed = False
        # BLAS threads inside a pool of threads cost more than they give.
        self._blas_limit = threadpool_limits(1, "blas")

    def load(self, shuffle: Shuffle, tasks: Sequence[Sequence[Piece]]) -> Frame:
        def read(task: int) -> Census:
            self._store(task, shuffle.split(tasks[task], found := Census()))
            return found

        census = Census()
        for found in self._map("reading", read, len(tasks)):
            census.add(found)
        self._frame = frame = Frame(shuffle.preparation.plan, census)
        self._partitions = shuffle.partitions
        if shuffle.needs_regrouping:
            by_id = self._stores[-1]
            self._stores.append(Store(STORE_BYTES))

            def regroup(partition: int) -> None:
                self._store(partition, shuffle.regroup(by_id.read(partition), frame))

            deque(self._map("gathering clusters", regroup, shuffle.partitions), maxlen=0)
            by_id.close()
        return frame

    def scan(self, reducers: Sequence[Reducer[Any, Any]]) -> Sequence[Any]:
        states = None
        for found in self._map("summing", lambda part: update_all(reducers, self._blocks_of(part)), self._partitions):
            states = merge_all(reducers, states, found)
        assert states is not None
        return states

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown(cancel_futures=True)
        self._blocks.clear()
        for store in self._stores:
            store.close()
        self._blas_limit.restore_original_limits()

    def _store(self, task: int, splits: Iterable[Fragments]) -> None:
        for number, fragments in enumerate(splits):
            if self._is_closed:
                return
            self._stores[-1].add((task, number), fragments)

    def _blocks_of(self, partition: int) -> Iterator[Block]:
        if partition in self._blocks:
            yield from self._blocks[partition]
            return
        kept: list[Block] | None = []
        for block in build_blocks(self._stores[-1].read(partition), self._frame):
            with self._lock:
                self._cache_room -= block.nbytes
                kept = [*kept, block] if kept is not None and self._cache_room >= 0 else None
            yield block
        if kept is not None:
            self._blocks[partition] = kept
            self._stores[-1].discard(partition)

    def _map(self, stage: str, work: Callable[[int], _Result], count: int) -> Iterator[_Result]:
        """The results in order, with only a few waiting at any time."""
        pending: deque[Future[_Result]] = deque()
        for done in range(count):
            while len(pending) <= self._threads and done + len(pending) < count:
                pending.append(self._pool.submit(work, done + len(pending)))
            yield pending.popleft().result()
            self._progress(stage, done + 1, count)
