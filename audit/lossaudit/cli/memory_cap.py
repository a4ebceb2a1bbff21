"""Runs the command under a cap on its address space (`ulimit -v`).

Native libraries that cannot map memory may abort, exit with a status of their own, or wait for ever with signals
unanswered. So the audit runs in a child process, and this one, which loads none of them, gives the status.
"""

import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from lossaudit.report.interrupts import COULD_NOT_AUDIT
from lossaudit.scan.executors.address_space import mapped_bytes

_MALLOC_ARENA_MAX = -8
# A thread's stack, or a buffer of BLAS, may not fit in less.
_LEAST_ROOM_BYTES = 48 * 2**20
# How long the child may go on once it has run out of room, or was asked to stop.
_GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.2


def run_under_cap(command: Callable[[], None], cap: int) -> None:
    """The child sends its status through a pipe, since a library's own exit could look like that of an audit."""
    receiving, sending = os.pipe()
    if (child := os.fork()) == 0:
        _reserve_less()
        try:
            command()
        except SystemExit as ending:
            os.write(sending, bytes([ending.code if isinstance(ending.code, int) else COULD_NOT_AUDIT]))
        return
    os.close(sending)
    interrupts: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: interrupts.append(received))
    status = _watch(child, receiving, cap, interrupts)
    limit = f"`ulimit -v` allows this process {cap // 2**20:,} MiB of addresses"
    if not status and not interrupts:
        sys.stderr.write(f"error: out of memory: {limit}. Raise that, or cap the memory in use, as a container does.\n")
    elif status == bytes([COULD_NOT_AUDIT]) and not interrupts:
        sys.stderr.write(f"note: {limit}. A library that runs out of them can fail in odd ways.\n")
    sys.exit(status[0] if status else COULD_NOT_AUDIT)


def _reserve_less() -> None:
    """By default, Arrow and malloc reserve gigabytes of addresses that they never use."""
    import ctypes

    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_MALLOC_ARENA_MAX, 1)


def _watch(child: int, pipe: int, cap: int, interrupts: list[int]) -> bytes:
    """The status that the child sent, if any. The child has ended when this returns."""
    status, deadline = b"", float("inf")
    while time.monotonic() < deadline:
        if select.select([pipe], [], [], _POLL_SECONDS)[0]:
            if not (sent := os.read(pipe, 1)):
                break
            status = sent
        if interrupts:
            os.kill(child, signal.SIGTERM)
        if status or interrupts or mapped_bytes(child, "VmPeak") > cap - _LEAST_ROOM_BYTES:
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return status
