"""Settings of the whole process that an audit changes for a while, though several audits may run at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

Undo = Callable[[], None]
# Just under the most that glibc's dynamic mmap threshold can rise to.
_REUSED_BYTES = 31 * 2**20


class SharedChange:
    """The first audit that needs it makes the change, and the last one to leave undoes it."""

    def __init__(self, make: Callable[[], Undo]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._users = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._undo = self._make()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo()


def _limit_blas() -> Undo:
    undo: Undo = threadpool_limits(1, "blas").restore_original_limits
    return undo


# BLAS threads inside a pool of threads cost more than they give.
ONE_BLAS_THREAD = SharedChange(_limit_blas)


def keep_freed_arrays() -> None:
    """glibc gives freed memory back unless it has seen an array as large freed, and fresh pages are slow to get."""
    np.empty(_REUSED_BYTES, np.uint8)
