"""The installed command's process."""

import gc
import os

from lossaudit.cli.memory_cap import run_under_cap
from lossaudit.report.interrupts import exit_on_interrupt
from lossaudit.scan.executors.address_space import address_space_cap

# The process is short and makes few cycles, so collecting them only costs time.
_ALLOCATIONS_PER_COLLECTION = 1_000_000


def run() -> None:
    exit_on_interrupt()
    if (cap := address_space_cap()) is None:
        _run_command()
    else:
        run_under_cap(_run_command, cap)


def _run_command() -> None:
    # An audit holds BLAS to one thread, so starting its others would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    from lossaudit.cli.commands import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
