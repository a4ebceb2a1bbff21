"""What it takes to run the scan, on this machine or on a cluster, and how the work is cut up."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from lossaudit.align.frame import Frame
from lossaudit.align.prepare import Preparation
from lossaudit.align.shuffle import SPLIT_ROWS, Shuffle
from lossaudit.loaders.dataset import Piece
from lossaudit.summary.reducer import Reducer

# Told (stage, done, total) as work goes on.
Progress = Callable[[str, int, int], None]
# The numbers in one block take about this much memory.
BLOCK_BYTES = 24 * 2**20


class Scanner(Protocol):
    def load(self, shuffle: Shuffle, tasks: Sequence[Sequence[Piece]]) -> Frame:
        """Read every piece once, and keep the rows by partition."""

    def scan(self, reducers: Sequence[Reducer[Any, Any]]) -> Sequence[Any]:
        """Each reducer's merged state over all blocks, in the order of the partitions."""

    def close(self) -> None:
        """Let go of the rows."""


def plan_shuffle(preparation: Preparation, pieces: Sequence[Piece]) -> tuple[Shuffle, list[list[Piece]]]:
    """The shuffle, and the pieces gathered into tasks. Neither depends on the machine, so reports repeat."""
    request, plan = preparation.request, preparation.plan
    columns = len(request.labels) + len(request.numbers) + sum(not loss.column for loss in plan.row_losses)
    size = 8 * columns * sum(piece.rows for piece in pieces)
    tasks: list[list[Piece]] = []
    rows = SPLIT_ROWS
    for piece in pieces:
        if rows >= SPLIT_ROWS:
            tasks.append([])
            rows = 0
        tasks[-1].append(piece)
        rows += piece.rows
    return Shuffle(preparation, max(1, -(-size // BLOCK_BYTES))), tasks
