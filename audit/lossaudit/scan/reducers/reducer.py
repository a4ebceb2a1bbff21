"""The interface through which anything, built in or a plugin, learns about the rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.preparing.prepare import Columns
from lossaudit.scan.reducers.on_worker import OnWorker
from lossaudit.spec.plan import Loss

State = TypeVar("State")
Result = TypeVar("Result")


class Reducer(ABC, Generic[State, Result]):
    """Summarises each block, and merges the summaries in a fixed order.

    Write one as a frozen dataclass: equal reducers run once, and Dask needs to pickle them. `update` may run on
    several threads at once, and a state should stay small however many rows there are.
    """

    # Whether its state does grow with the rows. On a cluster, its result is then an `OnWorker`.
    keeps_rows: ClassVar[bool] = False

    def columns(self) -> Columns:
        """The columns that it reads beyond those that the declaration names."""
        return Columns()

    def losses_read(self) -> Sequence[Loss] | None:
        """The only losses that it reads, which lets a pass leave out the others. None where it may read any."""
        return None

    @abstractmethod
    def update(self, block: Block) -> State:
        """The summary of one block."""

    @abstractmethod
    def merge(self, left: State, right: State) -> State:
        """The summary of the blocks of both."""

    def finish(self, state: State) -> Result:
        """What rules read; by default the merged state itself."""
        return state  # type: ignore[return-value]


# Work that yields the reducers that it needs next, and is sent their results.
Inquiry: TypeAlias = Generator[Sequence[Reducer[Any, Any]], Sequence[Any], Result]


class Summaries:
    """The one scheduler of passes over the rows. Reading a result that is not there runs all that were asked for."""

    def __init__(self, scan: Callable[[Sequence[Reducer[Any, Any]]], Sequence[Any]]) -> None:
        """`scan` makes one pass, and gives each reducer's merged state."""
        self._scan = scan
        self._asked: dict[Reducer[Any, Any], None] = {}
        self._results: dict[Reducer[Any, Any], Any] = {}
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def of_results(cls, results: dict[Reducer[Any, Any], Any]) -> "Summaries":
        """With no rows to pass over."""
        summaries = cls(_no_scan)
        summaries._results = results
        return summaries

    def ask(self, reducers: Iterable[Reducer[Any, Any]]) -> None:
        """Have these run in the next pass."""
        self._asked.update(dict.fromkeys([reducer for reducer in reducers if reducer not in self._results]))

    def __getitem__(self, reducer: Reducer[Any, Result]) -> Result:
        if reducer not in self._results:
            wanted, self._asked = list(self._asked | {reducer: None}), {}
            self._results |= {
                each: state if isinstance(state, OnWorker) else run_step(each, each.finish, state)
                for each, state in zip(wanted, self._scan(wanted), strict=True)
            }
            if any(each.keeps_rows for each in wanted):
                # Arrow would keep the memory of the pass's blocks, which numpy cannot use for its work on the rows.
                pa.default_memory_pool().release_unused()
        return self._results[reducer]

    def pursue(self, inquiries: Sequence[Inquiry[Result]]) -> list[Result]:
        """Their answers, in as few passes as the longest of them takes."""
        answers: dict[int, Result] = {}
        waiting: dict[int, Sequence[Reducer[Any, Any]] | None] = dict.fromkeys(range(len(inquiries)))
        while waiting:
            self.ask(reducer for reducers in waiting.values() for reducer in reducers or ())
            for place, reducers in list(waiting.items()):
                inquiry = inquiries[place]
                try:
                    waiting[place] = next(inquiry) if reducers is None else inquiry.send([self[r] for r in reducers])
                except StopIteration as done:
                    answers[place] = done.value
                    del waiting[place]
        return [answers[place] for place in range(len(inquiries))]

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """What `compute` makes of the results, worked out once for all who ask with this key."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]


def _no_scan(reducers: Sequence[Reducer[Any, Any]]) -> Sequence[Any]:
    raise LookupError(f"there is no result of {reducers}")


def update_all(reducers: Sequence[Reducer[Any, Any]], blocks: Iterable[Block]) -> list[Any] | None:
    """Each reducer's state over these blocks; None where there are none."""
    states = None
    for block in blocks:
        states = merge_all(reducers, states, [run_step(each, each.update, block) for each in reducers])
        block.forget()
    return states


def merge_all(
    reducers: Sequence[Reducer[Any, Any]], left: list[Any] | None, right: list[Any] | None
) -> list[Any] | None:
    if left is None or right is None:
        return right if left is None else left
    return [run_step(reducer, reducer.merge, *states) for reducer, *states in zip(reducers, left, right, strict=True)]


def run_step(reducer: Reducer[Any, Any], step: Callable[..., Any], *arguments: Any) -> Any:
    """One of the reducer's methods. A crash ends the audit with the reducer's name."""
    try:
        return step(*arguments)
    except (AuditError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        name = f"{type(reducer).__module__}.{type(reducer).__name__}"
        raise AuditError(f"the reducer {name} crashed: {type(error).__name__}: {error}") from error
